"""OpenAI's Responses format, with nothing stored on the server."""

from dropstone import AssistantMessage, ModelRequest, Session, hookimpl


@hookimpl
async def model_call(session: Session, request: ModelRequest) -> AssistantMessage | None:
    if request.model.api != "responses":
        return None
    from dropstone_plugins.providers.responses.request import ResponsesFormat
    from dropstone_plugins.providers.shared.exchange import call_model

    return await call_model(session, request, ResponsesFormat)
