"""Files that decide what runs later: git's, and Dropstone's settings, extensions and data."""

import os

from dropstone import App

CONFIG_NAMES = ("dropstone.json", "dropstone.jsonc")
PROTECTED_NAMES = frozenset({".git", ".dropstone", *CONFIG_NAMES})
EXTENSION_FOLDERS = ("plugins", "tools", "agents", "commands")


def protected_places(app: App) -> list[str]:
    """Resolved files and folders that are protected whatever their names, such as the target of a linked setting."""
    organisation = app.extension_dirs[-1]
    places = [app.config_dir, app.data_dir, organisation, *(layer.path for layer in app.config.layers)]
    places += [folder / name for folder in app.extension_dirs for name in (*EXTENSION_FOLDERS, *CONFIG_NAMES)]
    places += [folder / name for folder in app.project_dirs for name in sorted(PROTECTED_NAMES)]
    plugin_files = [plugin.source for plugin in app.plugins.values() if os.path.isabs(plugin.source)]
    return list(dict.fromkeys(os.path.realpath(place) for place in (*map(str, places), *plugin_files)))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
