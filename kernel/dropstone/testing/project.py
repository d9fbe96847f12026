"""A temporary project and home in which the real agent runs."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio

from dropstone import (
    Alert,
    App,
    Approval,
    Decision,
    Event,
    Json,
    Logged,
    Options,
    Question,
    Session,
    ToolResult,
    TurnFinished,
    hookimpl,
)
from dropstone.testing.model import ScriptedModel, Step


@dataclass
class Run:
    """A stand-in UI that gives prepared answers and records all that happens."""

    answers: list[Any] = field(default_factory=list)  # a `Decision` for each approval, lists of text for questions
    session_id: str = ""
    outcome: TurnFinished = TurnFinished("interrupted")
    events: list[Event] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)  # subagents' are left out
    asked: list[Approval | list[Question]] = field(default_factory=list)
    hooks: list[tuple[str, str]] = field(default_factory=list)  # hook and plugin, as each call ends
    requests: list[Json] = field(default_factory=list)

    @property
    def outputs(self) -> list[str]:
        return [result.output for result in self.results]

    @property
    def alerts(self) -> str:
        return "\n".join(event.text for event in self.events if isinstance(event, Alert))

    def sent(self, request: int = -1) -> str:
        """A request's body as text, to look for words in."""
        return json.dumps(self.requests[request], ensure_ascii=False)

    @hookimpl
    def ui_render(self, session: Session, event: Event) -> None:
        self.events.append(event)
        if session.parent:
            return
        if isinstance(event, TurnFinished):
            self.outcome = event
        elif isinstance(event, Logged) and isinstance(event.entry, ToolResult):
            self.results.append(event.entry)

    @hookimpl
    def ui_approve(self, approval: Approval) -> Decision | None:
        self.asked.append(approval)
        return self.answers.pop(0) if self.answers else None

    @hookimpl
    def ui_ask(self, questions: list[Question]) -> list[list[str]] | None:
        self.asked.append(questions)
        return self.answers.pop(0) if self.answers else None


class Project:
    """`project["a.txt"] = "text"` writes a file; `project["a.txt"]` is its bytes, or None.

    `config` is the user's configuration. `run` and `open` work in this process, whose environment
    must be `env`, as the `dropstone_project` fixture arranges; `cli` starts the program.
    """

    def __init__(self, folder: Path, model: ScriptedModel) -> None:
        self.path, self.home, self.model = folder.resolve() / "project", folder.resolve() / "home", model
        self.config_dir = self.home / ".config" / "dropstone"
        self.path.mkdir()
        self.config_dir.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        self.env |= {name: os.environ[name] for name in ("PYTHONPATH",) if name in os.environ}
        self.program = [sys.executable, "-P", "-m", "dropstone"]
        self.limit = {"context": 200_000, "output": 2_000}
        local = {"options": {"baseURL": model.url, "apiKey": "test-key"}, "models": {"m": {"limit": self.limit}}}
        self.config: Json = {"model": "local/m", "provider": {"local": local}}

    def __getitem__(self, name: str) -> bytes | None:
        return (self.path / name).read_bytes() if (self.path / name).exists() else None

    def __setitem__(self, name: str | Path, content: str | bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def sh(self, command: str) -> str:
        return subprocess.check_output(command, shell=True, cwd=self.path, env=self.env, text=True)

    def commit(self, message: str = "start") -> None:
        """Commit every file, making the project a git repository if it is not one."""
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        self.sh("git init -q -b main 2>/dev/null; git add -A")
        subprocess.check_call(["git", *who, "commit", "--allow-empty", "-qm", message], cwd=self.path, env=self.env)

    def add_plugin(self, name: str, source: str | Path) -> None:
        """Add a file plugin of the user's: a copy of a file, or some code with `hookimpl` imported."""
        code = source.read_bytes() if isinstance(source, Path) else f"from dropstone import hookimpl\n{source}"
        self[self.config_dir / "plugins" / f"{name}.py"] = code

    def prepare(self, *steps: Step) -> None:
        """Write the configuration and give the model its script."""
        self[self.config_dir / "dropstone.json"] = json.dumps(self.config)
        self.model.play(*steps)

    @asynccontextmanager
    async def open(
        self, *steps: Step, answers: Iterable[Any] = (), plugins: Iterable[object] = (), **options: Any
    ) -> AsyncIterator[tuple[Session, Run]]:
        """Open a session. `options` are those of `Options`, except that `auto` is on by default."""
        self.prepare(*steps)
        run = Run(list(answers), requests=self.model.requests)
        async with App() as app:
            app.hooks.tracers.append(lambda hook, plugin, _: run.hooks.append((hook, plugin)))
            with ExitStack() as attached:
                for number, plugin in enumerate((run, *plugins)):
                    attached.enter_context(app.hooks.attached(plugin, f"test{number}"))
                await app.enter(Options(self.path, auto=True)._replace(**options))
                async with app.open_session() as session:
                    run.session_id = session.id
                    yield session, run

    def run(self, *steps: Step, prompt: str = "Go.", **more: Any) -> Run:
        """Run one prompt, with the model giving `steps`. Takes the keywords of `open`."""

        async def turn() -> Run:
            async with self.open(*steps, **more) as (session, run):
                await session.prompt(prompt)
            return run

        return anyio.run(turn)

    def cli(self, *words: str, steps: Iterable[Step] = (), stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Run `dropstone WORDS` as a user would."""
        self.prepare(*steps)
        command = [*self.program, *words]
        return subprocess.run(
            command, cwd=self.path, env=self.env, input=stdin, capture_output=True, text=True, timeout=120, check=False
        )
