"""Call hooks in pluggy's order, awaiting each: pluggy itself cannot await."""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from inspect import isasyncgenfunction, isawaitable, isgeneratorfunction
from types import ModuleType
from typing import Any

import pluggy

from dropstone import hookspecs
from dropstone.errors import DropstoneError, PluginError, locate, sole_cause

OnError = Callable[[Exception], Awaitable[None]]
Tracer = Callable[[str, str, float], None]  # hook, plugin, seconds


class _Manager(pluggy.PluginManager):
    """Refuses a hook whose body would never run: it may be a policy."""

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        # pluggy inspects every name with a care that is slow, and that a module does not need.
        if isinstance(plugin, ModuleType) and not hasattr(found := vars(plugin).get(name), "dropstone_impl"):
            if name in vars(self.hook) and getattr(found, "__module__", None) == plugin.__name__:
                raise PluginError(f"{name} has the name of a hook. Add @hookimpl, or rename it.")
            return None
        if options := super().parse_hookimpl_opts(plugin, name):
            function, hook = getattr(plugin, name), options.get("specname") or name
            if options.get("wrapper") or options.get("hookwrapper"):
                raise PluginError(f"{name} is a wrapper, and wrappers cannot await.")
            if isasyncgenfunction(function) or (isgeneratorfunction(function) and not hook.startswith("register_")):
                raise PluginError(f"{name} yields. Return instead, or add @asynccontextmanager to hold a resource.")
        return options


class Hooks:
    """With `on_error`, a failing plugin is reported to it and skipped; without, its failure is raised."""

    def __init__(self) -> None:
        self.manager = _Manager("dropstone")
        self.manager.add_hookspecs(hookspecs)
        self.tracers: list[Tracer] = []

    def register(self, plugin: object, name: str) -> None:
        self.manager.register(plugin, name)
        try:
            self.manager.check_pending()
        except pluggy.PluginValidationError:
            self.manager.unregister(name=name)
            raise

    @contextmanager
    def attached(self, plugin: object, name: str) -> Iterator[None]:
        """Make an object a plugin for a while, as a running UI does."""
        self.register(plugin, name)
        try:
            yield
        finally:
            self.manager.unregister(name=name)

    def implementations(self, hook: str) -> list[pluggy.HookImpl]:
        return list(reversed(getattr(self.manager.hook, hook).get_hookimpls()))

    async def answers(self, hook: str, on_error: OnError | None = None, /, **arguments: Any) -> list[tuple[str, Any]]:
        """Call every plugin; return the name and answer of those that gave one."""
        return [
            (impl.plugin_name, answer)
            for impl in self.implementations(hook)
            if (answer := await self._call(hook, impl, arguments, on_error)) is not None
        ]

    async def first(self, hook: str, on_error: OnError | None = None, /, **arguments: Any) -> Any:
        """Call plugins until one answers."""
        for impl in self.implementations(hook):
            if (answer := await self._call(hook, impl, arguments, on_error)) is not None:
                return answer
        return None

    async def hold(self, hook: str, held: AsyncExitStack, /, **arguments: Any) -> None:
        """Call every plugin, entering the context manager that one returns before calling the next."""
        for impl in self.implementations(hook):
            if (resource := await self._call(hook, impl, arguments, None)) is not None:
                with _blaming(impl.plugin_name, hook):
                    await held.enter_async_context(resource)

    async def require(self, hook: str, missing: str, /, **arguments: Any) -> Any:
        """Like `first`, for a hook that must be answered. `missing` names what would answer it."""
        if (answer := await self.first(hook, **arguments)) is None:
            raise PluginError(f"No plugin answers {hook}: {missing} is missing. See `dropstone plugins`.")
        return answer

    async def gather(self, hook: str, on_error: OnError, /, **arguments: Any) -> dict[str, Any]:
        """Collect contributions by name, bundled ones first so that others replace them."""
        found: dict[str, Any] = {}
        for plugin, items in reversed(await self.answers(hook, on_error, **arguments)):
            try:
                found |= items if isinstance(items, Mapping) else {item.name: item for item in items}
            except Exception as error:
                await on_error(_blame(plugin, hook, error))
        return found

    async def _call(self, hook: str, impl: pluggy.HookImpl, arguments: dict[str, Any], on_error: OnError | None) -> Any:
        started = time.perf_counter()
        try:
            answer = impl.function(*[arguments[name] for name in impl.argnames])
            return await answer if answer is not None and isawaitable(answer) else answer
        except (Exception, SystemExit) as error:
            if on_error:
                return await on_error(_blame(impl.plugin_name, hook, error))
            with _blaming(impl.plugin_name, hook):
                raise
        finally:
            for tracer in self.tracers:
                tracer(hook, impl.plugin_name, time.perf_counter() - started)


@contextmanager
def _blaming(plugin: str, hook: str) -> Iterator[None]:
    """Expected failures pass as they are; any other is put down to the plugin."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(cause := sole_cause(error), DropstoneError | PermissionError):
            raise cause from cause.__cause__
        raise _blame(plugin, hook, error) from error


def _blame(plugin: str, hook: str, error: BaseException) -> PluginError:
    return PluginError(f"Plugin {plugin} failed in {hook}: {locate(error)}")
