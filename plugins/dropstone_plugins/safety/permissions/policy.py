"""Where a session's rules come from: the configuration files, its agents, and what the user saved."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dropstone import Action, Agent, App, ConfigError, Layer, Session
from dropstone_plugins.safety.permissions.rules import GUARDS, STRICTNESS, Rule, RuleFile
from dropstone_plugins.safety.permissions.settings import PERMISSION, SHELL_LISTS
from dropstone_plugins.safety.shared.records import read_record, record_path, write_record

SAVED = "approvals"
Entry = tuple[str, str, Action]  # key, pattern, action


class Policy:
    """Reads each source once. In `session.root.state`."""

    def __init__(self) -> None:
        self._configured: list[RuleFile] | None = None
        self._agents: dict[str, tuple[Agent, RuleFile]] = {}
        self._saved: RuleFile | None = None

    def files(self, session: Session) -> list[RuleFile]:
        """Earliest first."""
        if self._configured is None:
            self._configured = _configured(session.app)
        agents = [it.agent for it in reversed(session.lineage) if it.agent.permission]
        return self._configured + [self._of_agent(session.app, agent) for agent in agents]

    def saved(self, app: App) -> RuleFile:
        if self._saved is None:
            self._saved = _read_saved(app)
        return self._saved

    def save(self, app: App, rules: Iterable[Rule]) -> None:
        """Add to what is on disk now, which another Dropstone may have changed."""
        self._saved = RuleFile([*_read_saved(app).rules, *rules])
        permission: dict[str, dict[str, Action]] = {}
        for rule in self._saved.rules:
            permission.setdefault(rule.key, {})[rule.pattern] = rule.action
        write_record(app, SAVED, permission)

    def _of_agent(self, app: App, agent: Agent) -> RuleFile:
        if agent.name not in self._agents or self._agents[agent.name][0] is not agent:
            source = f"the agent {agent.name}"
            rules = [Rule(*entry, source) for entry in _entries(app, agent.permission, source)]
            self._agents[agent.name] = agent, RuleFile(rules)
        return self._agents[agent.name][1]


def _configured(app: App) -> list[RuleFile]:
    found: dict[int, list[Entry]] = {id(layer): [] for layer in app.config.layers}
    for layer, permission in app.config.each(PERMISSION):
        found[id(layer)] += _entries(app, permission, str(layer.path))
    for layer, lists in app.config.each(SHELL_LISTS):
        found[id(layer)] += [("bash", _with_arguments(it), action) for action in lists for it in lists[action]]
    return [_of_layer(layer, found[id(layer)]) for layer in app.config.layers if found[id(layer)]]


def _of_layer(layer: Layer, entries: list[Entry]) -> RuleFile:
    binding = layer.scope == "organisation" or not layer.trusted
    return RuleFile(
        Rule(key, pattern, action, str(layer.path), binding and action == "ask")
        for key, pattern, action in entries
        if layer.trusted or action != "allow"
    )


def _read_saved(app: App) -> RuleFile:
    source = str(record_path(app, SAVED))
    try:
        entries = list(_entries(app, read_record(app, SAVED) or {}, source))
    except ConfigError as error:
        app.warnings.append(f"Ignoring {error}")
        entries = []
    return RuleFile(Rule(*entry, source) for entry in entries if entry[2] == "allow")


def _with_arguments(command: str) -> str:
    command = command.strip()
    return command if command.endswith("*") else f"{command} *"


def _entries(app: App, permission: Any, source: str) -> Iterator[Entry]:
    if not isinstance(permission, Mapping):
        permission = dict.fromkeys(("*", *GUARDS) if permission == "allow" else ("*",), permission)
    for key, value in permission.items():
        for pattern, action in value.items() if isinstance(value, Mapping) else [("*", value)]:
            if action not in tuple(STRICTNESS):
                raise ConfigError(f"{source}: permission.{key}: {action!r} is not allow, ask or deny.")
            if key != "bash" and str(pattern).startswith("../"):  # Paths outside the project are judged as absolute.
                yield str(key), f"{app.root or app.cwd}/{pattern}", action
            elif pattern != "":  # What an unset {env:NAME} leaves must not stand for everything.
                yield str(key), str(pattern), action
