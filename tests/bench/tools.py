"""The file and shell tools, through the command line. Searches need BENCH_LARGE_TREE, a checkout of Linux."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from dropstone.testing import Call
from tests.bench.harness import Row, growth, milliseconds

RUNS = 5


def peak_megabytes(pid):
    """Linux only. `ru_maxrss` would count the memory that the process had from this one before it started."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def run(project, call, folder=None):
    """The time that a call adds to a whole `dropstone run`, as the model sees it, and the peak memory in MB."""
    marks, peaks = [], []

    def marked(answer):
        def reply(_):
            marks.append(time.perf_counter())
            peaks.append(peak_megabytes(program.pid))
            return answer

        return reply

    project.prepare(marked(call), marked("Done."))
    command = [*project.program, "run", "--auto", "--format", "json", "Go."]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder or project.path, env=project.env, **streams) as program:
        assert program.wait() == 0, f"{call.tool} failed"
    return (marks[1] - marks[0]) * 1000, peaks[1]


def step(project, call, expected, folder=None, runs=RUNS):
    """The median time from the model's call to its next request, which must hold the `expected` text."""
    times = [run(project, call() if callable(call) else call, folder)[0] for _ in range(runs)]
    assert expected in json.dumps(project.model.requests[-1]["messages"][-3:]), f"{call}: no {expected}"
    return median(times)


def bare(command, folder):
    return milliseconds(
        lambda: subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True), RUNS
    )


def bench_search(project):
    tree = os.environ.get("BENCH_LARGE_TREE")
    if not (tree and shutil.which("rg")):
        return
    for label, pattern in [("a rare name", "kvm_mmu_zap_all"), ("a common name", "spin_lock_irqsave")]:
        baseline = bare(["rg", "-n", "--hidden", "-g", "!.git", pattern], tree)
        yield Row(f"grep, {label}", step(project, Call("grep", pattern=pattern), pattern, tree), "rg", baseline)
    for pattern, ending in [("**/*.rs", ".rs"), ("**/*.c", ".c"), ("drivers/net/**/*.h", ".h")]:
        taken = step(project, Call("glob", pattern=pattern), ending, tree)
        listing = ["rg", "--files", "--hidden", "-g", "!.git", "-g", pattern]
        yield Row(f"glob {pattern}", taken, "rg --files, newest first", bare([*listing, "--sortr=modified"], tree))
        yield Row(f"glob {pattern}", taken, "rg --files, unsorted", bare(listing, tree))
    # With -g, ripgrep does not hold files against the ignore rules, as glob must. With a type it does.
    ignoring = bare(["rg", "--files", "--hidden", "-g", "!.git", "--type-add=source:*.c", "--type=source"], tree)
    taken = step(project, Call("glob", pattern="**/*.c"), ".c", tree)
    yield Row("glob **/*.c", taken, "rg --files, unsorted, obeying ignore files", ignoring)


def bench_large_file(project):
    def filled(megabytes):
        """Lines of 50 bytes; returns the number of the last."""
        with open(project.path / "big.txt", "wb") as file:
            file.writelines(b"value_%08d = compute(first, second, third_x)\n" % n for n in range(megabytes * 20_000))
        return megabytes * 20_000 - 1

    def measure(make_call, expected):
        return lambda size: step(project, lambda: make_call(filled(size)), expected, runs=3)

    def edit(old, new, **more):
        return Call("edit", filePath="big.txt", oldString=old, newString=new, **more)

    def patch(last):
        hunk = f"@@\n value_{last:08} = compute(first, second, third_x)\n+appended"
        return Call("apply_patch", patchText=f"*** Begin Patch\n*** Update File: big.txt\n{hunk}\n*** End Patch")

    cases = {
        "read the first page": (lambda _: Call("read", filePath="big.txt"), "offset="),
        "read the last page": (lambda last: Call("read", filePath="big.txt", offset=last), "value_"),
        "edit the last line": (lambda last: edit(f"value_{last:08}", "x"), "Updated"),
        "edit every line": (lambda _: edit("first", "1st", replaceAll=True), "Updated"),
        "an edit that misses": (lambda last: edit(f"value_{last:08} = compute(absent)", "x"), "nearest"),
        "patch the last line": (patch, "Updated"),
    }
    for label, case in cases.items():
        yield growth(f"{label}, MB of file", measure(*case), 10)
    for label in ("edit the last line", "patch the last line"):
        yield Row(f"{label}, memory", run(project, cases[label][0](filled(100)))[1], "the file's size", 100, "MB")


def bench_flood(project):
    def command(megabytes):
        return f"yes 'a line of output from a very talkative build' | head -c {megabytes}000000"

    yield growth("memory, MB of output", lambda size: run(project, Call("bash", command=command(size)))[1], 100, "MB")
    baseline = bare(["bash", "-c", f"{command(1000)} | cat > /dev/null"], project.path)
    yield Row("1 GB of output", step(project, Call("bash", command=command(1000)), "code: 0", runs=3), "cat", baseline)
