"""Child processes: each in its own process group, with no terminal and none of the providers' keys."""

import fcntl
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio

from dropstone import Process, Session, ToolInput
from dropstone_plugins.common.process_groups import live_groups, signal_groups
from dropstone_plugins.common.tether import tether_of

READ_BYTES = 1 << 16
READS_PER_TURN = 16  # Together, the most that a pipe can hold.
EXIT_POLL_SECONDS = 0.05
LINGER_POLL_SECONDS = 1
GRACE_SECONDS = 0.3

Receiver = Callable[[bytes], Awaitable[None]]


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
    """A running process. Its errors are mixed into its output, unless `stderr` says otherwise.

    One that runs for a tool call ends even if Dropstone is killed.
    """

    def __init__(self, process: Process, stderr: int = subprocess.STDOUT) -> None:
        self._tether = tether_of(process.call.session) if process.call else None
        self._popen = subprocess.Popen(
            process.argv,
            executable=_program(process),
            cwd=process.cwd,
            env=process.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,
        )
        if self._tether:
            self._tether.hold(self._popen.pid)
        assert self._popen.stdout
        self._pipe = self._popen.stdout
        self._drained = self._all_ended = False
        os.set_blocking(self._pipe.fileno(), False)

    async def pump(self, receive: Receiver, idle: Callable[[], Awaitable[None]] | None = None) -> int:
        """Pass on output until the process exits, whoever still holds its pipe. Returns the exit code.

        `idle` is called now and then while there is no output.
        """
        while not self._drained:
            with anyio.move_on_after(EXIT_POLL_SECONDS):
                await anyio.wait_readable(self._pipe)
            exited = self._popen.poll() is not None
            if data := self._read():
                await receive(data)
            elif idle:
                await idle()
            if exited:
                break
        return await self._exit_code()

    async def linger(self, receive: Receiver) -> None:
        """After `pump`, pass on the output of what the process left running, until that has ended too."""
        while not self._drained:
            await anyio.wait_readable(self._pipe)
            if data := self._read():
                await receive(data)
        pause = 0.001
        while self._groups():  # noqa: ASYNC110 - only their own parent can wait for them
            await anyio.sleep(pause := min(pause * 2, LINGER_POLL_SECONDS))

    def has_survivors(self) -> bool:
        """Whether something that the process started still runs, or may still print."""
        return not self._drained or bool(self._groups())

    async def stop(self) -> bytes:
        """End the process and all that it started, politely at first. Returns the output that was still unread."""
        if self._pipe.closed:
            return b""
        with anyio.CancelScope(shield=True):
            if groups := self._groups():
                signal_groups(groups, signal.SIGTERM)
                with anyio.move_on_after(GRACE_SECONDS):
                    await self._exit_code()
                    while live_groups(self._popen.pid, groups):  # noqa: ASYNC110 - they are not ours to wait for
                        await anyio.sleep(0.01)
                signal_groups(live_groups(self._popen.pid, groups), signal.SIGKILL)
            await self._exit_code()
        if self._tether:
            self._tether.release(self._popen.pid)
        with self._pipe:
            return self._read()

    def _read(self) -> bytes:
        """What is waiting in the pipe. Reading on finds its end, which saves a turn of the event loop."""
        parts: list[bytes] = []
        while not self._drained and len(parts) < READS_PER_TURN and (part := self._pipe.read(READ_BYTES)) is not None:
            parts.append(part)
            self._drained = not part
        if len(data := b"".join(parts)) >= READ_BYTES and hasattr(fcntl, "F_SETPIPE_SZ"):
            with suppress(OSError):  # In a flood, a larger pipe lets the writer go on while this process is busy.
                fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, READ_BYTES * READS_PER_TURN)
        return data

    def _groups(self) -> set[int]:
        exited = self._drained and self._popen.poll() is not None
        if self._all_ended or (exited and not signal_groups([self._popen.pid], 0)):
            return set()  # The usual end, known without a look at every process.
        groups = live_groups(self._popen.pid)
        self._all_ended = exited and not groups
        return groups

    async def _exit_code(self) -> int:
        # The status follows the end of output within microseconds, less than a timer can wait.
        started = anyio.current_time()
        while (code := self._popen.poll()) is None:
            waited = anyio.current_time() - started
            await anyio.sleep(0 if waited < 0.001 else min(waited, EXIT_POLL_SECONDS))
        return code if code >= 0 else 128 - code  # A signal, as shells report it.


def _program(process: Process) -> str | None:
    """Left to Popen, the search of PATH costs a failed exec for each folder."""
    name, folders = process.argv[0], process.env.get("PATH", "").split(os.pathsep)
    paths = (f"{folder}/{name}" for folder in folders if folder.startswith("/") and "/" not in name)
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)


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
