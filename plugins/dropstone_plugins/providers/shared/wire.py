"""What a wire format has to provide: a `Format` that writes requests and a `Reader` of replies."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from dropstone import (
    AssistantMessage,
    Delta,
    Image,
    Json,
    Message,
    ModelRequest,
    Notice,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from dropstone_plugins.providers.shared.route import Route

Stop = Literal["end", "length", "refusal"]
DEPTHS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
USUAL_DEPTHS = ("low", "medium", "high", "xhigh")
IMAGE_OMITTED = "[An image was left out here: the model's server refused it.]"


class Quirks(set[str]):
    """What one model's server has refused so far."""

    def __init__(self) -> None:
        self.images: set[int] = set()  # hashes of their data
        self.tools: set[str] = set()


class Reader(ABC):
    """Builds one reply from the events of a stream."""

    def __init__(self) -> None:
        self.deltas: list[Delta] = []
        self.usage = Usage()
        self.ended = False  # the server said that the reply is whole
        self.closed = False  # and that nothing more will come
        self.from_ollama = False
        self.stop: Stop = "end"

    @abstractmethod
    def feed(self, event: Json) -> None:
        """Take in one event. Raises `Failure` for one that reports an error."""

    @abstractmethod
    def result(self) -> tuple[list[ToolCall], Json]:
        """The reply's calls, and what must be replayed with it."""

    def show(self, text: str | None, reasoning: bool = False) -> None:
        if text:
            self.deltas.append(Delta(str(text), reasoning))

    def joined(self, reasoning: bool) -> str:
        return "".join(delta.text for delta in self.deltas if delta.reasoning == reasoning)


class Format(ABC):
    """Writes one request. `binding` marks the replies whose provider data may be replayed in it."""

    path: ClassVar[str]
    messages_field: ClassVar[str] = "messages"
    reader: ClassVar[type[Reader]]
    bound_to_prefix: ClassVar[bool] = False
    # For each optional part of a request, the words of a server that refuses it.
    refusals: ClassVar[Mapping[str, str]] = {}

    def __init__(self, request: ModelRequest, quirks: Quirks, binding: str, session_id: str) -> None:
        self.request, self.quirks, self.binding, self.session_id = request, quirks, binding, session_id
        self.model = request.model
        self.route: Route = request.model.options

    @abstractmethod
    def fields(self) -> Json:
        """The body, without its messages and tools."""

    @abstractmethod
    def tool(self, tool: Tool) -> Json: ...

    @abstractmethod
    def messages(self, messages: Sequence[Message], ids: Mapping[str, str]) -> Iterator[Json]:
        """Messages that follow those already sent. `ids` gives the id under which to send each call."""

    def opening(self) -> list[Json]:
        """What comes before the first message."""
        return []

    def replayed(self, reply: AssistantMessage) -> Json:
        return reply.opaque if reply.opaque.get("binding") == self.binding else {}

    def depth(self) -> str | None:
        """The nearest depth that the model accepts. An unknown model is left alone at the default level."""
        level, known = self.model.effort, self.route.efforts
        if "effort" in self.quirks or (known is None and level == "medium"):
            return None
        accepted = [it for it in (USUAL_DEPTHS if known is None else known) if it not in self.quirks]
        wanted = DEPTHS.index("max" if level == "xhigh" else level)
        deepest_first = sorted(accepted, key=DEPTHS.index, reverse=True)
        return min(deepest_first, key=lambda depth: abs(DEPTHS.index(depth) - wanted), default=None)

    def content(self, message: UserMessage | Notice | ToolResult) -> tuple[str, list[Image]]:
        """A message's text, which is never blank, and the images that the server has not refused."""
        text = message.output if isinstance(message, ToolResult) else message.text
        images = [image for image in message.images if hash(image.data) not in self.quirks.images]
        if len(images) < len(message.images):
            text += f"\n{IMAGE_OMITTED}"
        if isinstance(message, Notice):
            return f"<notice>\n{text}\n</notice>", images
        return text if text.strip() else "(empty)", images


def count(usage: Json | None, *path: str) -> int:
    """A number of tokens from a server's report, in which any part may be missing or null."""
    value: Any = usage
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) else 0
