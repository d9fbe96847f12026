"""Get one reply from the model, keeping the request inside its window."""

import anyio

from dropstone import AssistantMessage, ContextOverflow, Delta, Event, ModelRequest, Retry, Session
from dropstone_plugins.agent.shared.context import (
    compact,
    history_tokens,
    input_limit,
    next_request,
    prefix_tokens,
    request_tokens,
)

OVERFLOW_RETRIES = 3


class Postponed:
    """After a compaction that did not make room, the size to reach before another is tried."""

    tokens = 0


async def get_reply(session: Session) -> AssistantMessage:
    request = await _request_with_room(session)
    retries = 0
    while True:
        try:
            return await _stream(session, request)
        except ContextOverflow as overflow:
            retries += 1
            too_large = request._replace(model=await session.model())  # The refusal may have told the real window.
            if retries <= OVERFLOW_RETRIES and await compact(session, too_large, refused=True):
                request = await _fresh_request(session)
            if _estimate(request) >= _estimate(too_large):
                advice = "Shorten the prompt, choose a model with a larger window, or start a new session."
                raise ContextOverflow(f"{overflow}\nThe context could not be made to fit. {advice}") from overflow


async def _fresh_request(session: Session) -> ModelRequest:
    await session.app.hooks.answers("step_start", session.report, session=session)
    return await next_request(session)


async def _request_with_room(session: Session) -> ModelRequest:
    request, postponed = await _fresh_request(session), session.state(Postponed)
    limit = input_limit(request.model)
    if request_tokens(request) <= max(limit, postponed.tokens):
        return request
    has_steps = any(isinstance(message, AssistantMessage) for message in request.messages)
    if has_steps and prefix_tokens(request) < limit and await compact(session, request):
        request = await _fresh_request(session)
    size = request_tokens(request)
    postponed.tokens = size + limit // 20 if size > limit else 0
    return request


async def _stream(session: Session, request: ModelRequest) -> AssistantMessage:
    """Log the reply; if the user interrupts it, log the part that they saw."""
    shown: list[str] = []

    async def emit(event: Event) -> None:
        if isinstance(event, Retry):
            shown.clear()
        elif isinstance(event, Delta) and not event.reasoning:
            shown.append(event.text)
        await session.emit(event)

    try:
        reply = await session.complete(request._replace(emit=emit))
    except anyio.get_cancelled_exc_class():
        if shown:
            await session.append(AssistantMessage("".join(shown), model=request.model.id, stop="interrupted"))
        raise
    await session.append(reply)
    return reply


def _estimate(request: ModelRequest) -> int:
    return prefix_tokens(request) + history_tokens(request.messages)
