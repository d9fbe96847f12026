"""Commands that print from every file of a folder, in a form that `screening` cannot sort by file."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from dropstone_plugins.safety.permissions import programs
from dropstone_plugins.safety.permissions.arguments import named_paths
from dropstone_plugins.safety.permissions.uses import file_arguments
from dropstone_plugins.safety.permissions.words import Word

# The options that a command must have to do so.
SWEEPS = {
    "diff": (),
    "git diff": ("--no-index",),
    "grep": (r"-[a-zA-Z]*[rR].*|--recursive", r"-[a-zA-Z]*h.*|--no-filename"),
    "rg": (r"--hidden|-[a-zA-Z]*(\.|uu).*", r"-[a-zA-Z]*[Ip].*|--(no-filename|heading|pretty|json)"),
}
FOLDER_LIMIT = 2000
INSTALLED = ("node_modules", "site-packages")  # Their keys are published samples.


def swept_secrets(words: list[Word], start: str) -> Iterator[str]:
    """The files with a secret's name that the command would print from, when it runs in `start`."""
    for key in SWEEPS.keys() & programs.table_keys(words):
        if all(any(re.fullmatch(option, word.text) for word in words) for option in SWEEPS[key]):
            from dropstone_plugins.safety.shared.survey import Survey

            paths = [it for word, _ in file_arguments(words) for it in named_paths(word, [start], creates=False)]
            paths = list(filter(os.path.exists, paths)) or [start] * (key in ("grep", "rg"))
            skipped = (*INSTALLED, *_values(words, "--exclude-dir"))
            for folder in filter(os.path.isdir, paths):
                secrets = Survey(folder, skipped, FOLDER_LIMIT).look().secrets
                yield from (path for path in secrets if _is_included(words, os.path.basename(path)))


def _is_included(words: list[Word], name: str) -> bool:
    wanted, unwanted = _values(words, "--include") or ["*"], _values(words, "--exclude")
    return any(fnmatchcase(name, it) for it in wanted) and not any(fnmatchcase(name, it) for it in unwanted)


def _values(words: list[Word], option: str) -> list[str]:
    return [value.text for _, value in programs.option_values(words, {programs.name_of(words): option})]
