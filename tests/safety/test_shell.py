"""Lines here are only judged, except where a test says `run`."""

import pytest

from tests.safety.calls import answers, bash, check

HIDING_PLACES = [
    *("true && X", "false || X", "true; X", "true\nX", "true | X", "true |& X", "X &"),
    *("! X", "time X", "(X)", "{ X; }"),
    *("echo $(X)", "echo `X`", 'echo "a $(X)"', 'echo "`X`"', "echo `echo \\`X\\``", "cat <(X)", "echo > >(X)"),
    *("echo ${a:-$(X)}", "echo ${a:-`X`}", 'echo "${a#$(X)}"', "echo $((1 + $(X)))", "a=$(X)", "a=(b $(X))"),
    *("cat <<E\n  $(X)\nE", "cat <<-E\n\t`X`\n\tE", "cat <<E && X\nb\nE", "cat <<'E'\nb\nE\nX", "cat <<< $(X)"),
    *("cat <<E\nE\\\n\nX\nE", "true\n\\\nX", "echo a#b; X", "true # '\nX # '", "echo \\\\; X", "[[ -n $(X) ]]"),
    *(
        "if true; then X; fi",
        "if true; then true; else X; fi",
        "while X; do true; done",
        "for a in $(X); do true; done",
    ),
    *("for a in b; do X; done", "for ((;;)); do X; done", "case a in (a|b) true;; *) X;; esac", "f() { X; }"),
    *("function f { X; }", "echo $(case a in a) X;; esac)", "echo $(echo ')'; X)", ">/dev/null X"),
    *("env X", "env -i -u A B=c X", "env -S 'X'", "/usr/bin/env -- X", "sudo -Eu root X", "timeout -s 9 5 X"),
    *("nice -n 5 nohup X", "command X", "exec X", "time -p X", "xargs -n 1 X", "find . -exec X \\;", "watch -n 1 'X'"),
    *("sh -c 'X'", "bash -o pipefail -ec 'true; X'", "sh -c \"sh -c 'X'\"", "bash <<'E'\nX\nE", "sh <<< 'X'"),
    *("eval 'X'", "trap 'X' EXIT", "git rebase -x 'X'", "rg --pre='X' a", "flock lock -c 'X'"),
]


def test_a_deny_finds_a_command_wherever_it_is(project):
    project.config["permission"] = {"bash": {"*": "allow", "touch *": "deny"}}
    check(project, {"deny": [line.replace("X", "touch a").replace("Etouch aIT", "EXIT") for line in HIDING_PLACES]})


def test_an_allow_list_does_not_cover_what_is_inside(project):
    project.config["permission"] = {"bash": {"*": "allow", "touch *": "ask"}}
    lines = [line.replace("EXIT", "0") for line in HIDING_PLACES]
    check(
        project,
        {"ask": [it.replace("X", "touch a") for it in lines], "allow": [it.replace("X", "true") for it in lines]},
    )


DISGUISES = ["'git' push", 'g"i"t pu\\sh', "\\git push", "gi\\\nt push", "/usr/bin/git push", "./git push"]
DISGUISES += ["A=1 git push", "A=1 B='c d' git push", "$'git' push", "git -C . -c a=b push", "env A=1 git push"]


@pytest.mark.parametrize("action", ["ask", "deny"])
def test_ask_and_deny_see_through_disguises(project, action):
    project.config |= {"permission": {"bash": "allow"}, "permissions": {action: ["git push"]}}
    check(
        project,
        {
            action: [*DISGUISES, "git \t push", "git 2>&1 push"],
            "allow": ["echo git push", "git pushy", 'git -C "$d" log'],
        },
    )


def test_a_deny_sees_through_a_launcher(project):
    project.config["permissions"] = {"allow": ["uv run", "npx", "pytest"], "deny": ["pip install", "prisma db push"]}
    denied = ["python -m pip install a", ".venv/bin/python3 -m pip install a", "uv run pip install a"]
    others = {"allow": ["uv run pip list", "npx prisma db pull"], "ask": ["poetry run pytest"]}
    check(project, {"deny": [*denied, "npx --yes prisma db push"], **others})


def test_braces_cannot_spell_a_denied_command(project):
    project.config |= {"permission": {"bash": "allow"}, "permissions": {"deny": ["git push"]}}
    check(project, {"ask": ["git {push,origin}", "git pu{sh,ll}"], "allow": ["git add {a,b}", "git '{push,x}'"]})


def test_a_narrow_allow_does_not(project):
    project.config["permissions"] = {"allow": ["git push", "env"]}
    disguised = [line for line in DISGUISES if "\n" not in line]
    check(
        project, {"ask": [*disguised, "PATH=.; git push", "for PATH in .; do git push; done"], "allow": ["git  push"]}
    )


def test_a_chain_of_allowed_commands_does_not_ask(project):
    project["sub/a"] = ""
    project.config["permissions"] = {"allow": ["echo", "git status", "git commit", "grep", "cat", "jq"]}
    lines = [
        *("git status && echo a | grep -v b; echo $(git status)", "git status 2>&1 >/dev/null &>/dev/null >&2 3>&-"),
        *(
            "echo 'a; touch b' \"c > d\" \\; # touch e",
            "cat <<'E'\n$(touch a)\nE",
            "echo '$(touch a)' \"\\$(touch a)\"",
        ),
        *("git status &&\n  echo a \\\n b", "cd sub && cat ../a", "cd sub; cat ../a", "for f in a b; do cat $f; done"),
        *("git commit -m \"$(cat <<'E'\nDon't (ever) read .env\nE\n)\"", "grep /api/users a", "jq .key a", "cat < a"),
        *(
            "grep -r --exclude-dir=.git x .",
            "cat .git/HEAD .env.example",
            "echo é 漢字 $ ${a:-b} $((1+2))",
            "cat *",
            "echo $HOME /",
        ),
    ]
    check(project, {"allow": lines})


def test_a_redirection_is_an_edit(project):
    lines = ["echo > a", "echo >> a", "echo &> a", "echo 2> a", "echo >| a", "echo >& a", "echo <> a", "(echo) > a"]
    lines += ["{ echo; } >a", "cat <<E > a\nE", "echo $(>a)", "sh -c 'echo > a'", "sort -o a b", "git log --output a"]
    for rules, action in (({}, "ask"), ({"edit": "allow"}, "allow"), ({"edit": {"a": "deny"}}, "deny")):
        project.config["permission"] = {"bash": "allow", **rules}
        check(project, {action: lines, "allow": ["[[ a > b ]]", "echo 2>&1 > /dev/null", "echo '>' a"]})


def test_paths_meet_the_guards(project):
    project[".env"], project["sub/tls.key"], project[project.home / "notes"] = "", "", ""
    (project.path / "link").symlink_to(".env")
    project.config["permission"] = {"bash": "allow", "edit": "allow"}
    secrets = ["cat .env", "cat '.e'nv", "cat < .env", "cat link", "cat .e*", "cat .{env,x}", "git show HEAD:.env"]
    secrets += ["x --file=.env", "x -d @.env", "cd sub && cat tls.key", "cat */*.key", "for f in .env; do x $f; done"]
    secrets += ['cat "$PWD/sub/tls.key"', "cat $(pwd)/.env", "cat $dir/.env.local"]
    outside = ["cat ~/notes", 'cat "$HOME/notes"', "cat ../x", "ls ..", "cd; ls", "cd ..", "touch ~/new/deep", "x -I.."]
    outside += ["echo > ~/x", "(cd sub); cat ../x", "false && cd sub; cat ../x", "cd missing; cat ../x"]
    outside += ["cd sub && cd - && cat ../x", "pushd sub; ls; popd; cat ../x", "timeout 1 cd sub; cat ../x"]
    protected = [
        "cp -t .git a",
        "rm -rf .git",
        "cp a .git/hooks/x",
        "echo > dropstone.json",
        "sed -i s/a/b/ .dropstone/x",
    ]
    protected += ["cd .git && echo > config", "find .git -delete", bash("echo > config", workdir=".git")]
    check(project, {"ask": [*secrets, *outside, *protected, bash("ls", workdir="..")]})


def test_text_that_looks_like_a_path_meets_no_guard(project):
    project[".env"], project[".git/HEAD"], project["dropstone.json"] = "", "", "{}"
    project.config["permission"] = {"bash": "allow"}
    patterns = ["grep -rn // .", "grep -A 3 ../utils a", "grep -ne /usr/ a", "grep .env .gitignore", "git grep /usr/"]
    patterns += ["rg -t py /usr/", "sed -n /bin/p a", "awk -F/ '/dev/ {print}'", "jq .env a", "x '// TODO'"]
    values = ["cut -d/ -f1", "cut -d / a", "sort -t/ a", "tr / _", "expr 4 / 2", "git log --grep=/etc/"]
    values += ["git commit -am '/etc/x is gone'", "tar cf a --exclude .git .", "find . ! -path './.git/*' -exec x +"]
    values += ["find . -name .git -prune -o -exec x +", "sed -n 1p dropstone.json", "cp dropstone.json a"]
    values += ["[[ $a =~ ^b ]]", "grep -m 1 /usr/ a", "rg --type py /usr/"]
    files = ["grep x .env", "grep -F x .env", "grep -ex .env", "grep .env -e x", "grep -rf a .env", "grep '' .env"]
    files += ["grep - .env", "grep --regexp=x .env", "grep .e*", "rg --files ..", "git grep x .env", "jq . .env"]
    files += ["awk -F/ 1 .env", "cut -d/ .env", "git commit -F .env", "find . -name .git -exec rm -r {} +"]
    check(project, {"allow": [*patterns, *values], "ask": [*files, "sed -ni.bak 1p dropstone.json"]})


def test_a_new_file_in_a_new_top_folder_is_outside(project):
    project.config["permission"] = {"bash": "allow"}
    check(project, {"ask": ["touch /new", "mkdir -p /new/a", "cp a /new"], "allow": ["x /new/a", "cp /dev/null a"]})


def test_a_lines_own_variables_need_no_rule(project):
    project.config["permissions"] = {"allow": ["echo", "git log"]}
    asking = ["a=$(ls); echo", "PATH=.; echo", "a=1 echo", "a=.env; echo", "a=1 B=2"]
    check(project, {"allow": ["last=$(git log -1); echo $last", "a=1 b=2; echo"], "ask": asking})


def test_what_find_fills_in_is_never_an_option(project):
    project.config["permission"] = {"bash": {"*": "allow", "rm -rf *": "deny"}}
    lines = "find . -exec rm {} +", "find . -exec rm -rf {} +", "find . -exec {} +", "xargs -I {} rm {}"
    assert answers(project, *lines) == ["allow", "deny", "ask", "ask"]


UNCLEAR = ["echo 'a", 'echo "a', "echo $(a", "if true", "fi", "a &&", "| a", "a )", "cat <<E\nb", "a\0", "(" * 5000]
UNCLEAR += ["$X a", "$(echo touch) a", "{touch,a}", "tou?h a", 'eval "$x"', 'sh -c "$x"', "echo a | sh", "env $x"]
UNCLEAR += [
    "$'\\x74ouch' a",
    "source <(x)",
    "env " * 50 + "x",
    "printf -v 'a[$(x)]' b",
    "v[a b]=1 x",
    "a\\",
    "x " * 600_000,
]


def test_a_line_that_cannot_be_understood_asks(project):
    project.config["permission"] = {"bash": "allow", "edit": "allow"}
    check(project, {"ask": [*UNCLEAR, 'echo > "$f"', "cd $d; echo > a"]})


def test_under_auto_it_runs_unless_bash_has_deny_rules(project):
    project.config["permission"] = {"webfetch": "deny"}
    project.run(bash("$(echo touch) a"))
    project.config["permissions"] = {"deny": ["touch b"]}
    run = project.run(bash("$(echo touch) b"), bash("x=b; touch $x"), bash("x=c; touch c$x; echo > $x"))
    assert (project["a"], project["b"], project["cc"], project["c"]) == (b"", None, b"", b"\n")
    assert all('"touch b *": "deny"' in output for output in run.outputs[:2])


def test_commands_before_an_error_are_still_judged(project):
    project.config["permissions"] = {"deny": ["touch"]}
    assert answers(project, "touch a\nif") == ["deny"]


def test_a_pattern_may_span_commands(project):
    project.config["permission"] = {"bash": {"*": "allow", "cat * | wc *": "deny"}}
    assert answers(project, "cat a | wc -l", "cat a; wc -l") == ["deny", "allow"]


SEARCHES = ["grep -r KEY .", "grep -rn -C1 KEY", "cd sub && grep -r KEY | sort", "find . -type f | xargs grep KEY"]
SEARCHES += ["grep -rn --color=always KEY .", "grep -r KEY $PWD", "cd sub; grep -r KEY .."]


@pytest.mark.parametrize("auto", [False, True])
def test_a_search_command_shows_no_secret_that_it_did_not_name(project, auto):
    project[".env"], project["sub/tls.key"] = "A=hunter2\nKEY=hunter2\nURL=x://hunter2\n", "KEY hunter2"
    project["sub/code"], project[".env.example"] = "KEY in code\n", "KEY=\n"
    project.config["permission"] = {"bash": "allow"}
    run = project.run(*map(bash, SEARCHES), auto=auto)
    assert "hunter2" not in run.sent() and not run.asked
    assert all("KEY in code" in it and "tls.key are hidden" in it and it.endswith("code: 0") for it in run.outputs)


def test_a_search_command_shows_what_was_approved_allowed_or_only_looks_like_a_secret(project):
    project[".env"], project[".env.test"], project["a.yml"] = "KEY=approved\n", "KEY=allowed\n", "cache.key: text\n"
    project.config["permission"] = {"bash": "allow", "secrets": {".env.test": "allow"}}
    run = project.run(bash("grep -H KEY .env"), bash("grep -r KEY"), bash("grep key a.yml"))
    assert "KEY=approved" in run.outputs[0] and "KEY=allowed" in run.outputs[1] and "key: text" in run.outputs[2]


def test_a_sweep_that_prints_no_names_meets_the_guard(project):
    project["app/deep/.env"], project["src/a"], project["lib/a"], project["lib/node_modules/x.key"] = "", "", "", ""
    project.config["permission"] = {"bash": "allow"}
    sweeps = ["grep -rh KEY", "grep -r -oh KEY app", "cd app; grep -R --no-filename KEY .", "diff -rN src app"]
    sweeps += ["git diff --no-index src app", "find . -name '.env*' -exec cat {} +"]
    sweeps += ["grep -rh src", "grep -rh KEY a*", "rg --hidden -I KEY", "rg -uu --heading KEY app"]
    narrow = ["grep -rh KEY src lib", "grep -rh --include='*.py' KEY .", "grep -rh --exclude '.env*' KEY"]
    narrow += ["grep -rh --exclude-dir=deep KEY", "grep -h KEY src/a", "diff src/a lib/a", "git diff app"]
    narrow += ["grep -rh KEY src/a", "grep -rh KEY src/*", "grep -rh app src", "rg -I KEY", "rg --hidden -n KEY"]
    check(project, {"ask": sweeps, "allow": narrow})


def test_the_glue_around_allowed_commands_needs_no_rule(project):
    project.config["permissions"] = {"allow": ["pytest", "git diff"], "deny": ["git push"]}
    glued = ["pytest || true", "set -euo pipefail; pytest", "if [ -d src ]; then pytest; fi", "timeout 60 pytest"]
    glued += ["test ! -f a || pytest", "git --no-pager diff -w"]
    asking = ["true", "cd . && test -d .", "timeout 60 rm a", "set -k; pytest", "true > a"]
    asking += ["[ -f $(rm a) ]", "test -f ~/a", "git --no-pager log"]
    asking += ["./true", "timeout 60", "git --no-pager -c a=b diff", "git --no-pager diff --output=a"]
    check(project, {"allow": glued, "ask": asking, "deny": ["timeout 5 git --no-pager push"]})


def test_looking_for_a_secret_is_not_reading_it(project):
    project[".env"] = ""
    project.config["permission"] = {"bash": "allow"}
    looking = ["ls -la .env*", "ls .env 2>/dev/null || echo no", "[ -f .env ]", "git check-ignore .env", "stat .env"]
    reading = ["ls .env | xargs cat", "cat $(ls .env)", "test -f .env && cat .env", "ls ~/.ssh/id_rsa"]
    check(project, {"allow": looking, "ask": reading})
