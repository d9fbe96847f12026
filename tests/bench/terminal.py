"""The interactive terminal: start-up, keys under load, long answers and `@` in a large tree."""

import io
import os
import subprocess
import sys
import termios
import time
from statistics import median, quantiles

from rich.console import Console
from rich.markdown import Markdown

from dropstone_plugins.ui.terminal.markdown import MarkdownStream
from dropstone_plugins.ui.terminal.paint import Painter
from tests.bench.harness import Row, growth, milliseconds
from tests.ui.terminal.driver import Terminal, ctrl, streamed

SECTION = """## Step {0}

The **cache** is read by `load({0})`, which falls back to the [store](docs/store.md) when an entry is stale.

- first point about {0}
```python
def step_{0}(items):
    return [item * {0} for item in items if item]  # keep the order
```

"""


def answer(lines):
    return "".join(SECTION.format(number) for number in range(lines // 10))


def pieces(text):
    return [text[start : start + 20] for start in range(0, len(text), 20)]


def wait_for(terminal, text, since):
    """On the raw output: the emulator would cost more than the program does."""
    terminal.until(lambda: terminal.output.find(text.encode(), since) >= 0)


def key_milliseconds(terminal, key="ŧ"):
    since, started = len(terminal.output), time.perf_counter()
    terminal.type(key)
    wait_for(terminal, key, since)
    return (time.perf_counter() - started) * 1000


def latencies(terminal, goes_on, key="ŧ"):
    """Of a key typed and deleted, over and over, at about a fast typist's pace."""
    found = []
    while len(found) < 3 or goes_on(len(found)):
        found.append(key_milliseconds(terminal, chr(ord(key) + len(found) % 8)))
        terminal.type(ctrl("h"))
        pause_ends = time.perf_counter() + 0.03
        terminal.until(lambda pause_ends=pause_ends: time.perf_counter() > pause_ends)
    return found


def latency_rows(label, loaded, idle):
    yield Row(f"Key to echo {label}, median", median(loaded), "idle", median(idle))
    yield Row(
        f"Key to echo {label}, 95th percentile", quantiles(loaded, n=20, method="inclusive")[-1], "idle", median(idle)
    )


def bench_start_up(project):
    def first_key():
        started = time.perf_counter()
        with Terminal(project) as terminal:
            while terminal.modes[3] & termios.ECHO:
                time.sleep(0.001)
            key_milliseconds(terminal)
            elapsed = (time.perf_counter() - started) * 1000
            loading.extend(latencies(terminal, lambda _: b"% context" not in terminal.output))
            idle.extend(latencies(terminal, lambda number: number < 8))
        return elapsed

    project.prepare()
    loading, idle = [], []
    imports = [sys.executable, "-c", "import os, asyncio, anyio, pluggy, prompt_toolkit; os._exit(0)"]
    floor = milliseconds(lambda: subprocess.run(imports, check=True), 5)
    yield Row("Launch to first key shown", median(first_key() for _ in range(5)), "importing its libraries", floor)
    yield from latency_rows("while the session opens", loading, idle)


def bench_keys_during_a_long_answer(project):
    project.prepare("Ready.", streamed(*pieces(answer(5000)), "\nThe-end.\n"))
    with Terminal(project) as terminal:
        terminal.say("Warm up.")
        terminal.shows("Ready.")
        terminal.idle()
        idle = latencies(terminal, lambda number: number < 30)
        terminal.say("Go.")
        loaded = latencies(terminal, lambda _: b"The-end." not in terminal.output)
    yield from latency_rows("during a 5,000-line answer", loaded, idle)


def render(text):
    """With a preview for every 50 deltas, as at 30 frames a second from a very fast model."""
    stream = MarkdownStream(Painter(100))
    for number, piece in enumerate(pieces(text)):
        list(stream.feed(piece))
        if number % 50 == 0:
            stream.preview()
    list(stream.close())


def bench_rendering(project):
    text = answer(5000)
    whole = milliseconds(lambda: Console(file=io.StringIO(), force_terminal=True, width=100).print(Markdown(text)))
    yield Row("Stream a 5,000-line answer", milliseconds(lambda: render(text)), "rich drawing it once", whole)
    shapes = {
        "Stream an answer, lines": answer,
        "Stream one code block, lines": lambda size: "```python\n" + "total += price * 2  # add\n" * size,
        "Stream one paragraph, sentences": lambda size: "A sentence with **bold** and `code` in it. " * size,
        "Stream one table, rows": lambda size: "| a | b |\n|---|---|\n" + "| some words | `12` |\n" * size,
    }
    for label, make in shapes.items():
        yield growth(label, lambda size, make=make: milliseconds(lambda: render(make(size))), 500)


def bench_mentions_in_a_large_tree(project):
    if not (tree := os.environ.get("BENCH_LARGE_TREE")):
        return
    project.prepare()
    with Terminal(project, tree) as terminal:
        terminal.shows("% context")
        idle = latencies(terminal, lambda number: number < 30)
        terminal.fill("@")
        walking = latencies(terminal, lambda number: number < 20)

        def search(query="@krnlschdfair", found="kernel/sched/fair.c"):
            terminal.type(ctrl("u"))
            terminal.idle()
            since = len(terminal.output)
            terminal.type(query)
            wait_for(terminal, found, since)

        search()
        listing = milliseconds(lambda: subprocess.run(["find", tree], stdout=subprocess.DEVNULL, check=True))
        yield Row("@ search in the large tree", milliseconds(search), "listing it with find", listing)
        yield from latency_rows("while @ lists the large tree", walking, idle)
        yield from latency_rows("while @ searches it", latencies(terminal, lambda number: number < 30), idle)
