"""What the checkpoint tests share."""

import os
import stat
import time
from contextlib import contextmanager

import anyio
from anyio.from_thread import start_blocking_portal

from dropstone.testing import Call

GIT = "git -c user.name=test -c user.email=test@example.com"


def bash(command, **more):
    return Call("bash", command=command, **more)


def write(path, content):
    return Call("write", filePath=str(path), content=content)


def edit(path, old, new):
    return Call("edit", filePath=str(path), oldString=old, newString=new)


def between(action, then):
    """The user does something while the model thinks."""

    def step(_request):
        action()
        return then

    return step


def snapshot(root):
    """Every path's mode and content, apart from `.git`."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for name in {*folders, *files} - {".git"}:
            mode = os.lstat(path := os.path.join(folder, name)).st_mode
            content = os.readlink(os.fsencode(path)) if stat.S_ISLNK(mode) else b""
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root)] = (mode, content)
    return found


def store(project):
    return project.home / ".local/share/dropstone/checkpoints/1"


def stored_bytes(project):
    return sum(path.stat().st_size for path in store(project).glob("objects/*/*"))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


async def slash(session, name, words=""):
    return await (await session.commands())[name].run(session, words)


def command(project, name, words="", **options):
    """Run a slash command on the latest session, after a restart."""

    async def run():
        async with project.open(**{"resume": True} | options) as (session, _):
            return await slash(session, name, words)

    return anyio.run(run)


class Live:
    """A session that stays open between the steps of a test."""

    def __init__(self, project, portal, session, run):
        self.project, self.call, self.session, self.run = project, portal.call, session, run

    def prompt(self, *steps, text="Go."):
        self.project.model.play(*steps)
        assert self.call(self.session.prompt, text).status == "finished"

    def slash(self, name, words=""):
        return self.call(slash, self.session, name, words)


@contextmanager
def live(project, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(project.open(**options)) as opened:
        yield Live(project, portal, *opened)


def round_trip(project, *steps):
    """Undo and redo must be exact. Returns what undo said."""
    before = snapshot(project.path)
    with live(project) as agent:
        agent.prompt(*steps)
        assert (after := snapshot(project.path)) != before, agent.run.outputs
        text = agent.slash("undo").text
        assert snapshot(project.path) == before
        agent.slash("redo")
        assert snapshot(project.path) == after
    return text
