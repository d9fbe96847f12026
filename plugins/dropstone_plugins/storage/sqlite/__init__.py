"""The default store: one SQLite database for all sessions."""

from collections.abc import Callable

from dropstone import App, Store, hookimpl


@hookimpl
def register_store() -> dict[str, Callable[[App], Store]]:
    return {"sqlite": _open}


def _open(app: App) -> Store:
    from dropstone_plugins.storage.sqlite.store import SqliteStore

    return SqliteStore(app)
