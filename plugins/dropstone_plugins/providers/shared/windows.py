"""Learn a model's real window once it has answered, and notice when Ollama cut the prompt without a word."""

from dropstone import Alert, ContextOverflow, Model, ModelRequest, Retry, Session
from dropstone_plugins.common.http import http_client
from dropstone_plugins.providers.shared.route import ServedWindows
from dropstone_plugins.providers.shared.servers import Server
from dropstone_plugins.providers.shared.transcript import Transcript
from dropstone_plugins.providers.shared.wire import Reader

# The fewest and the most characters that a token stands for, in any text that is not contrived.
DENSEST, SPARSEST = 1, 8
SMALLEST_COUNT = 256  # A smaller count is no window's doing.
CRAMPED = 16_384
REMEDY = "To raise it, restart Ollama with OLLAMA_CONTEXT_LENGTH=64000, or set the context length in its app."


class _OllamaWindows(dict[str, int]):
    """For each model that was asked about; 0 if its server is not Ollama or would not say."""


class _Warned(set[str]):
    """The models whose prompts the user knows to be in doubt."""


async def check_window(session: Session, request: ModelRequest, reader: Reader, transcript: Transcript) -> None:
    """Raises `ContextOverflow` if the model saw only a part of the request."""
    model, counted = request.model, reader.usage.input
    if model.options.hosted:
        return
    characters = len(request.system) + transcript.characters
    (counted_before, characters_before), transcript.counted = transcript.counted, (counted, characters)
    added = characters - characters_before
    fewest, most = counted_before + added // SPARSEST, counted_before + added // DENSEST
    too_few = SMALLEST_COUNT <= counted < fewest
    windows, ollama = session.root.state(_OllamaWindows), reader.from_ollama or model.options.preset == "ollama"
    if model.id not in windows and (ollama or too_few or model.options.window_guessed):
        windows[model.id] = await _learn(session, model)
    if not (window := windows.get(model.id)):
        if too_few and (ollama or counted < characters // SPARSEST):
            await _warn_once(session, model, counted)
    elif counted >= window or (too_few and most > window):
        problem = f"Ollama cut the prompt to fit its window of {window:,} tokens, so the model did not see all of it."
        await request.emit(Retry(problem, 1, 0))
        raise ContextOverflow(f"{problem} {REMEDY}")


async def _warn_once(session: Session, model: Model, counted: int) -> None:
    if model.id not in (warned := session.root.state(_Warned)):
        warned.add(model.id)
        problem = f"{model.id} counted only {counted:,} tokens, so its server may have truncated the prompt."
        await session.emit(Alert(f"{problem} Ollama does that when its window is too small. {REMEDY}"))


async def _learn(session: Session, model: Model) -> int:
    server = Server(http_client(session), model.api, model.options)
    ollama, guessed = await server.ollama_window(model.name), model.options.window_guessed
    window = ollama or ((await server.describe(model.name))[0] if guessed else 0)
    if window and (guessed or window < model.context):
        session.root.state(ServedWindows)[model.id] = window
    if ollama and (ollama < CRAMPED or (ollama < model.context and not guessed)):
        problem = f"Ollama gives {model.name} a window of only {ollama:,} tokens, and silently drops what does not fit."
        await session.emit(Alert(f"{problem} Dropstone will compact to stay within it. {REMEDY}"))
    return ollama
