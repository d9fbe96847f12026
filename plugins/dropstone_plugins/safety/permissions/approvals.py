"""Answer an ask: by --auto, by an earlier approval, or by asking the user."""

import json
from collections.abc import Hashable
from typing import NamedTuple

from dropstone import Alert, Approval, Decision, DropstoneError, ToolInput
from dropstone_plugins.safety.permissions.engine import Finding, findings, has_deny_rules
from dropstone_plugins.safety.permissions.grants import Grants
from dropstone_plugins.safety.permissions.needs import literal
from dropstone_plugins.safety.permissions.policy import Policy
from dropstone_plugins.safety.permissions.rules import EXTERNAL, Rule

PLUGIN = "permissions"
KEPT_REFUSALS = 10  # lines
GUARD_REASONS = {
    EXTERNAL: "{} is outside the project",
    "secrets": "{} may hold secrets",
    "protected": "{} is protected: it can change what runs later",
}


class Request(NamedTuple):
    """One reason to ask. A yes for the session grants `scope`; `rule` would allow it for good."""

    reason: str
    scope: str = ""
    rule: Rule | None = None
    exact: Hashable = ""  # what a later call must also have in common with this one
    savable: bool = False  # the rule is narrow and harmless enough to save with one key


async def approve(call: ToolInput, asked_by: list[str]) -> None:
    """Raises `PermissionError` unless the call may run."""
    if call.session.app.options.auto:
        _refuse_evasion(call)
        if not call.access.unconfined:
            return
    grants = call.session.root.state(Grants)
    requests = [it for it in _requests(call, asked_by) if not grants.has(it.scope, it.exact)]
    if not requests:
        return
    for warning in call.session.app.take_warnings():  # such as that the saved rules could not be read
        await call.session.emit(Alert(warning))
    approval = _approval(call, requests)
    decision = await call.session.approve(approval)
    if decision is None:
        await call.session.emit(Alert(_how_to_allow(call, approval, requests)))
        raise PermissionError("This call needs the user's approval, and nobody is here to give it. It did not run.")
    await _apply(call, decision, approval, requests)


def _refuse_evasion(call: ToolInput) -> None:
    for need, _, _, evaded in findings(call) if call.access.command and has_deny_rules(call) else ():
        if evaded:
            raise PermissionError(
                f"Refused: {need.doubt}, so the line cannot be checked against the rule {evaded} in {evaded.source}. "
                "Write it out with literal commands and paths."
            )


def _requests(call: ToolInput, asked_by: list[str]) -> list[Request]:
    by_default = not asked_by or (call.spec is not None and call.spec.default != "allow")
    grants = call.session.root.state(Grants)
    asking = [it for it in findings(call) if it.action == "ask" or (it.action is None and by_default)]
    requests = [_request(call, it) for it in asking if not grants.covers(call, it.need, it.rule)]
    title = _title(call)
    for plugin in asked_by:
        if plugin != PLUGIN:
            requests.append(
                Request(f"the plugin {plugin} asks", "this same call", exact=f"{plugin} {call.tool} {title}")
            )
    if call.access.unconfined:
        requests.append(Request("it would run outside the sandbox"))
    return requests


def _request(call: ToolInput, finding: Finding) -> Request:
    need, rule = finding.need, finding.rule
    shown = need.subject.shown
    scope, pattern = need.scope, need.pattern
    exact: Hashable = ""
    if rule and rule.narrow:  # Approving the ordinary does not cover what a rule singles out.
        exact = f"{rule} {shown}"
        scope = need.scope if need.is_guard and need.key != EXTERNAL else f"{call.tool} on {shown}"
        if pattern and Rule(need.key, pattern, "allow").literals < rule.literals:
            pattern = literal(shown)
    if call.access.command and not need.is_guard:
        scope, exact = "this command", (call.tool, call.access.workdir, call.access.command)
    if need.doubt or (rule and rule.binding) or not (pattern or shown):
        return Request(_reason(finding), scope, None, exact)
    allowing = Rule(rule.key if rule and rule.key in need.names else need.key, pattern or shown, "allow")
    return Request(_reason(finding), scope, allowing, exact, savable=bool(pattern) and need.key != "protected")


def _reason(finding: Finding) -> str:
    need, rule = finding.need, finding.rule
    reasons = [GUARD_REASONS[need.key].format(need.subject.shown) if need.is_guard else need.doubt]
    if rule and (rule.binding or not need.is_guard):
        reasons.append(f"the rule {rule} in {rule.source} asks")
    return ", and ".join(filter(None, reasons))


def _title(call: ToolInput) -> str:
    access = call.access
    if access.command or access.url or access.preview or (access.reads and len(call.args) == 1):
        return call.title
    return json.dumps(call.args, ensure_ascii=False) if call.args else call.title


def _approval(call: ToolInput, requests: list[Request]) -> Approval:
    access, app = call.access, call.session.app
    reasons = [it.reason for it in requests if it.reason]
    if access.subject not in _title(call) and not (call.spec and call.spec.read_only):
        reasons.append(f"it runs {access.subject}")  # a custom tool's command line
    if access.workdir and access.workdir != app.cwd:
        reasons.append(f"it runs in {access.workdir}")
    session = _listed([it.scope for it in requests]) if all(it.scope for it in requests) else ""
    savable = all(it.savable for it in requests)
    always = f"{_rules_text(requests)} in {'this project' if app.root else app.cwd}" if savable else ""
    diff = access.preview() if access.preview else ""
    return Approval(call.call_id, call.tool, _title(call), diff, list(dict.fromkeys(reasons)), session, always)


async def _apply(call: ToolInput, decision: Decision, approval: Approval, requests: list[Request]) -> None:
    if decision.choice not in ("once", "session", "always"):
        if decision.note:
            await _remember_refusal(call, decision.note)
        advice = f"They said: {decision.note}" if decision.note else "Do not retry it or work around it."
        raise PermissionError(f"The user refused this call. {advice}")
    root = call.session.root
    if decision.choice != "once" and approval.session:
        root.state(Grants).add((it.scope, it.exact) for it in requests)
    if decision.choice == "always" and approval.always:
        try:
            root.state(Policy).save(root.app, [it.rule for it in requests if it.rule])
        except DropstoneError as error:
            await call.session.emit(Alert(f"{error} The rule holds for this session only."))


async def _remember_refusal(call: ToolInput, note: str) -> None:
    """Compaction would summarise the call's result, but keeps a notice, and with it the user's own words."""
    root = call.session.root
    earlier = root.history.notices.get("refusals", "").splitlines()
    lines = [*earlier, f"Refusing {call.tool} {call.title[:80]!r}, the user said: {note}"]
    await root.announce("refusals", "\n".join(lines[-KEPT_REFUSALS:]))


def _how_to_allow(call: ToolInput, approval: Approval, requests: list[Request]) -> str:
    why = f" ({'; '.join(approval.reasons)})" if approval.reasons else ""
    if call.access.unconfined:
        remedy = "Only a person can allow that, in an interactive session."
    elif all(it.rule for it in requests):
        remedy = f'To allow it, pass --auto or set "permission": {{{_rules_text(requests)}}}.'
    else:
        remedy = "No rule of yours can allow just this: pass --auto, or approve it in an interactive session."
    return f"Refused {call.tool} {approval.title[:200]}: it needs approval{why}. {remedy}"


def _rules_text(requests: list[Request]) -> str:
    """As in a configuration file."""
    patterns: dict[str, dict[str, str]] = {}
    for rule in filter(None, (it.rule for it in requests)):
        patterns.setdefault(rule.key, {})[rule.pattern] = "allow"
    short = {key: "allow" if list(it) == ["*"] else it for key, it in patterns.items()}
    return json.dumps(short, ensure_ascii=False)[1:-1]


def _listed(texts: list[str]) -> str:
    return ", ".join(dict.fromkeys(texts))
