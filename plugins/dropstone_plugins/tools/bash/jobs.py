"""Processes that go on after their call has returned. They end with the main session."""

import anyio

from dropstone import Record, Session, ToolError, ToolResult
from dropstone_plugins.common.output import Output
from dropstone_plugins.common.processes import Child

LONGEST_WAIT_SECONDS = 600
SETTLE_SECONDS = 0.05
LAST_NUMBER = "bash.last_job"


class Job:
    """A command with all that it started."""

    def __init__(self, number: int, child: Child, timeout: float | None) -> None:
        self.number, self._child, self._output = number, child, Output()
        self._scope = anyio.move_on_after(timeout)
        self._news, self._ended = anyio.Event(), anyio.Event()
        self._code: int | None = None
        self._cut_short = "timed out"

    async def run(self) -> None:
        try:
            with self._scope:
                self._code = await self._child.pump(self._receive)
                await self._child.linger(self._receive)
        except OSError as error:
            self._output.add(f"\n{error}\n".encode())
        finally:
            self._output.add(await self._child.stop())
            self._ended.set()
            self._news.set()

    async def stop(self) -> None:
        self._cut_short = self._cut_short if self._scope.cancel_called else "was stopped"
        self._scope.cancel()
        await self._ended.wait()

    async def wait_for_news(self, seconds: float) -> None:
        if not self._output and not self._ended.is_set():
            self._news = anyio.Event()
            with anyio.move_on_after(min(seconds, LONGEST_WAIT_SECONDS)):
                await self._news.wait()
        with anyio.move_on_after(SETTLE_SECONDS):  # Lines come in bursts, and the last is followed by the exit.
            await self._ended.wait()

    def report(self) -> ToolResult:
        text = self._output.take(final=self._ended.is_set()).removesuffix("\n") or "(no new output)"
        if not self._ended.is_set():
            state = "is running"
        else:
            state = self._cut_short if self._scope.cancelled_caught else f"ended with exit code {self._code}"
        return ToolResult(f"{text}\nJob {self.number} {state}.", display={"summary": f"job {self.number} {state}"})

    async def _receive(self, data: bytes) -> None:
        self._output.add(data)
        self._news.set()


class Jobs(dict[int, Job]):
    """By number. Subagents share the main session's."""

    def find(self, number: int) -> Job:
        if number not in self:
            known = ", ".join(map(str, self)) or "none"
            raise ToolError(
                f"There is no job {number}; jobs end when the user leaves a session. Jobs since then: {known}."
            )
        return self[number]


async def start_job(session: Session, child: Child, timeout: float | None = None) -> int:
    """Take over a child, and return the number that `bash_job` knows it by. None from before a resume is used again."""
    root, jobs = session.root, session.root.state(Jobs)
    number = max(jobs, default=root.history.records.get(LAST_NUMBER, 0)) + 1
    jobs[number] = Job(number, child, timeout)
    root.tasks.start_soon(jobs[number].run)
    await root.append(Record(LAST_NUMBER, number))
    return number
