import pytest

from dropstone import Decision
from dropstone.testing import Call
from dropstone_plugins.common.folders import OpenFolders
from tests.safety.calls import answer, answers, bash, check, read, write

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----\n"


def move(source, target):
    lines = ["*** Begin Patch", f"*** Update File: {source}", f"*** Move to: {target}", "@@", "-a", "+b"]
    return Call("apply_patch", patchText="\n".join([*lines, "*** End Patch"]))


def test_secrets(project):
    project["ca.pem"], project["both.pem"] = CERTIFICATE, CERTIFICATE + "-----BEGIN PRIVATE KEY-----"
    project["venv/.env/bin/python"] = ""
    project.config["permission"] = {"external_directory": "allow"}
    secret = [".env", "a/.env.production", ".ENV", "id_ed25519", "tls.key", "both.pem", "~/.ssh/work"]
    secret += ["~/.local/share/dropstone/keys/any", "/proc/self/environ"]
    plain = [".env.example", ".env.local.sample", "id_rsa.pub", "ca.pem", "env.py", "venv/.env", "~/.ssh/config"]
    check(project, {"ask": [*map(read, secret)], "allow": [*map(read, plain)]})


def test_protected(project, monkeypatch):
    project["conf/mine.json"] = "{}"
    monkeypatch.setenv("DROPSTONE_CONFIG", str(project.path / "conf/mine.json"))
    project.config["permission"] = {"edit": "allow", "external_directory": "allow"}
    protected = [".git/hooks/pre-commit", "sub/.git", ".GIT/config", "dropstone.json", "a/dropstone.jsonc"]
    protected += [".dropstone/plugins/p.py", "~/.config/dropstone/AGENTS.md", "~/.local/share/dropstone/trust/x.json"]
    protected += ["conf/mine.json", "conf/plugins/p.py", "../etc/plugins/p.py"]
    plain = [".gitignore", ".github/ci.yml", "conf/other.json", "plugins/p.py", "~/notes"]
    check(project, {"ask": [*map(write, protected)], "allow": [*map(write, plain), read(".git/config")]})


def test_paths_are_judged_where_links_lead(project):
    project.config["permission"] = {"edit": {"*": "allow", "locked/*": "deny"}}
    links = {"out": "../home", "notes": ".env", "hooks": ".git/hooks", "open": "locked", "loop": "loop"}
    for name, target in (links | {".env.dev": "plain", "dropstone.json": "shared.json"}).items():
        (project.path / name).symlink_to(target)
    asking = [read("out/x"), read("notes"), read(".env.dev"), read("out/../x"), write("hooks/x"), write("shared.json")]
    check(project, {"ask": [*asking, read("../project-2/x")], "deny": [write("open/x")], "allow": [read("loop")]})


def test_both_ends_of_a_move(project):
    project["a"], project["locked"] = "a\n", "a\n"
    project.config["permission"] = {"edit": {"*": "allow", "locked": "deny"}}
    moves = move("a", "b"), move("a", "../b"), move("a", ".git/b"), move("locked", "b")
    assert answers(project, *moves) == ["allow", "ask", "ask", "deny"]


@pytest.mark.parametrize("action", ["ask", "deny"])
def test_the_rules_for_read_hold_for_a_call_that_also_writes(project, action):
    project["a"], project["private/a"] = "a\n", "a\n"
    project.config["permission"] = {"edit": "allow", "read": {"private/*": action}}
    assert answers(project, move("private/a", "b"), move("a", "private/b")) == [action, "allow"]


def test_a_pattern_may_climb_out_of_the_project(project):
    project.config["permission"] = {"external_directory": {"../lib/*": "allow", "../lib/private/": "deny"}}
    assert answers(project, read("../lib/a"), read("../lib/private/a"), read("../other/a")) == ["allow", "deny", "ask"]


def test_an_edit_tool_is_no_way_to_read_a_secret(project):
    project[".env"] = "a\nTOKEN=hunter2\n"
    project.config["permission"] = {"edit": "allow"}
    miss = Call("edit", filePath=".env", oldString="TOKEN=hunter", newString="x\n")
    run = project.run(
        move(".env", "plain"), read("plain"), Call("edit", **miss.args | {"oldString": "TOKEN=hunter3"}), auto=False
    )
    assert "hunter2" not in run.sent()


def test_their_own_keys_change_them(project):
    outside = {"~/docs/*": "allow", "~/docs/private/*": "deny"}
    project.config["permission"] = {
        "external_directory": outside,
        "secrets": {".env.test": "allow"},
        "protected": "deny",
    }
    allowed = [read("~/docs"), read("~/docs/a/b"), read(".env.test")]
    asking = [read("~/other"), read(".env"), read("~/docs/.env"), write("~/docs/a")]
    check(project, {"allow": allowed, "ask": asking, "deny": [read("~/docs/private/x"), write(".git/x")]})


def test_the_bare_allow_asks_nothing(project):
    project.config["permission"] = "allow"
    check(project, {"allow": [read("~/.env"), write(".git/x"), "cat ~/.env > ../x", '$EDITOR > "$f"', "if"]})


def test_in_the_home_folder_every_path_is_external(project):
    assert answers(project, read("a"), directory=project.home) == ["ask"]


@pytest.mark.anyio
async def test_an_open_folder_may_only_be_read(project):
    project.config["permission"] = {"edit": "allow", "bash": "allow"}
    async with project.open(auto=False) as (session, _):
        session.state(OpenFolders).add(project.home / "skill")
        calls = read("~/skill/a"), read("~/skill/.env"), write("~/skill/a"), read("~/skills")
        assert [await answer(session, call) for call in calls] == ["allow", "ask", "ask", "ask"]
        lines = "python ~/skill/a", "cp ~/skill/a .", "cp a ~/skill", "rm ~/skill/a"
        assert [await answer(session, line) for line in lines] == ["allow", "allow", "ask", "ask"]


def test_grep_shows_nothing_that_read_would_not(project):
    project.config["permission"] = {"read": {"private/*": "deny"}}
    project["a"], project[".env"], project["private/b"] = "needle plain", "needle hunter2", "needle hunter2"
    run = project.run(Call("grep", pattern="needle"), auto=False)
    assert "needle plain" in run.outputs[0] and "hunter2" not in run.sent()


@pytest.mark.parametrize("choice", ["once", "session"])
def test_an_approved_search_outside_shows_its_matches(project, choice):
    project[project.home / "lib/deep/a"], project[project.home / "lib/.env"] = "needle plain", "needle hunter2"
    run = project.run(Call("grep", pattern="needle", path="~/lib"), auto=False, answers=[Decision(choice)])
    assert "needle plain" in run.outputs[0] and "hunter2" not in run.sent() and len(run.asked) == 1


def test_an_edited_secret_stays_out_of_the_session(project):
    project[".env"], project["tls.key"] = "DEBUG=0\nTOKEN=hunter2\n", "hunter2\n"
    project["values"], project["a.txt"] = "hunter2\n", "ordinary\n"
    project.sh("ln -s values .env.local")
    edit = Call("edit", filePath=".env", oldString="DEBUG=0", newString="DEBUG=1")
    steps = edit, write("tls.key"), write(".env.local"), write("a.txt")
    run = project.run(*steps, auto=False, answers=[Decision("session")])
    assert "+DEBUG=1" in run.asked[0].diff and project[".env"] == b"DEBUG=1\nTOKEN=hunter2\n"
    exported = project.cli("session", "export", run.session_id, "--format", "json").stdout
    assert "-ordinary" in exported and "hunter2" not in exported


@pytest.mark.parametrize(
    "line",
    [
        *("git diff", "git show", "git log -p", "git diff --color", "git diff --no-prefix", "git diff --word-diff"),
        *("git -c diff.mnemonicPrefix=true diff", "cd app && git diff", "git add -A; git diff --cached -R"),
        "git grep -n -A1 TOKEN HEAD",
    ],
)
def test_git_does_not_show_a_tracked_secret(project, line):
    names = (".env", "app/.env.local", "é x/tls.key") if "grep" not in line else (".env", "app/.env.local")
    for name in names:
        project[name] = "TOKEN=hunter2\n\nOTHER=hunter2\n"
    project["z.py"] = "TOKEN = visible\n"
    project.commit()
    project.sh("echo NEW=hunter2 >> .env; echo more >> z.py; rm -rf app/.env.local é*")
    project["app/.env.local"] = "hunter2"
    [output] = project.run(bash(line)).outputs
    assert "hunter2" not in output and "are hidden" in output
    assert "visible" in output and output.endswith("Exit code: 0")


def test_git_shows_a_secret_that_is_approved_or_allowed(project):
    project["app/.env"], project[".env.test"], project["ca.pem"] = "approved\n", "allowed\n", CERTIFICATE
    project.commit()
    project.config["permission"] = {"bash": "allow", "secrets": {".env.test": "allow"}}
    run = project.run(bash("git show"), bash("git show -- .env", workdir="app"), auto=False, answers=[Decision("once")])
    whole, named = run.outputs
    assert "+allowed" in whole and "BEGIN CERTIFICATE" in whole and "+approved" not in whole
    assert "+approved" in named


def test_an_attachment_is_not_a_secret_in_disguise(project):
    project[".env"], project["a.md"] = "hunter2", "ordinary"
    project.sh("ln -s .env README.md; ln -s a.md b.md")
    refused = project.cli("run", "-f", "README.md", "Go.")
    assert "README.md is a link to" in refused.stderr and "hunter2" not in str(project.model.requests)
    project.cli("run", "-f", ".env", "-f", "b.md", "Go.")
    assert all(text in str(project.model.requests) for text in ("hunter2", "ordinary"))
