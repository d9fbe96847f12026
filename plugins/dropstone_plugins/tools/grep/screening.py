"""A search shows nothing that `read` would not."""

from pathlib import Path

from dropstone import ToolInput, judge
from dropstone_plugins.common.reading import as_read, judge_reading
from dropstone_plugins.common.secrets import is_secret


async def readable_files(
    call: ToolInput, target: Path, counts: dict[str, int], room: int
) -> tuple[list[str], list[str]]:
    """The first files that may be shown, enough for `room` matches, and the files before them that may not."""
    app, askers = call.session.app, set()
    # A search that ran unasked stays that way. One that was approved, as outside the project, may ask for its files.
    approved = app.options.auto or (await judge(call))[0] == "ask"
    allowed, doubtful, hidden = [], [], []
    for name, count in counts.items():
        if room <= 0:
            break
        action, plugins = await judge_reading(call, path := Path(name))
        if action == "allow" or (action == "ask" and approved and path == target):
            allowed.append(name)
        elif action == "ask" and approved and not is_secret(app, path):
            doubtful.append(name)
            askers.update(plugins)
        else:
            hidden.append(name)
            continue
        room -= count
    if doubtful and await _approve(await as_read(call, target, [*map(Path, doubtful)]), sorted(askers)):
        return sorted(allowed + doubtful), hidden
    return allowed, hidden + doubtful


async def _approve(reading: ToolInput, askers: list[str]) -> bool:
    try:
        return await reading.session.app.hooks.first("permission_approve", input=reading, asked_by=askers) is True
    except PermissionError:
        return False
