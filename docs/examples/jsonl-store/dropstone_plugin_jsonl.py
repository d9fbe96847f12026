"""A store that keeps each session in a JSON Lines file. Choose it with `"storage": "jsonl"`."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

from dropstone import App, Entry, SessionInfo, Store, decode_entry, encode_entry, hookimpl


class JsonlStore:
    def __init__(self, app: App) -> None:
        self.folder = app.data_dir / "jsonl-v1"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    async def append(self, info: SessionInfo, entries: Sequence[Entry]) -> None:
        # Each line starts with its newline, so one that a crash cut short cannot spoil the next.
        with (self.folder / f"{info.id}.jsonl").open("a") as log:
            log.writelines(f"\n{encode_entry(entry)}" for entry in entries)
        draft = self.folder / f"{info.id}.draft"
        draft.write_text(json.dumps(vars(info)))
        draft.replace(draft.with_suffix(".info"))

    async def load(self, session_id: str) -> list[Entry]:
        entries = []
        for line in (self.folder / f"{session_id}.jsonl").read_text().split("\n"):
            with suppress(ValueError):
                entries.append(decode_entry(line))
        return entries

    async def sessions(self) -> list[SessionInfo]:
        found = [SessionInfo(**json.loads(path.read_text())) for path in self.folder.glob("*.info")]
        return sorted(found, key=lambda info: info.updated, reverse=True)

    async def delete(self, session_id: str) -> None:
        for path in self.folder.glob(f"{session_id}.*"):
            path.unlink()

    async def aclose(self) -> None:
        """No file stays open."""


@hookimpl
def register_store() -> dict[str, Callable[[App], Store]]:
    return {"jsonl": JsonlStore}
