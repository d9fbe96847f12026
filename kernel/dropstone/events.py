"""What a UI hears through `ui_render`, and what it is asked through `ui_approve` and `ui_ask`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dropstone.errors import DropstoneError
from dropstone.messages import Entry, Json


class TurnStarted(NamedTuple):
    """The agent starts on a prompt."""

    prompt: str


class TurnFinished(NamedTuple):
    """The agent has stopped. `text` is its last answer."""

    status: Literal["finished", "interrupted", "failed"]
    text: str = ""
    error: DropstoneError | None = None


class Delta(NamedTuple):
    """The next piece of the reply that is streaming."""

    text: str
    reasoning: bool = False


class Retry(NamedTuple):
    """The reply so far is void; the request is sent again after `delay` seconds."""

    reason: str
    attempt: int
    delay: float


class ToolStarted(NamedTuple):
    """An approved call begins to run. A refused one only has its result."""

    call_id: str
    tool: str
    title: str
    args: Json


class ToolProgress(NamedTuple):
    """More output from a running call."""

    call_id: str
    text: str


class Logged(NamedTuple):
    """An entry was added to the session."""

    entry: Entry


class Alert(NamedTuple):
    """A line for the user that the model does not see."""

    text: str
    level: Literal["info", "warning"] = "warning"


Event = TurnStarted | TurnFinished | Delta | Retry | ToolStarted | ToolProgress | Logged | Alert


class Approval(NamedTuple):
    """May this call run? `session` and `always` say what those answers cover; empty if not on offer."""

    call_id: str
    tool: str
    title: str
    diff: str = ""
    reasons: Sequence[str] = ()
    session: str = ""
    always: str = ""


class Decision(NamedTuple):
    """The answer to an `Approval`. With "no", `note` says what to do instead."""

    choice: Literal["once", "session", "always", "no"]
    note: str = ""


class Question(NamedTuple):
    """`options` maps each label to its description. A typed answer is always possible."""

    header: str
    question: str
    options: dict[str, str]
    multiple: bool = False
