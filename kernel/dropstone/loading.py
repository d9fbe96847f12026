"""Find plugins and register them in a fixed order."""

import importlib.util
import sys
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

import importlib_metadata

from dropstone.dispatch import Hooks
from dropstone.errors import locate


@dataclass
class Plugin:
    """A plugin that was found. `source` is "bundled", a package's name or a file's path."""

    name: str
    source: str
    load: Callable[[], object]
    disabled: bool = False
    error: str = ""


def installed_plugins() -> list[Plugin]:
    """Bundled ones come first, so that pluggy calls the others before them."""
    points = importlib_metadata.entry_points(group="dropstone")
    found = [Plugin(point.name, _source(point), point.load) for point in points]
    return sorted(found, key=lambda plugin: (plugin.source != "bundled", plugin.name, plugin.source))


def _source(point: importlib_metadata.EntryPoint) -> str:
    if point.value.startswith("dropstone_plugins."):
        return "bundled"
    return (point.dist and point.dist.name) or point.value


def file_plugins(folder: Path) -> list[Plugin]:
    paths = sorted((folder / "plugins").glob("[!_.]*.py"))
    return [Plugin(path.stem, str(path), partial(import_file, path)) for path in paths]


def import_file(path: Path) -> ModuleType:
    """Run a Python file as a module. No bytecode is read or written: the source is what the user trusted."""
    spec = importlib.util.spec_from_loader(f"dropstone_file_{path.stem}_{abs(hash(path)):x}", None)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def load_plugins(hooks: Hooks, known: dict[str, Plugin], found: list[Plugin], disabled: Collection[str]) -> None:
    """Add `found` to `known`. A name that is taken gets a suffix: a plugin never displaces another by accident."""
    for plugin in found:
        while plugin.name in known:
            plugin.name += "+"
        known[plugin.name] = plugin
        if plugin.name not in disabled:
            try:
                with redirect_stdout(sys.stderr):  # Standard output may be carrying JSON.
                    hooks.register(plugin.load(), plugin.name)
            except (Exception, SystemExit) as error:
                plugin.error = locate(error)
    for name in known.keys() & disabled:
        known[name].disabled, known[name].error = True, ""
        hooks.manager.set_blocked(name)
