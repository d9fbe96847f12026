"""A real model on a real server. Opt in with DROPSTONE_TEST_URL (its base URL) and DROPSTONE_TEST_MODEL."""

import json
import os
import subprocess

import pytest

from dropstone import App

URL, MODEL, KEY = (os.environ.get(f"DROPSTONE_TEST_{name}", "") for name in ("URL", "MODEL", "KEY"))
# Enough to write a file. A tiny model is lost among more tools.
KEPT = {"cli", "headless", "loop", "prompt", "modes", "models", "chat", "responses", "anthropic"}
KEPT |= {"permissions", "trust", "sqlite", "sessions", "compaction", "output_limit", "checkpoints", "write"}

pytestmark = pytest.mark.skipif(not (URL and MODEL), reason="set DROPSTONE_TEST_URL and DROPSTONE_TEST_MODEL")


def run(project, *words):
    command = [*project.program, "run", "--auto", "--max-steps", "6", *words]
    done = subprocess.run(
        command, cwd=project.path, env=project.env, input="", capture_output=True, text=True, timeout=1200, check=False
    )
    print(done.stdout, done.stderr)
    return done


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_model_writes_a_file_and_the_session_continues(project, api):
    # A tiny model wanders at a server's default temperature. Hosted ones may refuse the field.
    model = {"limit": {"output": 1024}, "options": {} if KEY else {"temperature": 0}}
    server = {"api": api, "options": {"baseURL": URL, "apiKey": KEY}, "models": {MODEL: model}}
    disabled = sorted(App().plugins.keys() - KEPT)
    project.config = {"model": f"real/{MODEL}", "provider": {"real": server}, "plugins": {"disable": disabled}}
    project.prepare()

    first = run(project, "create hello.txt containing hi")
    assert first.returncode == 0
    assert project["hello.txt"].strip().lower() == b"hi"
    assert first.stdout.strip(), "the model answers once it has the result"

    assert run(project, "-c", "What is the name of the file that you created?").returncode == 0
    (session,) = json.loads(project.cli("session", "list", "--format", "json").stdout)
    assert "What is the name" in project.cli("session", "export", session["id"]).stdout
