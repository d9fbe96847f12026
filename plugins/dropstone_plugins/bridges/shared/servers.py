"""The process of an MCP or language server: it ends with its children, and leaves an account of why."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
import anyio.abc

from dropstone import Process, ToolError
from dropstone_plugins.common.process_groups import live_groups, signal_groups

LAST_WORDS_BYTES = 600
EXIT_SECONDS = 0.5  # after the end of its input, and again after SIGTERM
NOISE_PAUSE_SECONDS = 0.005  # A server that floods a pipe waits, instead of keeping Dropstone busy.


class ServerProcess:
    """Takes and gives bytes. Of its standard error only the end is kept, to explain a failure."""

    def __init__(self, child: anyio.abc.Process) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child, self._input, self._output, self._errors = child, child.stdin, child.stdout, child.stderr
        self._last_words = b""
        self._silent = anyio.Event()

    async def send(self, data: bytes) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):  # `receive` will say why.
            await self._input.send(data)

    async def receive(self) -> bytes:
        """The next output. Raises `ToolError` once the server has gone."""
        with suppress(anyio.EndOfStream):
            return await self._output.receive()
        with anyio.move_on_after(EXIT_SECONDS):
            await self._silent.wait()
            await self._child.wait()
        code = self._child.returncode
        ending = "It closed its output." if code is None else f"It exited with status {code}."
        raise ToolError(ending + self.last_words())

    def last_words(self) -> str:
        text = self._last_words.decode(errors="replace").strip()
        return f" Its last messages were:\n{text}" if text else ""

    async def keep_last_words(self) -> None:
        async for chunk in self._errors:
            self._last_words = (self._last_words + chunk)[-LAST_WORDS_BYTES:]
            await anyio.sleep(NOISE_PAUSE_SECONDS)
        self._silent.set()

    async def end_orphans(self) -> None:
        """Children that outlive the server would hold its pipes open, and so hide its death."""
        await self._child.wait()
        signal_groups([self._child.pid], signal.SIGKILL)

    async def stop(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with anyio.move_on_after(EXIT_SECONDS, shield=True):
                with suppress(anyio.BrokenResourceError, OSError):
                    await self._input.aclose()
                await self._child.wait()
            signal_groups([self._child.pid], number)
        with anyio.move_on_after(EXIT_SECONDS, shield=True), suppress(anyio.BrokenResourceError, OSError):
            while self._child.pid in live_groups(self._child.pid):  # noqa: ASYNC110 - they are not ours to wait for
                await anyio.sleep(0.01)
            await self._child.aclose()


@asynccontextmanager
async def launch(process: Process) -> AsyncIterator[ServerProcess]:
    """A server that does not outlive the block, nor do its children."""
    try:
        with anyio.CancelScope(shield=True):
            child = await anyio.open_process(process.argv, cwd=process.cwd, env=process.env, start_new_session=True)
    except OSError as error:
        raise ToolError(f"Cannot start it: {error.strerror}: {error.filename}. Check its settings.") from error
    server = ServerProcess(child)
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server.keep_last_words)
            tasks.start_soon(server.end_orphans)
            yield server
            tasks.cancel_scope.cancel()
    finally:
        await server.stop()
