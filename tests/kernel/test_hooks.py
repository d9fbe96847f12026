"""What each hook outside the path of a tool call is for, and what its failure does."""

import pytest

from dropstone import (
    Agent,
    AssistantMessage,
    Command,
    Decision,
    DropstoneError,
    Model,
    Question,
    Reply,
    UserMessage,
    hookimpl,
)
from dropstone.testing import Call


@pytest.mark.parametrize(
    "hook", ["ui_render", "session_persist", "turn_start", "step_start", "prompt_sections", "register_tools"]
)
@pytest.mark.parametrize("failure", ["1 / 0", "raise SystemExit"])
def test_a_failure_is_reported_once_and_the_turn_goes_on(project, hook, failure):
    project.add_plugin("shaky", f"@hookimpl\ndef {hook}(): {failure}")
    run = project.run(Call("bash", command="echo ran"))
    assert run.alerts.count(f"shaky failed in {hook}") == 1 and "shaky.py, line 3" in run.alerts
    assert "ran" in run.outputs[0] and run.outcome.text == "Done."


@pytest.mark.parametrize("hook", ["app_start", "session_open"])
def test_a_failure_stops_the_start(project, hook):
    project.add_plugin("shaky", f"@hookimpl\ndef {hook}(): 1 / 0")
    with pytest.raises(DropstoneError, match=f"shaky failed in {hook}"):
        project.run()


def test_a_plugin_can_be_the_model(project):
    class Echo:
        @hookimpl
        def model_select(self):
            return Model("mine", "echo", "echo", 100_000, 100)

        @hookimpl
        def model_call(self, request):
            return AssistantMessage(request.messages[-1].text.upper())

        @hookimpl
        def prompt_sections(self):
            return {"system": "Be brief."}

    run = project.run(prompt="hello", plugins=[Echo()])
    assert run.outcome.text == "HELLO" and not run.requests


def test_a_plugin_can_be_the_loop(project):
    project.add_plugin("mine", "@hookimpl\ndef agent_run(message): return message.text[::-1]")
    assert project.run(prompt="abc").outcome.text == "cba"


def test_a_plugin_can_replace_or_add_to_the_system_prompt(project):
    project.add_plugin("mine", "@hookimpl\ndef prompt_sections(): return {'style': 'Rhyme.', 'system': 'Be brief.'}")
    assert project.run().requests[0]["messages"][0]["content"] == "Be brief.\n\nRhyme."


def test_a_plugin_can_rewrite_a_childs_environment(project):
    project.add_plugin("mine", "@hookimpl\ndef process_prepare(process): process.env['COLOUR'] = 'teal'")
    assert "teal" in project.run(Call("bash", command="echo $COLOUR")).outputs[0]


def test_persist_hears_each_entry_after_the_store_has_it(project):
    heard = []

    class Mirror:
        @hookimpl
        async def session_persist(self, session, entry):
            heard.append(entry)
            assert (await (await session.app.store()).load(session.id))[-1] == entry

    run = project.run(plugins=[Mirror()])
    assert UserMessage("Go.") in heard and heard[-1].text == "Done." and not run.alerts


@pytest.mark.anyio
async def test_contributions_and_questions(project):
    async def pick(session, arguments):
        return Reply(f"{arguments} {await session.ask(Question('Tint', 'Which?', {'red': ''}))}")

    class Mine:
        @hookimpl
        def register_commands(self):
            return [Command("pick", "Pick one", pick)]

        @hookimpl
        def register_agents(self):
            return [Agent("poet", prompt="Answer in verse.")]

        @hookimpl
        def ui_ask(self, questions):
            return [list(questions[0].options)]

        @hookimpl
        def ui_approve(self, approval):
            return Decision("once")

    async with project.open(Call("bash", command="touch a"), plugins=[Mine()], agent="poet", auto=False) as (it, run):
        assert (await (await it.commands())["pick"].run(it, "a")).text == "a [['red']]"
        await it.prompt("Go.")
    assert "Answer in verse." in run.sent() and project["a"] == b""


def test_a_plugin_can_add_a_subcommand_or_take_the_whole_command_line(project):
    project.add_plugin(
        "a", "def hi(name: str): print('hi', name)\n@hookimpl\ndef register_subcommands(): return {'hi': hi}"
    )
    assert project.cli("hi", "you").stdout == "hi you\n"
    project.add_plugin("b", "@hookimpl\ndef cli_main(argv): return len(argv)")
    assert project.cli("x", "y", "z").returncode == 3


@pytest.mark.parametrize(
    ("body", "status", "complaint"),
    [("raise SystemExit(3)", 3, ""), ("raise typer.Abort", 130, ""), ("1 / 0", 1, "`dropstone hi` failed: Zero")],
)
def test_how_a_subcommand_ends(project, body, status, complaint):
    offer = "@hookimpl\ndef register_subcommands(): return {'hi': hi, 'gone': 'no_module:name'}"
    project.add_plugin("a", f"import typer\ndef hi(): {body}\n{offer}")
    done = project.cli("hi")
    assert done.returncode == status and complaint in done.stderr and "Traceback" not in done.stderr
    assert "Cannot be loaded" in project.cli("--help").stdout


def test_the_ui_and_the_store_are_chosen_by_name(project):
    project.add_plugin("a", "async def run(app): return 7\n@hookimpl\ndef register_ui(): return {'seven': run}")
    project.config["ui"] = "seven"
    assert project.cli().returncode == 7
    project.add_plugin("b", "@hookimpl\ndef register_store(): return {'other': None}")
    project.config["storage"] = "missing"
    done = project.cli("run", "Go.")
    assert done.returncode == 2 and 'store "missing". On offer: sqlite, other' in done.stderr
