"""End a session's commands when Dropstone is killed and cannot end them itself."""

import subprocess
import sys
from contextlib import suppress

import anyio

from dropstone import Session
from dropstone_plugins.common import process_groups

# Each line lists the commands that run now. The input ends when Dropstone does.
WATCH = 'while read -r line; do running=$line; done; [ -z "$running" ] || exec "$@" $running'


class Tether:
    """One idle shell for the whole session, so that a command costs two writes and not a process."""

    def __init__(self) -> None:
        self.watcher: subprocess.Popen[bytes] | None = None
        self._leaders: set[int] = set()

    def start(self) -> None:
        self._dismiss()
        argv = ["/bin/sh", "-c", WATCH, "sh", sys.executable, "-I", "-S", process_groups.__file__]
        quiet = subprocess.DEVNULL
        self.watcher = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, cwd="/", env={}, start_new_session=True
        )
        self._report()

    def hold(self, leader: int) -> None:
        self._leaders.add(leader)
        self._report()

    def release(self, leader: int) -> None:
        self._leaders.discard(leader)
        self._report()

    async def dismiss_when_cancelled(self) -> None:
        try:
            await anyio.sleep_forever()
        finally:
            self._dismiss()

    def _dismiss(self) -> None:
        if self.watcher:
            with self.watcher:
                self.watcher.kill()
            self.watcher = None

    def _report(self) -> None:
        if self.watcher and self.watcher.stdin:
            with suppress(BrokenPipeError):  # Something killed it. The next command starts another.
                self.watcher.stdin.write(f"{' '.join(map(str, self._leaders))}\n".encode())


def tether_of(session: Session) -> Tether:
    """The one that a session shares with its subagents, with its watcher running."""
    tether = session.root.state(Tether)
    if tether.watcher is None:
        session.root.tasks.start_soon(tether.dismiss_when_cancelled)
    if tether.watcher is None or tether.watcher.poll() is not None:
        tether.start()
    return tether
