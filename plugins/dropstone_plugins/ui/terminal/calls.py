"""How a tool call looks: one line, and under it a diff, a checklist, the end of its output or why it failed."""

from collections.abc import Iterator

from rich.text import Text

from dropstone import Json, ToolResult
from dropstone_plugins.common.text import printable
from dropstone_plugins.common.user_calls import USER_CALL
from dropstone_plugins.ui.shared.diffs import Line
from dropstone_plugins.ui.terminal import diffs
from dropstone_plugins.ui.terminal.paint import INDENT, Painter, more_lines, one_line, plain

OUTPUT_LINES, OWN_OUTPUT_LINES, DIFF_LINES = 5, 40, 80
LONGEST_LINE = 500
EXPAND_HINT = " (Ctrl+O)"
GUTTER = Text(f"{INDENT}│ ", "dim")
TODO_LOOKS = {
    "completed": ("✓", "green", "dim"),
    "in_progress": ("▸", "cyan", "bold"),
    "cancelled": ("✗", "dim", "dim strike"),
    "pending": ("○", "dim", ""),
}


def duration(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else f"{int(seconds // 60)}m {int(seconds % 60):02}s"


def heading(mark: Text, tool: str, title: str) -> Text:
    return Text.assemble(mark, " ", one_line(tool, "bold"), " " * bool(title), one_line(title.replace("\n", " ↵ ")))


def output_lines(output: str) -> list[str]:
    """As a terminal would leave them: a carriage return, as in a progress bar, starts its line again."""
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in output.strip("\n").split("\n")]
    return lines if output.strip() else []


def failed(result: ToolResult) -> bool:
    return result.error or bool(result.display.get("exit_code"))


def draw_result(painter: Painter, result: ToolResult, lead: str = "", with_diff: bool = True) -> Iterator[str]:
    display = result.display
    if "title" not in display:  # It never ran: it was skipped, or stopped first.
        yield painter.cropped(
            lead,
            heading(Text("■", "yellow"), result.tool, ""),
            Text(" · ", "dim"),
            one_line(result.output.partition(". ")[0], "dim"),
        )
        return
    changes = diffs.parse(str(display.get("diff") or ""))
    yield _headline(painter, result, changes, lead)
    if changes and with_diff:
        changes = diffs.without_sole_name(changes, display.get("title", ""))
        yield from diffs.draw(painter, changes[:DIFF_LINES], _clipped)
        if len(changes) > DIFF_LINES:
            yield painter.row(INDENT, more_lines(len(changes) - DIFF_LINES, EXPAND_HINT))
    elif display.get("todos"):
        yield from (row for todo in display["todos"] for row in _todo(painter, todo))
    elif "exit_code" in display:
        yield from _end_of_output(painter, result)
    elif result.error:
        yield from _reason(painter, result)


def draw_in_full(painter: Painter, result: ToolResult) -> Iterator[str]:
    display = result.display
    yield from painter.wrapped(
        Text.assemble((printable(result.tool), "bold"), " ", plain(display.get("title", ""))), "≡ "
    )
    yield from diffs.draw(painter, diffs.parse(str(display.get("diff") or "")))
    yield from painter.paragraphs(output_lines(result.output), margin=GUTTER)


def _headline(painter: Painter, result: ToolResult, changes: list[Line], lead: str) -> str:
    display, bad = result.display, failed(result)
    mark = Text("⊘", "yellow") if display.get("refused") else Text("✗", "red") if bad else Text("✓", "green")
    facts = [diffs.tally(changes)] if changes else []
    if display.get("refused"):
        facts.append(Text("refused", "yellow"))
    if display.get("exit_code") is not None:
        facts.append(one_line(f"exit {display['exit_code']}", "red" if bad else "dim"))
    elif display.get("summary") and not changes:
        facts.append(one_line(display["summary"], "dim"))
    if "seconds" in display and ("exit_code" in display or display["seconds"] >= 1):
        facts.append(Text(duration(display["seconds"]), "dim"))
    title, after = display.get("title", ""), Text.assemble(*(Text.assemble((" · ", "dim"), it) for it in facts))
    after.truncate(painter.width // 2 if title else max(1, painter.width - 4 - len(result.tool)), overflow="ellipsis")
    return painter.cropped(lead, heading(mark, result.tool, title), keep=after)


def _clipped(line: str) -> str:
    return printable(line[:LONGEST_LINE]) + "…" * (len(line) > LONGEST_LINE)


def _todo(painter: Painter, todo: Json) -> Iterator[str]:
    mark, mark_style, style = TODO_LOOKS.get(todo["status"], TODO_LOOKS["pending"])
    return painter.wrapped(one_line(todo["content"], style), Text(f"{INDENT}{mark} ", mark_style), INDENT * 2)


def _end_of_output(painter: Painter, result: ToolResult) -> Iterator[str]:
    lines = output_lines(result.output.removesuffix(f"Exit code: {result.display['exit_code']}"))
    is_own = result.call_id.startswith(USER_CALL)  # The user ran it to read the output.
    most = OWN_OUTPUT_LINES if is_own else OUTPUT_LINES
    if len(lines) > most + 1:
        yield painter.row(GUTTER, more_lines(len(lines) - most, EXPAND_HINT))
        lines = lines[-most:]
    if is_own:
        yield from painter.paragraphs(map(_clipped, lines), margin=GUTTER)
    else:
        yield from (painter.cropped(GUTTER, plain(line, "dim")) for line in lines)


def _reason(painter: Painter, result: ToolResult) -> Iterator[str]:
    lines = output_lines(result.output)
    style = "yellow" if result.display.get("refused") else "red"
    yield from painter.paragraphs(map(_clipped, lines[:OUTPUT_LINES]), style, GUTTER)
    if len(lines) > OUTPUT_LINES:
        yield painter.row(GUTTER, more_lines(len(lines) - OUTPUT_LINES, EXPAND_HINT))
