"""The `lsp` setting, the presets, and which server a file gets."""

import shutil
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from dropstone import App, Setting
from dropstone_plugins.common.sandboxing import wants_sandbox


class LanguageServer(TypedDict, total=False):
    """A language server. Without `command`, the entry adjusts the preset of its name.

    `extensions` are the endings of its files. `env` is added to its environment.
    `initialization` is sent as its initialization options, and answers its requests for settings.
    """

    command: list[str]
    extensions: list[str]
    env: dict[str, str]
    initialization: dict[str, Any]
    disabled: bool


LSP: Setting[dict[str, LanguageServer] | bool] = Setting(
    "lsp", dict[str, LanguageServer] | bool, True, "Language servers by name, or false for none at all."
)

# By name: the extensions, and the commands in order of preference.
PRESETS = {
    "python": (".py .pyi", ["basedpyright-langserver --stdio", "pyright-langserver --stdio"]),
    "typescript": (".ts .tsx .mts .cts .js .jsx .mjs .cjs", ["typescript-language-server --stdio"]),
    "go": (".go", ["gopls"]),
    "rust": (".rs", ["rust-analyzer"]),
    "c": (".c .h .cc .cpp .cxx .hh .hpp .hxx", ["clangd"]),
}
OPENCODE_NAMES = {"pyright": "python", "gopls": "go", "clangd": "c"}


def find_server(app: App, path: Path) -> tuple[str, LanguageServer] | None:
    """The name and settings of the server that may run for a file."""
    for name, server in _claimants(app, path):
        if server.get("command"):
            return name, server
        if app.trusted and not wants_sandbox(app) and (command := _installed(name)):
            return name, server | {"command": command}
    return None


def why_no_server(app: App, path: Path) -> str:
    kind = path.suffix or path.name
    name = next((name for name, _ in _claimants(app, path) if name in PRESETS), None)
    if name is None:
        return (
            f"No language server is set up for {kind} files. The user can add one under the `lsp` setting. "
            "Use grep and read instead."
        )
    if wants_sandbox(app):
        return (
            "A language server would run the project's code outside the sandbox, so only one that the user names "
            "under the `lsp` setting starts. Use grep and read instead."
        )
    if command := _installed(name):
        return (
            f"{command[0]} is installed, but a language server can run a project's code, and this project is not "
            "trusted. Dropstone does not prompt for that: the user must run `dropstone trust` here and restart, "
            "or start with --trust. Use grep and read until then."
        )
    programs = " or ".join(command.split()[0] for command in PRESETS[name][1])
    trust = "" if app.trusted else ", and the project must be trusted (`dropstone trust` or --trust)"
    return f"For {kind} files, {programs} must be on PATH{trust}. Use grep and read instead."


def incomplete_entries(app: App) -> list[str]:
    """Warnings for the entries that can never start a server."""
    return [
        f'The language server "{name}" is ignored: its entry under "lsp" needs "{key}".'
        for name, server in _entries(app).items()
        for key in ("command", "extensions")
        if name not in PRESETS and not server.get("disabled") and not server.get(key)
    ]


def _entries(app: App) -> dict[str, LanguageServer]:
    setting = app.config[LSP]
    return {} if isinstance(setting, bool) else {OPENCODE_NAMES.get(name, name): it for name, it in setting.items()}


def _claimants(app: App, path: Path) -> list[tuple[str, LanguageServer]]:
    """The enabled servers for a file, configured ones first."""
    if app.config[LSP] is False:
        return []
    servers = _entries(app)
    for name, (extensions, _) in PRESETS.items():
        servers[name] = LanguageServer(extensions=extensions.split()) | servers.get(name, {})
    enabled = [(name, it) for name, it in servers.items() if not it.get("disabled")]
    return [(name, it) for name, it in enabled if path.name.endswith(tuple(it.get("extensions", ())))]


def _installed(preset: str) -> list[str] | None:
    commands = [command.split() for command in PRESETS[preset][1]] if preset in PRESETS else []
    return next((command for command in commands if shutil.which(command[0])), None)
