"""Random mixes of tool edits, commands, the user's own edits, restarts, undo and redo lose no byte."""

import os
import re
import stat
import subprocess
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from dropstone import DropstoneError
from dropstone.testing import Call, Project
from tests.safety.checkpoints.support import GIT, bash, live, snapshot, write

FILES = ["a", "b", "d/a", "d/e/a", "n/a"]
files, paths = st.sampled_from(FILES), st.sampled_from([*FILES, "d", "d/e", "n"])
SHELL = [
    "echo {line} >> {file}",
    "sed -i '1i {line}' {file}",
    "sed -i '3s/.*/{line}/' {file}",
    "mkdir -p $(dirname {file}); echo {line} > {file}",
    "rm -rf {path}",
    "mv -T {path} {other}",
    "cp -RT {path} {other}",
    "chmod 750 {path}",
    "rm -rf {path}; ln -s nowhere-{line} {path}",
    "rm -rf {path}; mkdir -p {path}",
    "rm -rf {path}; echo {line} > {path}",
    "touch {file}",
]
IN_GIT = [f"git add -A; {GIT} commit -qm next", "git reset -q --hard; git clean -qfd", f"{GIT} stash -qu"]
USER = [*SHELL[:2] * 4, *SHELL]


def shell(templates):
    return st.tuples(st.sampled_from(templates), files, paths, paths)


agent = shell(SHELL + IN_GIT).map(lambda it: ("bash", it))
user = shell(USER + IN_GIT[:1]).map(lambda it: ("user", it))
tools = st.tuples(st.sampled_from(["write", "delete"]), files)


def differences(before, after):
    return {path: (before.get(path), after.get(path)) for path in before | after if before.get(path) != after.get(path)}


def lines_in(state):
    return set(re.findall(rb"(?:user|agent)\d+", b"\n".join(content for _, content in state.values())))


class Cycle:
    """The oracle: what the calls changed, from whole snapshots around each."""

    def __init__(self, steps=None):
        self.steps = steps or {}

    def add(self, before, after):
        for path, (old, new) in differences(before, after).items():
            steps = self.steps.setdefault(path, [])
            if steps and steps[-1][1] == old:
                old = steps.pop()[0]  # noqa: PLW2901
            steps += [(old, new)] * (old != new)
        self.steps = {path: steps for path, steps in self.steps.items() if steps}


class Machine(RuleBasedStateMachine):
    def __init__(self, model, in_git):
        super().__init__()
        self.held, self.open, self.serial = ExitStack(), ExitStack(), count()
        self.project = Project(Path(self.held.enter_context(tempfile.TemporaryDirectory())), model)
        outside_git = {"GIT_CEILING_DIRECTORIES": str(self.project.path.parent)}
        self.held.enter_context(mock.patch.dict(os.environ, self.project.env | outside_git, clear=True))
        self.held.enter_context(self.open)
        for name in FILES[:-1]:
            self.project[name] = "".join(f"{name} {number}\n" for number in range(6))
        if in_git:
            self.project.commit()
        self.done, self.undone = [], []
        self.live = self.open.enter_context(live(self.project))
        self.live.prompt()

    def teardown(self):
        self.held.close()

    def state(self):
        return snapshot(self.project.path)

    def line(self, who, template, file, path, other):
        return template.format(line=f"{who}{next(self.serial)}", file=file, path=path, other=other)

    def call(self, kind, detail):
        if kind == "bash":
            return bash(f"{self.line('agent', *detail)} # {next(self.serial)}")
        if kind == "write":
            return write(detail, f"agent{next(self.serial)}\n")
        return Call("apply_patch", patchText=f"*** Begin Patch\n*** Delete File: {detail}\n*** End Patch")

    @rule(change=shell(USER))
    def user_edits(self, change):
        line = self.line("user", *change)
        subprocess.run(line, shell=True, cwd=self.project.path, capture_output=True, check=False)

    @rule(actions=st.lists(st.one_of(agent, agent, tools, user), min_size=1, max_size=4, unique=True))
    def prompt(self, actions):
        cycle, seen = Cycle(), [self.state()]

        def step(_request):
            cycle.add(seen.pop(), self.state())
            while actions and actions[0][0] == "user":
                self.user_edits(actions.pop(0)[1])
            seen.append(self.state())
            return self.call(*actions.pop(0)) if actions else "Done."

        self.live.prompt(*[step] * (len(actions) + 1))
        if cycle.steps:
            self.done.append(cycle)
            self.undone.clear()

    @rule()
    def restart(self):
        self.open.close()
        self.live = self.open.enter_context(live(self.project, resume=True))

    @rule(there_and_back=st.booleans())
    def undo(self, there_and_back):
        before = self.state()
        if self.travel("undo", self.done, self.undone) and there_and_back:
            assert self.travel("redo", self.undone, self.done)
            assert self.state() == before

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.travel("redo", self.undone, self.done)

    def travel(self, name, source, target):
        """Each cycle holds the changes that the next move must take back."""
        before, steps = self.state(), source[-1].steps if source else {}
        try:
            said = self.live.slash(name).text
        except DropstoneError:
            assert self.state() == before, "a refusal changes nothing"
            assert not steps or not self.undisturbed(steps, before), "only the user's edits can be in the way"
            return False
        source.pop()
        self.check(steps, before, after := self.state())
        if made := differences(before, after):
            target.append(Cycle({path: [change] for path, change in made.items()}))
        elif idle := {path: [(it[-1][1], it[0][0])] for path, it in steps.items() if f"kept      {path} (" not in said}:
            target.append(Cycle(idle))
        return bool(made)

    def undisturbed(self, steps, now):
        if any(len(chain) > 1 or chain[0][1] != now.get(path) for path, chain in steps.items()):
            return False
        goal = {path: it for path, it in (now | {path: it[0][0] for path, it in steps.items()}).items() if it}
        return all("/" not in it or stat.S_ISDIR(goal.get(os.path.dirname(it), [0])[0]) for it in goal)

    def check(self, steps, before, after):
        for path in before | after | steps:
            old, new, chain = before.get(path), after.get(path), steps.get(path)
            holds_others = any(other.startswith(f"{path}/") for other in after)
            if chain is None:
                assert old == new or (old is None and holds_others), f"{path} was not the cycle's"
            elif len(chain) == 1 and chain[0][1] == old:
                assert new == chain[0][0] or (chain[0][0] is None and holds_others), f"{path} is not as it was"
        brought = {number: it for number, it in enumerate(new for chain in steps.values() for _, new in chain) if it}
        assert lines_in(before) - lines_in(after) <= lines_in(brought), "only the cycle's own lines may go"


@pytest.mark.usefixtures("either_way", "borrowing")
@pytest.mark.parametrize("in_git", [False, True], ids=["plain", "git"])
def test_no_byte_is_ever_lost(project, in_git):
    chosen = settings(max_examples=8, stateful_step_count=16, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Machine(project.model, in_git), settings=chosen)
