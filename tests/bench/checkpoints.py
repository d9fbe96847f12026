"""Undo's cost. $BENCH_LARGE_TREE names a large git work tree, in which one file is made and removed."""

import os
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from dropstone.testing import Call
from tests.bench.harness import Row, growth, milliseconds

LOG = "bench-checkpoints.txt"


def small_repository(project):
    for number in range(200):
        project[f"module_{number}.py"] = f"def f{number}():\n    return {number}\n" * 40
    project.commit()


def steps(project, count=40):
    """The median step and the first, which waits for the baseline, in a run of the program."""
    arrivals = []

    def step(_request):
        arrivals.append(time.perf_counter() * 1000)
        return Call("bash", command=f"echo {len(arrivals)} >> {LOG}") if len(arrivals) <= count else "Done."

    try:
        assert project.cli("run", "--auto", "Go.", steps=[step] * (count + 1)).returncode == 0
    finally:
        (project.path / LOG).unlink(missing_ok=True)
    gaps = [later - earlier for earlier, later in pairwise(arrivals)]
    return median(gaps), gaps[0]


def bench_step(project):
    small_repository(project)
    step, _ = steps(project)
    project.config["plugins"] = {"disable": ["checkpoints"]}
    yield Row("A step with checkpoints", step, "without", steps(project)[0])


def bench_large_tree(project):
    if tree := os.environ.get("BENCH_LARGE_TREE"):
        small_repository(project)
        small, _ = steps(project)
        project.path = Path(tree)
        (_, first), (step, known) = steps(project), steps(project)
        status = milliseconds(lambda: project.sh("git --no-optional-locks status --porcelain"))
        yield Row("A step on the large tree", step, "200 files", small)
        yield Row("The first command's wait on the large tree, first time", first, "git status", status)
        yield Row("The first command's wait on the large tree, seen before", known, "git status", status)


def bench_undo(project):
    def undo(count):
        for number in range(count):
            project[f"{count}/{number % 50}/{number}.txt"] = f"file {number}\n" * 50
        line = f"find {count} -type f -exec sed -i 1d {{}} +"
        assert project.cli("run", "--auto", "Go.", steps=[Call("bash", command=line)]).returncode == 0
        taken = milliseconds(lambda: project.cli("undo").check_returncode(), runs=1)
        assert project[f"{count}/0/0.txt"] == b"file 0\n" * 50
        return taken

    yield growth("dropstone undo, files", undo, 500)
