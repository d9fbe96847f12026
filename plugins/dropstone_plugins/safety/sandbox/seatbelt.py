"""Confinement on macOS, through sandbox-exec. It has not been run on a Mac."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from dropstone_plugins.common.secrets import EXAMPLE_WORDS, KEY_NAMES, KEY_SUFFIXES
from dropstone_plugins.safety.sandbox.bounds import Bounds
from dropstone_plugins.safety.shared.protected import PROTECTED_NAMES

PROGRAM = "/usr/bin/sandbox-exec"
# Of the rules that match, the last decides.
BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""


class Seatbelt:
    def trial(self) -> list[str]:
        return [PROGRAM, "-p", BASE, "/usr/bin/true"]

    def wrap(self, argv: list[str], cwd: Path, bounds: Bounds) -> list[str]:
        return [PROGRAM, "-p", profile(bounds), "--", *argv]

    def settle(self, approved: Sequence[str]) -> list[str]:
        """Rules on names cover files that do not exist yet, so nothing is ever left to set aside."""
        return []

    def stop(self) -> None:
        """Commands stay in their process groups, which the tool that started them ends."""


def profile(bounds: Bounds) -> str:
    protected = f"/({_either(PROTECTED_NAMES)})(/|$)"
    secret = rf"/\.env(\.[^/]*)?$|/({_either(KEY_NAMES)})[^/.]*$|({_either(KEY_SUFFIXES)})$"
    public = rf"/\.env(\.[^/]*)?\.({_either(EXAMPLE_WORDS)})$|/(ca)?cert\.pem$"
    secrets = f'(require-all (regex #"{secret}") (require-not (regex #"{public}")) (vnode-type REGULAR-FILE))'
    rules = [
        f"(allow file-write* {_under([bounds.project, bounds.temporary])})",
        f'(deny file-write* (regex #"{protected}") {_under(bounds.protected)})',
        f"(allow file-write* {_under([bounds.temporary])})",
        f"(deny file-read* file-write* {_under(bounds.hidden)})" if bounds.hidden else "",
        f"(allow file-read* {_under([*bounds.readable, bounds.temporary])})",
        f"(deny file-read-data file-write* file-link {secrets})",
    ]
    return BASE + "\n".join(filter(None, rules))


def _either(names: Iterable[str]) -> str:
    return "|".join(sorted(name.replace(".", r"\.") for name in names))


def _under(paths: Iterable[str]) -> str:
    return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths if path)
