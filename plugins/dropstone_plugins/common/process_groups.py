"""Find and signal all that a command started. Run as a script, it ends the commands whose process ids it is given."""

import os
import signal
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

CLEAN_UP_SECONDS = 0.3  # for git to remove its lock, say


def live_groups(leader: int, known: Collection[int] = ()) -> set[int]:
    """The groups with a running process that is in the leader's session or a `known` group, or descends from one.

    Programs such as `timeout` move to a group of their own. Without /proc, only the leader's is found.
    """
    if not os.path.exists("/proc/self/stat"):
        return {leader} if signal_groups([leader], 0) else set()
    children: dict[int, list[tuple[int, int]]] = {}
    family = []
    for pid, parent, group, session in _process_table():
        if session == leader or group in known:
            family.append((pid, group))
        else:
            children.setdefault(parent, []).append((pid, group))
    for pid, _ in family:
        family.extend(children.pop(pid, ()))
    return {group for _, group in family}


def _process_table() -> Iterator[tuple[int, int, int, int]]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb", buffering=0) as file:
            state, parent, group, session, _ = file.read(512).rpartition(b")")[2].split(None, 4)
            if state != b"Z":
                yield int(name), int(parent), int(group), int(session)


def signal_groups(groups: Iterable[int], number: int) -> bool:
    """Whether any of the groups was there to get it."""
    reached = False
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached = True
    return reached


if __name__ == "__main__":
    started = {group for leader in sys.argv[1:] for group in live_groups(int(leader))}
    if signal_groups(started, signal.SIGTERM):
        time.sleep(CLEAN_UP_SECONDS)
        signal_groups(started, signal.SIGKILL)
