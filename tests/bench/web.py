"""webfetch through the command line, against a server on loopback."""

from dropstone.testing import Call
from tests.bench.harness import growth, milliseconds
from tests.tools.web_server import Site


def bench_fetch(project):
    def measure(kibibytes):
        paragraph = "<p>Some <b>words</b> and <a href='/there'>a link</a>.</p>".ljust(64)
        with Site() as site:
            steps = [Call("webfetch", url=site.page("/", paragraph * 16 * kibibytes))]
            took = milliseconds(lambda: project.cli("run", "--auto", "Go.", steps=steps).check_returncode())
        assert "Some **words**" in project.model.requests[-1]["messages"][-1]["content"]
        return took

    yield growth("A task with one webfetch, KiB of HTML", measure, 500)
