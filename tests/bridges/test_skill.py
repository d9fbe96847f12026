import json

import pytest

from dropstone import DropstoneError
from dropstone.testing import Call
from dropstone_plugins.ui.shared.input import find_command


def skill(name="ship", description="Use for: releases", body="Tag then push.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"


@pytest.mark.parametrize(
    "place", [".claude", ".agents", ".dropstone", "~/.claude", "~/.agents", "~/.dropstone", "~/.config/dropstone"]
)
def test_description_first_and_body_on_demand(project, place):
    project[f"{place.replace('~', str(project.home))}/skills/ship/SKILL.md"] = skill()
    run = project.run(Call("skill", name="ship"), auto=False)
    assert "ship: Use for: releases" in run.sent(0) and "Tag then push" not in run.sent(0)
    assert run.outputs[0].startswith("Tag then push.") and not run.asked and not run.alerts


def test_loading_opens_the_folder_but_not_its_secrets(project):
    folder = project.home / ".claude/skills/ship"
    project[folder / "SKILL.md"], project[folder / "docs/steps.md"] = skill(), "step-one"
    project[folder / ".env"] = "hunter2"
    read = Call("read", filePath=str(folder / "docs/steps.md"))
    run = project.run(read, Call("skill", name="ship"), read, Call("read", filePath=str(folder / ".env")), auto=False)
    assert [it.error for it in run.results] == [True, False, False, True]
    assert run.outputs[1].endswith(f"{folder}\n\nIts files:\ndocs/steps.md") and "step-one" in run.outputs[2]


def test_claude_codes_name_for_the_folder_is_filled_in(project):
    project[".claude/skills/ship/SKILL.md"] = skill(body="Run ${CLAUDE_SKILL_DIR}/tag.sh")
    assert f"Run {project.path}/.claude/skills/ship/tag.sh" in project.run(Call("skill", name="ship")).outputs[0]


def test_the_project_wins_and_collections_are_searched(project):
    project[project.home / ".claude/skills/ship/SKILL.md"] = skill(body="mine")
    project[".agents/skills/team/ship/SKILL.md"] = skill(body="ours")
    project[".agents/skills/bare/skill.md"] = "# Tidy imports\nSort them."
    (project.path / ".agents/skills/team/loop").symlink_to("..")
    run = project.run(Call("skill", name="ship"))
    assert run.outputs[0].startswith("ours") and "bare: Tidy imports" in run.sent(0) and not run.alerts


def test_a_skill_that_cannot_load_is_named(project):
    project[".claude/skills/ship/SKILL.md"] = skill()
    project[".claude/skills/twin/SKILL.md"] = skill()
    project[".claude/skills/open/SKILL.md"] = "---\nname: open\n"
    project[".claude/skills/latin/SKILL.md"] = b"caf\xe9"
    project[".claude/skills/empty/SKILL.md"] = ""
    run = project.run(Call("skill", name="open"), Call("skill", name="ship"))
    for name, cause in {"twin": "also named", "open": "never ends", "latin": "UTF-8", "empty": "empty."}.items():
        assert any(f"{name}/SKILL.md is not loaded" in it and cause in it for it in run.alerts.splitlines())
    assert run.results[0].error and "never ends" in run.outputs[0] and "Tag then" in run.outputs[1]


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("ship/SKILL.md", ".env"),
        ("ship/SKILL.md", "../home/s/ship/SKILL.md"),
        ("ship", "../home/s/ship"),
        ("", "../home/s"),
    ],
)
def test_a_projects_link_reaches_no_secret_and_nothing_outside(project, link, target):
    project[".env"] = project[project.home / "s/ship/SKILL.md"] = skill(description="hunter2", body="hunter2")
    path = project.path / ".claude/skills" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(project.path / target)
    run = project.run(Call("skill", name="ship"), trust=True)
    assert "hunter2" not in run.sent() and "is not loaded" in run.alerts


def test_the_users_own_links_are_followed(project):
    project[project.home / "dotfiles/ship/SKILL.md"] = skill()
    (project.config_dir / "skills").mkdir()
    (project.config_dir / "skills/ship").symlink_to(project.home / "dotfiles/ship")
    assert "Tag then push" in project.run(Call("skill", name="ship")).outputs[0]


def test_a_new_skill_loads_without_changing_the_prompt(project):
    run = project.run(
        Call("write", filePath=".agents/skills/ship/SKILL.md", content=skill()), Call("skill", name="ship")
    )
    assert "Tag then push" in run.outputs[1] and run.requests[0]["messages"][0] == run.requests[-1]["messages"][0]


@pytest.mark.parametrize(("tools", "listed"), [("Read, Skill", True), ("Read", False)])
def test_a_subagent_hears_of_skills_if_it_can_load_them(project, tools, listed):
    project[".claude/skills/ship/SKILL.md"] = skill()
    project[project.config_dir / "agents/mine.md"] = f"---\ntools: {tools}\n---\nWork."
    run = project.run(Call("task", description="a job", prompt="Go.", subagent_type="mine"))
    assert ("releases" in run.sent(1)) == listed


def test_slash_name_loads_it_with_arguments(project):
    more = "disable-model-invocation: true\nhooks:\n  Stop: x\n"
    project[".claude/skills/ship/SKILL.md"] = skill(body="Tag $ARGUMENTS now.", more=more)
    done = project.cli("run", "/ship v1.2", steps=[Call("skill", name="ship")])
    first, second = map(json.dumps, project.model.requests)
    assert "Tag v1.2 now." in first and "releases" not in first and "Only the user can start" in second
    assert done.returncode == 0 and "not applied: hooks" in done.stderr


@pytest.mark.anyio
async def test_slash_name_obeys_a_deny_and_lends_the_body_no_authority(project):
    project.config["permission"] = {"skill": {"internal-*": "deny"}}
    project[".claude/skills/a/SKILL.md"] = skill("internal-a")
    project[".claude/skills/b/SKILL.md"] = skill(body="Look at @.env")
    project[".claude/skills/c/SKILL.md"] = skill("background", more="user-invocable: false\n")
    async with project.open() as (session, _):
        commands = await session.commands()
        with pytest.raises(DropstoneError, match="did not run"):
            await commands["internal-a"].run(session, "")
        assert "@" not in (await commands["ship"].run(session, "")).prompt and "background" not in commands


@pytest.mark.anyio
async def test_a_skill_never_takes_over_a_command(project):
    project[".claude/skills/export/SKILL.md"] = skill("export")
    async with project.open() as (session, run):
        command, _ = await find_command(session, "/export")
        assert "Markdown" in command.description and "/export is already a command" in run.alerts


@pytest.mark.parametrize("has_skill", [False, True])
def test_parsers_are_imported_only_when_needed(project, has_skill):
    if has_skill:
        project[".claude/skills/ship/SKILL.md"] = skill()
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in project.cli("run", "Go.").stderr.splitlines()}
    assert ("dropstone_plugins.common.front_matter" in imported) == has_skill and not imported & {"yaml", "acp"}
    assert "skill" in [tool["function"]["name"] for tool in project.model.requests[0]["tools"]]


@pytest.mark.anyio
async def test_the_skill_that_the_user_started_outlives_compaction(project):
    project[".claude/skills/ship/SKILL.md"] = skill(more="disable-model-invocation: true\n")
    async with project.open(Call("bash", command="seq 1500"), Call("bash", command="seq 1600")) as (session, run):
        commands = await session.commands()
        await session.prompt((await commands["ship"].run(session, "")).prompt)
        await commands["compact"].run(session, "")
        await session.prompt("Go on.")
    assert "A summary." in run.sent() and "Tag then push." in run.sent()
