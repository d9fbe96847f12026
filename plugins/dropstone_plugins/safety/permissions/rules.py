"""Rules, and which of several decides."""

import fnmatch
import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from dropstone import Action

EXTERNAL = "external_directory"
GUARDS = (EXTERNAL, "secrets", "protected")
STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}


class Subject(NamedTuple):
    """A command, path or URL. Any rule matches the `exact` spellings; only ask and deny match the `loose` ones."""

    exact: Sequence[str]
    loose: Sequence[str] = ()
    absolute: str = ""  # of a path, for patterns that are absolute too
    host: str = ""  # of a URL
    line: str = ""  # that a command is part of, for ask and deny patterns that span commands, like `curl * | sh`

    @property
    def shown(self) -> str:
        return self.exact[0] if self.exact else ""


class Rule:
    """An action for the tools that `key` names. A `binding` ask cannot be overridden by a later file."""

    def __init__(self, key: str, pattern: str, action: Action, source: str = "", binding: bool = False) -> None:
        self.key, self.pattern, self.action, self.source, self.binding = key, pattern, action, source, binding
        self.narrow = bool(pattern.strip("*"))
        self.literals = _literals(pattern)

    def __str__(self) -> str:
        value = {self.pattern: self.action} if self.narrow else self.action
        return json.dumps({self.key: value}, ensure_ascii=False)[1:-1]

    def governs(self, name: str) -> bool:
        return self.key == name or (name not in GUARDS and fnmatch.fnmatchcase(name, self.key))

    def matches(self, subject: Subject) -> bool:
        if not self.narrow:
            return True
        if self.action == "allow" and subject.host:
            return self._allows_url(subject)
        spellings = [*subject.exact, *(subject.loose if self.action != "allow" else ())]
        if subject.absolute and self.pattern.startswith(("/", "~", "$HOME")):
            spellings.append(subject.absolute)
        if subject.line and self.action != "allow" and not set(self.pattern).isdisjoint("|;&<>"):
            spellings.append(subject.line)
        return any(map(self._regex.match, spellings))

    def _allows_url(self, url: Subject) -> bool:
        """A wildcard in the host stops at the host: `*.example.com` must not match `elsewhere.org/.example.com`."""
        address = self.pattern.split("://")[-1]
        host = address.partition("/")[0].lower()
        if not any(fnmatch.fnmatchcase(it, _escaped(host)) for it in (url.host, re.sub(r":\d+$", "", url.host))):
            return False
        return self.pattern.lower() == host or any(map(self._regex.match, url.exact))

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        readings = _readings(self.pattern)
        may_be_folder = self.key != "bash" and set(self.pattern).isdisjoint("*? ")
        if self.action != "allow" and may_be_folder:
            readings |= _readings(f"{self.pattern}/")
        return re.compile("|".join(fnmatch.translate(_escaped(it)) for it in readings))


def _escaped(pattern: str) -> str:
    return pattern.replace("[", "[[]")


def _literals(pattern: str) -> int:
    return len(pattern) - pattern.count("*") - pattern.count("?")


def _readings(pattern: str) -> set[str]:
    """All that a pattern stands for, with `*` and `?` as the only syntax left."""
    found = {pattern, re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: os.path.expanduser("~"), pattern)}
    found |= {_through_links(it) for it in found if it.startswith("/")}
    if pattern.endswith("/") and " " not in pattern and "://" not in pattern:
        found = {it.rstrip("/") + "/*" for it in found}
    found |= {it.replace("**/", "") for it in found}
    return found | {re.sub(r"(?<=.)[ /]\*+$", "", it) for it in found}


def _through_links(pattern: str) -> str:
    folder = re.split(r"[*?\0]", pattern)[0].rpartition("/")[0]
    return os.path.realpath(folder) + pattern[len(folder) :] if folder else pattern


class RuleFile:
    """The rules of one file or agent, among which order never matters."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        lifted = {rule.key for rule in self.rules if rule.action == "allow" and not rule.narrow}
        self.asks_nothing = lifted >= {"*", *GUARDS}  # as the bare "allow" does
        self._patterns = {rule.pattern for rule in self.rules}
        self._ranked: dict[tuple[str, ...], list[Rule]] = {}

    def governing(self, names: tuple[str, ...]) -> list[Rule]:
        """The rules for any of `names` (the tool's own first), in the order in which they win."""

        def rank(rule: Rule) -> tuple[object, ...]:
            by_name = (rule.key == names[0], rule.key in names, _literals(rule.key))
            # On `git push` itself, `git push *` is no more specific than `git push`.
            literals = rule.literals + (f"{rule.pattern} *" in self._patterns)
            return rule.action == "deny" and rule.narrow, by_name, literals, STRICTNESS[rule.action]

        if names not in self._ranked:
            rules = [rule for rule in self.rules if any(map(rule.governs, names))]
            self._ranked[names] = sorted(rules, key=rank, reverse=True)
        return self._ranked[names]

    def decide(self, names: tuple[str, ...], subject: Subject) -> Rule | None:
        return next((rule for rule in self.governing(names) if rule.matches(subject)), None)


def decide(files: Iterable[RuleFile], names: tuple[str, ...], subject: Subject) -> Rule | None:
    """Any file's deny, else a binding ask, else the latest file that has a matching rule."""
    winner = None
    for file in files:
        rule = file.decide(names, subject)
        if rule and rule.action == "deny":
            return rule
        if rule and not (winner and winner.binding):
            winner = rule
    return winner
