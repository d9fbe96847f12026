"""Child processes: each in its own process group, with no terminal and none of the providers' keys."""

import os
import signal
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio

from dropstone import Process, Session, ToolInput

PIPE_CAPACITY = 1 << 20
EXIT_POLL_SECONDS = 0.05
GRACE_SECONDS = 0.2


async def prepare_process(
    session: Session,
    argv: Sequence[str],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    call: ToolInput | None = None,
) -> Process:
    """How to start `argv`, once plugins have had their say. `env` is added last, so settings can pass a key."""
    process = Process(list(argv), cwd or session.app.cwd, dict(os.environ), call)
    await session.app.hooks.answers("process_prepare", session=session, process=process)
    process.env |= env or {}
    return process


class Child:
    """A running process. Its errors are mixed into its output, unless `stderr` says otherwise."""

    def __init__(self, process: Process, stderr: int = subprocess.STDOUT) -> None:
        self._popen = subprocess.Popen(
            process.argv,
            cwd=process.cwd,
            env=process.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,
        )
        assert self._popen.stdout
        self._pipe = self._popen.stdout
        os.set_blocking(self._pipe.fileno(), False)

    async def pump(self, receive: Callable[[bytes], Awaitable[None]]) -> int:
        """Pass on output until the process exits, whoever still holds its pipe. Returns the exit code."""
        while True:
            with anyio.move_on_after(EXIT_POLL_SECONDS):
                await anyio.wait_readable(self._pipe)
            code = self._popen.poll()
            data = self._pipe.read(PIPE_CAPACITY)
            if data:
                await receive(data)
            if code is not None:
                return code
            if data == b"":
                return await self._exit_code()

    async def stop(self) -> None:
        """End the whole process group, politely at first."""
        with anyio.CancelScope(shield=True):
            if self._signal(signal.SIGTERM):
                with anyio.move_on_after(GRACE_SECONDS):
                    await self._exit_code()
                self._signal(signal.SIGKILL)
            await self._exit_code()
            self._pipe.close()

    def _signal(self, number: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, number)
            return True
        return False

    async def _exit_code(self) -> int:
        # The status follows the end of output within microseconds, less than a timer can wait.
        started = anyio.current_time()
        while (code := self._popen.poll()) is None:
            waited = anyio.current_time() - started
            await anyio.sleep(0 if waited < 0.001 else min(waited, EXIT_POLL_SECONDS))
        return code


@asynccontextmanager
async def running(process: Process, stderr: int = subprocess.STDOUT) -> AsyncIterator[Child]:
    """A child that does not outlive the block."""
    child = Child(process, stderr)
    try:
        yield child
    finally:
        await child.stop()


async def capture(process: Process) -> tuple[int, bytes]:
    """Run a helper such as git; return its exit code and standard output."""
    output = bytearray()

    async def receive(data: bytes) -> None:
        output.extend(data)

    async with running(process, subprocess.DEVNULL) as child:
        return await child.pump(receive), bytes(output)
