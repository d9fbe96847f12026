"""Read the `*** Begin Patch` format."""

from dropstone_plugins.tools.apply_patch.patches import (
    FilePatch,
    Hunk,
    Lines,
    is_body,
    start_hunk,
    without_trailing_blanks,
)

BEGIN, END = "*** Begin Patch", "*** End Patch"
ADD, UPDATE, DELETE, MOVE = "*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"
END_OF_FILE = "*** End of File"


def parse_envelope(lines: Lines) -> list[FilePatch]:
    """Text around the envelope, such as a code fence, is passed over."""
    patches, inside = [], False
    while (line := lines.peek()) is not None:
        if lines.at(ADD, UPDATE, DELETE):
            if not inside:
                raise lines.error(f"this must come between {BEGIN} and {END}")
            patches.append(_file_patch(lines))
            continue
        if lines.at(BEGIN, END):
            inside = lines.at(BEGIN)
        elif inside and line.strip():
            raise lines.error(f"expected {ADD}, {UPDATE}, {DELETE} or {END}")
        lines.take()
    if inside:
        raise lines.error(f"{END} is missing, so the patch may have been cut short")
    return patches


def _file_patch(lines: Lines) -> FilePatch:
    if lines.at(DELETE):
        return FilePatch("delete", _name(lines))
    if lines.at(ADD):
        return FilePatch("add", _name(lines), [_new_content(lines)])
    patch = FilePatch("update", _name(lines))
    patch.move_to = _name(lines) if lines.at(MOVE) else ""
    while lines.peek() is not None and not lines.at("*** "):
        if (hunk := _hunk(lines)).lines:
            patch.hunks.append(hunk)
    if not (patch.hunks or patch.move_to):
        raise lines.error(f"the update of {patch.name} has no lines")
    return patch


def _name(lines: Lines) -> str:
    if not (lines.peek() or "").partition(":")[2].strip():
        raise lines.error("the path is missing")
    return lines.take().partition(":")[2].strip()


def _new_content(lines: Lines) -> Hunk:
    body, hunk = [], Hunk()
    while lines.peek() is not None and not lines.at("*** "):
        if lines.peek() and not lines.at("+", "\\ "):
            raise lines.error("each line of a new file starts with +")
        body.append(lines.take())
    for line in without_trailing_blanks(body):
        hunk.add(line or "+")
    if lines.at(END_OF_FILE):
        lines.take()
    return hunk


def _hunk(lines: Lines) -> Hunk:
    hunk, body = start_hunk(lines.take()) if lines.at("@@") else Hunk(), []
    while lines.at("@@"):  # Each further anchor narrows the place: a class, then its method.
        hunk.anchors += start_hunk(lines.take()).anchors
    while lines.peek() is not None and not lines.at("@@", "*** "):
        if not is_body(lines.peek()):
            raise lines.error("each line of a hunk starts with a space, - or +")
        body.append(lines.take())
    for line in without_trailing_blanks(body):
        hunk.add(line)
    if lines.at(END_OF_FILE):
        hunk.at_end = bool(lines.take())
    return hunk
