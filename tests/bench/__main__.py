"""Run the benchmarks whose names contain a word: `python -m tests.bench [WORD...]`."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from dropstone.testing import Project, ScriptedModel


def benchmarks():
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if found.name != "__main__":
            module = importlib.import_module(f"tests.bench.{found.name}")
            yield from ((f"{found.name}.{name}", it) for name, it in vars(module).items() if name.startswith("bench_"))


def run(benchmark):
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        project = Project(Path(folder), model)
        inputs = {name: value for name, value in os.environ.items() if name.startswith("BENCH_")}
        with mock.patch.dict(os.environ, project.env | inputs, clear=True):
            for row in benchmark(project):
                ratio = row.value / row.baseline
                print(f"| {row.label} | {row.value:,.1f} {row.unit} | {row.against} | {ratio:.2f} |", flush=True)


print("| Work | Figure | Against | Ratio |\n|---|---|---|---|")
for name, benchmark in benchmarks():
    if any(word in name for word in sys.argv[1:] or [""]):
        run(benchmark)
