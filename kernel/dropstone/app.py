"""One running Dropstone: its plugins, its settings, its project and its store."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import anyio

from dropstone import places
from dropstone.config import Config, Setting, read_layers, trust_layer
from dropstone.contributions import Agent, SessionInfo, Store
from dropstone.dispatch import Hooks
from dropstone.errors import ConfigError, describe, sole_cause
from dropstone.events import Alert
from dropstone.loading import Plugin, file_plugins, installed_plugins, load_plugins
from dropstone.session import Session
from dropstone.state import State


@dataclass
class PluginSettings:
    """Which plugins stay unloaded. Every file's list counts."""

    disable: list[str] = field(default_factory=list)


PLUGINS = Setting("plugins", PluginSettings, PluginSettings(), "Plugins to leave unloaded.")
STORAGE = Setting("storage", str, "sqlite", "The store that keeps sessions.")


class Options(NamedTuple):
    """What the user chose for this run, as on the command line."""

    directory: Path = Path()
    session: str = ""  # an id or a unique prefix
    resume: bool = False  # --continue
    fork: bool = False
    model: str = ""
    effort: str = ""
    agent: str = ""
    auto: bool = False
    sandbox: bool = False
    trust: bool = False
    max_steps: int | None = None
    interactive: bool = False  # a person is at the terminal


class App:
    """Creating one loads installed and user plugins; `enter` adds the project. Close it with `async with`."""

    def __init__(self) -> None:
        self.hooks, self.options, self.state = Hooks(), Options(), State()
        self.plugins: dict[str, Plugin] = {}
        self.warnings: list[str] = []  # shown when a session opens, or else at exit
        self.config_dir = places.xdg_dir("XDG_CONFIG_HOME", ".config")
        self.data_dir = places.xdg_dir("XDG_DATA_HOME", ".local/share")
        self.cwd, self.trusted = Path(), False
        self.root: Path | None = None  # None where there is no project
        self.project_dirs: list[Path] = []  # from the root down to `cwd`
        self.extension_dirs: list[Path] = []  # where plugins/, agents/ and the like are looked for; later ones win
        self._store: Store | None = None
        self.config_error: ConfigError | None = None  # With one, `enter` fails, but help can still be shown.
        try:
            self._configure()
            self._load(installed_plugins(), self.extension_dirs)
        except ConfigError as error:
            self.config, self.config_error = Config([], self.warnings), error
            self._load([it for it in installed_plugins() if it.source == "bundled"], [])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._store:
            with anyio.CancelScope(shield=True):
                await self._store.aclose()

    async def enter(self, options: Options) -> None:
        """Move into a project, and load its settings and plugins if it is trusted."""
        if self.config_error:
            raise self.config_error
        self.options, self.cwd = options, places.working_directory(options.directory)
        self.root = places.project_root(self.cwd)
        self.project_dirs = [it for it in reversed((self.cwd, *self.cwd.parents)) if self.in_project(it)]
        found = [place for folder in self.project_dirs for place in (folder, folder / ".dropstone")]
        project = read_layers(filter(os.path.isdir, found), "project", trusted=False)
        self.config = Config(self._user + project + self._organisation, self.warnings)
        self.trusted = await self.hooks.first("project_trust", app=self) is True
        if self.trusted:
            self.config = Config([*self._user, *map(trust_layer, project), *self._organisation], self.warnings)
            self.extension_dirs[-1:-1] = folders = [folder / ".dropstone" for folder in self.project_dirs]
            self._load([], folders)
        await self.hooks.answers("app_start", app=self)

    def in_project(self, resolved: Path) -> bool:
        return self.root is not None and resolved.is_relative_to(self.root)

    async def report(self, error: Exception) -> None:
        self.warnings.append(describe(error))

    def take_warnings(self) -> list[str]:
        warnings, self.warnings[:] = list(dict.fromkeys(self.warnings)), []
        return warnings

    async def settings(self) -> dict[str, Setting[Any]]:
        return {"plugins": PLUGINS, "storage": STORAGE, **await self.hooks.gather("register_settings", self.report)}

    async def choose(self, hook: str, name: str, /, **arguments: Any) -> Any:
        """The contribution of that name to a `register_*` hook."""
        offered = await self.hooks.gather(hook, self.report, **arguments)
        if name not in offered:
            kind = hook.removeprefix("register_").removesuffix("s")
            raise ConfigError(f'No plugin offers the {kind} "{name}". On offer: {", ".join(offered) or "none"}.')
        return offered[name]

    async def store(self) -> Store:
        if self._store is None:
            self._store = (await self.choose("register_store", self.config[STORAGE]))(self)
        return self._store

    @asynccontextmanager
    async def open_session(
        self, options: Options | None = None, parent: Session | None = None
    ) -> AsyncIterator[Session]:
        """Start, resume or fork the session that `options` (by default the run's) describe."""
        options = options or self.options
        if not parent:
            self.config.check(await self.settings())
        agent = await self.choose("register_agents", options.agent, app=self) if options.agent else Agent("build")
        try:
            async with anyio.create_task_group() as tasks, AsyncExitStack() as held:
                held.callback(tasks.cancel_scope.cancel)
                session = Session(self, await self._identify(options, parent), agent, parent, tasks)
                await self.hooks.hold("session_claim", held, session=session)
                if session.info.updated:
                    for entry in await (await self.store()).load(session.id):
                        session.history.apply(entry)
                await self.hooks.hold("session_open", held, session=session)
                for warning in self.take_warnings():
                    await session.emit(Alert(warning))
                yield session
        except ExceptionGroup as group:
            raise sole_cause(group) from None

    async def _identify(self, options: Options, parent: Session | None) -> SessionInfo:
        new = SessionInfo(os.urandom(4).hex(), str(self.cwd), created=time.time(), parent=parent.id if parent else None)
        if parent or not (options.session or options.resume or options.fork):
            return new
        chosen: SessionInfo = await self.hooks.require(
            "session_choose", "the `sessions` plugin", app=self, options=options, new=new
        )
        return chosen

    def _configure(self) -> None:
        named = places.named_config()
        self._user = read_layers([self.config_dir, *named], "user")
        self._organisation = read_layers([places.ORGANISATION_DIR], "organisation")
        self.config = Config(self._user + self._organisation, self.warnings)
        beside = [place if place.is_dir() else place.parent for place in named]
        self.extension_dirs = list(dict.fromkeys([self.config_dir, *beside, places.ORGANISATION_DIR]))

    def _load(self, installed: list[Plugin], folders: list[Path]) -> None:
        found = installed + [plugin for folder in folders for plugin in file_plugins(folder)]
        disabled = {name for layer, it in self.config.each(PLUGINS) if layer.trusted for name in it.disable}
        load_plugins(self.hooks, self.plugins, found, disabled)
        self.warnings += [
            f"Plugin {it.name} ({it.source}) failed to load: {it.error}\n"
            f'No tool runs until you fix it or set "plugins": {{"disable": ["{it.name}"]}}.'
            for it in found
            if it.error
        ]
