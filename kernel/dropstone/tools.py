"""Tools, and what a call to one would touch."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import anyio.to_thread

from dropstone.events import ToolProgress
from dropstone.messages import Json, ToolResult

if TYPE_CHECKING:
    from dropstone.session import Session
    from dropstone.validation import Signature

Action = Literal["allow", "ask", "deny"]


class Access(NamedTuple):
    """What a call would touch. One that is not read-only and lists no `writes` may change any file."""

    reads: Sequence[Path] = ()
    writes: Sequence[Path] = ()
    command: str = ""  # a shell line
    workdir: Path | None = None
    unconfined: bool = False  # the command asks to leave the sandbox
    url: str = ""
    subject: str = ""  # what rules match and UIs show when none of the above says it
    title: str = ""  # what UIs show in its place
    preview: Callable[[], str] | None = None  # the diff that it would make


@dataclass
class ToolArguments:
    """The arguments of a call, for `tool_execute_before` to rewrite."""

    args: Json


@dataclass
class ToolInput:
    """One call on its way through. `spec` is None for an unknown tool; `access` is set after validation."""

    session: Session
    tool: str
    call_id: str
    spec: Tool | None
    args: Json = field(default_factory=dict)
    access: Access = Access()
    from_user: bool = False

    def path(self, name: str) -> Path:
        """An absolute path for one that is relative to the working directory. Links are left as they are."""
        return self.session.app.cwd / os.path.expanduser(name)

    @property
    def title(self) -> str:
        access, cwd = self.access, f"{self.session.app.cwd}/"
        paths = dict.fromkeys(str(path).removeprefix(cwd) for path in (*access.writes, *access.reads))
        return access.command or access.url or access.title or access.subject or ", ".join(paths)

    async def progress(self, text: str) -> None:
        await self.session.emit(ToolProgress(self.call_id, text))


@dataclass(eq=False)
class Tool:
    """A function that the model can call. It returns text, JSON data or a `ToolResult`, and fails with `ToolError`.

    Its typed parameters are the arguments; `Annotated[str, "text"]` describes one, and one of type `ToolInput`
    receives the call. With a JSON Schema in `parameters`, it takes the call alone and checks `call.args` itself.
    A plain function runs in a thread.
    """

    function: Callable[..., object]
    name: str = ""  # default: the function's
    description: str = ""  # default: its docstring
    access: Callable[[ToolInput], Access] | None = None
    read_only: bool = False
    default: Action = "ask"
    parallel: bool | Callable[[Json], bool] = False  # may run beside other such calls of a reply
    hidden: bool = False  # can be called, but is not offered to the model
    parameters: Json | None = None
    alias: str = ""  # another name that rules match, such as the one that an MCP server gave it

    def __post_init__(self) -> None:
        self.name = self.name or self.function.__name__
        self.description = self.description or inspect.cleandoc(self.function.__doc__ or "")

    @cached_property
    def schema(self) -> Json:
        return self._signature.schema() if self.parameters is None else self.parameters

    def validate(self, args: Json) -> Json:
        return self._signature.validate(args) if self.parameters is None else args

    async def run(self, call: ToolInput) -> ToolResult:
        if self.parameters is None:
            bound = partial(self.function, **call.args, **dict.fromkeys(self._signature.injected, call))
        else:
            bound = partial(self.function, call)
        if inspect.iscoroutinefunction(self.function):
            answer = bound()
        else:  # A thread cannot be stopped, so one that may be writing is waited for.
            answer = await anyio.to_thread.run_sync(bound, abandon_on_cancel=self.read_only)
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, dict | list):
            answer = json.dumps(answer, ensure_ascii=False, default=str)
        return answer if isinstance(answer, ToolResult) else ToolResult("" if answer is None else str(answer))

    @cached_property
    def _signature(self) -> Signature:
        from dropstone.validation import Signature

        return Signature(self.function, ToolInput)
