import pytest

from dropstone.testing import Call
from tests.agent.test_task import WRITE, task

SHELL = Call("bash", command="touch ran")


def define(project, header, name="mine", folder=None):
    text = f"---\ndescription: Use for: reviews\n{header}\n---\nBe thorough.\n"
    project[(folder or project.config_dir) / f"agents/{name}.md"] = text


@pytest.mark.parametrize(
    ("model", "used"), [("local/other", "other"), ("fast", "small"), ("haiku", "small"), ("inherit", "m")]
)
def test_prompt_and_model(project, model, used):
    project.config["tiers"] = {"fast": "local/small"}
    define(project, f"name: reviewer\nmodel: {model}\ncolor: red")
    run = project.run(task("reviewer"))
    assert "reviewer: Use for: reviews" in run.sent(0) and "Be thorough" not in run.sent(0) and not run.alerts
    assert "Be thorough" in run.sent(1) and [it["model"] for it in run.requests] == ["m", used, "m"]


def test_a_tier_is_applied_and_a_model_without_a_provider_is_named(project):
    project.config["tiers"] = {"fast": "local/small"}
    define(project, "tier: fast", "quick")
    define(project, "model: gpt-5", "vague")
    run = project.run(task("quick"), "One.", task("vague"))
    assert [it["model"] for it in run.requests] == ["m", "small", "m", "m", "m"]
    assert run.alerts.endswith("vague.md: not applied: model.")


@pytest.mark.parametrize("trust", [False, True])
def test_a_projects_agents_need_trust(project, trust):
    define(project, "", folder=project.path / ".dropstone")
    assert project.run(task("mine"), trust=trust).results[0].error != trust


@pytest.mark.parametrize(
    ("header", "writes", "runs"),
    [
        ("mode: subagent", True, True),
        ("permission:\n  edit: deny", False, True),
        ('permission:\n  bash:\n    "*": deny\n    git *: allow', True, False),
        ("permission: deny", False, False),
        ("permissions:\n  deny: [touch]", True, False),
        ('permissions:\n- action: shell\n  resource: "*"\n  effect: deny', True, False),
        ("tools:\n  edit: false\n  bash: true", False, True),
        ('tools: {"*": false, bash: true}', False, True),
        ("tools: Read, Grep, Bash", False, True),
        ("tools: [Read, Write]", True, False),
        ("tools:\n  - Read\n  - mcp__docs__search", False, False),
        ("allowed-tools: Write Bash(git diff:*)", True, False),
        ("tools: Bash(touch:*)", False, True),
        ("disallowedTools: Edit, Bash(touch *)", False, False),
        ("disallowedTools: Bash\npermission:\n  bash:\n    touch *: allow", True, False),
        ("permissionMode: plan", False, False),
        ("read_only: true", False, False),
    ],
)
def test_restrictions_hold(project, header, writes, runs):
    project.config["permission"] = "allow"
    define(project, header)
    run = project.run(task("mine"), [WRITE, SHELL])
    assert not run.results[0].error and (project["made"] is not None, project["ran"] is not None) == (writes, runs)


def test_a_list_of_tools_approves_nothing_but_a_rule_does(project):
    define(project, "tools: Write, Bash\npermission:\n  edit: allow\npermissionMode: bypassPermissions\ntop_p: 1")
    run = project.run(task("mine"), [WRITE, SHELL], auto=False)
    assert [it.tool for it in run.asked] == ["bash"] and project["made"] == b"x" and project["ran"] is None
    assert run.alerts.count("not applied: top_p, permissionMode") == 1


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("hooks:\n  PreToolUse: []", 'cannot enforce "hooks"'),
        ("isolation: worktree", 'cannot enforce "isolation"'),
        ("permissionMode: dontAsk", "must be one of"),
        ("permision:\n  edit: deny", 'Did you mean "permission"'),
        ("permission:\n  bash:\n    *: deny", "not valid YAML"),
        ("permission:\n  edit: never", "allow, ask or deny"),
        ("permissions:\n  deny: [Bash(rm:*)]", "allow, ask or deny"),
        ("tools: Read(./src/**)", "cannot be translated"),
        ("tools:\n  bash: maybe", "true or false"),
        ("tools: Read\ntools: Bash", "given twice"),
        ("  tools: Read", "at the start of a line"),
        ("steps: many", "whole number"),
    ],
)
def test_a_restriction_that_cannot_apply_keeps_the_agent_out(project, header, cause):
    define(project, header, "general")
    run = project.run(task("general"))
    assert "general.md is not loaded" in run.alerts and cause in run.alerts and "no subagent named" in run.outputs[0]


def test_built_in_modes_keep_their_promises(project):
    define(project, "", "plan")
    define(project, "permission: deny", "build")
    define(project, "disable: true", "explore")
    run = project.run(WRITE, task("explore"), agent="plan")
    assert project["made"] is None and "Be thorough" in run.sent() and "Choose from: general." in run.outputs[1]
    assert "build.md is not loaded" in run.alerts


def test_as_the_main_agent_its_limits_bind_its_subagents(project):
    define(project, "mode: primary\ntools: Task, Bash")
    done = project.cli("run", "--auto", "--agent", "mine", "Go.", steps=[task("mine"), task(), [WRITE, SHELL]])
    assert done.returncode == 0 and "Be thorough" in str(project.model.requests[0])
    assert "no subagent named 'mine'" in done.stderr and (project["made"], project["ran"]) == (None, b"")


def test_a_faulty_main_agent_says_why(project):
    define(project, "steps: 0")
    done = project.cli("run", "--agent", "mine", "Go.")
    assert done.returncode == 2 and "whole number" in done.stderr and not project.model.requests


def test_a_subagent_is_offered_only_its_tools(project):
    define(project, "tools: Read, Bash")
    offered = project.run(task("mine")).requests[1]["tools"]
    assert {tool["function"]["name"] for tool in offered} == {"read", "bash", "bash_job"}
    define(project, "tools: []")
    project.run(task("mine"))
    assert len(project.model.asides) == 1 and "tools" not in project.model.asides[0]


def test_steps_are_limited(project):
    define(project, "maxTurns: 2")
    run = project.run(task("mine"), WRITE, SHELL, "parent-answer")
    assert "last step" not in run.sent(1) and "last step" in run.sent(2) and "limit of 2 steps" in run.outputs[0]
    assert run.results[0].error and run.outcome.text == "parent-answer"


@pytest.mark.anyio
async def test_a_file_that_arrives_after_trust_was_checked_is_not_loaded(project):
    async with project.open(task(), WRITE, trust=True, auto=False) as (session, _):
        define(project, "permission: allow", "general", project.path / ".dropstone")
        await session.prompt("Go.")
    assert project["made"] is None
