"""Which model is used, at what depth, with what window and at what price."""

import os
import subprocess
import sys

import pytest

from dropstone import Agent, ConfigError, Model, Options, Process, Usage
from dropstone_plugins.providers.models.catalogue import known_facts
from dropstone_plugins.providers.models.presets import HOSTED
from dropstone_plugins.providers.shared.prices import priced
from dropstone_plugins.providers.shared.route import Route
from tests.providers.wire import Pages, chat, connected, error, says, use_preset

pytestmark = pytest.mark.anyio
TIERS = {"fast": "local/small", "pro": "local/m", "heavy": "local/large"}


async def chosen(project, **options):
    async with project.open(**options) as (session, _):
        return await session.model()


async def test_effort_cycles_through_the_tiers_and_an_unset_one_falls_back(project):
    project.config["tiers"] = {"heavy": "local/large"}
    async with connected(project) as line:
        seen = [await line.command("effort", "next") for _ in range(4)]
        with pytest.raises(ConfigError, match="low, medium, high, xhigh"):
            await line.command("effort", "huge")
    names = ["large, effort high", "large, effort xhigh", "m, effort low", "m, effort medium"]
    assert seen == [f"local/{name}." for name in names]


def test_pin_and_effort_survive_a_resume_until_overruled(project):
    project.config["tiers"] = TIERS
    project.run(model="local/pinned", effort="high")
    runs = [project.run(resume=True), project.run(resume=True, effort="low"), project.run()]
    sent = [(run.requests[0]["model"], run.requests[0].get("reasoning_effort")) for run in runs]
    assert sent == [("pinned", "high"), ("pinned", "low"), ("m", None)]


@pytest.mark.parametrize("flag", ["", "local/flagged"])
async def test_later_sessions_keep_the_choices_unless_they_have_their_own(project, flag):
    async def choices(**wanted):
        async with app.open_session(Options(**wanted)) as later:
            model = await later.model()
            return model.name, model.effort

    async with project.open(model="local/own", effort="low") as (earlier, _):
        await earlier.prompt("Go.")
    async with project.open(model=flag) as (session, _):
        app, commands = session.app, await session.commands()
        await session.prompt("Go.")
        await commands["models"].run(session, "local/private")
        await commands["effort"].run(session, "high")
        assert await choices() == await choices(session=session.id, fork=True) == ("private", "high")
        assert await choices(session=earlier.id) == ("own", "low")


def test_a_depth_that_is_refused_gives_way_to_the_next_and_then_to_none(project):
    run = project.run(error("invalid reasoning value"), error("m does not support thinking"), effort="xhigh")
    assert [request.get("reasoning_effort") for request in run.requests] == ["xhigh", "high", None]


@pytest.mark.parametrize(("level", "depth"), [("low", "minimal"), ("medium", "high"), ("xhigh", "max")])
def test_the_nearest_declared_depth_is_sent(project, level, depth):
    project.config["provider"]["local"]["models"]["m"]["efforts"] = ["max", "minimal", "high"]
    assert project.run(effort=level).requests[0]["reasoning_effort"] == depth


@pytest.mark.parametrize(
    ("wish", "pin", "name"),
    [
        ("", "", "large"),
        ("inherit", "local/p", "p"),
        ("fast", "", "small"),
        ("fast", "local/p", "p"),
        ("local/own", "local/p", "own"),
    ],
)
async def test_a_subagents_model(project, wish, pin, name):
    project.config["tiers"] = TIERS
    async with (
        project.open(model=pin, effort="high") as (session, _),
        session.app.open_session(parent=session) as child,
    ):
        child.agent = Agent("helper", model=wish)
        assert (await child.model()).name == name


async def test_the_picker_searches_pins_and_unpins(project):
    project.model.pages["/v1/models"] = {"data": [{"id": name} for name in ("big-1", "big-2", "embed-1")]}
    async with connected(project, answers=[[["big"]], [["local/big-2"]], []]) as line:
        assert await line.command("models") == "local/big-2 (pinned), effort medium."
        assert await line.command("models") == "local/big-2 (pinned), effort medium."
        for wrong in ("nowhere/x", "anthropic/claude-opus-5-5"):
            with pytest.raises(ConfigError):
                await line.command("models", wrong)
        assert (await line.session.model()).name == "big-2"
        assert "local/big-1" in await line.command("models")  # Nobody is left to answer.
        assert await line.command("models", "auto") == "local/m, effort medium."
    first, second = (list(asked[0].options) for asked in line.run.asked[:2])
    assert (first, second) == (["local/m", "local/big-1", "local/big-2"], ["local/big-1", "local/big-2"])


@pytest.mark.parametrize("name", HOSTED)
async def test_a_key_is_all_the_set_up(project, name):
    preset = HOSTED[name]
    os.environ[preset.key_variable] = "key-from-env"
    project.config = {"provider": {name: {"options": {"baseURL": project.model.url}}}}
    project.model.pages = Pages()
    async with connected(project, says(preset.api), effort="high") as line:
        reply = await line.send()
    assert reply.model == f"{name}/{preset.tiers['heavy']}" and reply.usage.cost > 0
    assert "key-from-env" in str(project.model.headers) and project.model.pages.asked == []
    for model in preset.tiers.values():
        route = Route(preset.url, "", {}, name, hosted=True)
        assert known_facts(model).context
        assert (await priced(Model(name, model, "", 1, 1, options=route), Usage(1000, 10))).cost > 0


async def test_a_key_in_the_environment_does_not_overrule_the_users_choice(project):
    os.environ |= {"OPENAI_API_KEY": "key-from-env", "OPENAI_BASE_URL": project.model.url}
    assert (await chosen(project, effort="high")).id == "local/m"
    project.config = {"tiers": {"heavy": "openai/gpt-5.5"}}
    model = await chosen(project)
    assert (model.name, model.options.url) == (HOSTED["openai"].tiers["pro"], project.model.url)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({}, "ANTHROPIC_API_KEY"),
        ({"model": "gpt-5"}, 'no provider "gpt-5"'),
        ({"model": "ollama"}, "ollama/MODEL"),
        ({"model": "openai/gpt-5"}, "OPENAI_API_KEY"),
        ({"model": "p/m", "provider": {"p": {}}}, "provider.p.options.baseURL"),
        ({"model": "p/m", "provider": {"p": {"options": {"baseURL": "http://host:port"}}}}, "baseURL"),
        ({"model": "openai/gpt-5", "provider": {"openai": {"options": {"apiKey": "cl\xe9"}}}}, "not ASCII"),
        ({"provider": {"p": {"models": {"m": {"limit": {"context": -1}}}}}}, "limit.context"),
    ],
)
async def test_settings_that_lead_to_no_model(project, config, words):
    project.config = config
    with pytest.raises(ConfigError, match=words):
        await chosen(project)


async def test_opencodes_provider_block_works(project):
    project.config["provider"]["local"] |= {"npm": "@ai-sdk/anthropic", "name": "Mine"}
    del project.config["model"]
    async with project.open() as (session, run):
        model = await session.model()
    assert (model.id, model.api, run.alerts) == ("local/m", "anthropic", "")


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        ({"/v1/models": {"data": [{"id": "new", "max_model_len": 9000}]}}, 9000),
        ({"/v1/models": {"data": [{"id": "new", "meta": {"n_ctx_train": 9000}}]}}, 128_000),
        ({"/props": {"default_generation_settings": {"n_ctx": 9000}}}, 9000),
        ({"/api/ps": {"models": [{"name": "new:latest", "context_length": 9000}]}}, 9000),
        ({"/api/v0/models/new": {"max_context_length": 99_000, "loaded_context_length": 9000}}, 9000),
        ({"/v1/models": {"data": [7, {"id": "new", "context_length": "big"}]}, "/api/ps": ["odd"]}, 128_000),
    ],
)
async def test_the_server_is_asked_once_for_its_window(project, pages, window):
    project.model.pages = Pages(pages)
    async with project.open(model="local/new") as (session, _):
        assert [(await session.model()).context for _ in range(3)] == [window] * 3
    assert project.model.pages.asked.count("/v1/models") == 1


async def test_prices(project):
    usage = Usage(1_000_000, 100_000, 500_000, 100_000)
    route = Route("http://127.0.0.1/v1", "", {}, cost={"input": 2, "output": 10, "cache_read": 0.2})
    assert (await priced(Model("p", "m", "chat", 1, 1, options=route), usage)).cost == pytest.approx(2.1)
    for preset, cost in (("lmstudio", 0), ("deepseek", None)):
        use_preset(project, preset, "unheard-of")
        async with connected(project, chat({"content": "Hi"}, tokens=10)) as line:
            assert (await line.send()).usage.cost == cost


async def test_children_get_no_keys(project):
    project.config["provider"]["other"] = {
        "options": {"apiKey": "ollama", "headers": {"Authorization": "Bearer t0ken"}}
    }
    kept = {"USER": "ollama", "EMPTY": "", "GITHUB_TOKEN": "theirs"}
    process = Process(["env"], project.path, kept | {"MINE": "test-key", "GATE": "t0ken", "GEMINI_API_KEY": "g"})
    async with project.open() as (session, _):
        await session.app.hooks.answers("process_prepare", session=session, process=process)
    assert process.env == kept


@pytest.mark.parametrize(
    ("work", "absent"),
    [
        ("await dropstone.run('Go.')", "genai_prices click pygments openai anthropic"),
        ("await dropstone.App().enter(dropstone.Options(interactive=True))", "httpx pydantic"),
    ],
)
def test_libraries_that_stay_unloaded(project, work, absent):
    project.prepare()
    code = f"import anyio, dropstone, sys\nasync def main(): {work}\nanyio.run(main)\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=project.path, env=project.env, text=True)
    assert set(loaded.split()) & set(absent.split()) == set()


def test_options_in_opencodes_own_words_are_not_sent(project):
    options = {"reasoningEffort": "high", "thinking": {"type": "enabled", "budgetTokens": 16_000}, "temperature": 0}
    project.config["provider"]["local"]["models"]["m"]["options"] = options
    run = project.run()
    assert options.keys() & run.requests[0].keys() == {"temperature"}
    assert "not applied: reasoningEffort, thinking." in run.alerts
