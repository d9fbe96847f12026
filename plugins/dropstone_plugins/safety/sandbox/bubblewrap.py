"""Confinement on Linux: namespaces with no network, in which all but the project is mounted read-only."""

import os
import shutil
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dropstone import ToolError
from dropstone_plugins.common.secrets import is_secret_file
from dropstone_plugins.safety.sandbox.bounds import Bounds
from dropstone_plugins.safety.sandbox.seccomp import socket_filter
from dropstone_plugins.safety.shared.protected import PROTECTED_NAMES, is_within
from dropstone_plugins.safety.shared.survey import Findings, Survey, WatchedSurvey

ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
MADE_ANEW = ("/dev/", "/proc/")  # Nothing of the real ones is there to hide.
KERNEL_SETTINGS = ("--ro-bind", "/proc/sys", "/proc/sys")  # Root may write some of them without any capability.
MOUNT_LIMIT = 2500  # bwrap takes 9,000 arguments.
STOP_SECONDS = 5
HOME_FOLDER_LIMIT = 20_000
HOME_SECRET_LIMIT = 300
HOME_PATIENCE = 20  # Looking through the home folder again takes at most one part in this many of the time.
DOWNLOADED = ("node_modules", "site-packages", ".cache", ".npm", ".nvm", ".cargo", ".rustup", ".gradle", ".m2", "pkg")

Mount = tuple[str, ...]  # bwrap's arguments; the last is where


class Bubblewrap:
    def __init__(self, root: Path | None) -> None:
        self._root, self._home = str(root or ""), os.path.realpath(Path.home())
        self._launcher = _launcher(self._root)
        self._project: WatchedSurvey | None = None  # from the first command on
        self._outside = Survey(self._home, (*DOWNLOADED, self._root), HOME_FOLDER_LIMIT)
        self._outside_secrets: list[str] = []
        self._outside_due = 0.0
        self._existing: set[tuple[int, str, str]] | None = None  # protected files; None while nothing confined runs
        self._bounds = Bounds("", "", [], [], [])  # of the latest command

    def trial(self) -> list[str]:
        return [*self._launcher, "--", "/bin/sh", "-c", ":"]

    def wrap(self, argv: list[str], cwd: Path, bounds: Bounds) -> list[str]:
        self._bounds = bounds
        found = self._look()
        if self._existing is None:
            self._existing = set(found.protected)
        mounts = self._mounts(bounds, found)
        if len(mounts) > MOUNT_LIMIT:
            raise ToolError(f"The sandbox cannot cover over {MOUNT_LIMIT:,} secret and protected files.")
        _check_mount_points(mounts, bounds)
        return [*self._launcher, *(word for mount in mounts for word in mount), "--chdir", str(cwd), "--", *argv]

    def settle(self, approved: Sequence[str]) -> list[str]:
        """Only a file that exists can be mounted read-only, so a new one is dealt with afterwards."""
        if self._existing is None:
            return []
        running = any(self._processes())  # Before the look, or a last write could fall between the two.
        protected = self._look().protected
        for identity, path in protected.items():
            if any(is_within(path, it) or is_within(it, path) for it in approved):
                self._existing.add(identity)
        new = [path for identity, path in protected.items() if identity not in self._existing]
        self._existing = self._existing if running else None
        return [os.path.relpath(_set_aside(path), self._root) for path in reversed(new) if os.path.lexists(path)]

    def stop(self) -> None:
        """Ending a sandbox's first process ends all the others, even those that left their process group."""
        deadline = time.monotonic() + STOP_SECONDS
        while self._existing is not None and (left := list(self._processes())) and time.monotonic() < deadline:
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
        if self._project:
            self._project.close()

    def _processes(self) -> Iterator[int]:
        """The first process of each sandbox keeps bwrap's command line, which names this session's own folder."""
        folder = os.fsencode(self._bounds.temporary)
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{name}/cmdline", "rb", buffering=0) as file:
                if b"\0--bind\0%b\0%b\0" % (folder, folder) in file.read():
                    yield int(name)

    def _look(self) -> Findings:
        if not self._root:
            return Findings([], {}, [])
        self._project = self._project or WatchedSurvey(self._root)
        found = self._project.look()
        protected = dict(found.protected)
        for path in self._bounds.protected:  # Such as plugins/ beside a $DROPSTONE_CONFIG in the project.
            by_name = not PROTECTED_NAMES.isdisjoint(path.removeprefix(self._root).split("/"))
            if path.startswith(f"{self._root}/") and not by_name and os.path.lexists(path):
                protected[0, path, ""] = path
        return found._replace(protected=protected)

    def _mounts(self, bounds: Bounds, found: Findings) -> list[Mount]:
        """Outer ones first, so that each path gets the treatment of the nearest."""
        secrets = [os.path.realpath(it) for it in (*found.secrets, *self._home_secrets()) if is_secret_file(it)]
        unwanted = (*bounds.hidden, *secrets, *found.closed)
        hidden = {it for it in unwanted if os.path.lexists(it) and not it.startswith(MADE_ANEW)}
        protected = {*bounds.protected, *map(os.path.realpath, found.protected.values())}
        shown = [it for it in self._covered_by_tmp(bounds.readable) if not is_within(it, bounds.temporary)]
        shown += [it for it in bounds.readable if any(is_within(it, folder) for folder in hidden)]
        shown += [it for it in protected if self._root and is_within(it, self._root)]
        shown += [self._root for it in protected if is_within(self._root, it)]
        mounts: dict[str, Mount] = {it: ("--bind", it, it) for it in (bounds.temporary, self._root) if it}
        mounts.setdefault("/tmp", ("--bind", bounds.temporary, "/tmp"))
        mounts |= {it: ("--ro-bind", it, it) for it in shown if os.path.exists(it)}
        mounts |= {path: ("--ro-bind", other, path) for path, other in bounds.stand_ins.items()}
        for path in sorted(hidden):
            nearest = next((mounts[it] for it in _ancestors(path) if it in mounts), ("",))
            if nearest[0] != "--tmpfs" and nearest[1:] != (bounds.temporary, "/tmp") and path != self._root:
                mounts[path] = ("--tmpfs", path) if os.path.isdir(path) else ("--ro-bind", "/dev/null", path)
        sealed = [("--remount-ro", path) for path, mount in mounts.items() if mount[0] == "--tmpfs"]
        return [*(mounts[path] for path in sorted(mounts)), *sealed]

    def _covered_by_tmp(self, readable: list[str]) -> list[str]:
        """Commands get a /tmp of their own. What they need from the real one is put back."""
        programs = [os.path.realpath(it).removesuffix("/bin") for it in os.get_exec_path() if it.startswith("/tmp/")]
        needed = [it for it in (self._home, *programs, *readable) if it.startswith("/tmp/")]
        return [it for it in needed if not (self._root and is_within(it, self._root))]

    def _home_secrets(self) -> list[str]:
        if (started := time.monotonic()) >= self._outside_due and self._home != "/":
            self._outside_secrets = self._outside.look().secrets[:HOME_SECRET_LIMIT]
            self._outside_due = started + (time.monotonic() - started) * HOME_PATIENCE
        return self._outside_secrets


def _launcher(root: str) -> list[str]:
    """bwrap reads its filter from a descriptor, which a shell can provide. The project's own bwrap is never used."""
    folders = [it for it in os.get_exec_path() if os.path.isabs(it)]
    outside = [it for it in folders if not (root and is_within(os.path.realpath(it), root))]
    if not (program := shutil.which("bwrap", path=os.pathsep.join(outside))):
        raise OSError("bwrap is not on PATH")
    octal = "".join(f"\\{byte:o}" for byte in socket_filter())
    script = f"printf '{octal}' | exec \"$@\" 9<&0 </dev/null"
    return ["/bin/sh", "-c", script, "sh", program, "--seccomp", "9", *ISOLATION, *KERNEL_SETTINGS]


def _ancestors(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _check_mount_points(mounts: list[Mount], bounds: Bounds) -> None:
    """Those under /tmp are made in a folder that earlier commands could write, and a link would divert them."""
    for mount in mounts:
        point = bounds.temporary + mount[-1].removeprefix("/tmp")
        if mount[-1].startswith("/tmp/") and os.path.realpath(point) != point:
            raise ToolError(f"The sandbox cannot start: a command left a link on the way to {point}. Remove it.")


def _set_aside(path: str) -> str:
    """Rename, never delete: the user may have made it while the command ran."""
    target = f"{path}.blocked"
    while os.path.lexists(target):
        target += "+"
    if not os.access(folder := os.path.dirname(path), os.W_OK):
        os.chmod(folder, os.stat(folder).st_mode | 0o200)
    os.rename(path, target)
    return target
