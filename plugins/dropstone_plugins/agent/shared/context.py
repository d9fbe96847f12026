"""The next request: what it holds, how big it is, and making it smaller."""

from collections.abc import Sequence
from dataclasses import replace

from dropstone import Alert, AssistantMessage, Compaction, Message, Model, ModelRequest, Session, Tool, describe
from dropstone_plugins.common.tokens import message_tokens, text_tokens, tool_tokens
from dropstone_plugins.common.tool_names import NAME_RULE, is_legal_name


class Prefix:
    """The system prompt and tools. They hold still until compaction, so that providers' caches hit."""

    def __init__(self) -> None:
        self.built_after = -1  # how many compactions
        self.sections: dict[str, str] = {}
        self.system = ""
        self.tools: list[Tool] = []


async def current_prefix(session: Session) -> Prefix:
    prefix = session.state(Prefix)
    if prefix.built_after != session.history.compactions:
        prefix.tools = await _offered_tools(session)
        sections = await session.app.hooks.gather("prompt_sections", session.report, session=session)
        prefix.sections = {name: str(text) for name, text in ({"system": ""} | sections).items() if text}
        prefix.system = "\n\n".join(prefix.sections.values())
        prefix.built_after = session.history.compactions
    return prefix


async def _offered_tools(session: Session) -> list[Tool]:
    flaws = {tool: _flaw(tool) for tool in (await session.tools()).values() if _is_offered(session, tool)}
    for tool, flaw in flaws.items():
        if flaw:
            await session.emit(Alert(f"The tool {tool.name} is left out. {flaw}"))
    return [tool for tool, flaw in flaws.items() if not flaw]


def _is_offered(session: Session, tool: Tool) -> bool:
    """A main session is offered tools that its mode forbids, because the mode can change."""
    suits_agent = session.agent.may_use(tool.name) and (tool.read_only or not session.agent.read_only)
    return not tool.hidden and (suits_agent or session.parent is None)


def _flaw(tool: Tool) -> str:
    """What would make every request fail, if anything."""
    if not is_legal_name(tool.name):
        return NAME_RULE
    try:
        _ = tool.schema
    except Exception as error:
        return f"Check its parameters' types: {describe(error).splitlines()[0]}"
    return ""


async def next_request(session: Session) -> ModelRequest:
    model, prefix = await session.model(), await current_prefix(session)
    return ModelRequest(model, prefix.system, list(session.history.messages), prefix.tools, session.emit)


def input_limit(model: Model) -> int:
    """The size at which to compact: it leaves room for the reply, and for estimates that are off."""
    return int(0.9 * (model.context - min(model.output, model.context // 4)))


def prefix_tokens(request: ModelRequest) -> int:
    return text_tokens(request.system) + sum(map(tool_tokens, request.tools))


def history_tokens(messages: Sequence[Message]) -> int:
    return sum(map(message_tokens, messages))


def request_tokens(request: ModelRequest) -> int:
    """The server's latest count, plus an estimate of what came after."""
    later = 0
    for message in reversed(request.messages):
        if isinstance(message, AssistantMessage) and message.usage and message.usage.input:
            return message.usage.input + max(message.usage.output, message_tokens(message)) + later
        later += message_tokens(message)
    return prefix_tokens(request) + later


async def compact(session: Session, request: ModelRequest, refused: bool = False) -> bool:
    """Shrink the context to half of the room it has. False if nothing was replaced.

    One that a server `refused` is halved, since the window may be smaller than it was said to be.
    """
    size, room = history_tokens(request.messages), max(0, input_limit(request.model) - prefix_tokens(request))
    budget, hooks = (min(size, room) if refused else room) // 2, session.app.hooks
    kept = await hooks.first("context_compact", session.report, session=session, request=request, budget=budget)
    if not kept or history_tokens(kept) >= size:
        return False
    await session.append(Compaction([_detached(message) for message in kept]))
    return True


def _detached(message: Message) -> Message:
    """Signed reasoning and token counts belong to the prefix that is being replaced."""
    return replace(message, opaque={}, usage=None) if isinstance(message, AssistantMessage) else message
