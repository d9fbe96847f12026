"""Anthropic's Messages format."""

from dropstone import AssistantMessage, ModelRequest, Session, hookimpl


@hookimpl
async def model_call(session: Session, request: ModelRequest) -> AssistantMessage | None:
    if request.model.api != "anthropic":
        return None
    from dropstone_plugins.providers.anthropic.request import MessagesFormat
    from dropstone_plugins.providers.shared.exchange import call_model

    return await call_model(session, request, MessagesFormat)
