"""Kills, crowds and disks that refuse. KILLS=200 makes the first test as long as you like."""

import json
import os
import random
import resource
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dropstone import ToolResult, decode_entry
from dropstone.testing import Call

SIZE = 300_000
KILLS = int(os.environ.get("KILLS", "10"))


def start(project, *words, **more):
    command = [*project.program, *words]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=project.path, env=project.env, **pipes, **more)


def stored(project, session_id):
    entries = json.loads(project.cli("session", "export", session_id, "--format", "json").stdout)["entries"]
    return [decode_entry(json.dumps(entry)) for entry in entries]


def test_a_kill_at_any_moment_loses_nothing_that_had_finished(project):
    chance = random.Random(1)
    for attempt in range(KILLS):
        steps = [
            Call("write", filePath="big.txt", content=letter * SIZE)
            if letter in "aceg"
            else Call("bash", command=f"echo {attempt}{letter} >> log")
            for letter in "abcdefgh"
        ]
        project.limit["context"] = 10_000_000
        project.prepare(*steps)
        with start(project, "run", "--auto", "--format", "json", f"attempt-{attempt}") as process:
            events = [process.stdout.readline() for _ in range(chance.randrange(1, 28))]
            time.sleep(chance.random() * 0.01)
            process.kill()
            events = [json.loads(line) for line in events + process.stdout.readlines() if line.endswith("\n")]
        content = project["big.txt"]
        assert content is None or (len(content), len(set(content))) == (SIZE, 1)
        if not any(event["type"] == "user" for event in events):
            continue
        session_id = events[0]["sessionID"]
        resumed = project.run(session=session_id)
        assert resumed.outcome.text == "Done." and f"attempt-{attempt}" in resumed.sent()
        messages = resumed.requests[0]["messages"]
        calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        results = {it["tool_call_id"]: it["content"] for it in messages if it["role"] == "tool"}
        assert calls == list(results)
        assert all(results[it["call_id"]] == it["output"] for it in events if it["type"] == "tool_result")
    lines = project["log"].split()
    assert len(lines) == len(set(lines)), "a call ran twice"


def test_eight_at_once_in_one_project(project):
    def step(request):
        name = next(
            word
            for word in json.dumps(request).replace('"', " ").replace("\\n", " ").split()
            if word.startswith("worker-")
        )
        done = sum(message["role"] == "tool" for message in request["messages"])
        return Call("bash", command=f"echo {done} | tee -a {name}") if done < 10 else "Done."

    project.prepare(*[step] * 88)
    workers = [start(project, "run", "--auto", f"worker-{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert [out for out, _ in pool.map(subprocess.Popen.communicate, workers)] == ["Done.\n"] * 8
    for info in json.loads(project.cli("session", "list", "--format", "json").stdout):
        results = [entry for entry in stored(project, info["id"]) if isinstance(entry, ToolResult)]
        assert [it.output.split()[0] for it in results] == project[info["title"]].decode().split() == list("0123456789")


@pytest.mark.parametrize("room", [60_000, 150_000, 400_000, 2_000_000])
def test_a_full_disk_stops_the_turn_and_spoils_nothing(project, room):
    project["big.txt"] = "original"
    project.run(prompt="first-words")
    project.limit["context"] = 10_000_000
    project.prepare(*(Call("write", filePath="big.txt", content=letter * SIZE) for letter in "abcdefghij"))
    full = start(
        project,
        "run",
        "--auto",
        "-c",
        "Go.",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    _, errors = full.communicate()
    assert full.returncode == 1 and "Free some space" in errors and "Traceback" not in errors
    assert project["big.txt"] == b"original" or len(project["big.txt"]) == SIZE
    assert "first-words" in project.run(resume=True).sent()


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap to mount a folder read-only")
def test_a_read_only_home_is_explained(project):
    project.program[:0] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", project.home, project.home]
    done = project.cli("run", "--auto", "Go.", steps=[Call("bash", command="touch made")])
    assert done.returncode == 1 and "XDG_DATA_HOME" in done.stderr and project["made"] is None
    project.env["XDG_DATA_HOME"] = str(project.home.parent / "data")
    assert project.cli("run", "--auto", "Go.").stdout == "Done.\n"
