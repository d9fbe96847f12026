import json

import pytest

from dropstone import Access, Agent, Options, Tool, hookimpl
from dropstone.testing import Call
from tests.safety.calls import answer, answers, bash, check, fetch, read, write, write_settings


class Extras:
    @hookimpl
    def register_tools(self):
        def run():
            return "ran"

        stamp = Tool(run, "stamp", access=lambda call: Access(writes=[call.path("stamp.txt")]))
        return [Tool(run, "mymcp_read"), Tool(run, "mymcp_drop"), stamp]

    @hookimpl
    def register_agents(self):
        return [Agent("careful", permission={"bash": {"ls *": "allow", "rm *": "allow", "make *": "deny"}})]


def either_order(rules):
    return [rules, dict(reversed(rules.items()))]


@pytest.mark.parametrize("rules", either_order({"*": "deny", "git *": "allow"}))
def test_the_most_specific_pattern_wins(project, rules):
    project.config["permission"] = {"bash": rules}
    assert answers(project, "git log", "git", "ls", "gitk") == ["allow", "allow", "deny", "deny"]


@pytest.mark.parametrize("rules", either_order({"git push origin *": "allow", "*--force*": "deny"}))
def test_a_deny_with_a_pattern_beats_a_longer_allow(project, rules):
    project.config["permission"] = {"bash": rules}
    assert answers(project, "git push origin --force", "git push origin main") == ["deny", "allow"]


@pytest.mark.parametrize("rules", either_order({"mymcp_*": "deny", "mymcp_read": "allow"}))
def test_the_most_specific_tool_name_wins(project, rules):
    project.config["permission"] = rules
    assert answers(project, Call("mymcp_read"), Call("mymcp_drop"), plugins=[Extras()]) == ["allow", "deny"]


def test_a_users_deny_outlasts_a_trusted_projects_allow(project):
    project.config["permission"] = {"bash": {"git push *": "deny"}}
    write_settings(project, "dropstone.json", {"permission": {"bash": "allow"}})
    assert answers(project, "git push", "ls", trust=True) == ["deny", "allow"]


@pytest.mark.parametrize("rules", [{"read": "allow"}, {"*": "allow"}, {"read": {".env": "allow"}}])
def test_only_its_own_key_lifts_a_guard(project, rules):
    project.config["permission"] = rules
    assert answers(project, read(".env"), read("../x"), read("x")) == ["ask", "ask", "allow"]


def test_a_listed_command_takes_arguments_but_neither_writes_nor_reads_secrets(project):
    project.config["permissions"] = {"allow": ["git diff"]}
    lines = ["git diff -w", "git diff --output=f", "git diff --no-index .env x", "git difftool"]
    assert answers(project, *lines) == ["allow", "ask", "ask", "ask"]


def test_defaults(project):
    searches = [Call("grep", pattern="x"), Call("glob", pattern="*"), Call("todowrite", todos=[])]
    asking = [write("a"), "ls", fetch(project.model.url), Call("mymcp_read")]
    check(project, {"allow": [read("a"), *searches], "ask": asking}, plugins=[Extras()])


@pytest.mark.parametrize("rules", either_order({"a* x": "allow", "*b x": "ask"}))
def test_the_stricter_wins_a_tie(project, rules):
    project.config["permission"] = {"bash": rules}
    assert answers(project, "ab x", "ac x") == ["ask", "allow"]


def test_the_space_before_a_wildcard_counts_unless_there_are_no_arguments(project):
    project.config["permission"] = {"bash": {"ls *": "ask", "*s a": "allow", "git gc": "ask", "git gc *": "allow"}}
    assert answers(project, "ls a", "git gc", "git gc --auto") == ["ask", "ask", "allow"]


def test_a_tools_name_counts_before_a_pattern(project):
    project.config["permission"] = {"*": {"git status": "allow", "* --force": "deny"}, "bash": "ask"}
    assert answers(project, "git status", "git push --force") == ["ask", "deny"]


def test_both_spellings_in_one_file_are_one_set(project):
    project.config |= {"permission": {"bash": "ask"}, "permissions": {"allow": ["git"], "ask": ["git push"]}}
    assert answers(project, "git log", "git push", "ls") == ["allow", "ask", "ask"]


def test_the_latest_file_with_a_matching_rule_decides(project):
    project.config["permission"] = {"bash": {"make test": "ask", "ls *": "allow", "pwd": "allow"}}
    write_settings(project, "dropstone.json", {"permission": {"bash": {"make *": "allow", "l*": "ask"}}})
    assert answers(project, "make test", "ls", "pwd", trust=True) == ["allow", "ask", "allow"]


def test_an_untrusted_project_only_asks_and_denies(project):
    project.config["permission"] = {"bash": {"ls *": "allow", "rm *": "allow"}}
    write_settings(project, "dropstone.json", {"permissions": {"allow": ["make"], "ask": ["ls"], "deny": ["rm"]}})
    assert answers(project, "make", "ls", "rm x", agent="careful", plugins=[Extras()]) == ["deny", "ask", "deny"]
    assert answers(project, "make") == ["ask"]


def test_the_organisations_ask_cannot_be_lifted(project):
    project.config["permission"] = "allow"
    write_settings(project, "../etc/dropstone.json", {"permission": {"bash": {"ls *": "ask"}, "secrets": "deny"}})
    calls = "ls", "pwd", read(".env")
    assert answers(project, *calls, agent="careful", plugins=[Extras()]) == ["ask", "allow", "deny"]


def test_an_agent_is_one_more_file(project):
    project.config["permissions"] = {"allow": ["make"], "deny": ["rm"]}
    assert answers(project, "ls", "rm x", "make", agent="careful", plugins=[Extras()]) == ["allow", "deny", "deny"]


@pytest.mark.anyio
async def test_a_subagent_inherits_its_parents_rules(project):
    opened = project.open(agent="careful", plugins=[Extras()])
    async with opened as (parent, _), parent.app.open_session(Options(), parent) as child:
        assert await answer(child, "make") == "deny"


def test_edit_governs_whatever_writes(project):
    project.config["permission"] = {"edit": {"*": "allow", "*.txt": "deny"}}
    patch = Call("apply_patch", patchText="*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch")
    denied = [write("a.txt"), Call("edit", filePath="d/a.txt", oldString="a", newString="b"), patch, Call("stamp")]
    check(project, {"deny": denied, "allow": [write("a.py")]}, plugins=[Extras()])


def test_a_tools_own_name_is_more_specific_than_edit(project):
    project.config["permission"] = {"edit": "allow", "write": "deny"}
    assert answers(project, write("a"), Call("stamp"), plugins=[Extras()]) == ["deny", "allow"]


@pytest.mark.parametrize(
    "pattern", ["gen/*", "./gen/*", "gen/**", "**/gen/**", "gen/", "gen/**/*.py", "a.py", "ROOT/gen/*"]
)
def test_ways_to_write_a_path(project, pattern):
    project.config["permission"] = {"edit": {pattern.replace("ROOT", str(project.path)): "deny"}}
    check(project, {"deny": [write("gen/a.py"), write("x/../gen/deep/a.py")], "ask": [write("general.py")]})


def test_a_relative_pattern_never_matches_the_folders_above_the_project(project):
    project.config["permission"] = {"edit": {"*project*": "allow", "[id].tsx": "allow"}}
    assert answers(project, write("a"), write("[id].tsx"), write("i.tsx")) == ["ask", "allow", "ask"]


def test_urls(project):
    rules = {
        "https://*.example.com/*": "allow",
        "docs.test": "allow",
        "https://a.test/docs/*": "allow",
        "bad.test": "deny",
    }
    project.config["permission"] = {"webfetch": rules}
    allowed = ["https://A.example.com", "https://a.example.com:443/x?y", "http://docs.test/a", "https://a.test/docs/x"]
    asking = ["https://x.test/.example.com/", "https://a.example.com@x.test/", "https://a.test/docs/%2e%2e/admin"]
    denied = ["https://bad.test/x", "http://BAD.test.:8080"]
    check(project, {"allow": [*map(fetch, allowed)], "ask": [*map(fetch, asking)], "deny": [*map(fetch, denied)]})


def test_an_unset_variable_allows_nothing(project):
    project.config["permissions"] = {"allow": ["{env:UNSET}", ""]}
    assert answers(project, "ls") == ["ask"]


def test_a_deny_beats_auto_and_names_its_rule_and_file(project):
    project.config["permission"] = {"bash": {"touch *": "deny"}}
    run = project.run(bash("true && touch a"))
    assert project["a"] is None and '"bash": {"touch *": "deny"}' in run.outputs[0]
    assert str(project.config_dir / "dropstone.json") in run.outputs[0]


def test_another_plugin_decides_where_no_rule_matches(project):
    project.add_plugin("policy", "@hookimpl\ndef permission_check(): return 'allow'")
    assert answers(project, "ls", "cat .env") == ["allow", "ask"]


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"permission": {"bash": {"git *": "alow"}}}, "permission.bash.git *"),
        ({"permission": {"edit": True}}, "permission.edit"),
        ({"permissions": {"deny": "rm"}}, "permissions.deny"),
        ({"permissions": {"denny": ["rm"]}}, "permissions.denny"),
    ],
)
def test_a_wrong_rule_stops_the_program_even_untrusted(project, settings, key):
    project["dropstone.json"] = json.dumps(settings)
    done = project.cli("run", "Go.")
    assert done.returncode == 2 and f"{project.path}/dropstone.json: {key}: " in done.stderr


def test_rules_load_from_a_file_as_people_save_it(project):
    project["dropstone.jsonc"] = '\ufeff{\r\n// déjà\r\n"permission": {"edit": {"été/*": "deny",},},\r\n}'
    assert answers(project, write("été/a")) == ["deny"]


def test_a_denied_command_is_no_folder(project):
    project.config["permission"] = {"bash": {"*": "allow", "env": "deny"}}
    assert answers(project, "env", "env/bin/pytest") == ["deny", "allow"]


def test_a_deny_of_a_folder_covers_what_is_in_it(project):
    project.config["permission"] = {"edit": {"*": "allow", "src/gen": "deny"}, "read": {"*": "ask", "docs": "allow"}}
    calls = write("src/gen/a/b"), write("src/general"), read("docs/a")
    assert answers(project, *calls) == ["deny", "allow", "ask"]
