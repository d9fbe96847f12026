"""A plain line-by-line interface, with no colour or redrawing. Choose it with `"ui": "lines"`."""

import os
import termios
from collections.abc import Awaitable, Callable

import anyio

from dropstone import (
    Alert,
    App,
    Approval,
    AssistantMessage,
    Decision,
    DropstoneError,
    Event,
    Logged,
    Question,
    Session,
    ToolResult,
    hookimpl,
)


def show(text: str, end: str = "\n") -> None:
    """Models and tools must not be able to send escape sequences to the terminal."""
    print("".join(char for char in text if char.isprintable() or char in "\n\t"), end=end, flush=True)


async def read_line(prompt: str) -> str | None:
    """None at the end of input. What was typed before the prompt does not answer it."""
    termios.tcflush(0, termios.TCIFLUSH)
    show(prompt, end=" ")
    await anyio.wait_readable(0)
    line = os.read(0, 65536)
    return line.decode(errors="replace").strip() if line else None


class Listener:
    @hookimpl
    def ui_render(self, event: Event) -> None:
        match event:
            case Logged(AssistantMessage(text=text)) | Alert(text=text) if text:
                show(text)
            case Logged(ToolResult() as result):
                show(f"* {result.tool} {result.display.get('title', '')}")
                if result.error:
                    show(result.output)

    @hookimpl
    async def ui_approve(self, approval: Approval) -> Decision:
        show("\n".join(filter(None, [f"{approval.tool}: {approval.title}", *approval.reasons, approval.diff])))
        return Decision("once" if await read_line("Run it? [y/N]") == "y" else "no")

    @hookimpl
    async def ui_ask(self, questions: list[Question]) -> list[list[str]]:
        return [[await read_line(f"{it.question} ({' / '.join(it.options)})") or ""] for it in questions]


async def submit(session: Session, line: str) -> None:
    name, _, arguments = line.partition(" ")
    if name.startswith("/") and (command := (await session.commands()).get(name[1:])):
        reply = await command.run(session, arguments)
        show(reply.text + reply.diff)
        line = reply.prompt
    if line and (error := (await session.prompt(line)).error):
        raise error


async def run(app: App) -> int:
    if not app.options.interactive:
        raise DropstoneError("This interface needs a terminal. In a script, use `dropstone run`.")
    with app.hooks.attached(Listener(), "lines-listener"):
        async with app.open_session() as session:
            while (line := await read_line(">")) is not None and line != "/exit":
                try:
                    await submit(session, line)
                except DropstoneError as error:
                    show(str(error))
    return 0


@hookimpl
def register_ui() -> dict[str, Callable[[App], Awaitable[int]]]:
    return {"lines": run}
