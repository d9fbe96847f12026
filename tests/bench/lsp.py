"""What the lsp plugin adds to a language server's own work, with a server that answers at once."""

import time

import anyio

from tests.bench.harness import growth
from tests.bridges.lsp_fixtures import FakeServer, ask, perform


def bench_question(project):
    async def time_questions():
        async with project.open() as (session, _):
            await perform(session, ask("documentSymbol"))
            started = time.perf_counter()
            for _ in range(10):
                assert await perform(session, ask("documentSymbol")) == "No symbols."
            return (time.perf_counter() - started) * 100

    def measure(files):
        for number in range(files):
            project[f"{number % 100}/{number}.txt"] = "word"
        return anyio.run(time_questions)

    FakeServer(project)
    project["a.txt"] = "word"
    yield growth("One lsp call, source files", measure, 1000)
