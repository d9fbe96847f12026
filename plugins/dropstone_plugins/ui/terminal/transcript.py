"""All that is printed for good, and the spacing between its blocks."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rich.text import Text

from dropstone import AssistantMessage, Compaction, Entry, Reply, ToolResult, UserMessage
from dropstone_plugins.ui.terminal import diffs
from dropstone_plugins.ui.terminal.calls import draw_in_full, draw_result
from dropstone_plugins.ui.terminal.markdown import MarkdownStream
from dropstone_plugins.ui.terminal.paint import INDENT, Painter, one_line, plain
from dropstone_plugins.ui.terminal.pastes import Pastes
from dropstone_plugins.ui.terminal.screen import Screen

PIECE = 2000  # characters of a reply to draw at a time
PROMPT_LINES, PROMPT_CHARACTERS = 20, 3000


class Transcript:
    def __init__(self, screen: Screen, pastes: Pastes) -> None:
        self._screen, self._pastes = screen, pastes
        self._painter = Painter(screen.width)
        self._stream: MarkdownStream | None = None
        self._reasoning = False  # whether the stream is reasoning
        self._preview: list[str] | None = None
        self._last_result: ToolResult | None = None
        self.after_short_call = False  # Calls of one line stack with no gap.
        self.shown_diff = ""  # A diff that was printed for approval is not printed again.

    @property
    def painter(self) -> Painter:
        if (width := self._screen.width) != self._painter.width:
            self._painter.width, self._preview = width, None
        return self._painter

    def preview(self) -> list[str]:
        """The part of the reply that is not final yet."""
        if self._preview is None:
            self._preview = self._stream.preview() if self._stream else []
        return self._preview

    async def block(self, rows: Iterable[str]) -> None:
        self.after_short_call = False
        await self._screen.print_all(chain([""], rows))

    async def note(self, text: str, style: str = "dim", mark: str = " ") -> None:
        await self.block(self.painter.wrapped(plain(text, style), Text(f"{mark} ", style)))

    async def failure(self, text: str) -> None:
        await self.note(text, "red", "✗")

    async def prompt(self, text: str) -> None:
        await self.block(self._prompt_rows(self._pastes.collapse(text)))

    async def delta(self, text: str, reasoning: bool) -> None:
        if not text:
            return
        if reasoning != self._reasoning:
            await self._close_stream()
        self._stream = stream = self._stream or MarkdownStream(self.painter, "dim italic" if reasoning else "")
        self._reasoning = reasoning
        for start in range(0, len(text), PIECE):
            await self._print_reply(stream.feed(text[start : start + PIECE]))

    async def end_reply(self, reply: AssistantMessage | None = None) -> None:
        """A reply that did not stream is printed now."""
        if reply and not self._stream:
            await self.delta(reply.reasoning, True)
            await self.delta(reply.text, False)
        await self._close_stream()

    async def void_reply(self, reason: str) -> None:
        """What is in the scrollback cannot be taken back, so it is disowned."""
        if self._stream and self._stream.has_rows:
            reason += "\nThe unfinished reply above is discarded."
        self._stream = self._preview = None
        await self.note(reason, "yellow", "↻")

    async def result(self, result: ToolResult, lead: str = "") -> None:
        self._last_result = result
        rows = draw_result(self.painter, result, lead, with_diff=result.display.get("diff") != self.shown_diff)
        start = list(islice(rows, 2))
        gap = [] if self.after_short_call and len(start) == 1 else [""]
        self.after_short_call, self.shown_diff = len(start) == 1, ""
        await self._screen.print_all(chain(gap, start, rows))

    async def last_output(self) -> None:
        if self._last_result:
            await self.block(draw_in_full(self.painter, self._last_result))
        else:
            await self.note("No call has given output yet.")

    async def command_reply(self, reply: Reply) -> None:
        if reply.text:
            await self.block(self.painter.paragraphs(reply.text.strip("\n").split("\n")))
        if reply.diff:
            await self.block(diffs.draw(self.painter, diffs.parse(reply.diff)))

    async def glossary(self, terms: dict[str, str]) -> None:
        column, rows = min(self.painter.width // 3, max(map(len, terms))), list[str]()
        margin = " " * (column + 2 * len(INDENT))
        for term, meaning in terms.items():
            if len(term) > column:
                rows += self.painter.wrapped(plain(term, "cyan"))
            label = margin if len(term) > column else plain(f"{INDENT}{term:{column}}{INDENT}", "cyan")
            rows += self.painter.wrapped(one_line(meaning), label, margin)
        await self.block(rows)

    async def entry(self, entry: Entry) -> None:
        match entry:
            case UserMessage():
                await self.prompt(entry.text)
            case AssistantMessage():
                await self.end_reply(entry)
            case ToolResult():
                await self.result(entry)
            case Compaction():
                await self.note("Older context was compacted into a summary.", mark="◇")

    async def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            await self._print_reply(stream.close())

    async def _print_reply(self, rows: Iterable[str]) -> None:
        await self._screen.print_all(rows)
        self._preview, self.after_short_call = None, False

    def _prompt_rows(self, text: str) -> Iterator[str]:
        shown = "\n".join(text[:PROMPT_CHARACTERS].split("\n")[:PROMPT_LINES])
        yield from self.painter.wrapped(plain(shown, "bold"), Text("› ", "bold cyan"))
        if len(shown) < len(text):
            yield self.painter.row(INDENT, Text(f"… {len(text) - len(shown):,} more characters", "dim"))
