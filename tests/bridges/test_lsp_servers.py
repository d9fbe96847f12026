"""The presets, against the real servers that are on PATH."""

import shutil
import subprocess

import pytest

from dropstone.testing import Call
from dropstone_plugins.bridges.lsp import edits, progress
from tests.bridges.lsp_samples import PYTHON, SAMPLES, TYPESCRIPT, C


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    for module, name in [(edits, "FIRST_WAIT_SECONDS"), (edits, "WAIT_SECONDS"), (progress, "PATIENCE_SECONDS")]:
        monkeypatch.setattr(module, name, 55)


def install(project, sample):
    if not shutil.which(sample.program):
        pytest.skip(f"{sample.program} is not on PATH")
    # rustup puts a rust-analyzer on PATH whether or not the component is installed.
    if sample.program == "rust-analyzer" and subprocess.call([sample.program, "--version"], stderr=subprocess.DEVNULL):
        pytest.skip("rust-analyzer does not run")
    for name, text in sample.files.items():
        project[name] = text


def position(sample, file, text):
    lines = sample.files[file].removeprefix("\ufeff").splitlines()
    number, line = next((number, line) for number, line in enumerate(lines, 1) if text in line)
    return {"filePath": file, "line": number, "character": line.index(text) + 1}


def place(sample, file, text):
    return "{filePath}:{line}:{character}: ".format(**position(sample, file, text))


def ask(operation, where):
    return Call("lsp", operation=operation, **where)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.program)
def test_the_nine_operations_and_new_errors(project, sample):
    install(project, sample)
    use, definition = (sample.main, "twice(1"), (sample.library, "twice")
    at_use, caller = position(sample, *use), (sample.main, "run(")
    right, wrong = sample.mistake
    steps = {
        # Without a compilation database, clangd knows only the files that were opened.
        "references": ask("findReferences", at_use if sample is C else position(sample, *definition)),
        "definition": ask("goToDefinition", at_use),
        "hover": ask("hover", at_use),
        "outline": ask("documentSymbol", {"filePath": sample.library}),
        "search": ask("workspaceSymbol", {"filePath": sample.main, "query": "twice"}),
        "implementation": ask("goToImplementation", position(sample, sample.library, sample.interface)),
        "item": ask("prepareCallHierarchy", at_use),
        "incoming": ask("incomingCalls", at_use),
        "outgoing": ask("outgoingCalls", position(sample, *caller)),
        "broken": Call("edit", filePath=sample.main, oldString=right, newString=wrong),
        "mended": Call("edit", filePath=sample.main, oldString=wrong, newString=right),
        "shell": Call(
            "bash", command=f"(echo; echo; tail -c +1 {sample.library} | sed 's/^\ufeff//') > x; mv x {sample.library}"
        ),
        "moved": ask("goToDefinition", at_use),
    }
    got = dict(zip(steps, project.run(*steps.values(), trust=True).outputs, strict=True))

    assert place(sample, *use) in got["references"] and "é" in got["references"]
    assert got["definition"].startswith(place(sample, *definition))
    assert "twice" in got["hover"] and "```" in got["hover"]
    assert f"{place(sample, *definition)}[function twice]" in got["outline"] and "Square]" in got["outline"]
    assert f"{place(sample, *definition)}[function twice" in got["search"]
    assert place(sample, sample.library, sample.implementation) in got["implementation"]
    assert got["item"].startswith(f"{place(sample, *definition)}[function twice]")
    assert got["incoming"].startswith(f"{place(sample, *caller)}[function run]")
    assert f"\n  {place(sample, *use)}[call]" in got["incoming"]
    if not (sample is C and "does not support" in got["outgoing"]):  # as in older versions of clangd
        assert got["outgoing"].startswith(f"{place(sample, *definition)}[function twice]")
    (error,) = got["broken"].partition("New errors after your edit:\n")[2].splitlines()
    assert error.startswith(f"{sample.main}:{at_use['line']}:") and sample.complaint in error
    assert "\n\n" not in got["mended"]
    assert got["moved"].startswith(f"{sample.library}:3:{position(sample, *definition)['character']}: ")


@pytest.mark.parametrize(
    ("sample", "user", "module", "importer"),
    [
        (PYTHON, "from lib import twice; twice(7)", "made = 1", "from made import made\n"),
        (
            TYPESCRIPT,
            'import {twice} from "./lib"; twice(7)',
            "export const made = 1",
            'import {made} from "./made";\n',
        ),
    ],
    ids=["python", "typescript"],
)
def test_files_that_a_command_creates_and_deletes_count_at_once(project, sample, user, module, importer):
    install(project, sample)
    suffix = sample.main.rpartition(".")[2]
    references = ask("findReferences", position(sample, sample.library, "twice"))
    outputs = project.run(
        Call("write", filePath=f"early.{suffix}", content=importer),
        Call("bash", command=f"echo '{user}' > extra.{suffix}; echo '{module}' > made.{suffix}"),
        references,
        Call("write", filePath=f"late.{suffix}", content=importer),
        Call("bash", command=f"rm extra.{suffix} made.{suffix}"),
        references,
        Call("write", filePath=f"last.{suffix}", content=importer),
        trust=True,
    ).outputs
    assert ["New errors" in outputs[step] for step in (0, 3, 6)] == [True, False, True]
    assert "twice(7)" in outputs[2]
    assert "extra" not in outputs[5] and "twice(1)" in outputs[5]
