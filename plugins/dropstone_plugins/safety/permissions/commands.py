"""What a shell line needs: each command, each redirection as an edit, and the guards on each path that it names."""

import os
import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import Self

from dropstone import ToolInput
from dropstone_plugins.safety.permissions import programs
from dropstone_plugins.safety.permissions.arguments import DEVICES, PATH_LIMIT, named_paths, spelled_out
from dropstone_plugins.safety.permissions.needs import Need, edit_need, guard_needs, literal
from dropstone_plugins.safety.permissions.paths import Places
from dropstone_plugins.safety.permissions.prefixes import launched, pattern_for
from dropstone_plugins.safety.permissions.rules import Subject
from dropstone_plugins.safety.permissions.sweeps import swept_secrets
from dropstone_plugins.safety.permissions.syntax import ASSIGNMENT, Redirect, Script, Simple, parse
from dropstone_plugins.safety.permissions.uses import Use, file_arguments
from dropstone_plugins.safety.permissions.words import Unclear, Word

WRAPPING_LIMIT = 10
FOLDER_LIMIT = 8
PASSES_OUTPUT_ON = re.compile(r"[$<>]\(|`|(?<!\|)\|(?!\|)")  # as in `ls .env | xargs cat`
# They do nothing, look at a name, or limit a command that is judged on its own.
HARMLESS = re.compile(
    r"true|false|:|set( -[eu]+| -[eu]*o pipefail)+|(test|\[\[?) (! )?-[defsx] \S+( \]\]?)?|timeout \d+[smh]? .+"
)


def command_needs(call: ToolInput, places: Places) -> Iterator[Need]:
    workdir = call.access.workdir or call.session.app.cwd
    if workdir != call.session.app.cwd:
        yield from guard_needs(places, places.locate(workdir), reads=True)
    names, whole = (call.tool, "bash"), call.access.command
    passed_on = PASSES_OUTPUT_ON.search(whole)
    needs = list(_Shell(names, places, _Folders([str(workdir)])).line(whole, 0))
    if all(need.incidental for need in needs if need.names == names):  # No other command is there to be judged.
        needs = [need._replace(incidental=False) if need.names == names else need for need in needs]
    for need in needs:
        if need.key == "secrets" and need.incidental and not passed_on:
            continue
        if whole and need.names == names:  # The first command carries the whole line, so that it is matched once.
            yield need._replace(subject=need.subject._replace(line=whole))
            whole = ""
        else:
            yield need


class _Folders:
    """Where the shell may be. A `cd` that may not have run leaves both possibilities."""

    def __init__(self, now: list[str], lost: bool = False) -> None:
        self.now, self.lost = now, lost
        self._unless_chained: list[str] = []
        self._left: list[list[str]] = []  # for `cd -` and `popd` to go back to

    def enter(self, command: Simple) -> None:
        if not command.chained and self._unless_chained:
            self.now = list(dict.fromkeys(self.now + self._unless_chained))
            self.lost |= len(self.now) > FOLDER_LIMIT
            self.now, self._unless_chained = self.now[:FOLDER_LIMIT], []

    def change(self, target: Word, certain: bool) -> None:
        if not target.literal or len(self.now[0]) + len(target.text) > PATH_LIMIT:
            self.lost = True
            return
        before = self.now
        if target.text != "-":
            self.now = [os.path.normpath(os.path.join(it, spelled_out(target))) for it in before]
            self._left.append(before)
        else:  # Which folder it goes back to is a guess: good enough for the guards, but not to allow an edit.
            self.now, self.lost = self._left.pop() if self._left else before, True
        if not (certain and all(map(os.path.isdir, self.now))):
            self._unless_chained += before


class _Shell:
    def __init__(self, names: tuple[str, ...], places: Places, folders: _Folders) -> None:
        self.names, self.places, self.folders = names, places, folders

    def line(self, text: str, depth: int) -> Iterator[Need]:
        script: Script = []
        try:
            parse(text, script)
        except Unclear as error:
            yield self._doubt(text, f"the line cannot be understood: {error}")
        yield from self._script(script, depth)

    def _subshell(self) -> Self:
        return type(self)(self.names, self.places, _Folders(self.folders.now, self.folders.lost))

    def _doubt(self, text: str, why: str) -> Need:
        return Need(self.names, Subject([text]), "this command", None, doubt=why)

    def _script(self, script: Script, depth: int) -> Iterator[Need]:
        for item in script:
            if isinstance(item, list):
                yield from self._subshell()._script(item, depth)
                continue
            self.folders.enter(item)
            for redirect in item.redirects:
                yield from self._redirect(redirect)
            yield from self._command(item, item.words, depth) if item.runs else self._guards(item.words)

    def _command(self, command: Simple, written: list[Word], depth: int) -> Iterator[Need]:
        words = list(dropwhile(lambda it: ASSIGNMENT.match(it.text if depth else it.raw), written))
        if not written:
            return
        yield self._rule_need(written, words)
        yield from self._guards(written[: len(written) - len(words)])
        if not words:
            return
        inner = list(programs.inner_commands(words))
        lines = list(programs.inner_lines(words, command.input))
        passed_on = {id(word) for part in (*inner, lines) for word in part}
        for word, use in file_arguments(words):
            if id(word) not in passed_on:
                yield from self._guards([word], use)
        for path in (path for folder in self.folders.now for path in swept_secrets(words, folder)):
            yield from guard_needs(self.places, self.places.locate(path), reads=True)
        for word in programs.outputs(words):
            yield from self._edit(word)
        if depth >= WRAPPING_LIMIT and (inner or lines):
            yield self._doubt(_as_written(written), "commands are wrapped too deeply")
        else:
            yield from self._wrapped(command, words, inner, lines, depth + 1)
        if words[0].text in ("cd", "pushd", "popd"):
            wrapped = written is not command.words  # `timeout 5 cd a` leaves the shell where it was.
            yield from self._change_folder(words, command.certain and not wrapped)

    def _change_folder(self, words: list[Word], certain: bool) -> Iterator[Need]:
        targets = words[-1:] if words[-1].text == "-" else programs.operands(words, "")
        if not targets:
            targets = [Word("~", "~") if words[0].text == "cd" else Word("-", "-")]
            yield from self._guards(targets)
        self.folders.change(targets[0], certain)

    def _wrapped(
        self, command: Simple, words: list[Word], inner: list[list[Word]], lines: list[Word], depth: int
    ) -> Iterator[Need]:
        for part in inner:
            yield from self._command(command, part, depth)
        for line in lines:
            if line.unknown is not None:
                yield self._doubt(_as_written(words), f"what {words[0].text} would run is only known when it runs")
            yield from (self if words[0].text == "eval" else self._subshell()).line(line.text, depth)

    def _rule_need(self, written: list[Word], words: list[Word]) -> Need:
        text = _as_written(written)
        if words and not words[0].literal:
            return self._doubt(text, f"the program {words[0].raw[:80]} is only known when it runs")
        if words and programs.hides_a_command(words):
            return self._doubt(text, "an array subscript could run a command")
        plain = programs.plainly(words) if words else []
        unquoted = [" ".join(it.text for it in part) for part in (written, words)]
        loose = [*unquoted, " ".join(plain), launched(plain), " ".join([*plain[:1], *(it.text for it in words[1:])])]
        spelled = [it.raw for it in written if it.raw]
        if spelled[:2] == ["git", "--no-pager"]:  # No command has a pager anyway.
            del spelled[1]
        subject = Subject([text, " ".join(spelled)], [it.rstrip() for it in loose if it])
        pattern = pattern_for(spelled, all(it.literal for it in written))
        incidental = _is_incidental(written)
        return Need(self.names, subject, "this command", pattern, incidental=incidental, opening=_opening(words))

    def _redirect(self, redirect: Redirect) -> Iterator[Need]:
        operator, target = redirect
        duplicates = operator.endswith("&") and target.literal and not target.text.strip("0123456789-")
        if duplicates or operator.startswith("<<") or target.raw.startswith(("<(", ">(")):
            return
        if spelled_out(target).startswith(("/dev/tcp/", "/dev/udp/")):
            yield self._doubt(f"{operator}{target.raw}", "it opens a connection")
        elif operator != "<":
            yield from self._edit(target)
        if operator in ("<", "<>"):
            yield from self._guards([target])

    def _edit(self, target: Word) -> Iterator[Need]:
        name = spelled_out(target)
        if not target.literal or (self.folders.lost and not name.startswith("/")):
            why = f"the file {target.raw[:80]} is only known when the line runs"
            yield Need(("edit",), Subject([name]), "this command", None, doubt=why)
        elif not DEVICES.fullmatch(name):
            for folder in self.folders.now:
                place = self.places.locate(os.path.join(folder, name))
                yield edit_need(place)._replace(pattern=literal(place.shown))
                yield from guard_needs(self.places, place, writes=True)

    def _guards(self, words: list[Word], use: Use = "reads") -> Iterator[Need]:
        for path in (path for word in words for path in named_paths(word, self.folders.now, use == "writes")):
            place = self.places.locate(path)
            # A skill's script may be run, so its folder stays open to all but a known writer.
            writes = use == "writes" or (use == "may write" and not self.places.is_open(place))
            for need in guard_needs(self.places, place, reads=True, writes=writes):
                yield need._replace(incidental=use == "lists")


def _as_written(words: list[Word]) -> str:
    return " ".join(word.raw for word in words if word.raw)


def _is_incidental(written: list[Word]) -> bool:
    """Such as a plain `cd`, or setting the line's own variables. Those that change what programs do have capitals."""
    if written[0].raw == "cd" or HARMLESS.fullmatch(_as_written(written)):
        return all(word.literal for word in written)
    return all(ASSIGNMENT.match(word.raw) and word.raw.partition("=")[0].islower() for word in written)


def _opening(words: list[Word]) -> str:
    arguments = programs.plain_arguments(words) if words else []
    for index, word in enumerate(arguments):
        known = word.text[: word.unknown].partition("{")[0] if word.pattern else word.text[: word.unknown]
        if word.unknown is not None or known != word.text:
            return " ".join([*programs.plainly(words)[: index + 1], known])
    return ""
