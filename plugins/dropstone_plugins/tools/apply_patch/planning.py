"""From a patch's text to the changes that it amounts to. Nothing here writes."""

import os
import re
from pathlib import Path

from dropstone import Access, ToolError, ToolInput
from dropstone_plugins.tools.apply_patch.envelope import ADD, BEGIN, DELETE, UPDATE, parse_envelope
from dropstone_plugins.tools.apply_patch.hunks import Target
from dropstone_plugins.tools.apply_patch.patches import FilePatch, Lines
from dropstone_plugins.tools.apply_patch.unified import parse_unified
from dropstone_plugins.tools.shared.changes import load, preview
from dropstone_plugins.tools.shared.content import rewritten, split_bom
from dropstone_plugins.tools.shared.saving import Change


def parse(text: str) -> list[FilePatch]:
    text = text.lstrip("\ufeff \t\r\n")
    if not re.search(r"(?<!\r)\n(?!\Z)", text):  # Saved on Windows. In other patches, a carriage return is content.
        text = text.replace("\r\n", "\n")
    lines = Lines(text)
    enveloped = any(line.startswith((BEGIN, ADD, UPDATE, DELETE)) for line in lines.all)
    if not (patches := parse_envelope(lines) if enveloped else parse_unified(lines)):
        raise ToolError(f"The patch changes no file. Give a unified diff, or {BEGIN} with at least one file.")
    if any("\0" in it.name + it.move_to + it.alias for it in patches):
        raise ToolError("Invalid patch: a path holds a NUL character.")
    if folder := next((name for it in patches for name in (it.name, it.move_to) if name.endswith("/")), None):
        raise ToolError(f"Invalid patch: {folder} names a folder. Give a file's path.")
    return patches


def access(call: ToolInput) -> Access:
    """A move also reads its source: under another name, a secret would no longer be one."""
    root, patches = _root(call), parse(call.args["patchText"])
    writes = [
        path for it in patches for path in (_source(root, it), *([_path(root, it.move_to)] if it.move_to else ()))
    ]
    reads = [_source(root, it) for it in patches if it.move_to]
    return Access(reads=reads, writes=list(dict.fromkeys(writes)), preview=lambda: preview(call, plan))


def plan(call: ToolInput) -> list[Change]:
    draft = Draft(_root(call))
    for patch in parse(call.args["patchText"]):
        draft.apply(patch)
    return draft.changes()


def _root(call: ToolInput) -> Path:
    return call.session.app.root or call.session.app.cwd


def _path(root: Path, name: str) -> Path:
    return root / os.path.expanduser(name)


def _source(root: Path, patch: FilePatch) -> Path:
    path = _path(root, patch.name)
    by_alias = patch.alias and not os.path.lexists(path) and os.path.lexists(_path(root, patch.alias))
    return _path(root, patch.alias) if by_alias else path


def _entry(path: Path) -> Path:
    """The one spelling of a folder's entry. If that is a link, it stays the link."""
    return Path(os.path.realpath(path.parent), path.name)


class Draft:
    """The files as they would be after the sections so far. A later section builds on an earlier one."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._present: dict[Path, Change] = {}
        self._deleted: dict[Path, Change] = {}
        self._vacated: set[Path] = set()
        self._inodes: dict[tuple[int, int], str] = {}

    def changes(self) -> list[Change]:
        return [*self._deleted.values(), *self._present.values()]

    def apply(self, patch: FilePatch) -> None:
        path = _entry(_source(self._root, patch))
        from_nothing = [(it.line, it.sizes and it.sizes[0]) for it in patch.hunks] == [(0, 0)]  # as `diff -N` has it
        if patch.action == "add" or (from_nothing and not self._exists(path)):
            self._add(patch, path)
        elif patch.action == "delete":
            self._delete(patch, path)
        else:
            self._update(patch, path)

    def _add(self, patch: FilePatch, path: Path) -> None:
        self._require_free(path, patch.name)
        content, before = Target(b"", path, patch.name).patched(patch.hunks), None
        if path in self._deleted and not path.is_symlink():  # Delete, then Add, is a rewrite.
            before = self._deleted.pop(path).before
            content = rewritten(before or b"", content)
        self._present[path] = Change(path, before, content, executable=patch.executable)

    def _delete(self, patch: FilePatch, path: Path) -> None:
        if path.is_symlink() and path not in self._vacated:
            change = Change(path, os.fsencode(os.readlink(path)), b"")
            self._vacated.add(path)
            if path in self._present:
                raise ToolError(f"The patch both updates and deletes the link {patch.name}.")
        else:
            change = self._take(path, patch.name)
        if patch.hunks and split_bom(Target(change.after or b"", path, patch.name).patched(patch.hunks))[1]:
            raise ToolError(f"{patch.name} has lines that the diff deleting it does not show. Nothing was changed.")
        if change.before is not None:
            origin = change.source or change.path
            self._deleted[origin] = Change(origin, change.before, None)

    def _update(self, patch: FilePatch, path: Path) -> None:
        change = self._take(path, patch.name)
        origin = change.source or change.path
        if patch.hunks:
            change = change._replace(after=Target(change.after or b"", origin, patch.name).patched(patch.hunks))
        if patch.executable is not None:
            change = change._replace(executable=patch.executable)
        if patch.move_to and (destination := _entry(_path(self._root, patch.move_to))) != path:
            self._require_free(destination, patch.move_to)
            if origin.is_symlink():
                raise ToolError(f"{patch.name} is a link, which may break if moved. Move it with a command.")
            moved = change.before is not None and origin != destination
            change = change._replace(path=destination, source=origin if moved else None)
        self._present[change.path] = change

    def _take(self, path: Path, name: str) -> Change:
        if path in self._present:
            return self._present.pop(path)
        if path in self._vacated:
            raise ToolError(f"{name} was deleted or moved earlier in the patch. Nothing was changed.")
        data, status = load(path, name), path.stat()
        if twin := self._inodes.get((status.st_dev, status.st_ino)):
            raise ToolError(f"{twin} and {name} are links to one file. Use one of the names.")
        self._inodes[status.st_dev, status.st_ino] = name
        self._vacated.add(path)
        return Change(path, data, data)

    def _exists(self, path: Path) -> bool:
        return path in self._present or (path not in self._vacated and os.path.lexists(path))

    def _require_free(self, path: Path, name: str) -> None:
        if self._exists(path):
            raise ToolError(f"{name} already exists, and Add and Move never overwrite. Nothing was changed.")
