"""Take a call apart into the things that it needs permission for."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from dropstone import ToolInput
from dropstone_plugins.safety.permissions.paths import Place, Places
from dropstone_plugins.safety.permissions.rules import EXTERNAL, GUARDS, Subject


class Need(NamedTuple):
    """One command, path, URL or tool, as the rules named `names` see it."""

    names: tuple[str, ...]  # the tool's own, then the key that governs all of its kind
    subject: Subject
    scope: str  # what a yes for the session covers, in words
    pattern: str | None  # of a rule that would allow it and is narrow enough to save
    doubt: str = ""  # why the subject is not known for sure
    incidental: bool = False  # needs no rule of its own, like `cd`
    opening: str = ""  # of a command, up to the first word that is only known when it runs

    @property
    def key(self) -> str:
        return self.names[-1]

    @property
    def is_guard(self) -> bool:
        return self.key in GUARDS


def needs_of(call: ToolInput) -> Iterator[Need]:
    access, places = call.access, call.session.root.state(Places).of(call.session)
    for path in access.writes:
        place = places.locate(path)
        yield edit_need(place, call.tool)
        yield from guard_needs(places, place, writes=True)
    for path in access.reads:
        place = places.locate(path)
        if access.writes or access.command or access.url:  # It may carry the content to where `read` can see it.
            yield Need(("read",), place.subject, "every call to read", "*", incidental=True)
        else:
            yield Need((call.tool,), place.subject, f"every call to {call.tool}", "*")
        yield from guard_needs(places, place, reads=True)
    if access.url:
        yield _url_need(call.tool, access.url)
    if access.command:
        from dropstone_plugins.safety.permissions.commands import command_needs

        yield from command_needs(call, places)
    if not (access.writes or access.reads or access.command or access.url):
        names = (call.spec.alias, call.tool) if call.spec and call.spec.alias else (call.tool,)
        yield Need(names, Subject([access.subject]), f"every call to {call.tool}", "*")


def literal(text: str) -> str | None:
    """The pattern that matches only `text`, if there is one."""
    return None if "*" in text or "?" in text else text


def edit_need(place: Place, tool: str = "edit") -> Need:
    if place.inside:
        return Need((tool, "edit"), place.subject, "edits in the project", "*")
    return Need((tool, "edit"), place.subject, f"edits to {place.shown}", literal(place.shown))


def guard_needs(places: Places, place: Place, reads: bool = False, writes: bool = False) -> Iterator[Need]:
    if not place.inside and (writes or not places.is_open(place)):
        folder = places.folder_to_offer(place)
        scope = f"{'changing' if writes else 'reading'} {f'files under {folder}' if folder else place.shown}"
        pattern = f"{folder}/*" if folder and literal(folder) else literal(place.shown)
        yield Need((EXTERNAL,), place.subject, scope, pattern)
    if reads and places.is_secret(place):
        yield Need(("secrets",), place.subject, f"reading the secret {place.shown}", literal(place.shown))
    if writes and places.is_protected(place):
        yield Need(("protected",), place.subject, f"changing the protected {place.shown}", literal(place.shown))


def _url_need(tool: str, url: str) -> Need:
    """Rules see the address that is really asked for: no user name, default port or `..`."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return Need((tool,), Subject((), [url]), f"{tool} on {url}", None)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, ""))
    name, colon, port = host.partition(":")
    host = name.rstrip(".") + colon + port
    rest = _without_dots(parts.path) + (f"?{parts.query}" if parts.query else "")
    exact = [f"{parts.scheme}://{host}{rest}", host + rest]
    if rest == "/":
        exact.append(f"{parts.scheme}://{host}")
    loose = [url, unquote(exact[0]), host, name.rstrip("."), f"{parts.scheme}://{name.rstrip('.')}{rest}"]
    pattern = f"{parts.scheme}://{host}/*" if host and literal(host) else None
    return Need((tool,), Subject(exact, loose, host=host), f"{tool} on {host or url}", pattern)


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for part in path.split("/")[1:]:
        if unquote(part) == "..":
            del kept[-1:]
        elif unquote(part) != ".":
            kept.append(part)
    return "/" + "/".join(kept)
