import base64
import gzip
import itertools
import socket
import zlib

import pytest

from dropstone import Decision
from dropstone.testing import Call
from tests.tools.web_server import Site

MIB = 1024 * 1024
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PAGE = """<html><head><style>p {color: red}</style><script>track()</script></head><body>
<nav><a href="/">Home</a></nav><form><header><h1>Guide</h1></header>
<p>See <a href="../api">the API</a> &amp; more. <img alt="chart" src="data:image/png;base64,AAAA"></p>
<aside>A note.</aside><pre><code class="language-py">if x:\n    y()</code></pre></form></body></html>"""


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other():
    with Site() as site:
        yield site


@pytest.fixture
def fetch(project):
    return lambda url, **args: project.run(Call("webfetch", url=url, **args)).results[0]


def test_html_comes_as_markdown_text_or_itself(site, fetch):
    url = site.page("/docs/guide/", PAGE)
    assert fetch(url).output == (
        f"# Guide\n\nSee [the API]({site.url}/docs/api) & more. chart\n\nA note.\n\n```py\nif x:\n    y()\n```"
    )
    text = fetch(url, format="text").output
    assert "See the API & more." in text and "track" not in text and "Home" not in text
    assert fetch(url, format="html").output == PAGE


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ("<p>café “x”".encode("cp1252"), "text/html; charset=ISO-8859-1", "café “x”"),
        ('<meta charset="shift_jis"><p>日本語'.encode("shift_jis"), "text/html", "日本語"),
        ('<meta http-equiv=Content-Type content="text/html; charset=koi8-r">да'.encode("koi8-r"), "text/html", "да"),
        ('<meta charset="latin-1"><p>é'.encode(), 'TEXT/HTML; charset="utf-8"', "é"),
        ('<meta charset="utf-16"><p>é'.encode(), "text/html", "é"),
        ("é".encode("utf-8-sig"), "text/plain; charset=latin-1", "é"),
        ("é".encode("utf-16"), "text/plain", "é"),
        ("é".encode() + b"\xff", "text/plain; charset=nonsense", "é\ufffd"),
        ("é".encode(), "text/plain; charset=base64", "é"),
        (b'{"a": "<b>"}', "application/json", '{"a": "<b>"}'),
        (b"x = 1", "application/octet-stream", "x = 1"),
        (b"\n<!DOCTYPE html><h1>Hi", "", "# Hi"),
        (b"<script>render()</script>", "text/html", "The page has no text. It may need JavaScript."),
        (b"", "text/plain", "The response is empty."),
    ],
)
def test_charsets_and_types(site, fetch, body, kind, text):
    assert fetch(site.page("/", body, kind)).output == text


def test_an_image_is_attached_under_its_real_type(site, fetch):
    (image,) = fetch(site.page("/", PNG, "image/jpeg")).images
    assert image.media_type == "image/png" and base64.b64decode(image.data) == PNG
    assert "models take at most" in fetch(site.page("/", PNG + bytes(4 * MIB), "image/png")).output


@pytest.mark.parametrize(("body", "kind"), [(b"%PDF-1.7", "application/pdf"), (b"PK\3\4\0\0", "application/zip")])
def test_a_binary_file_is_named_as_such(site, fetch, body, kind):
    result = fetch(site.page("/", body, kind))
    assert result.error and f"binary file ({kind}, {len(body)} bytes)" in result.output


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("identity", bytes)]
)
def test_the_size_limit_holds_after_decompression(site, fetch, encoding, pack):
    def get(size):
        return fetch(
            site.page(
                "/", pack(b"line\n".rjust(1024) * 5 * 1024 + b"x" * size), "text/plain", content_encoding=encoding
            )
        )

    assert not get(0).error
    assert "limit of 5 MiB" in get(1).output


def test_an_endless_body_is_refused(site, fetch):
    assert "limit of 5 MiB" in fetch(site.page("/", itertools.repeat(b"x" * 65536))).output


def test_a_damaged_body_is_an_error(site, fetch):
    assert "cannot be unpacked" in fetch(site.page("/", gzip.compress(b"text")[:-9], content_encoding="gzip")).output
    assert "failed" in fetch(site.page("/", "half", content_length=99)).output


def test_the_timeout_covers_a_trickle(site, fetch):
    result = fetch(site.page("/", site.trickle()), timeout=0.2)
    assert result.error and "timed out after 0.2 s" in result.output


def test_http_errors_give_the_status(site, fetch):
    missing = fetch(site.page("/", "<p>No such page", status=404))
    assert missing.error and missing.output.endswith("HTTP 404 Not Found.\nNo such page")
    assert fetch(site.page("/", status=429, retry_after=7)).output.endswith("a rate limit. Retry after 7 s.")


def test_a_refused_connection_is_explained(fetch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        assert fetch(f"http://{host}/").output.startswith(f"The request to {host} failed")


@pytest.mark.parametrize("url", ["file:///a.txt", "a.txt", "", "http://", "http://[", "http://127.0.0.1:99999"])
def test_only_web_urls_are_taken(fetch, url):
    assert "not a valid http:// or https:// URL" in fetch(url).output


def test_it_asks_first_and_runs_in_plan_mode(project, site):
    call = Call("webfetch", url=site.page("/", "text"))
    assert project.run(call, auto=False).results[0].error and not site.requests
    assert project.run(call, agent="plan").outputs == ["text"]


def test_a_redirect_within_a_host_needs_no_second_approval(project, site):
    site.page("/new", "text")
    run = project.run(Call("webfetch", url=site.redirect("/", "new")), auto=False, answers=[Decision("once")])
    assert run.outputs == [f"Redirected to {site.url}/new\n\ntext"] and len(run.asked) == 1


@pytest.mark.parametrize("choice", ["once", "no"])
def test_a_redirect_to_another_host_is_put_to_the_user(project, site, other, choice):
    target = other.page("/there", "text")
    call = Call("webfetch", url=site.redirect("/", target).replace("//", "//name:word@"))
    run = project.run(call, auto=False, answers=[Decision("session"), Decision(choice)])
    assert run.asked[1].title == target and run.outputs[0].startswith(f"Redirected to {target}\n\n")
    assert run.results[0].error == (choice == "no") == (not other.requests)
    assert not any("authorization" in request.headers for request in other.requests)


def test_no_redirect_or_spelling_gets_past_a_deny(project, site, other, fetch):
    project.config["permission"] = {"webfetch": {f"{other.url}/*": "deny", f"{site.url}/private/*": "deny"}}
    for target in (other.page("/", "text"), site.page("/private/a", "text")):
        assert "is denied" in fetch(site.redirect("/", target)).output
    assert "is denied" in fetch(f"{site.url}/public/../private/a").output
    assert not other.requests and {request.path for request in site.requests} == {"/"}
    assert "not a valid" in fetch(site.redirect("/", "file:///a.txt")).output


def test_redirects_are_bounded_within_and_across_hosts(site, other, fetch):
    assert "Gave up after 10 redirects" in fetch(site.redirect("/loop", "/loop")).output
    assert "Gave up after 10 redirects" in fetch(site.redirect("/", other.redirect("/", site.url))).output
    assert len(site.requests) + len(other.requests) == 22


@pytest.mark.parametrize(
    ("label", "codec", "text"), [("Windows-31J", "cp932", "日本"), ("windows-874", "cp874", "ไทย")]
)
def test_charsets_that_python_knows_by_another_name(site, fetch, label, codec, text):
    assert fetch(site.page("/", text.encode(codec), f"text/html; charset={label}")).output == text
