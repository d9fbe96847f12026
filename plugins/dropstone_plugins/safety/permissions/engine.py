"""Judge each need of a call by the rules. The strictest answer holds."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from dropstone import Action, ToolInput
from dropstone_plugins.common.secrets import has_secret_name
from dropstone_plugins.safety.permissions.needs import Need, needs_of
from dropstone_plugins.safety.permissions.policy import Policy
from dropstone_plugins.safety.permissions.rules import Rule, RuleFile, decide
from dropstone_plugins.safety.shared.confinement import Confinement


class Finding(NamedTuple):
    """The answer for one need. None leaves it to other plugins and the tool's default."""

    need: Need
    action: Action | None
    rule: Rule | None = None
    evaded: Rule | None = None  # a deny that cannot be ruled out, since the subject is in doubt


def check(call: ToolInput) -> Action | None:
    if call.access.command and _nothing_to_decide(call):
        return None
    found = list(findings(call))
    if call.from_user and any(it.need.key == "secrets" for it in found):
        _refuse_disguised_secret(call)
    actions = {finding.action for finding in found}
    if "ask" in actions or call.access.unconfined:
        return "ask"
    return "allow" if actions == {"allow"} else None


def findings(call: ToolInput) -> Iterator[Finding]:
    """One for each need that has a say. Raises `PermissionError` for a deny."""
    files = call.session.root.state(Policy).files(call.session)
    for need in needs_of(call):
        rule = decide(files, need.names, need.subject)
        if rule and rule.action == "deny":
            what = f"`{need.subject.shown[:200]}`" if need.subject.shown else "This call"
            raise PermissionError(f"{what} is denied by the rule {rule} in {rule.source}. Do not work around it.")
        if finding := _weigh(call, files, need, rule):
            yield finding


def has_deny_rules(call: ToolInput) -> bool:
    files = call.session.root.state(Policy).files(call.session)
    return any(rule.action == "deny" for file in files for rule in file.rules)


def _refuse_disguised_secret(call: ToolInput) -> None:
    """The user's own call is never asked about, but `@README.md` does not approve a secret that it links to."""
    for path in call.access.reads:
        if os.path.islink(path) and not has_secret_name(path.name):
            real = os.path.realpath(path)
            raise PermissionError(f"{path.name} is a link to {real}, which may hold secrets. Attach it by that path.")


def _nothing_to_decide(call: ToolInput) -> bool:
    """Under --auto with no rules, a line runs whatever is in it, so it is not worth loading the parser."""
    root = call.session.root
    unruled = root.app.options.auto and not root.state(Policy).files(call.session)
    return unruled and not call.access.unconfined and not root.state(Confinement).active


def _weigh(call: ToolInput, files: list[RuleFile], need: Need, rule: Rule | None) -> Finding | None:
    if doubtful := _weigh_doubt(files, need):
        return doubtful
    if not (rule and (rule.action == "allow" or rule.binding)):
        saved = call.session.root.state(Policy).saved(call.session.app).decide(need.names, need.subject)
        if saved and (not rule or saved.literals >= rule.literals):
            rule = saved
    if need.is_guard:
        lifted = rule.action == "allow" if rule else _sandbox_enforces(call, need)
        return None if lifted else Finding(need, "ask", rule)
    return Finding(need, rule.action if rule else None, rule) if rule or not need.incidental else None


def _weigh_doubt(files: list[RuleFile], need: Need) -> Finding | None:
    """What is only known when the line runs might be anything that the rules ask about or deny."""
    if not (need.doubt or need.opening):
        return None
    strict = [it for file in files for it in file.governing(need.names) if it.action != "allow"]
    if not need.doubt:
        strict = [it for it in strict if re.split(r" ?[*?]", it.pattern)[0].startswith(need.opening)]
        if not strict:
            return None
        need = need._replace(doubt="an argument is only known when it runs", pattern=None)
    if strict:
        return Finding(need, "ask", evaded=next((it for it in strict if it.action == "deny"), None))
    return Finding(need, "allow" if any(file.asks_nothing for file in files) else None)


def _sandbox_enforces(call: ToolInput, need: Need) -> bool:
    confinement, access = call.session.root.state(Confinement), call.access
    if not (confinement.active and access.command) or access.unconfined:
        return False
    if need.key == "secrets":
        confinement.named_secrets.add(need.subject.absolute)
    return True
