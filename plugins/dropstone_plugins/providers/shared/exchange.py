"""A whole model call: attempts, waits, and changes to a request that the server refused."""

import os
import zlib
from collections import defaultdict

import anyio

from dropstone import (
    Alert,
    AssistantMessage,
    ContextOverflow,
    ModelError,
    ModelRequest,
    Record,
    Retry,
    Session,
    ToolCall,
)
from dropstone_plugins.common.http import http_client
from dropstone_plugins.common.surrogates import whole_characters
from dropstone_plugins.providers.shared.failures import LONGEST_WAIT, Failure
from dropstone_plugins.providers.shared.parts import encode
from dropstone_plugins.providers.shared.prices import priced
from dropstone_plugins.providers.shared.route import ServedWindows, within
from dropstone_plugins.providers.shared.stream import attempt
from dropstone_plugins.providers.shared.transcript import Transcript
from dropstone_plugins.providers.shared.windows import check_window
from dropstone_plugins.providers.shared.wire import Format, Quirks, Reader

EPOCH = "providers.epoch"  # Raising it stops the replay of all earlier reasoning, after a resume too.
FEWEST_BYTES_PER_TOKEN = 2
_STALE_REASONING = (
    r"bound to a different conversation|invalid.{0,3}signature|signature.{0,20}(invalid|not valid)|corrupted thought"
    r"|encrypted.content|not persisted when|blocks? .{0,60}cannot be modified|required .?reasoning.? item"
    r"|required following item|item with id"
)
_IMAGES = r"image|\bvision|multi.?modal"
_EFFORT = r"effort|reasoning|think|output_config"
_ALTERNATION = r"must alternate|should alternate|successive user|role .?user.? after"


class _Lessons(defaultdict[str, Quirks]):
    def __init__(self) -> None:
        super().__init__(Quirks)


async def call_model(session: Session, request: ModelRequest, kind: type[Format]) -> AssistantMessage:
    return await _Exchange(session, request, kind).run()


class _Exchange:
    def __init__(self, session: Session, request: ModelRequest, kind: type[Format]) -> None:
        self.session, self.request, self.kind, self.model = session, request, kind, request.model
        self.quirks = session.root.state(_Lessons)[request.model.id]
        self.transcript = session.state(Transcript)
        self.epoch: int = session.history.records.get(EPOCH, 0)
        self.retries = 0

    async def run(self) -> AssistantMessage:
        while True:
            format = self._format()
            body = self.transcript.body(format)
            try:
                reader = await attempt(http_client(self.session), format, body)
            except Failure as failure:
                await self._recover(failure, format, body)
            else:
                return await self._finish(reader, format)

    def _format(self) -> Format:
        binding = f"{self.model.api} {self.model.id} {self.epoch}"
        tools = [tool for tool in self.request.tools if tool.name not in self.quirks.tools]
        if self.kind.bound_to_prefix:
            prefix = encode([self.request.system, [(it.name, it.description, it.schema) for it in tools]])
            binding += f" {self.session.history.compactions} {zlib.crc32(prefix):x}"
        return self.kind(self.request._replace(model=self.model, tools=tools), self.quirks, binding, self.session.id)

    async def _recover(self, failure: Failure, format: Format, body: bytes) -> None:
        """Return when the request is worth sending again."""
        if failure.overflow:
            if failure.window and failure.window <= self.model.context:
                self.session.root.state(ServedWindows)[self.model.id] = failure.window
                if self._shorten_reply(failure.window, body):
                    return
            raise ContextOverflow(self._explain(failure))
        if failure.repairable and await self._repair(failure, format, body):
            if not failure.status:  # Part of a reply may be on the screen.
                await self.request.emit(Retry(self._reason(failure), self.retries + 1, 0))
            return
        self.retries += 1
        delay = failure.delay(self.retries)
        if self.retries > failure.retries or delay > LONGEST_WAIT:
            raise ModelError(f"{self._explain(failure)}\n{failure.remedy(self.model)}".strip())
        await self.request.emit(Retry(self._reason(failure), self.retries, delay))
        await anyio.sleep(delay)

    def _shorten_reply(self, window: int, body: bytes) -> bool:
        """Servers count the reply's limit against the window. True if that alone was too much, and is now less."""
        prompt, model = len(body) // FEWEST_BYTES_PER_TOKEN, within(self.model, window)
        if not prompt + model.output <= window < prompt + self.model.output:
            return False
        self.model = model
        return self.transcript.body(self._format()) != body

    async def _repair(self, failure: Failure, format: Format, body: bytes) -> bool:
        """Leave out what the server complains of. True if that changed the request."""

        def changed() -> bool:
            return self.transcript.body(self._format()) != body

        if await self._drop_tools(failure, format):  # First, because their names may hold any of the words below.
            return True
        if failure.says(_STALE_REASONING):
            self.epoch += 1
            if changed():
                return True
            self.epoch -= 1
        for quirk, words in {**format.refusals, "alternation": _ALTERNATION, _too_deep(format): _EFFORT}.items():
            if quirk not in self.quirks and failure.says(words):
                self.quirks.add(quirk)
                if changed():
                    return True
                self.quirks.remove(quirk)
        return failure.says(_IMAGES) and await self._drop_images(failure)

    async def _drop_tools(self, failure: Failure, format: Format) -> bool:
        offered = [tool.name for tool in format.request.tools]
        faulty = failure.faulty_tools(offered)
        if not 0 < len(faulty) < len(offered):
            return False
        self.quirks.tools |= faulty
        names = ", ".join(sorted(faulty))
        await self.session.emit(Alert(f"{self.model.id} goes on without {names}. {self._reason(failure)}"))
        return True

    async def _drop_images(self, failure: Failure) -> bool:
        images = {hash(image.data) for it in self.request.messages for image in getattr(it, "images", ())}
        if images <= self.quirks.images:
            return False
        self.quirks.images |= images
        await self.session.emit(Alert(f"{self.model.id} goes on without the images so far. {self._reason(failure)}"))
        return True

    async def _finish(self, reader: Reader, format: Format) -> AssistantMessage:
        if self.epoch != self.session.history.records.get(EPOCH, 0):
            await self.session.append(Record(EPOCH, self.epoch))
        await check_window(self.session, self.request, reader, self.transcript)
        calls, opaque = reader.result()
        return AssistantMessage(
            text=whole_characters(reader.joined(reasoning=False)),
            reasoning=whole_characters(reader.joined(reasoning=True)),
            calls=[] if reader.stop == "refusal" else self._with_unique_ids(calls),  # A filter may stop one midway.
            model=self.model.id,
            stop=reader.stop,
            usage=await priced(self.model, reader.usage),
            opaque=opaque | {"binding": format.binding} if opaque else {},
        )

    def _with_unique_ids(self, calls: list[ToolCall]) -> list[ToolCall]:
        unique: dict[str, ToolCall] = {}
        for call in calls:
            taken = not call.id or call.id in unique or call.id in self.transcript.ids
            call_id = f"call_{os.urandom(8).hex()}" if taken else call.id
            unique[call_id] = ToolCall(call_id, call.name, whole_characters(call.arguments))
        return list(unique.values())

    def _reason(self, failure: Failure) -> str:
        """As a sentence, because more follows it."""
        reason = failure.reason(self.model.options.key)
        return reason if reason.endswith((".", "!", "?")) else f"{reason}."

    def _explain(self, failure: Failure) -> str:
        return f"{self.model.id} failed: {self._reason(failure)}"


def _too_deep(format: Format) -> str:
    """The deepest levels are the least known, so a refusal of one says nothing of the others."""
    depth = format.depth()
    return depth if depth in ("xhigh", "max") else "effort"
