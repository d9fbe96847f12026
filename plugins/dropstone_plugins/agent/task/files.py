"""Read `agents/*.md`, as written for Dropstone, opencode or Claude Code.

An agent with a restriction that cannot be applied is not loaded at all.
"""

import re
from difflib import get_close_matches

from dropstone import Agent, App
from dropstone_plugins.agent.task.restrictions import only_reads, read_restrictions
from dropstone_plugins.common.front_matter import Document, DocumentError, markdown_files, plain_key, read_document
from dropstone_plugins.common.model_field import wanted_model

STEP_FIELDS = ("steps", "maxSteps", "maxTurns")
UNSUPPORTED = ("hooks", "isolation")
RESTRICTING = (
    *("tools", "allowed-tools", "disallowedTools", "permission", "permissions", "permissionMode", "read_only"),
    *STEP_FIELDS,
    *UNSUPPORTED,
)
OTHER = ("name", "description", "model", "tier", "mode", "disable", "disabled", "color", "hidden")


def load_agents(app: App) -> dict[str, Agent | None]:
    """None stands for one that is disabled or faulty: the laxer agent that it replaces must not run in its place."""
    agents: dict[str, Agent | None] = {}
    for name, path in markdown_files(app.extension_dirs, "agents"):
        known_as = name
        try:
            document = read_document(path)
            known_as = "-".join(document.text("name").split()) or name
            disabled = document.flag("disable") or document.flag("disabled")
            agents[known_as] = None if disabled else parse_agent(known_as, document)
            if not disabled and (ignored := _ignored_fields(document)):
                app.warnings.append(f"{path}: not applied: {', '.join(ignored)}.")
        except DocumentError as error:
            agents[known_as] = None
            app.warnings.append(f"The agent {path} is not loaded: {error}")
    return agents


def parse_agent(name: str, document: Document) -> Agent:
    if name == "build":
        raise DocumentError("build is the default mode. Put its rules in dropstone.json and its prompt in AGENTS.md.")
    if not document.summary():
        raise DocumentError("it is empty. Give it a description and a prompt.")
    _refuse_lost_restrictions(document)
    tools, permission = read_restrictions(document)
    read_only = document.flag("read_only") or document.text("permissionMode") == "plan" or only_reads(tools)
    listed = f"You may use only these tools: {', '.join(tools) or 'none'}." if tools is not None else ""
    return Agent(
        name,
        document.summary(),
        f"{document.body}\n\n{listed}".strip(),
        wanted_model(document) or "",
        read_only=read_only or name in ("plan", "explore"),  # These names are a promise.
        permission=permission,
        subagent=_choice(document, "mode", "all", "subagent", "primary") != "primary" and name != "plan",
        tools=tools,
        steps=_steps(document),
    )


def _refuse_lost_restrictions(document: Document) -> None:
    _choice(document, "permissionMode", "default", "plan", "acceptEdits", "auto", "bypassPermissions")
    for key in UNSUPPORTED:
        if key in document:
            raise DocumentError(f'Dropstone cannot enforce "{key}". Remove it, or replace it with "permission" rules.')
    for key in _unknown_fields(document):
        if near := get_close_matches(key, RESTRICTING, 1, cutoff=0.8):
            raise DocumentError(f'unknown field "{key}". Did you mean "{near[0]}"?')
    for key in re.findall(rf"^[ \t]*({'|'.join(RESTRICTING)})[ \t]*[:=]", document.header or document.body, re.M):
        if key not in document:
            raise DocumentError(f'write "{key}:" at the start of a line, between two --- lines at the top of the file.')


def _unknown_fields(document: Document) -> list[str]:
    known = set(map(plain_key, RESTRICTING + OTHER))
    return [written for key, written in document.keys.items() if key not in known]


def _ignored_fields(document: Document) -> list[str]:
    ignored = _unknown_fields(document)
    if document.text("permissionMode") not in ("", "default", "plan"):  # The others approve calls.
        ignored.append("permissionMode")
    if wanted_model(document) is None:
        ignored.append("model")
    return ignored


def _choice(document: Document, key: str, *choices: str) -> str:
    if (chosen := document.text(key) or choices[0]) not in choices:
        raise DocumentError(f'"{key}" must be one of: {", ".join(choices)}.')
    return chosen


def _steps(document: Document) -> int | None:
    limits = {key: document.text(key) for key in STEP_FIELDS if key in document}
    for key, limit in limits.items():
        if not re.fullmatch("[1-9][0-9]{0,8}", limit):
            raise DocumentError(f'"{key}" must be a whole number, 1 or more.')
    return min(map(int, limits.values()), default=None)
