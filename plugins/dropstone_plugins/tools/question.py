"""The `question` tool: the model asks, the user picks or types."""

from typing import NotRequired

from typing_extensions import TypedDict

from dropstone import Question, Tool, ToolError, ToolInput, ToolResult, hookimpl

NOBODY = "Nobody can answer in this run. Choose the most reasonable option, say which, and go on."
DISMISSED = "The user dismissed the questions without answering."


class Option(TypedDict):
    label: str
    description: NotRequired[str | None]


class Asked(TypedDict):
    header: str
    question: str
    options: list[Option]
    multiple: NotRequired[bool | None]


async def question(call: ToolInput, questions: list[Asked]) -> ToolResult:
    """Ask the user to decide what you cannot find out. They can always type their own answer."""
    if not questions:
        raise ToolError("Give at least one question.")
    answers = await call.session.ask(*map(_question, questions))
    if not answers:
        outcome = NOBODY if answers is None else DISMISSED
        return ToolResult(outcome, display={"summary": "not answered"})
    pairs = [(asked, ", ".join(chosen) or "(no answer)") for asked, chosen in zip(questions, answers, strict=True)]
    return ToolResult(
        "\n".join(f"{asked['question']}\nAnswer: {answer}" for asked, answer in pairs),
        display={"summary": "; ".join(f"{asked['header']}: {answer}" for asked, answer in pairs)},
    )


def _question(asked: Asked) -> Question:
    options = {option["label"]: option.get("description") or "" for option in asked["options"]}
    return Question(asked["header"], asked["question"], options, bool(asked.get("multiple")))


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(question, read_only=True, default="allow")]
