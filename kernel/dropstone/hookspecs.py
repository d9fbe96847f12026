"""The contract between the kernel and plugins.

An implementation is plain or `async` and takes any subset of the arguments. Plugins are
called in pluggy's order: the project's, the user's, installed ones, then bundled ones.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterable, Mapping
    from contextlib import AbstractAsyncContextManager

    from dropstone.app import App, Options
    from dropstone.config import Setting
    from dropstone.contributions import Agent, Command, Model, ModelRequest, Process, SessionInfo, Store
    from dropstone.events import Approval, Decision, Event, Question
    from dropstone.messages import AssistantMessage, Entry, Message, ToolResult, UserMessage
    from dropstone.session import Session
    from dropstone.tools import Action, Tool, ToolArguments, ToolInput

hookspec = pluggy.HookspecMarker("dropstone")
hookimpl = pluggy.HookimplMarker("dropstone")


# The path of a tool call, in order.


@hookspec
def tool_execute_before(input: ToolInput, output: ToolArguments) -> None:
    """Before arguments are validated. All in turn; each may rewrite `output.args`. Raising blocks the call."""


@hookspec
def permission_check(input: ToolInput) -> Action | None:
    """On the final arguments. All are asked: deny beats ask beats allow, and if all abstain the tool's default holds.

    Raising denies; the text of a `PermissionError` is the reason. No tool runs unless a plugin implements this.
    """


@hookspec
def permission_approve(input: ToolInput, asked_by: list[str]) -> bool | None:
    """When the answer is ask. `asked_by` names the plugins that said so; it is empty for the tool's default.

    The first answer decides. No answer, or raising, refuses the call.
    """


@hookspec
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[object] | None:
    """Between approval and execution. Every context manager is held while the tool runs. Raising blocks the call."""


@hookspec
def process_prepare(session: Session, process: Process) -> None:
    """Before a child process starts. All in turn; each may rewrite `process`. Raising keeps it from starting."""


@hookspec
def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    """After every call, failed ones too. All in turn; each may rewrite `output`. Raising withholds the result."""


@hookspec
def tool_result_limit(input: ToolInput, output: ToolResult) -> None:
    """After every `tool_execute_after`, to shorten what is left. All in turn. Raising withholds the result."""


# Sessions and turns.


@hookspec
def session_choose(app: App, options: Options, new: SessionInfo) -> SessionInfo | None:
    """When `options` ask for an earlier session: that one, or `new` once the store holds a copy under its id.

    The first answer counts. Raising keeps the session from opening.
    """


@hookspec
def session_claim(session: Session) -> AbstractAsyncContextManager[object] | None:
    """Before a session's log is read. Every context manager is held until it closes. Raising keeps it from opening."""


@hookspec
def session_open(session: Session) -> AbstractAsyncContextManager[object] | None:
    """When a session opens, a subagent's too. Every context manager is held until it closes. Raising stops it."""


@hookspec
def session_persist(session: Session, entry: Entry) -> None:
    """After the chosen store has saved an entry. All are called. A failure is reported and the turn goes on."""


@hookspec
def agent_run(session: Session, message: UserMessage) -> str | None:
    """To work on a prompt and return the final answer. The first answer counts. Raising fails the turn."""


@hookspec
def turn_start(session: Session, message: UserMessage) -> None:
    """Once for each prompt, before it is logged. All are called. A failure is reported and the turn goes on."""


@hookspec
def step_start(session: Session) -> None:
    """Before each request of the loop: the time to append notices. All are called. A failure is reported."""


@hookspec
def context_compact(session: Session, request: ModelRequest, budget: int) -> list[Message] | None:
    """To replace `request.messages` with about `budget` tokens. The first answer counts; on failure, the next."""


@hookspec
def model_select(session: Session) -> Model | None:
    """Before each request, and when a UI shows the model. The first answer counts. Raising fails the turn."""


@hookspec
def model_call(session: Session, request: ModelRequest) -> AssistantMessage | None:
    """To get a whole reply, if the plugin speaks `request.model.api`. The first answer counts.

    Raise `ContextOverflow` to have the context compacted; anything else fails the turn.
    """


# The user.


@hookspec
def ui_render(session: Session, event: Event) -> None:
    """For every event, subagents' too. All are called. A failure is reported and the turn goes on."""


@hookspec
def ui_approve(session: Session, approval: Approval) -> Decision | None:
    """To put an approval to the user, one at a time. The first answer counts. None, or raising, refuses."""


@hookspec
def ui_ask(session: Session, questions: list[Question]) -> list[list[str]] | None:
    """To get the labels chosen, or the text typed, for each question; `[]` if the user dismissed them.

    The first answer counts; None means that nobody can answer. Raising fails whatever asked.
    """


@hookspec
def project_trust(app: App) -> bool | None:
    """Before a project's settings and plugins load. The first answer counts; none is no. Raising stops the program."""


@hookspec
def app_start(app: App) -> None:
    """Once the project is entered, before any UI or session. All are called. Raising stops the program."""


@hookspec
def cli_main(app: App, argv: list[str]) -> int | None:
    """To run a command line and return its exit status. The first answer counts. Raising stops the program."""


# Contributions. All are collected. Of two with one name, the plugin that is called first wins.
# A plugin that raises is reported and contributes nothing.


@hookspec
def register_tools(session: Session) -> Iterable[Tool] | None:
    """When a session first needs its tools, and after `session.refresh_tools()`."""


@hookspec
def register_commands(session: Session) -> Iterable[Command] | None:
    """Whenever a UI lists or runs slash commands."""


@hookspec
def register_agents(app: App) -> Iterable[Agent] | None:
    """Whenever an agent is listed or chosen."""


@hookspec
def prompt_sections(session: Session) -> Mapping[str, str] | None:
    """For named parts of the system prompt, at the first request and after compaction. Keep them stable."""


@hookspec
def register_settings() -> Iterable[Setting[Any]] | None:
    """When the configuration is checked, to declare top-level keys."""


@hookspec
def register_subcommands() -> Mapping[str, Callable[..., Any] | str] | None:
    """For `dropstone NAME`: a typer function or `Typer`, or "module:name" to import it late. `ctx.obj` is the `App`."""


@hookspec
def register_ui() -> Mapping[str, Callable[[App], Awaitable[int]]] | None:
    """For interfaces that the `ui` setting chooses from. Each runs until the user leaves and returns an exit status."""


@hookspec
def register_store() -> Mapping[str, Callable[[App], Store]] | None:
    """For stores that the `storage` setting chooses from. The chosen one is built when first needed."""
