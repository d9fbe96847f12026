"""The first run, `login`, `models` and `doctor`. Every preset is pointed at an address of the test's own."""

import io
import json
import stat

import pytest

from dropstone import ConfigError
from dropstone.testing import Raw
from dropstone.testing.model import _Handler
from dropstone_plugins.providers.models.presets import PRESETS
from tests.providers.wire import says


@pytest.fixture(autouse=True)
def nothing_at_hand(project, closed_url):
    project.config = {"provider": {name: {"options": {"baseURL": closed_url}} for name in PRESETS}}


def serve(project, provider, *models):
    project.config["provider"][provider] = {"options": {"baseURL": project.model.url}}
    project.model.pages["/v1/models"] = {"data": [{"id": name, "context_length": 32_768} for name in models]}


def key_file(project):
    return project.home / ".local/share/dropstone/keys/providers.json"


def first_run(project, monkeypatch, typed, *steps):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    return project.run(*steps, interactive=True)


def test_the_first_run_offers_a_local_model_and_goes_into_the_session(project, monkeypatch, capsys):
    serve(project, "ollama", "nomic-embed-text", "one", "two")
    assert first_run(project, monkeypatch, "99\n2\n").requests[0]["model"] == "two"
    assert "1. Use ollama/one" in capsys.readouterr().out
    assert first_run(project, monkeypatch, "").requests[0]["model"] == "two"
    assert capsys.readouterr().out == ""


def test_a_hosted_heavy_tier_leaves_everyday_work_with_the_local_model(project, monkeypatch):
    serve(project, "ollama", "one")
    first_run(project, monkeypatch, "1\n")
    project.config["tiers"] = {"heavy": "anthropic/claude-opus-5-6"}
    assert [request["model"] for request in project.run().requests] == ["one"]


def test_the_first_run_takes_a_key(project, monkeypatch):
    serve(project, "anthropic")
    assert first_run(project, monkeypatch, "1\n sk-typed \n", says("anthropic")).outcome.text == "Done."
    assert project.model.headers[0]["x-api-key"] == "sk-typed"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (key_file(project), key_file(project).parent)]
    assert modes == [0o600, 0o700]


def test_with_nothing_at_hand_the_way_to_a_free_model_is_shown(project, monkeypatch, capsys):
    with pytest.raises(ConfigError, match="No model is set up"):
        first_run(project, monkeypatch, "\n")
    assert "ollama pull" in capsys.readouterr().out
    done = project.cli("run", "Go.")
    assert done.returncode == 2 and all(
        it in done.stderr for it in ("dropstone login", "OPENAI_API_KEY", "ollama pull")
    )


def test_login_keeps_other_keys_and_stores_one_that_it_cannot_check(project):
    serve(project, "mine", "m")
    assert "now uses mine/m" in project.cli("login", "mine", stdin="first-key\n").stdout
    done = project.cli("login", "deepseek", stdin="second-key\n")
    assert "could not be checked" in done.stdout and "second-key" not in done.stdout + done.stderr
    assert json.loads(key_file(project).read_text())["keys"] == {"mine": "first-key", "deepseek": "second-key"}


def test_a_key_that_is_refused_is_not_stored(project, monkeypatch):
    serve(project, "openai")
    monkeypatch.setattr(_Handler, "do_GET", lambda handler: handler._send(Raw('{"error": "no"}', 401)))
    done = project.cli("login", "openai", stdin="wrong\n")
    assert (done.returncode, key_file(project).exists()) == (2, False) and "refused that key" in done.stderr


def test_a_key_that_may_not_list_models_is_stored(project, monkeypatch):
    serve(project, "openai")
    monkeypatch.setattr(_Handler, "do_GET", lambda handler: handler._send(Raw("Missing scopes: api.model.read", 403)))
    assert (
        project.cli("login", "openai", stdin="narrow\n").returncode == 0 and "narrow" in key_file(project).read_text()
    )


def test_a_damaged_key_store_is_reported_and_left_alone(project):
    serve(project, "mine", "m")
    project[key_file(project)] = "{broken"
    assert "providers.json" in project.cli("login", "mine", stdin="key\n").stderr
    assert project.run(model="mine/m").outcome.text == "Done." and key_file(project).read_text() == "{broken"


def test_models_lists_windows_and_tiers_and_names_who_did_not_answer(project):
    serve(project, "ollama", "small", "large")
    project.config |= {"model": "ollama/small", "tiers": {"heavy": "ollama/large"}}
    done = project.cli("models")
    assert [line.split() for line in done.stdout.splitlines()[:2]] == [
        ["ollama/small", "32,768", "tokens", "fast,", "pro"],
        ["ollama/large", "32,768", "tokens", "heavy"],
    ]
    assert done.returncode == 0 and "lmstudio did not list its models" in done.stderr


def test_doctor(project):
    serve(project, "ollama", "m")
    project.config |= {"model": "ollama/m", "modle": 1}
    done = project.cli("doctor")
    assert done.returncode == 0 and "ok   ollama/m" in done.stdout and 'Did you mean "model"' in done.stdout
    project.config["tiers"] = {"fast": "lmstudio/x", "heavy": "ollama/absent"}
    done = project.cli("doctor")
    assert done.returncode == 1 and "FAIL lmstudio: cannot connect" in done.stdout and "not list it" in done.stdout
    assert project.model.requests == project.model.asides == []


def test_doctor_knows_what_is_left_to_a_plugin(project):
    project.add_plugin("chooser", "@hookimpl\ndef model_select(): pass")
    done = project.cli("doctor")
    assert done.returncode == 0 and "left to chooser" in done.stdout
    project.config = {"model": "mine/m", "provider": {"mine": {"api": "other"}}}
    done = project.cli("doctor")
    assert done.returncode == 1 and 'No plugin speaks the format "other"' in done.stdout
    project.add_plugin("speaker", "@hookimpl\ndef model_call(): pass")
    assert project.cli("doctor").returncode == 0


def test_models_says_why_its_list_is_empty(project):
    serve(project, "ollama")
    done = project.cli("models", "ollama")
    assert done.returncode == 1 and "ollama has no models" in done.stderr


def test_a_blank_variable_does_not_hide_a_stored_key(project):
    serve(project, "deepseek")
    project.cli("login", "deepseek", stdin="stored-key\n")
    project.env["DEEPSEEK_API_KEY"] = " "
    assert project.cli("run", "Go.").returncode == 0
    assert "Bearer stored-key" in str(project.model.headers)
