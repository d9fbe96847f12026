"""Compare many files with the digests that they should have, on several cores and with several reads under way.

Threads would spend their time passing the interpreter's lock around, so the work goes to processes. They run this
file alone, which therefore imports only the standard library.
"""

import errno
import hashlib
import marshal
import os
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, suppress
from stat import S_ISLNK

WORKERS = 4
BATCH_FILES, BATCH_BYTES = 256, 16 << 20
CHUNK = 1 << 16  # Small enough to stay in the processor's cache between reading and hashing.

Claim = tuple[bytes, int, int, str]  # a path, with the mode, size and digest that it is said to have


class Comparer(ExitStack):
    """Less than one batch starts no process. Leaving the block ends the processes."""

    def __init__(self, env: dict[str, str]) -> None:
        super().__init__()
        self._env = env
        self._batch: list[Claim] = []
        self._bytes = 0
        self._busy: deque[tuple[subprocess.Popen[bytes], list[Claim]]] = deque()
        self._refuted: list[Claim] = []

    def add(self, path: str, status: os.stat_result, digest: str) -> None:
        self._batch.append((os.fsencode(path), status.st_mode, status.st_size, digest))
        self._bytes += status.st_size
        if len(self._batch) >= BATCH_FILES or self._bytes >= BATCH_BYTES:
            worker = self._start() if len(self._busy) < WORKERS else self._collect()
            assert worker.stdin
            marshal.dump(self._batch, worker.stdin)
            worker.stdin.flush()
            self._busy.append((worker, self._batch))
            self._batch, self._bytes = [], 0

    def finish(self) -> None:
        self._refuted += _refute(self._batch)
        self._batch = []
        while self._busy:
            self._collect()

    def unproven(self) -> list[str]:
        """The paths that differ, and until `finish` those that have no answer yet."""
        batches = (self._refuted, self._batch, *(batch for _, batch in self._busy))
        return [os.fsdecode(claim[0]) for batch in batches for claim in batch]

    def _start(self) -> subprocess.Popen[bytes]:
        argv, pipe = [sys.executable, "-I", "-S", __file__], subprocess.PIPE
        worker = subprocess.Popen(
            argv, env=self._env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        )
        self.enter_context(worker)
        self.callback(worker.kill)
        return worker

    def _collect(self) -> subprocess.Popen[bytes]:
        worker = self._busy[0][0]
        assert worker.stdout
        try:
            self._refuted += marshal.load(worker.stdout)
        except EOFError:
            raise OSError(errno.ECHILD, "a process that was reading the project's files died") from None
        self._busy.popleft()
        return worker


def _refute(batch: list[Claim]) -> list[Claim]:
    return [claim for claim in batch if not _holds(*claim)]


def _holds(path: bytes, mode: int, size: int, digest: str) -> bool:
    hasher = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    try:
        if S_ISLNK(mode):
            hasher.update(os.readlink(path))
        else:  # It may have become a link or a pipe since its status was taken.
            file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                for _ in range(0, size, CHUNK):
                    hasher.update(os.read(file, CHUNK))
            finally:
                os.close(file)
    except OSError:
        return False
    return hasher.hexdigest() == digest


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            marshal.dump(_refute(marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
