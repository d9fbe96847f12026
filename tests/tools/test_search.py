import os
import shutil
import sys

import pytest

from dropstone import Decision, hookimpl
from dropstone.testing import Call
from tests.tools.helpers import result_of


@pytest.fixture(autouse=True, params=["rg", "without rg"])
def engine(request, project, monkeypatch):
    if request.param == "without rg":
        (project.home / "bin").mkdir()
        (project.home / "bin/git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(project.home / "bin"))
    elif not shutil.which("rg"):
        pytest.skip("rg is not installed")


def grep(pattern, **more):
    return Call("grep", pattern=pattern, **more)


def glob(pattern, **more):
    return Call("glob", pattern=pattern, **more)


def fill(project, names, content="needle\n"):
    for name in names.split():
        project[name] = content


def found(project, *calls, **options):
    """The file names in each call's result."""
    outputs = project.run(*calls, **options).outputs
    return [" ".join(sorted({row.split(":")[0] for row in output.split("\n")})) for output in outputs]


@pytest.mark.parametrize("in_git", [False, True])
def test_ignore_files(project, in_git):
    project[".gitignore"], project[".ignore"] = "dist/\nbuild/\n*.log\n/src/gen/\n", "!dist/\nnotes.js\n"
    project["src/.gitignore"], project["../.gitignore"] = "local.js\n", "*.js\n"
    fill(project, "dist/a.js .github/b.js src/c.js build/x.js x.log notes.js src/gen/x.js src/local.js src/x.log")
    if in_git:
        project.commit()
        fill(project, ".git/x.js")
    whole = [grep("needle"), grep("needle", include="*.{js,log}"), glob("**/*.js"), glob("*.{js,log}")]
    assert found(project, *whole) == [".github/b.js dist/a.js src/c.js"] * 4
    assert found(project, grep("needle", path="src"), glob("*.js", path="src"), glob("src/**/*.js")) == ["src/c.js"] * 3


def test_an_ignored_folder_or_file_is_searched_when_named(project):
    project[".gitignore"] = "vendor/\n"
    fill(project, "vendor/lib/a.js")
    calls = [grep("needle", path="vendor"), grep("needle", path="vendor/lib/a.js"), glob("*", path="vendor/lib")]
    assert found(project, *calls, glob("vendor/**")) == ["vendor/lib/a.js"] * 3 + ["No files match."]


def test_glob_patterns(project):
    fill(project, "a.py .b.py src/c.py src/deep/d.py src/e.ts src/f1.tsx")
    expected = {
        "*.py": ".b.py a.py src/c.py src/deep/d.py",
        "./*.py": ".b.py a.py",
        "src/*.py": "src/c.py",
        "**/deep/*": "src/deep/d.py",
        "**/f*": "src/f1.tsx",
        "s*/**": "src/c.py src/deep/d.py src/e.ts src/f1.tsx",
        "src/deep/": "src/deep/d.py",
        "*.{ts,tsx}": "src/e.ts src/f1.tsx",
        "{a.py,src/*.ts}": "a.py src/e.ts",
        "?[0-9].ts?": "src/f1.tsx",
        "!*.py": "src/e.ts src/f1.tsx",
        f"{project.path}/src/*.py": "src/c.py",
    }
    assert found(project, *map(glob, expected)) == list(expected.values())


def test_glob_sorts_newest_first_before_it_cuts(project):
    project.limit["context"] = 16_000
    for number in range(300):
        project[name := f"a-folder-with-a-long-name/{number}.txt"] = ""
        os.utime(project.path / name, (0, 1e9 + number * 7 % 300))
    *rows, note = result_of(project, glob("*.txt")).output.split("\n")
    assert [int(row[26:-4]) * 7 % 300 for row in rows] == list(range(299, 299 - len(rows), -1))
    assert f"newest {len(rows)} of 300" in note


def test_a_pattern_that_leaves_the_project_meets_the_guard(project):
    fill(project, "../outside/a.py")
    run = project.run(glob("../outside/*.py"), glob(f"{project.path.parent}/**/*.py"), auto=False)
    assert [it.display["refused"] for it in run.results] == [True, True]


def test_grep_rows(project):
    project["b:1.txt"], project["a.txt"] = b"\xef\xbb\xbf-x one\r\nno\r\n-x two", b"\n-x caf\xe9 one\n"
    project["data.bin"] = b"\0\n-x one\n"
    calls = [grep("^-x"), grep("(?i)ONE$"), grep("^$"), grep(r"one\sno"), grep("-x", path="data.bin")]
    run = project.run(*calls)
    assert run.outputs == [
        "a.txt:2:-x caf\ufffd one\nb:1.txt:1:-x one\nb:1.txt:3:-x two",
        "a.txt:2:-x caf\ufffd one\nb:1.txt:1:-x one",
        "a.txt:1:",
        "No matches.",
        "data.bin: binary file matches",
    ]
    assert run.results[0].display["summary"] == "3 matches in 2 files"


def test_grep_shows_a_long_line_around_the_match(project):
    project["min.js"] = "first\n" * 200_000 + "a" * 2_000_000 + "needle" + "b" * 9000 + "\nneedle\n"
    expected = f"min.js:200001:...{'a' * 150}needle{'b' * 344}...\nmin.js:200002:needle"
    assert result_of(project, grep("needle")).output == expected


def test_grep_counts_what_it_leaves_out(project):
    fill(project, "a b c", "x\n" * 3000)
    assert "The first 2,000 of 9,000 matches in 3 files" in result_of(project, grep("x")).output


def test_bad_input(project):
    fill(project, "a")
    calls = [
        grep("(a"),
        grep(r"(?<=a)b"),
        grep("a\nb"),
        grep("a", path="absent"),
        glob("*", path="a"),
        glob("{1..9999}"),
    ]
    messages = ["Invalid pattern"] * 3 + ["absent does not exist", "a is not a folder", "cannot be used"]
    for result, message in zip(project.run(*calls).results, messages, strict=True):
        assert result.error and message in result.output


def test_links_and_pipes_are_passed_over(project):
    fill(project, "a ../outside/b")
    project.sh("ln -s ../outside folder; ln -s ../outside/b file; ln -s . loop; mkfifo pipe")
    assert found(project, grep("needle"), glob("*")) == ["a", "a"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes in a name")
def test_a_name_that_is_not_utf8_does_not_stop_the_search(project):
    fill(project, "a caf\udce9 z")
    assert found(project, grep("needle"), glob("*")) == ["a caf\ufffd z" if shutil.which("rg") else "a z"] * 2


@pytest.mark.parametrize("rules", ["\ufeff*.log\r\n# déjà\r\n", b"# d\xe9j\xe0\n*.log\n", "{unclosed\n*.log\n"])
@pytest.mark.parametrize("folder", [".", "d"])
def test_a_gitignore_as_people_save_it(project, rules, folder):
    project[f"{folder}/.gitignore"] = rules
    fill(project, "d/e/a d/e/x.log")
    assert found(project, grep("needle"), glob("**/e/*"), glob("*", path="d/e")) == ["d/e/a"] * 3


def test_rules_keep_their_order_in_a_file_that_is_not_utf8(project):
    project[".gitignore"], project[".ignore"] = "dist/\n*.log\n/top\n", b"# d\xe9j\xe0\n!dist/\n"
    project["src/.gitignore"] = "!kept.log\n"
    project.commit()
    project[".git/info/exclude"], project["nested/.git/HEAD"] = "mine\n", ""
    fill(project, "dist/a x.log top mine src/mine src/top src/kept.log src/x.log nested/n.log")
    expected = ["dist/a nested/n.log src/kept.log src/top", "src/kept.log src/top"]
    assert found(project, grep("needle"), grep("needle", path="src")) == expected


@pytest.mark.parametrize("auto", [False, True])
def test_grep_hides_what_read_would_not_show(project, auto):
    class Policy:
        @hookimpl
        def permission_check(self, input):
            return "deny" if input.tool == "read" and input.args["filePath"].endswith("plans") else None

    fill(project, "open .env.example .env private/x plans")
    project.config["permission"] = {"read": {"private/*": "deny"}}
    run = project.run(grep("needle"), grep("needle", path="private/x"), auto=auto, plugins=[Policy()])
    assert run.outputs[0].startswith(".env.example:1:needle\nopen:1:needle\n[3 matching files hidden")
    assert run.outputs[1].startswith("[1 matching file hidden") and not run.asked


def test_grep_shows_what_the_user_approved_and_no_secret_beside_it(project):
    fill(project, "../outside/a ../outside/.env .env")
    calls, answers = [grep("needle", path="../outside"), grep("needle", path=".env")], ["session", "once"]
    run = project.run(*calls, auto=False, answers=map(Decision, answers))
    assert run.outputs[0].startswith(f"{project.path.parent}/outside/a:1:needle\n[1 matching file hidden")
    assert run.outputs[1] == ".env:1:needle" and len(run.asked) == 2


def test_a_search_that_was_approved_once_does_not_ask_again_for_its_files(project):
    fill(project, "../outside/a ../outside/deep/b")
    run = project.run(*[grep("needle", path="../outside")] * 2, auto=False, answers=[Decision("once")])
    assert run.outputs[0].count(":1:needle") == 2
    assert len(run.asked) == 2 and run.results[1].display["refused"]


def test_brackets_in_a_glob_also_match_themselves(project):
    fill(project, "app/[id]/a.tsx app/i/b.tsx app/x/c.tsx")
    assert found(project, glob("app/[id]/*"), grep("needle", include="**/[id]/*")) == ["app/[id]/a.tsx app/i/b.tsx"] * 2


def test_grep_takes_the_escapes_of_other_dialects(project):
    project["a"] = 'from "./x"\nc:\\/d\n'
    assert project.run(grep(r"\"\.\/x\""), grep(r"\\/")).outputs == ['a:1:from "./x"', "a:2:c:\\/d"]


@pytest.mark.parametrize("pattern", ["*.ts,*.tsx", "*.ts, *.tsx", "*.ts *.tsx", "**/*.ts|**/*.tsx"])
def test_a_list_of_patterns_means_any_of_them(project, pattern):
    fill(project, "a.ts src/b.tsx c.js", "a needle\n")
    assert found(project, glob(pattern), grep(r"a\ needle", include=pattern)) == ["a.ts src/b.tsx"] * 2
