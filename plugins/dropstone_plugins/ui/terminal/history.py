"""Earlier prompts of a project, for the Up key and Ctrl+R."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from dropstone import App
from dropstone_plugins.common.folders import private_folder
from dropstone_plugins.ui.terminal.pastes import Pastes

FORMAT = 1
SIZE_LIMIT = 1 << 20


class PromptHistory(History):
    """One JSON object a line. It is a convenience, so a file that cannot be read or written is no error."""

    def __init__(self, app: App, pastes: Pastes) -> None:
        super().__init__()
        self._app, self._pastes = app, pastes

    def load_history_strings(self) -> Iterator[str]:
        lines: list[bytes] = []
        with suppress(OSError):
            lines = self._path().read_bytes().splitlines()
        for line in reversed(lines):
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._pastes.update(entry["pastes"])
                yield str(entry["text"])

    def store_string(self, string: str) -> None:
        with suppress(OSError), self._path().open("a+b") as file:
            if file.tell() > SIZE_LIMIT:
                file.seek(-SIZE_LIMIT // 2, 2)
                newest = file.read().partition(b"\n")[2]
                file.truncate(0)
                file.write(newest)
            file.write(json.dumps({"text": string, "pastes": self._pastes.used_in(string)}).encode() + b"\n")

    def _path(self) -> Path:
        project = zlib.crc32(bytes(self._app.root or self._app.cwd))
        return private_folder(self._app, "prompts") / f"{project:08x}.v{FORMAT}.jsonl"
