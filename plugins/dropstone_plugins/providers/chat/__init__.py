"""The Chat Completions format: local servers, Gemini, OpenRouter, DeepSeek and most others."""

from dropstone import AssistantMessage, ModelRequest, Session, hookimpl


@hookimpl
async def model_call(session: Session, request: ModelRequest) -> AssistantMessage | None:
    if request.model.api != "chat":
        return None
    from dropstone_plugins.providers.chat.request import ChatFormat
    from dropstone_plugins.providers.shared.exchange import call_model

    return await call_model(session, request, ChatFormat)
