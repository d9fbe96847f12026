"""Compare the parser with bash itself. With no PATH, bash can only report the commands that it would have run."""

import os
import shutil
import subprocess
import tempfile

from dropstone_plugins.safety.permissions.syntax import ASSIGNMENT, parse
from dropstone_plugins.safety.permissions.words import Unclear

BASH = shutil.which("bash")
REPORTER = (
    'PATH=/nonexistent FUNCNEST=2; command_not_found_handle() { printf "%s\\0" "$1" >> "$LOG"; }; eval "$1"; wait'
)
WRAPS = [
    *("$(@)", "`@`", '"@"', "'@'", "(@)", "{ @; }", "${v:-@}", "${v#@}", "$((@))", "((@))", "<(@)", "$'@'", "v=(@)"),
    *(
        "p <<E\n@\nE\n",
        "p <<'E'\n@\nE\n",
        "p <<-E\n\t@\n\tE\n",
        "if @; then q; fi",
        "[[ @ ]]",
        "[[ v =~ @ ]]",
        "v[@]=1",
    ),
    *(
        "case v in v) @;; esac",
        "case @ in *) q;; esac",
        "for v in @; do q; done",
        "f() { @; }; f",
        "p @",
        "p >@",
        "#@\n",
    ),
]
ATOMS = [
    *"pqrE    \n\n;&|<>()'\"`\\$#{}=!",
    "\\\n",
    "&&",
    "||",
    "2>&1",
    "<<E",
    "\nE\n",
    "$(",
    "${",
    "$v",
    "\t",
    "time ",
]


def random_line(random, depth=3):
    def part():
        if depth and random.random() < 0.45:
            return random.choice(WRAPS).replace("@", random_line(random, depth - 1))
        return random.choice(ATOMS if random.random() < 0.5 else ["p", "q ", " r", "; r"])

    return "".join(part() for _ in range(random.randint(1, 3)))


def commands_of(script):
    for item in script:
        yield from commands_of(item) if isinstance(item, list) else [item]


def missed(line):
    """What bash ran or created that the parser did not see. None if the parser makes no claim."""
    try:
        parse(line, script := [])
    except Unclear:
        return None
    commands = [it for it in commands_of(script) if it.runs]
    names = [next((word for word in it.words if not ASSIGNMENT.match(word.raw)), None) for it in commands]
    seen = [*filter(None, names), *(redirect.target for it in commands for redirect in it.redirects)]
    if not all(word.literal for word in seen):
        return None
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("r", newline="") as log:
        settings = {"cwd": folder, "env": {"LOG": log.name}, "input": b"", "capture_output": True, "timeout": 60}
        subprocess.run([BASH, "--norc", "-c", REPORTER, "bash", line], check=False, **settings)
        return {*log.read().split("\0")[:-1], *os.listdir(folder)} - {word.text for word in seen}
