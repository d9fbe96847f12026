import anyio
import pytest

from dropstone import Command, hookimpl
from tests.agent.test_task import WRITE

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("template", "typed", "prompt"),
    [
        ("Review $ARGUMENTS, then $ARGUMENTS.", r"a\1 $ARGUMENTS", r"Review a\1 $ARGUMENTS, then a\1 $ARGUMENTS."),
        ("Review $ARGUMENTS with awk '{print $1}'", "a", "Review a with awk '{print $1}'"),
        ("Review it.", "", "Review it."),
        ("Review it.", "don't rush", "Review it.\n\ndon't rush"),
        ("Move $1 to $2 for $10", '"a b" $1', "Move a b to $1 for $10"),
        ("Move $0 from $1 to $2", "a b c", "Move a from b to c"),
        ("Move $1 for $0.50 or $2.50", "a b", "Move a for $0.50 or $2.50\n\na b"),
        ("Move $ARGUMENTS[1] to $ARGUMENTS[0]$ARGUMENTS[2]", 'a "b c"', "Move b c to a"),
        ("Move $1", r"a\b", r"Move a\b"),
        ("Move $1", "a quickly", "Move a\n\na quickly"),
        ("Run !`touch made`", "", "Run !`touch made`"),
    ],
)
async def test_arguments(project, template, typed, prompt):
    project[project.config_dir / "commands/do.md"] = template
    async with project.open() as (session, _):
        assert (await (await session.commands())["do"].run(session, typed)).prompt == prompt
    assert project["made"] is None


@pytest.mark.parametrize(("trust", "description"), [(False, "Mine"), (True, "Ours: shared")])
async def test_a_projects_commands_need_trust(project, trust, description):
    project[project.config_dir / "commands/git/tag.md"] = "# Mine\nTag it."
    project[".dropstone/commands/git/tag.md"] = "---\ndescription: Ours: shared\nargument-hint: [a] [b]\n---\nTag."
    async with project.open(trust=trust) as (session, _):
        command = (await session.commands())["git/tag"]
        assert (command.description, command.hint) == (description, "[a] [b]" * trust)


async def test_faults_and_taken_names_are_told(project):
    class LateUI:
        @hookimpl
        def register_commands(self):
            return [Command("late", "Built in", None)]

    for name, text in {"export": "Mine.", "late": "Mine.", "blank": "---\ndescription: x\n---\n"}.items():
        project[project.config_dir / f"commands/{name}.md"] = text
    async with project.open() as (session, run):
        assert "/export is already a command" in run.alerts and "blank.md is not loaded: it has no prompt" in run.alerts
        with session.app.hooks.attached(LateUI(), "late"):
            assert all(it.description != "Mine." for it in (await session.commands()).values())
            await session.prompt("One.")
            await session.prompt("Two.")
        assert run.alerts.count("/late is already a command") == 1


async def send(session, name):
    return await session.prompt((await (await session.commands())[name].run(session, "")).prompt)


@pytest.mark.parametrize(("model", "used"), [("local/other", "other"), ("claude-haiku-4-5", "small"), ("big", "m")])
async def test_a_commands_model_holds_for_its_turn(project, model, used):
    project.config["tiers"] = {"fast": "local/small"}
    project[project.config_dir / "commands/do.md"] = f"---\nmodel: {model}\n---\nDo it."
    async with project.open() as (session, run):
        await send(session, "do")
        await session.prompt("Do it.")
        await (await session.commands())["do"].run(session, "")  # The user stops it before its turn.
        await session.prompt("Something else.")
    assert [request["model"] for request in run.requests] == [used, "m", "m"]
    assert ("not applied: model." in run.alerts) == (model == "big")


async def test_a_commands_agent_holds_for_its_turn(project):
    project[project.config_dir / "commands/study.md"] = "---\nagent: plan\n---\nStudy."
    async with project.open(WRITE, "Studied.", WRITE) as (session, _):
        assert (await send(session, "study")).text == "Studied." and project["made"] is None
        await session.prompt("Go.")
    assert project["made"] == b"x"


@pytest.mark.parametrize(("agent", "status"), [("build", "finished"), ("mine", "failed")])
async def test_a_command_does_not_leave_plan_mode(project, agent, status):
    project[project.config_dir / "agents/mine.md"] = "Edit freely."
    project[project.config_dir / "commands/do.md"] = f"---\nagent: {agent}\nmodel: local/other\n---\nDo it."
    async with project.open(WRITE, agent="plan") as (session, _):
        assert (await send(session, "do")).status == status and project["made"] is None


def test_run_takes_a_command(project):
    project[project.config_dir / "commands/review.md"] = "Review $ARGUMENTS closely."
    assert project.cli("run", "/review a.py").returncode == 0
    assert "Review a.py closely." in str(project.model.requests[0])


async def test_a_plugin_that_is_slow_to_list_commands_delays_no_prompt(project):
    class Starting:
        @hookimpl
        async def register_commands(self):
            await anyio.sleep_forever()

    project[project.config_dir / "commands/review.md"] = "Review."
    with anyio.fail_after(60):
        async with project.open(plugins=[Starting()]) as (session, _):
            assert (await session.prompt("Go.")).status == "finished"


async def test_a_later_session_has_the_commands_that_were_trusted(project):
    project[".dropstone/commands/do.md"] = "trusted"
    async with project.open(trust=True) as (session, _):
        project[".dropstone/commands/do.md"] = project[".dropstone/commands/added.md"] = "unseen"
        async with session.app.open_session() as later:
            commands = await later.commands()
            assert (await commands["do"].run(later, "")).prompt == "trusted" and "added" not in commands
