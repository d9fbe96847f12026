"""Tests that any store or UI should pass. Subclass one under a name that pytest collects.

class TestMyStore(StoreContract):
    storage = "mine"
"""

import json
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio
import pytest

from dropstone import (
    App,
    AssistantMessage,
    Compaction,
    Entry,
    Image,
    Notice,
    Record,
    SessionInfo,
    Store,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from dropstone.testing import Call, Console, Project, Raw
from dropstone.testing.model import Step

T = TypeVar("T")
AWKWARD = "é 漢 \u2028 \r\n \0 \ud800 '; --"
EVERY_KIND: list[Entry] = [
    UserMessage(AWKWARD, [Image("image/png", "AAAA")]),
    Notice("note", "topic"),
    AssistantMessage("text", "why", [ToolCall("1", "read", "{")], "p/m", usage=Usage(1, 2), opaque={"type": [1]}),
    ToolResult(AWKWARD, True, display={"diff": "+x"}, call_id="1", tool="read"),
    Record("key", {"images": [1], "usage": 2}),
    Usage(3, 4, cost=0.5),
    Compaction([Notice("summary"), UserMessage("kept")]),
]


class StoreContract:
    """Set `storage` to the name that the plugin gives its store."""

    storage: str

    @pytest.fixture
    def project(self, dropstone_project: Project) -> Project:
        dropstone_project.config["storage"] = self.storage
        dropstone_project.prepare()
        return dropstone_project

    def use(self, work: Callable[[Store], Awaitable[T]]) -> T:
        """Each use opens the store anew, as a restart would."""

        async def opened() -> T:
            async with App() as app:
                return await work(await app.store())

        return anyio.run(opened)

    def test_entries_come_back_whole_and_in_order(self, project: Project) -> None:
        info = SessionInfo("0000000a", "/p", "títle", 1, 2)
        self.use(lambda store: store.append(info, EVERY_KIND[:3]))
        self.use(lambda store: store.append(info, EVERY_KIND[3:]))
        assert self.use(lambda store: store.load(info.id)) == EVERY_KIND
        assert self.use(lambda store: store.sessions()) == [info]

    def test_latest_update_is_listed_first(self, project: Project) -> None:
        assert self.use(lambda store: store.sessions()) == []
        self.use(lambda store: store.append(SessionInfo("a", "/p", updated=1), [UserMessage("a")]))
        self.use(lambda store: store.append(SessionInfo("b", "/p", updated=2, parent="a"), [UserMessage("b")]))
        self.use(lambda store: store.append(SessionInfo("a", "/p", "new", updated=3), [UserMessage("c")]))
        listed = self.use(lambda store: store.sessions())
        assert [(it.id, it.title, it.parent) for it in listed] == [("a", "new", None), ("b", "", "a")]

    def test_deleting_leaves_the_others(self, project: Project) -> None:
        self.use(lambda store: store.append(SessionInfo("a", "/p"), [UserMessage("a")]))
        self.use(lambda store: store.append(SessionInfo("b", "/p"), [UserMessage("b")]))
        self.use(lambda store: store.delete("a"))
        assert [it.id for it in self.use(lambda store: store.sessions())] == ["b"]
        assert self.use(lambda store: store.load("b")) == [UserMessage("b")]

    def test_resume_and_fork(self, project: Project) -> None:
        first = project.run(prompt="first-words").session_id
        fork = project.run(prompt="fork-words", session=first, fork=True)
        assert fork.session_id != first and "first-words" in fork.sent()
        again = project.run(session=first).sent()
        assert "first-words" in again and "fork-words" not in again

    def test_undo(self, project: Project) -> None:
        project["a.txt"] = "before"
        project.run(Call("bash", command="echo after > a.txt"))
        assert project["a.txt"] == b"after\n"
        assert project.cli("undo").returncode == 0 and project["a.txt"] == b"before"

    def test_finished_steps_outlive_a_kill(self, project: Project) -> None:
        steps = [Call("bash", command="echo finished-$((1+1))"), Call("bash", command="kill -9 $PPID")]
        assert project.cli("run", "--auto", "Go.", steps=steps).returncode == -signal.SIGKILL
        resumed = project.run(resume=True).sent()
        assert "finished-2" in resumed and "Interrupted" in resumed


class UIContract:
    """Set `ui` to the name that the plugin gives its UI, and the other attributes to how a user works it."""

    ui: str
    ready = ">"  # shown when it takes input
    asking = "[y"  # shown with an approval
    approve, refuse, leave = "y\r", "n\r", "/exit\r"
    reading_seconds = 0.7  # A UI may ignore keys that come right after an approval appears.

    @pytest.fixture
    def project(self, dropstone_project: Project) -> Project:
        dropstone_project.config["ui"] = self.ui
        return dropstone_project

    @contextmanager
    def prompted(self, project: Project, *steps: Step) -> Iterator[Console]:
        project.prepare(*steps)
        with Console(project) as console:
            console.wait_for(self.ready)
            console.type("first-words")
            console.wait_for("first-words")
            console.type("\r")
            yield console

    def test_answer_is_shown_and_the_session_kept(self, project: Project) -> None:
        with self.prompted(project, "the-answer") as console:
            console.wait_for("the-answer")
            time.sleep(self.reading_seconds)
            console.type(self.leave)
            assert console.exit_status() == 0
        assert json.loads(project.cli("session", "list", "--format", "json").stdout)[0]["title"] == "first-words"

    @pytest.mark.parametrize("approved", [True, False])
    def test_the_user_decides(self, project: Project, approved: bool) -> None:
        with self.prompted(project, Call("bash", command="touch made"), "the-answer") as console:
            console.wait_for("touch made")
            console.wait_for(self.asking)
            time.sleep(self.reading_seconds)
            assert project["made"] is None
            console.type(self.approve if approved else self.refuse)
            console.wait_for("the-answer")
        assert (project["made"] is not None) == approved

    def test_a_failure_is_explained(self, project: Project) -> None:
        with self.prompted(project, Raw('{"error": {"message": "the-cause"}}', 400)) as console:
            console.wait_for("the-cause")
            assert b"Traceback" not in console.output and console.process.poll() is None

    def test_escape_sequences_from_the_model_are_dropped(self, project: Project) -> None:
        with self.prompted(project, "\x1b]0;new-title\x07the-answer") as console:
            console.wait_for("the-answer")
            assert b"\x1b]0;new-title" not in console.output

    def test_sigterm_ends_it(self, project: Project) -> None:
        with self.prompted(project, "the-answer") as console:
            console.wait_for("the-answer")
            console.process.terminate()
            assert console.exit_status() == 128 + signal.SIGTERM
