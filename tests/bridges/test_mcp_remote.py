import stat

import pytest

from dropstone.testing import Call
from tests.bridges.mcp_http import RemoteServer
from tests.bridges.mcp_setup import free_port, offered, patient, slash, use_browser  # noqa: F401


def add_remote(project, server, **settings):
    project.config["mcp"] = {"docs": {"type": "remote", "url": server.url, **settings}}
    use_browser(project)


def test_headers_are_sent_and_their_authorization_is_kept(project):
    with RemoteServer(protected=True) as server:
        add_remote(project, server, headers={"Authorization": "Bearer token-0", "X-Team": "blue"})
        assert project.run(Call("docs_echo")).outputs == ["echo got {}"] and server.calls[0]["x-team"] == "blue"
        add_remote(project, server, headers={"Authorization": "Bearer stale"})
        assert "HTTP 401 Unauthorized" in project.run().alerts


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(project, monkeypatch):
    with RemoteServer() as server, RemoteServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/mcp"))
        add_remote(project, server)
        assert project.run(Call("docs_echo")).outputs == ["echo got {}"] and len(server.calls) == 1


def test_a_forgotten_session_is_opened_again_and_the_call_runs_once(project):
    def forget(_):
        server.session = "second"
        return Call("docs_echo")

    with RemoteServer() as server:
        add_remote(project, server)
        assert project.run(forget).outputs == ["echo got {}"] and len(server.calls) == 1


def test_a_failing_request_gives_its_status_and_is_not_repeated(project):
    def answering(status):
        return lambda _: setattr(server, "status", status) or Call("docs_echo")

    with RemoteServer() as server:
        add_remote(project, server)
        run = project.run(answering(503), answering(200))
    assert "HTTP 503" in run.outputs[0] and run.outputs[1] == "echo got {}" and len(server.calls) == 1


def test_a_server_that_goes_away_fails_its_calls_and_nothing_else(project):
    def leave(_):
        server.__exit__()
        return Call("docs_echo")

    server = RemoteServer().__enter__()
    add_remote(project, server)
    run = project.run(leave, Call("docs_echo", again=True))
    assert all("Cannot reach it" in output for output in run.outputs) and run.outcome.status == "finished"


def test_signing_in_and_out_from_the_command_line(project):
    with RemoteServer(protected=True) as server:
        add_remote(project, server)
        run = project.run()
        assert (
            "dropstone mcp login docs" in run.alerts and not server.authorizations and "docs_echo" not in offered(run)
        )

        done = project.cli("mcp", "login", "docs")
        assert done.stdout == "Signed in. docs is connected: 1 tool.\n" and "http://127.0.0.1:" in done.stderr
        [store] = [it for it in project.home.rglob("*") if it.is_file() and b"token-1" in it.read_bytes()]
        assert store.is_relative_to(project.home / ".local/share/dropstone/keys")
        assert (stat.S_IMODE(store.stat().st_mode), stat.S_IMODE(store.parent.stat().st_mode)) == (0o600, 0o700)

        server.token = "expired"
        assert project.run(Call("docs_echo")).outputs == ["echo got {}"]
        assert server.grants[-1]["grant_type"] == "refresh_token" and len(server.authorizations) == 1

        assert project.cli("mcp", "logout", "docs").returncode == 0
        assert b"token-2" not in store.read_bytes() and "needs a sign-in" in project.run().alerts


@pytest.mark.anyio
async def test_signing_in_during_a_session_with_a_client_registered_by_hand(project):
    with RemoteServer(protected=True, registers=False) as server:
        add_remote(project, server)
        async with project.open() as (session, _):
            with pytest.raises(Exception, match=r"set mcp\.docs\.oauth\.clientId"):
                await slash(session, "/mcp login docs")
        port = free_port()
        add_remote(project, server, oauth={"clientId": "me", "clientSecret": "s", "scope": "a b", "callbackPort": port})
        async with project.open("Not yet.", Call("mcp_call", name="docs_echo")) as (session, run):
            await session.prompt("One.")
            await slash(session, "/mcp login docs")
            await session.prompt("Two.")
    [asked] = server.authorizations
    assert (asked["client_id"], asked["scope"], server.grants[0]["authorization"]) == ("me", "a b", "Basic bWU6cw==")
    assert asked["redirect_uri"] == f"http://127.0.0.1:{port}/mcp/oauth/callback" and run.outputs == ["echo got {}"]


@pytest.mark.anyio
async def test_oauth_can_be_turned_off(project):
    with RemoteServer(protected=True) as server:
        add_remote(project, server, oauth=False)
        async with project.open() as (session, _):
            assert "HTTP 401" in (await slash(session, "/mcp")).text
            with pytest.raises(Exception, match="does not use OAuth"):
                await slash(session, "/mcp login docs")


def test_only_the_server_itself_may_name_another_issuer(project):
    with RemoteServer(protected=True) as server, RemoteServer() as other:
        add_remote(project, server)
        server.issuer = other.issuer = f"{server.origin}/oauth"
        server.authority = other.origin
        assert "different issuer" in project.cli("mcp", "login", "docs").stderr and not other.authorizations
        server.authority = server.origin
        assert "Signed in" in project.cli("mcp", "login", "docs").stdout
        server.token = "expired"
        assert project.run(Call("docs_echo")).outputs == ["echo got {}"]


def test_an_address_of_the_older_transport_is_explained(project):
    with RemoteServer() as server:
        server.status = 405
        add_remote(project, server, url=f"{server.origin}/sse")
        assert "Try the address with /mcp" in project.run().alerts
