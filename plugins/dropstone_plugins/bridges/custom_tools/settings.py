"""The `custom_tools` section of the configuration."""

import os
from dataclasses import dataclass, field
from typing import Any

from dropstone import Setting

SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "csh", "tcsh")


@dataclass(eq=False, repr=False)  # Each generated method costs time at every launch.
class CommandSettings:
    """A program and its arguments, in which {name} stands for a parameter. `timeout` is in milliseconds.

    Each parameter is a JSON Schema. It is required unless it has a `default` or says `"required": false`.
    """

    command: list[str]
    description: str = ""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    timeout: int = 120_000

    def __post_init__(self) -> None:
        from dropstone_plugins.bridges.shared.schemas import TYPES

        if not self.command:
            raise ValueError('"command" needs at least a program')
        if self.timeout <= 0:
            raise ValueError('"timeout" is a positive number of milliseconds')
        for name, schema in self.parameters.items():
            kinds = schema.get("type", [])
            if any(kind not in TYPES for kind in (kinds if isinstance(kinds, list) else [kinds])):
                raise ValueError(f'the "type" of {name} must be one of {", ".join(TYPES)}')
            if any(f"{{{name}}}" in script for script in _shell_scripts(self.command)):
                example = f'["sh", "-c", "echo \\"$1\\"", "sh", "{{{name}}}"]'
                raise ValueError(f"a shell would run {{{name}}} as code. Pass it as an argument, as in {example}")


def _shell_scripts(command: list[str]) -> list[str]:
    """The words that a shell's -c takes as its script."""
    scripts, in_shell, expected = [], False, False
    for word in command:
        if expected and not word.startswith("-"):
            scripts.append(word)
            in_shell = expected = False
        elif os.path.basename(word) in SHELLS:
            in_shell = True
        elif in_shell and word.startswith("-") and not word.startswith("--") and "c" in word:
            expected = True
    return scripts


COMMANDS: Setting[dict[str, CommandSettings]] = Setting(
    "custom_tools", dict[str, CommandSettings], {}, "Commands that the model can run as tools, by name."
)
