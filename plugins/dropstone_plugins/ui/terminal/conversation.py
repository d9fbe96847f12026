"""One open session: what each request from the keyboard does to it."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial

import anyio
from anyio.abc import TaskGroup

from dropstone import Options, Session, UserMessage, describe
from dropstone_plugins.ui.shared.input import find_command, is_prompt
from dropstone_plugins.ui.terminal.commands import Commands, changes_session
from dropstone_plugins.ui.terminal.completions import Completions
from dropstone_plugins.ui.terminal.composer import Request
from dropstone_plugins.ui.terminal.dialogs import Dialogs
from dropstone_plugins.ui.terminal.editor import edit_text
from dropstone_plugins.ui.terminal.figures import Figures
from dropstone_plugins.ui.terminal.view import View
from dropstone_plugins.ui.terminal.work import Work


class Conversation:
    def __init__(self, session: Session, view: View, dialogs: Dialogs, tasks: TaskGroup) -> None:
        self._session, self._view, self._composer, self._tasks = session, view, view.composer, tasks
        self.figures, self._work, self._completions = Figures(session, view), Work(session, view), Completions(session)
        self._commands = Commands(view, dialogs, self._leave)
        self._waiting: list[str] = []  # lines to do after the present one
        self._busy = self._stopping = False
        self._editing = anyio.Lock()
        self.next_session: Options | None = None

    async def serve(self) -> None:
        """Until the user leaves the session, which cancels `tasks`."""
        with ExitStack() as held:
            for name, plugin in {"commands": self._commands, "work": self._work, "footer": self.figures}.items():
                held.enter_context(self._session.app.hooks.attached(plugin, f"terminal.{name}"))
            held.callback(self._hand_over)
            self._view.queued = self._queued
            self._tasks.start_soon(self.figures.follow)
            self._tasks.start_soon(self._composer.menu.serve, self._completions.find, self._view.screen.redraw)
            async for request in self._composer.requests:
                await self._guarded(partial(self._handle, request))
                self._view.screen.redraw()

    async def _handle(self, request: Request | str) -> None:
        match request:
            case Request.EXIT | "/exit":
                self._leave(None)
            case str():
                self._send(request)
            case Request.STOP_OR_EXIT if not self._busy or self._stopping:
                self._leave(None)
            case Request.STOP | Request.STOP_OR_EXIT:
                self._stopping = self._busy
                self._work.stop()
            case Request.TAKE_BACK:
                self._take_back()
            case Request.SWITCH_MODE:
                await self._switch_mode()
            case Request.NEXT_EFFORT:
                self._tasks.start_soon(self._guarded, self._next_effort)
            case Request.OPEN_EDITOR:
                self._tasks.start_soon(self._guarded, self._edit_input)
            case Request.SHOW_OUTPUT:
                self._tasks.start_soon(self._guarded, self._view.transcript.last_output)

    async def _guarded(self, action: Callable[[], Awaitable[None]]) -> None:
        try:
            await action()
        except Exception as error:  # No key may end the session by failing.
            await self._view.transcript.failure(describe(error))

    def _leave(self, next_session: Options | None) -> None:
        self.next_session = next_session
        self._tasks.cancel_scope.cancel()

    def _hand_over(self) -> None:
        """Lines sent after the command that left are for the next session. Sooner, this one would receive them."""
        for line in self._take_queued():
            self._composer.request(line)

    def _send(self, line: str) -> None:
        if self._work.in_turn and is_prompt(line) and not any(map(changes_session, self._waiting)):
            self._session.inbox.append(UserMessage(self._composer.pastes.expand(line)))
            return
        self._waiting.append(line)
        if not self._busy:
            self._busy = True
            self._tasks.start_soon(self._work_through)

    async def _work_through(self) -> None:
        async with anyio.create_task_group() as spinner:
            spinner.start_soon(self._view.spin)
            while self._waiting and not self._tasks.cancel_scope.cancel_called:
                if self._editing.locked():  # A line that leaves the session would close the editor, unsaved.
                    async with self._editing:
                        continue
                if await self._work.do(self._waiting.pop(0)):
                    self._waiting = self._take_queued()  # with any correction that came too late for its turn
                else:
                    self._take_back()
                self._completions.forget_paths()
                self.figures.refresh()
            self._busy = self._stopping = False
            spinner.cancel_scope.cancel()

    def _queued(self) -> list[str]:
        return [*(self._composer.pastes.collapse(it.text) for it in self._session.inbox), *self._waiting]

    def _take_queued(self) -> list[str]:
        lines, self._waiting = self._queued(), []
        self._session.inbox.clear()
        return lines

    def _take_back(self) -> None:
        self._composer.put_back(*self._take_queued())

    async def _switch_mode(self) -> None:
        app = self._session.app
        usual = "build" if app.options.agent in ("", "plan") else app.options.agent  # Its limits must come back.
        name = usual if self._session.agent.name == "plan" else "plan"
        self._session.agent = await app.choose("register_agents", name, app=app)
        self.figures.refresh()

    async def _next_effort(self) -> None:
        if found := await find_command(self._session, "/effort next"):
            await found[0].run(self._session, found[1])
        self.figures.refresh()

    async def _edit_input(self) -> None:
        buffer = self._composer.buffer
        async with self._editing:
            draft = buffer.text
            text = await edit_text(self._session, self._view.screen, self._composer.pastes.expand(draft))
            returned, buffer.text = buffer.text.removesuffix(draft).rstrip("\n"), ""  # by a turn that failed meanwhile
            self._composer.put_back(returned, text)
