"""Translate an agent file's `tools`, `disallowedTools` and `permission` fields."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dropstone_plugins.common.front_matter import Document, DocumentError, as_flag

ACTIONS = ("allow", "ask", "deny")  # laxest first
READERS = ("read", "grep", "glob", "lsp", "skill", "todowrite", "question", "webfetch", "websearch")
EDITORS = ("edit", "write", "apply_patch")
NAMES = {name: name for name in (*READERS, *EDITORS, "bash", "task")} | {
    "agent": "task",
    "askuserquestion": "question",
    "list": "glob",
    "ls": "glob",
    "multiedit": "edit",
    "patch": "apply_patch",
    "shell": "bash",
    "subagent": "task",
}


class Rule(NamedTuple):
    tool: str
    pattern: str
    action: str


def read_restrictions(document: Document) -> tuple[list[str] | None, dict[str, Any] | None]:
    """The only tools that the agent may use, if it lists them, and its permission rules."""
    if "tools" in document and "allowed-tools" in document:
        raise DocumentError('it has both "tools" and "allowed-tools". Keep one.')
    allowed, denied = _tool_lists(document, "allowed-tools" if "allowed-tools" in document else "tools")
    denied += _entries("disallowedTools", document.value("disallowedTools"))
    implied = [*_narrowed(allowed or []), *(_denial(*entry) for entry in denied)]
    written = [rule for key in ("permission", "permissions") for rule in _written(key, document.value(key))]
    # A rule of the file's own must not reopen a tool that its lists take away.
    closed = {rule.tool for rule in implied if rule[1:] == ("*", "deny")}
    written = [rule for rule in written if rule.action == "deny" or _governing(rule.tool) not in closed]
    return None if allowed is None else _names(allowed), _as_setting(implied + written)


def only_reads(tools: list[str] | None) -> bool:
    return tools is not None and set(tools) <= set(READERS)


def _tool_lists(document: Document, key: str) -> tuple[list[tuple[str, str]] | None, list[tuple[str, str]]]:
    value = document.value(key)
    if not isinstance(value, dict):
        return (_entries(key, value) if key in document else None), []
    switches = {(_tool_name(name), "*"): as_flag(f"{key}.{name}", on) for name, on in value.items()}
    if switches.get(("*", "*"), True):
        return None, [entry for entry, on in switches.items() if not on]
    del switches["*", "*"]
    return [entry for entry, on in switches.items() if on], [entry for entry, on in switches.items() if not on]


def _entries(key: str, value: Any) -> list[tuple[str, str]]:
    """Each tool and pattern in `Read, Bash(git diff:*)`, or in a list of the same."""
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        value = ",".join(value)
    entry = r"([\w*.-]+)(?:\(([^()]+)\))?"
    if not isinstance(value, str) or re.sub(rf"{entry}|[\s,\"']", "", value):
        raise DocumentError(f'"{key}" must be a list of tools, such as: read, grep, bash(git diff *)')
    entries = []
    for name, pattern in re.findall(entry, value):
        if pattern and _tool_name(name) not in ("bash", "task"):
            raise DocumentError(f'{name}({pattern}) cannot be translated. Write it as a "permission" rule.')
        patterns = pattern.split(",") if _tool_name(name) == "task" else [pattern]
        entries += [(_tool_name(name), re.sub(r":\*$", " *", it.strip()) or "*") for it in patterns]
    return entries


def _tool_name(name: str) -> str:
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return f"{server}_{tool or '*'}"
    return NAMES.get(name.lower(), name)


def _names(allowed: list[tuple[str, str]]) -> list[str]:
    """With the tools that the listed ones cannot be used without. An MCP tool may be on demand."""
    names = [tool for tool, _ in allowed]
    if "bash" in names:
        names.append("bash_job")
    if any("_" in name for name in set(names) - {*NAMES, "bash_job"}):
        names += ["mcp_search", "mcp_call"]
    return list(dict.fromkeys(names))


def _governing(tool: str) -> str:
    return "edit" if tool in EDITORS else tool


def _denial(tool: str, pattern: str) -> Rule:
    return Rule(_governing(tool), pattern, "deny")  # Any edit tool can do the work of the others.


def _narrowed(allowed: list[tuple[str, str]]) -> Iterator[Rule]:
    """A list of tools approves nothing, so what its patterns name still asks."""
    for tool, pattern in allowed:
        if (tool, "*") not in allowed:
            yield from (Rule(tool, "*", "deny"), Rule(tool, pattern, "ask"))


def _written(key: str, value: Any) -> Iterator[Rule]:
    for tool, pattern, action in _triples(value):
        if not (isinstance(tool, str) and isinstance(pattern, str) and action in ACTIONS):
            raise DocumentError(f'"{key}" must give allow, ask or deny for each tool or pattern, as in "edit: deny".')
        yield Rule(_tool_name(tool), pattern, action)


def _triples(value: Any) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(value, list):  # opencode's list of rules
        for rule in (it if isinstance(it, dict) else {} for it in value):
            yield rule.get("action"), rule.get("resource", "*"), rule.get("effect")
    elif isinstance(value, dict):
        for tool, rules in value.items():
            if isinstance(rules, dict):
                yield from ((tool, pattern, action) for pattern, action in rules.items())
            elif tool in ACTIONS and isinstance(rules, list):  # shell commands, as in the configuration
                yield from (_command_rule(command, tool) for command in rules)
            else:
                yield tool, "*", rules
    elif value:
        yield "*", "*", value


def _command_rule(command: Any, action: str) -> tuple[Any, Any, Any]:
    plain = isinstance(command, str) and not re.fullmatch(r"[A-Z]\w*(\(.*\))?", command)  # not "Bash(rm:*)"
    return "bash", f"{command.removesuffix(' *')} *" if plain else None, action


def _as_setting(rules: list[Rule]) -> dict[str, Any] | None:
    setting: dict[str, Any] = {}
    for rule in sorted(rules, key=lambda rule: ACTIONS.index(rule.action)):
        setting.setdefault(rule.tool, {})[rule.pattern] = rule.action
    return setting or None
