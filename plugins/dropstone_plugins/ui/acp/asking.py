"""Approvals and questions, put to the user through the editor."""

from typing import Any, Literal

from acp import schema

from dropstone import Approval, Decision, Question
from dropstone_plugins.common.text import printable, visible
from dropstone_plugins.ui.acp.editor import Editor

Choice = Literal["once", "session", "always", "no"]
KINDS: dict[Choice, schema.PermissionOptionKind] = {
    "once": "allow_once",
    "session": "allow_always",
    "always": "allow_always",
    "no": "reject_once",
}


async def approve(editor: Editor, approval: Approval, call: schema.ToolCallUpdate) -> Decision:
    labels: dict[Choice, str] = {
        "once": "Allow once",
        "session": approval.session and f"Allow for this session: {approval.session}",
        "always": approval.always and f"Always allow: {approval.always}",
        "no": "Reject",
    }
    offered = [choice for choice, label in labels.items() if label]
    options = [schema.PermissionOption(option_id=it, name=visible(labels[it]), kind=KINDS[it]) for it in offered]
    outcome = (await editor.client.request_permission(editor.session_id, call, options)).outcome
    picked = outcome.option_id if isinstance(outcome, schema.AllowedOutcome) else None
    return Decision(next((it for it in offered if it == picked), "no"))


async def ask(editor: Editor, questions: list[Question]) -> list[list[str]]:
    """One form holds all the questions, each with its options and a field for an answer of the user's own."""
    fields: dict[str, Any] = {}
    for number, question in enumerate(questions, 1):
        if question.options:
            fields[f"choice{number}"] = _choices(question)
        title = "Or your own answer" if question.options else printable(question.question)
        fields[f"text{number}"] = schema.ElicitationStringPropertySchema(title=title)
    form = schema.ElicitationSchema(type="object", properties=fields)
    response = await editor.client.create_elicitation(
        printable("\n".join(it.question for it in questions)),
        schema.ElicitationFormSessionMode(session_id=editor.session_id, requested_schema=form),
    )
    if not isinstance(response, schema.AcceptElicitationResponse):
        return []
    return [_answer(question, number, response.content or {}) for number, question in enumerate(questions, 1)]


def _choices(question: Question) -> object:
    options = [
        schema.EnumOption(const=printable(label), title=printable(label), description=printable(text) or None)
        for label, text in question.options.items()
    ]
    labels: dict[str, Any] = {"title": printable(question.header), "description": printable(question.question)}
    if question.multiple:
        return schema.ElicitationMultiSelectPropertySchema(
            items=schema.TitledMultiSelectItems(any_of=options), **labels
        )
    return schema.ElicitationStringPropertySchema(one_of=options, **labels)


def _answer(question: Question, number: int, content: dict[str, Any]) -> list[str]:
    chosen, typed = content.get(f"choice{number}") or [], str(content.get(f"text{number}") or "").strip()
    answers = [*(chosen if isinstance(chosen, list) else [str(chosen)]), *filter(None, [typed])]
    return answers if question.multiple else answers[-1:]
