"""Say what a project wants to run, change and read."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import Any

from dropstone import App, Layer
from dropstone_plugins.common.text import visible
from dropstone_plugins.safety.trust.contents import Contents, expansions

EXTENSIONS = {"plugins": "runs the plugin", "tools": "runs the tool", "agents": "adds the agent"}
SAID = ("command", "url", "type", "description", "parameters", "models")  # already, or of no danger
SERVICES = {"mcp": "MCP server", "lsp": "language server", "custom_tools": "custom tool", "provider": "provider"}


def wishes(app: App, contents: list[Contents]) -> list[str]:
    """One line each. Empty when the project only asks and denies, which needs no trust."""
    lines = []
    for found in contents:
        for layer in found.layers:
            lines += [f"{os.path.relpath(layer.path, app.root)}: {wish}" for wish in _of_settings(layer)]
        for file in found.extensions:
            kind = file.relative_to(found.folder).parts[1]
            lines.append(f"{EXTENSIONS.get(kind, 'adds the command')} {os.path.relpath(file, app.root)}")
    # Padding must not push the rest of a line off the screen, nor a newline forge another line.
    return [" ".join(visible(line).replace("\n", "\\n").split()) for line in lines]


def _of_settings(layer: Layer) -> Iterator[str]:
    for key, value in layer.data.items():
        if key == "permission":
            yield from (f"allows {it} without asking" for it in _allowed(value))
        elif key == "permissions" and isinstance(value, dict):
            yield from [f"allows the commands {_json(value['allow'])} without asking"] if value.get("allow") else []
        elif key in SERVICES and isinstance(value, dict):
            yield from (f"{SERVICES[key]} {name} {_service(it)}" for name, it in value.items())
        elif key != "$schema":
            yield f"sets {key} to {_json(value)}"
    for kind, name in expansions(layer):
        yield f"reads the {'file' if kind == 'file' else 'environment variable'} {name}"


def _allowed(permission: Any) -> Iterator[str]:
    if permission == "allow":
        yield "everything, secrets and files outside the project included,"
    for key, value in permission.items() if isinstance(permission, dict) else ():
        for pattern, action in value.items() if isinstance(value, dict) else [("*", value)]:
            if action not in ("ask", "deny"):
                yield key if pattern == "*" else f"{key} {_json(pattern)}"


def _service(settings: Any) -> str:
    """The command or address first, then all else that it sets: an environment can run code too."""
    url = ""
    match settings:
        case {"command": list(words)} if "url" not in settings:
            action = f"runs {shlex.join(map(str, words))}"
        case {"url": str(url)} if "command" not in settings:
            action = f"connects to {url}"
        case {"options": {"baseURL": str(url)}} if settings.keys().isdisjoint({"command", "url"}):
            action = f"sends your prompts and code to {url}"
        case _:
            return f"is set to {_json(settings)}"
    rest = {key: value for key, value in settings.items() if key not in SAID and value != {"baseURL": url}}
    return f"{action} with {_json(rest)}" if rest else action


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
