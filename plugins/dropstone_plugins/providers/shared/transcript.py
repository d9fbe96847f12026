"""A conversation as bytes on the wire. Each message is encoded once."""

from operator import is_

from dropstone import AssistantMessage, Json, Message, Tool, ToolResult
from dropstone_plugins.providers.shared.parts import encode, legal
from dropstone_plugins.providers.shared.wire import Format

CALL_ID_LIMIT = 40
BRIDGE = {"role": "assistant", "content": "(continuing)"}


class Transcript:
    """Holds the latest request only, so what compaction drops is freed by the next one."""

    def __init__(self) -> None:
        self._terms: tuple[object, ...] = ()
        self._tools: list[Tool] = []
        self._encoded_tools = b""
        self._restart([])

    def body(self, format: Format) -> bytes:
        request = format.request
        terms = (type(format), format.binding, request.system, frozenset(format.quirks), len(format.quirks.images))
        extends = len(self._sent) <= len(request.messages) and all(map(is_, self._sent, request.messages))
        if terms != self._terms or not extends:
            self._restart(format.opening())
        if terms != self._terms or self._tools != list(request.tools):
            self._terms, self._tools = terms, list(request.tools)
            self._encoded_tools = b',"tools":' + encode([*map(format.tool, self._tools)]) if self._tools else b""
        self._extend(format, list(request.messages[len(self._sent) :]))
        fields = encode(format.fields() | dict(format.route.body))
        start = b'%s%s,"%s":[' % (fields[:-1], self._encoded_tools, format.messages_field.encode())
        return b"".join((start, self._encoded, b"]}"))

    def _restart(self, opening: list[Json]) -> None:
        self.ids: dict[str, str] = {}
        self._sent: list[Message] = []
        self._encoded = bytearray(b",".join(map(encode, opening)))
        self._role = ""
        self.characters = 0  # of text, in the messages
        self.counted = (0, 0)  # the server's count of tokens for the last request that this extends, and its characters

    def _extend(self, format: Format, messages: list[Message]) -> None:
        for reply in messages:
            if isinstance(reply, AssistantMessage):
                own = reply.model == format.model.id  # Some models read meaning into the ids that they wrote.
                self.ids |= {call.id: call.id if own else legal(call.id, CALL_ID_LIMIT) for call in reply.calls}
        for item in list(format.messages(messages, self.ids)):
            role = item.get("role", "tool")
            if "alternation" in format.quirks and role == "user" and self._role in ("user", "tool"):
                self._add(BRIDGE)
            self._add(item)
            self._role = role
        self._sent += messages
        self.characters += sum(map(_characters, messages))

    def _add(self, item: Json) -> None:
        self._encoded += b"," + encode(item) if self._encoded else encode(item)


def _characters(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        return len(message.text) + sum(len(call.arguments) for call in message.calls)
    return len(message.output if isinstance(message, ToolResult) else message.text)
