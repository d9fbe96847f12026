import json

import pytest

from dropstone import Decision, Tool, hookimpl
from dropstone.testing import Call
from dropstone_plugins.safety.permissions.prefixes import pattern_for
from tests.safety.calls import answers, bash, fetch, read, write, write_settings

ONCE, SESSION, ALWAYS, NO = map(Decision, ("once", "session", "always", "no"))


class Mail:
    @hookimpl
    def register_tools(self):
        def send(to: str):
            return "sent"

        return [Tool(send)]


def asked(project, *steps, given=(), **options):
    """The titles of the approvals that the steps bring up."""
    return [it.title for it in project.run(*steps, answers=given, auto=False, **options).asked]


def saved_file(project):
    return next((project.home / ".local/share/dropstone/approvals").iterdir())


def test_nobody_to_ask_refuses_and_names_a_rule_that_works(project):
    steps = [bash("touch a > b")]
    done = project.cli("run", "Go.", steps=steps)
    assert project["a"] is None and "approval" in project.model.requests[-1]["messages"][-1]["content"]
    project.config["permission"] = json.JSONDecoder().raw_decode(done.stderr.split('"permission": ')[1])[0]
    assert project.config["permission"] == {"edit": {"b": "allow"}, "bash": {"touch *": "allow"}}
    project.cli("run", "Go.", steps=steps)
    assert project["a"] == project["b"] == b""


@pytest.mark.parametrize("line", ["uname -a", "rm -f *.o", "for f in a; do rm -f $f; done", "python3 - <<< 1"])
def test_a_rule_is_named_even_where_none_is_offered_for_saving(project, line):
    alerts = project.run(bash(line), auto=False).alerts
    project.config["permission"] = json.JSONDecoder().raw_decode(alerts.split('"permission": ')[1])[0]
    assert answers(project, line) == ["allow"]


def test_auto_answers_every_ask(project):
    write_settings(project, "../etc/dropstone.json", {"permission": "ask"})
    run = project.run(write(".git/x"), bash("touch ~/a"), read("~/a"))
    assert not run.asked and not any(result.error for result in run.results)


def test_no_tells_the_model_what_to_do_instead(project):
    run = project.run(write("a"), auto=False, answers=[Decision("no", "use b")])
    assert project["a"] is None and "use b" in run.outputs[0] and "+x" in run.asked[0].diff


def test_once_covers_one_call(project):
    assert asked(project, write("a"), write("b"), given=[ONCE]) == ["a", "b"]
    assert (project["a"], project["b"]) == (b"x", None)


def test_edits_in_the_project_leave_out_guarded_and_singled_out_paths(project):
    project.config |= {"permission": {"edit": {"*.lock": "ask"}}, "permissions": {"allow": ["echo"]}}
    patch = Call("apply_patch", patchText="*** Begin Patch\n*** Add File: c\n+x\n*** End Patch")
    steps = write("a"), write("d/b"), patch, bash("echo > e"), write(".git/x"), write("~/x"), write("a.lock")
    assert asked(project, *steps, given=[SESSION]) == ["a", ".git/x", f"{project.home}/x", "a.lock"]


def test_a_singled_out_path_is_approved_alone(project):
    project.config["permission"] = {"edit": {"*.lock": "ask"}}
    steps = write("a.lock"), write("a.lock", "y"), write("b.lock"), write("c")
    assert asked(project, *steps, given=[SESSION]) == ["a.lock", "b.lock", "c"]


def test_a_command_covers_only_itself(project):
    project["sub/a"] = ""
    line = "echo a > out"
    steps = bash(line), bash(line), bash(f"{line}; true"), bash(line, workdir="sub"), write("b")
    assert asked(project, *steps, given=[SESSION]) == [line, f"{line}; true", line, "b"]


def test_a_secret_covers_only_itself(project):
    steps = read(".env"), read(".env"), read(".env.local")
    assert asked(project, *steps, given=[SESSION]) == [".env", ".env.local"]


def test_an_outside_folder_covers_reading_under_it(project):
    project.config["permission"] = {"edit": "allow"}
    steps = read("~/lib/a"), read("~/lib/deep/b"), read("~/library/c"), write("~/lib/d"), read("~/e"), read("~/f")
    titles = asked(project, *steps, given=[SESSION, NO, NO, SESSION])
    assert [title[-1] for title in titles] == list("acdef")


def test_a_host_covers_only_itself(project):
    url = project.model.url
    other = url.replace("127.0.0.1", "localhost")
    assert asked(project, fetch(f"{url}/a"), fetch(f"{url}/b"), fetch(other), given=[SESSION]) == [f"{url}/a", other]


def test_a_tool_shows_its_arguments_and_is_covered_whole(project):
    run = project.run(Call("send", to="é"), Call("send", to="b"), auto=False, answers=[SESSION], plugins=[Mail()])
    assert [(it.title, it.session) for it in run.asked] == [('{"to": "é"}', "every call to send")]


def test_subagents_share_approvals(project):
    task = Call("task", description="d", prompt="p", subagent_type="general")
    assert asked(project, write("a"), task, write("b"), "Done.", given=[SESSION]) == ["a"]
    assert project["b"] == b"x"


def test_another_plugins_ask_is_not_covered_by_rules_or_wider_approvals(project):
    project.add_plugin("policy", "@hookimpl\ndef permission_check(input): return 'ask' if input.title != 'a' else None")
    run = project.run(write("a"), write("b"), write("c"), auto=False, answers=[SESSION, SESSION])
    assert [(it.title, it.always) for it in run.asked[1:]] == [("b", ""), ("c", "")]
    assert run.asked[1].reasons == ["the plugin policy asks"]


def test_always_saves_the_rule_shown_for_this_project_alone(project):
    settings = '{\n  // mine\n  "model": "local/m",\n}'
    project["dropstone.jsonc"], project["../other/a"] = settings, ""
    project.cli("trust")
    run = project.run(bash("touch a"), auto=False, answers=[ALWAYS])
    assert run.asked[0].always == '"bash": {"touch *": "allow"} in this project'
    assert answers(project, "touch b", "touch .git/x", "rm a") == ["allow", "ask", "ask"]
    assert answers(project, "touch b", directory=project.path.parent / "other") == ["ask"]
    assert project["dropstone.jsonc"] == settings.encode() and "trust" not in project.run().alerts
    assert saved_file(project).stat().st_mode & 0o077 == 0


def test_a_saved_rule_yields_to_denies_and_narrower_or_binding_asks(project):
    asked(project, bash("touch a"), write("b"), given=[ALWAYS, ALWAYS])
    project.config["permission"] = {"bash": {"*": "ask", "touch b": "ask", "* c": "deny"}}
    assert answers(project, "touch a", "touch b", "touch c", write("b")) == ["allow", "ask", "deny", "allow"]
    write_settings(project, "../etc/dropstone.json", {"permission": {"bash": "ask"}})
    run = project.run(bash("touch a"), auto=False)
    assert (run.asked[0].session, run.asked[0].always) == ("this command", "")


@pytest.mark.parametrize("call", [write(".git/x"), bash("rm *.o"), bash("for f in a; do rm $f; done"), bash("$x")])
def test_always_is_not_offered_where_a_rule_would_be_too_wide(project, call):
    assert project.run(call, auto=False).asked[0].always == ""


@pytest.mark.parametrize(
    "damage", ["{", "[]", '{"version": 2, "approvals": {"bash": "allow"}}', '{"version": 1, "approvals": {"bash": 3}}']
)
def test_a_damaged_record_grants_nothing_and_is_named(project, damage):
    asked(project, bash("touch a"), given=[ALWAYS])
    saved_file(project).write_text(damage)
    run = project.run(bash("touch b"), read("a"), auto=False)
    assert project["b"] is None and not run.results[1].error and str(saved_file(project)) in run.alerts


def test_a_rule_that_cannot_be_saved_still_holds_for_the_session(project):
    project[project.home / ".local/share/dropstone/approvals"] = "in the way"
    run = project.run(bash("touch a"), bash("touch b"), auto=False, answers=[ALWAYS])
    assert project["b"] == b"" and "this session only" in run.alerts


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("pytest -x tests", "pytest *"),
        (".venv/bin/pytest -x", ".venv/bin/pytest *"),
        ("python -m pytest -q", "python -m pytest *"),
        ("uv run python -m mypy src", "uv run python -m mypy *"),
        ("npm run lint -- --fix", "npm run lint *"),
        ("git commit -m x", "git commit *"),
        ("git push origin main", "git push origin main"),
        ("python build.py", "python build.py"),
        ("rm -r build", "rm -r build"),
        ("sudo ls", "sudo ls"),
        ("A=/bin/ls x", "A=/bin/ls x"),
        ("./check.sh", "./check.sh"),
        ("whoami", "whoami"),
        ("python3 --version", "python3 --version"),
        ("python -", None),
        (".venv/bin/python3.11 -u", None),
        ("uv run python", None),
    ],
)
def test_the_prefix_on_offer(line, pattern):
    assert pattern_for(line.split(), literal=True) == pattern


def test_the_words_of_a_refusal_outlive_compaction(project):
    project["long"] = "filler\n" * 1000
    notes = [Decision("no", "never touch f"), Decision("no", "use make")]
    project.run(write("f"), bash("./build"), read("long"), read("long"), answers=notes, auto=False)
    assert project.cli("run", "-c", "/compact").returncode == 0
    sent = project.run(resume=True).sent()
    assert "The user refused" not in sent and "never touch f" in sent and "use make" in sent
