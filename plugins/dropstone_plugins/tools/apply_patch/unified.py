"""Read unified diffs, as git, diff and models write them."""

import os
import re

from dropstone_plugins.tools.apply_patch.patches import (
    FilePatch,
    Hunk,
    Lines,
    is_body,
    start_hunk,
    without_trailing_blanks,
)

NO_FILE = "/dev/null"
GIT = "diff --git "
GIT_FIELDS = ("old mode", "new mode", "new file mode", "deleted file mode", "rename from", "rename to", "index")
GIT_NOTES = ("similarity index", "dissimilarity index")
NEXT_TEXT = ("From ", "commit ", "```")  # A message or prose follows, which may have bullets.
UNSUPPORTED = ("GIT binary patch", "Binary files ", "copy from ", "diff --cc ")


def parse_unified(lines: Lines) -> list[FilePatch]:
    """Text between files, such as a commit message, is passed over."""
    patches, after_hunk = [], False
    while lines.peek() is not None:
        if lines.at(*UNSUPPORTED):
            raise lines.error("binary, copy and merge diffs are not supported; use git apply")
        if lines.at(GIT) or _at_names(lines):
            patches.append(_file_patch(lines))
            after_hunk = True
        elif lines.at("@@ -") or (patches and lines.at("@@")):
            raise lines.error("this hunk does not follow --- and +++ lines or another hunk")
        elif after_hunk and lines.at("+", "-") and lines.peek() not in ("-- ", "--", "---"):
            raise lines.error("this change is outside its hunk: each line before it must start with a space, - or +")
        else:
            after_hunk &= not lines.take().startswith(NEXT_TEXT)
    return patches


def _at_names(lines: Lines) -> bool:
    return lines.at("--- ") and lines.at("+++ ", ahead=1) and lines.at("@@", ahead=2)


def _file_patch(lines: Lines) -> FilePatch:
    old, new = _git_names(lines.take()) if lines.at(GIT) else ("", "")
    fields, hunks = _git_fields(lines), []
    if _at_names(lines):
        old, new = _unquoted(lines.take()[4:]), _unquoted(lines.take()[4:])
    while lines.at("@@"):
        hunks.append(_hunk(lines))
    if "rename from" in fields and "rename to" in fields:
        patch = FilePatch("update", _unquoted(fields["rename from"]), move_to=_unquoted(fields["rename to"]))
    else:
        patch = _named(NO_FILE if "new file mode" in fields else old, NO_FILE if "deleted file mode" in fields else new)
    if not patch.name or not (hunks or fields):
        raise lines.error("expected --- and +++ lines, then an @@ line")
    if patch.action == "delete" and not hunks:  # git leaves the hunk out only for an empty file.
        hunks.append(Hunk())
    for hunk in hunks if patch.action == "add" else ():  # A new file has no context: a blank line has lost its +.
        hunk.lines = ["+" if line == " " else line for line in hunk.lines]
    mode = fields.get("new mode") or fields.get("new file mode")
    patch.hunks, patch.executable = hunks, mode.endswith("755") if mode else None
    return patch


def _git_names(header: str) -> tuple[str, str]:
    """Those of `diff --git a/NAME b/NAME`, for a change that has no --- line. They may hold spaces."""
    both = header.removeprefix(GIT).strip()
    return _unquoted(both[: len(both) // 2]), _unquoted(both[len(both) // 2 :])


def _git_fields(lines: Lines) -> dict[str, str]:
    fields = {}
    while name := next((it for it in (*GIT_FIELDS, *GIT_NOTES) if lines.at(f"{it} ")), None):
        if not name.startswith("rename") and (lines.peek() or "").endswith((" 120000", " 160000")):
            raise lines.error("diffs of links and submodules are not supported; use git apply")
        fields[name] = lines.take()[len(name) + 1 :]
    return fields


def _named(old: str, new: str) -> FilePatch:
    if old == NO_FILE:
        return FilePatch("add", new.removeprefix("b/"))
    if new == NO_FILE:
        return FilePatch("delete", old.removeprefix("a/"))
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    if old_top != new_top and old_rest == new_rest != "":  # a/ and b/, or the two trees of `diff -r`
        return FilePatch("update", new_rest, alias="" if (old_top, new_top) == ("a", "b") else new)
    if (old_top, new_top) == ("a", "b") and old_rest and new_rest:
        return FilePatch("update", old_rest, move_to=new_rest)
    return FilePatch("update", new, alias=old)


def _unquoted(text: str) -> str:
    """Without the date that diff adds, or the C quoting that git gives to unusual names."""
    name = text.partition("\t")[0].strip()
    if not re.fullmatch(r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\["\\abfnrtv])*"', name):
        return name
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


def _hunk(lines: Lines) -> Hunk:
    """Sizes in the header settle where a hunk ends when they add up. Models often miscount, so they need not."""
    hunk, body = start_hunk(lines.take()), []
    old, new = hunk.sizes or (-1, -1)
    while is_body(lines.peek()):
        if (_at_names(lines) and (old, new) != (1, 1)) or ((old, new) == (0, 0) and lines.peek() == "-- "):
            break  # The next file, or the signature of a mail.
        body.append(line := lines.take())
        if line or (old, new) != (0, 0):
            old, new = old - (line[:1] not in ("+", "\\")), new - (line[:1] not in ("-", "\\"))
    if (old, new) != (0, 0) and not (lines.peek() is None or lines.at("@@", "diff ", "--- ", "Index: ", "```")):
        raise lines.error("each line of a hunk starts with a space, - or +")
    for line in without_trailing_blanks(body):
        hunk.add(line)
    return hunk
