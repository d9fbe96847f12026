import shutil
import subprocess
import sys

import anyio
import pytest

from dropstone import ToolProgress, hookimpl
from dropstone.testing import Call
from dropstone_plugins.common.output import KEPT_BYTES, Output
from dropstone_plugins.common.tether import Tether
from tests.processes import is_running
from tests.tools.helpers import bash, result_of, then, until


def job(number=1, **more):
    return Call("bash_job", id=number, **more)


def test_gives_both_streams_and_the_exit_code(project):
    good, bad, killed = project.run(bash("echo out; echo err >&2"), bash("exit 3"), bash("kill -9 $$")).results
    assert (good.output, good.error, good.display["exit_code"]) == ("out\nerr\nExit code: 0", False, 0)
    assert (bad.output, bad.error, bad.display["exit_code"]) == ("Exit code: 3", True, 3)
    assert killed.display["exit_code"] == 137


def test_workdir(project):
    project["sub dir/a"] = ""
    inside, absent = project.run(bash("ls", workdir="sub dir"), bash("touch x", workdir="nope")).results
    assert inside.output == "a\nExit code: 0"
    assert absent.error and "nope is not a folder" in absent.output


def test_nothing_waits_for_a_person(project, monkeypatch):
    project.commit()
    for name in ("EDITOR", "GIT_EDITOR", "PAGER", "GIT_PAGER"):
        monkeypatch.setenv(name, "sleep 100 #")
    commit = "git -c user.name=t -c user.email=t@example.com commit --allow-empty"
    outputs = project.run(
        bash("cat; read x || echo eof"), bash(": </dev/tty"), bash("git -p log"), bash(commit)
    ).outputs
    assert outputs[0] == "eof\nExit code: 0" and outputs[1].endswith("Exit code: 1")
    assert "start" in outputs[2] and "empty commit message" in outputs[3]


def test_bytes_that_are_not_text(project):
    assert result_of(project, bash(r"printf 'd\xe9j\xc3'; sleep 0.1; printf '\xa0'")).output.startswith("d\ufffdjà\n")


@pytest.mark.parametrize(
    ("call", "message"),
    [(bash("true", timeout=-1), "positive"), (bash("echo " + "x" * 3_000_000), "Write it to a script")],
)
def test_bad_input(project, call, message):
    project.limit["context"] = 10_000_000
    result = result_of(project, call)
    assert result.error and message in result.output


def test_timeout_keeps_the_output_and_ends_what_ignores_sigterm(project):
    result = result_of(project, bash("trap '' TERM; sleep 100 & echo $!; wait", timeout=1500))
    assert result.error and "Timed out after 1500 ms" in result.output
    until(lambda: not is_running(result.output.split()[0]))


@pytest.mark.anyio
@pytest.mark.parametrize("wrapper", ["", "timeout 100", "setsid"])
async def test_escape_ends_every_child(project, wrapper):
    if wrapper and (sys.platform != "linux" or not shutil.which(wrapper.split()[0])):
        pytest.skip("needs /proc and the wrapper")
    command = f"{wrapper} sh -c 'echo $$ > pid; exec sleep 100' & wait"
    async with project.open(bash(command)) as (session, run), anyio.create_task_group() as tasks:
        tasks.start_soon(session.prompt, "Go.")
        await anyio.to_thread.run_sync(until, lambda: project["pid"])
        session.interrupt()
        await anyio.to_thread.run_sync(until, lambda: run.results)
        await anyio.to_thread.run_sync(until, lambda: not is_running(project["pid"]))


def test_a_child_left_behind_can_print_and_ends_with_the_session(project):
    child = "until [ -e go ]; do sleep 0.01; done; seq 100000; touch printed; sleep 100"
    wait = "touch go; until [ -e printed ]; do sleep 0.01; done; kill -0 $(cat pid)"
    run = project.run(bash(f"({child}) & echo $! > pid"), bash(wait, timeout=30_000), job())
    assert "job 1" in run.outputs[0] and run.outputs[1] == "Exit code: 0"
    assert run.outputs[2].endswith("100000\nJob 1 is running.")
    until(lambda: not is_running(project["pid"]))


def test_a_silent_child_ends_with_the_session_too(project):
    run = project.run(bash("nohup sleep 100 >/dev/null 2>&1 & echo $! > pid"), bash("kill -0 $(cat pid)"))
    assert run.outputs[1] == "Exit code: 0"
    until(lambda: not is_running(project["pid"]))


def test_output_streams_before_the_command_ends(project):
    class Watcher:
        text = ""

        @hookimpl
        def ui_render(self, event):
            self.text += event.text if isinstance(event, ToolProgress) else ""
            if self.text == "one\ntwo\n":
                project["seen"] = ""

    command = "echo one; sleep 0.01; echo two; until [ -e seen ]; do sleep 0.01; done"
    assert not result_of(project, bash(command, timeout=30_000), plugins=[Watcher()]).error


def test_a_flood_keeps_both_ends_and_spares_the_ui(project):
    run = project.run(bash("seq 3000000"))
    [result], progress = run.results, [it.text for it in run.events if isinstance(it, ToolProgress)]
    assert result.output.startswith("1\n2\n") and result.output.endswith("3000000\nExit code: 0")
    assert len(progress) <= result.display["seconds"] * 25 + 3 and progress[-1].endswith("3000000\n")


def test_the_gap_in_long_output_is_whole_lines_and_counted():
    output, data = Output(), b"".join(b"%09d\n" % number for number in range(500_000))
    for start in range(0, len(data), 4093):
        output.add(data[start : start + 4093])
    lines = output.take(final=True).splitlines()
    [gap] = [line for line in lines if len(line) != 9]
    assert len(lines) * 10 < 2.1 * KEPT_BYTES and f"{len(data) - (len(lines) - 1) * 10:,} bytes" in gap


def test_a_background_job_gives_new_output_once_and_can_be_stopped(project):
    server = "echo $$ > pid; echo ready; until [ -e go ]; do sleep 0.01; done; echo served; sleep 100"
    run = project.run(
        bash(server, background=True),
        job(wait=30_000),
        job(wait=0),
        then(lambda: project.sh("touch go"), job(wait=30_000)),
        job(stop=True),
        bash("kill -0 $(cat pid)"),
    )
    assert run.outputs[1:5] == [
        "ready\nJob 1 is running.",
        "(no new output)\nJob 1 is running.",
        "served\nJob 1 is running.",
        "(no new output)\nJob 1 was stopped.",
    ]
    assert run.results[5].error


def test_an_old_number_never_names_a_new_job(project):
    project.run(bash("sleep 100", background=True))
    outputs = project.run(bash("sleep 100", background=True), job(1, stop=True), fork=True).outputs
    assert outputs[0].startswith("Started job 2.") and "no job 1" in outputs[1]


def test_how_a_job_ended(project):
    starts = [bash("exit 4", background=True), bash("sleep 100", background=True, timeout=50)]
    outputs = project.run(starts, job(1, wait=30_000), job(2, wait=30_000), job(1, stop=True), job(7)).outputs
    assert outputs[2].endswith("Job 1 ended with exit code 4.") and outputs[4] == outputs[2]
    assert outputs[3].endswith("Job 2 timed out.") and "no job 7" in outputs[5]


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_job_does_not_outlive_the_program(project, ending):
    hold = bash("touch held; while kill -0 $PPID; do sleep 0.05; done", timeout=30_000)
    project.prepare(bash("echo $$ > pid; sleep 100", background=True), hold)
    command = [*project.program, "run", "--auto", "Go."]
    with subprocess.Popen(command, cwd=project.path, env=project.env, stdin=subprocess.DEVNULL) as program:
        until(lambda: project["pid"] and project["held"] is not None)
        getattr(program, ending)()
    until(lambda: not is_running(project["pid"]))


@pytest.mark.parametrize("start", ["", "trap '' TERM;", "timeout 100"])
def test_a_running_command_ends_when_the_program_is_killed(project, start):
    if start.startswith("timeout") and sys.platform != "linux":
        pytest.skip("needs /proc")
    heard = "seq 500000"  # More than a pipe holds, so it ends only once Dropstone is reading.
    project.prepare(bash("true"), bash(f"{heard}; {start} sh -c 'echo $$ > pid; exec sleep 100'; true"))
    command = [*project.program, "run", "--auto", "Go."]
    with subprocess.Popen(command, cwd=project.path, env=project.env, stdin=subprocess.DEVNULL) as program:
        until(lambda: project["pid"])
        program.kill()
    until(lambda: not is_running(project["pid"]))


@pytest.mark.anyio
async def test_the_watcher_is_replaced_if_it_dies_and_ends_with_the_session(project):
    async with project.open(bash("true"), "Done.", bash("true")) as (session, _):
        await session.prompt("Go.")
        first = session.state(Tether).watcher
        first.kill()
        first.wait()
        await session.prompt("Again.")
        second = session.state(Tether).watcher
        assert second.poll() is None
    assert not is_running(second.pid)


def test_plugins_can_wrap_the_command(project):
    class Wrapper:
        @hookimpl
        def process_prepare(self, process):
            if process.call:
                process.argv[:0] = ["env", f"WRAPPED={process.call.tool}"]

    assert result_of(project, bash("echo $WRAPPED"), plugins=[Wrapper()]).output.startswith("bash\n")


def test_what_ends_just_after_the_shell_is_no_job(project, monkeypatch):
    monkeypatch.setattr("dropstone_plugins.tools.bash.commands.STRAGGLER_SECONDS", 30)
    assert result_of(project, bash("echo late > >(sleep 0.05; cat)")).output == "late\nExit code: 0"
