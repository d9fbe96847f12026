from contextlib import ExitStack

import pytest

from tests.ui.terminal.driver import Terminal


@pytest.fixture
def start(project):
    """Start `dropstone WORDS` with the model giving `steps`, and wait until a session is open."""
    with ExitStack() as running:

        def launch(*steps, words=("--auto",), wait=True, env=(), **more):
            project.env.update(env)
            project.prepare(*steps)
            terminal = running.enter_context(Terminal(project, *words, **more))
            if wait:
                terminal.shows("% context")
            return terminal

        yield launch
