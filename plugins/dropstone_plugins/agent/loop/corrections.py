"""What the user sends in mid-turn. A subagent that is at work hears it too, ahead of its parent."""

from dropstone import Alert, Notice, Session, UserMessage

RELAYED = "The user sent this while you worked. Follow what bears on your task; the main agent gets it afterwards."


class _Relayed(list[UserMessage]):
    """What a subagent has read of the main session's inbox, where it stays."""


def has_corrections(session: Session) -> bool:
    return bool(session.inbox or _to_relay(session))


async def read_corrections(session: Session) -> None:
    while session.inbox:
        await session.append(session.inbox.pop(0))
    for message in _to_relay(session):
        session.state(_Relayed).append(message)
        await session.append(Notice(f"{RELAYED}\n{message.text}", images=message.images))
        await session.emit(Alert(f"The {session.agent.name} subagent has your message.", "info"))


def _to_relay(session: Session) -> list[UserMessage]:
    waiting = session.root.inbox if session.parent else []
    return [it for it in waiting if not any(it is read for read in session.state(_Relayed))]
