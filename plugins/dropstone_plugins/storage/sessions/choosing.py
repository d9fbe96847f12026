"""Which stored session the user means, and copying one."""

from dataclasses import replace

from dropstone import App, ConfigError, SessionInfo

SEE_LIST = "See `dropstone session list`."


async def latest_here(app: App) -> SessionInfo:
    for info in await (await app.store()).sessions():
        if info.directory == str(app.cwd) and not info.parent:
            return info
    raise ConfigError("No session was started in this directory. See `dropstone session list --all`.")


async def by_prefix(app: App, prefix: str) -> SessionInfo:
    """Subagents' sessions are not listed, so they never make a prefix ambiguous."""
    if not prefix:  # As from an unset shell variable.
        raise ConfigError(f"The session id is empty. {SEE_LIST}")
    matches = [it for it in await (await app.store()).sessions() if it.id.startswith(prefix.lower())]
    found = [it for it in matches if not it.parent] or matches
    if len(found) != 1:
        raise ConfigError(f'{"More than one" if found else "No"} session matches "{prefix}". {SEE_LIST}')
    return found[0]


async def fork(app: App, original: SessionInfo, new: SessionInfo) -> SessionInfo:
    copy, store = replace(new, title=original.title, updated=new.created), await app.store()
    await store.append(copy, await store.load(original.id))
    return copy
