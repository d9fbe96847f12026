"""`/effort` and `/models`."""

from dropstone import Alert, ConfigError, Question, Reply, Session
from dropstone_plugins.providers.models.selection import TIER_OF, Selection, checked_effort, selection_of

UNPIN = "auto"


async def effort(session: Session, level: str) -> Reply:
    selection, levels, level = selection_of(session), list(TIER_OF), level.strip().lower()
    if level == "next":
        level = levels[(levels.index(selection.effort) + 1) % len(levels)]
    if not level:
        return Reply(f"{await _status(session)}\nThe levels are {', '.join(levels)}.")
    return await _change(session, selection.pin, checked_effort(level))


async def models(session: Session, wanted: str) -> Reply:
    """Pin the model that is named, or let the user pick among those that match."""
    selection, wanted = selection_of(session), wanted.strip()
    offered = {} if _is_exact(selection, wanted) else await _offered(session, selection)
    while not _is_exact(selection, wanted):
        matches = {name: note for name, note in offered.items() if wanted.lower() in name.lower()}
        if not matches:
            raise ConfigError(f'No model matches "{wanted}". Name one as provider/model, or run `dropstone login`.')
        if wanted and len(matches) == 1:
            wanted = next(iter(matches))
        elif (answers := await session.ask(Question("Model", "Which model?", matches))) is None:
            return Reply("\n".join(f"{name}  {note}".strip() for name, note in matches.items()))
        elif not answers or not answers[0]:
            return Reply(await _status(session))
        else:
            wanted = answers[0][0].strip()
    return await _change(session, "" if wanted == UNPIN else wanted, selection.effort)


def _is_exact(selection: Selection, wanted: str) -> bool:
    provider, _, model = wanted.partition("/")
    return wanted == UNPIN or (
        provider in selection.providers and bool(model or selection.providers[provider].route.hosted)
    )


async def _offered(session: Session, selection: Selection) -> dict[str, str]:
    from dropstone_plugins.common.http import http_client
    from dropstone_plugins.providers.models.listing import list_all, window_text

    providers, pinned = selection.providers, selection.pin.partition("/")[0]
    names = [name for name in dict.fromkeys([pinned, *providers.chosen()]) if name in providers]
    offered = {UNPIN: "Follow the effort's tier"} if selection.pin else {}
    offered |= {name: f"{tier} tier" for tier, name in providers.tiers.items()}
    for listing in await list_all(http_client(session), [providers[name] for name in names]):
        if listing.problem:
            await session.emit(Alert(f"{listing.provider.name} did not list its models: {listing.problem}"))
        offered |= {name: window_text(window) for name, window in listing.models.items() if name not in offered}
    return offered


async def _change(session: Session, pin: str, level: str) -> Reply:
    """A choice that leads to no usable model changes nothing."""
    selection = selection_of(session)
    before = selection.pin, selection.effort
    selection.pin, selection.effort = pin, level
    try:
        status = await _status(session)
    except ConfigError:
        selection.pin, selection.effort = before
        raise
    await selection.remember()
    return Reply(status)


async def _status(session: Session) -> str:
    model = await session.model()
    return f"{model.id}{' (pinned)' if selection_of(session).pin else ''}, effort {model.effort}."
