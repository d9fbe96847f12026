import os
import socket
import ssl

import pytest

from dropstone.testing import Call, Raw, ScriptedModel
from dropstone_plugins.common.http import http_client, httpx, new_client

pytestmark = pytest.mark.anyio


async def test_one_client_serves_a_session_and_its_subagents_and_then_closes(project):
    async with project.open() as (session, _):
        async with session.app.open_session(parent=session) as child:
            client = http_client(child)
        assert client is http_client(session) and not client.is_closed
    assert client.is_closed


def test_a_turn_uses_one_connection_and_no_certificates(project, monkeypatch):
    accepted, accept = [], socket.socket.accept
    monkeypatch.setattr(socket.socket, "accept", lambda self: accepted.append(1) or accept(self))
    monkeypatch.setattr(ssl, "create_default_context", None)
    run = project.run(Call("read", filePath="."), Call("read", filePath="missing"))
    assert (len(run.requests), len(accepted)) == (3, 1)


async def test_the_proxy_is_used_except_for_loopback(project):
    project.model.pages["/page"] = {"from": "server"}
    with ScriptedModel() as proxy:
        proxy.pages["http://models.invalid/page"] = {"from": "proxy"}
        os.environ["HTTP_PROXY"] = proxy.url.removesuffix("/v1").removeprefix("http://")
        async with new_client() as client:
            assert (await client.get(project.model.url.replace("/v1", "/page"))).json() == {"from": "server"}
            assert (await client.get("http://models.invalid/page")).json() == {"from": "proxy"}


async def test_a_proxy_setting_that_cannot_work_is_an_http_error(project):
    os.environ["ALL_PROXY"] = "gopher://proxy.invalid"
    async with new_client() as client:
        with pytest.raises(httpx.ProxyError, match="proxy variables"):
            await client.get("http://models.invalid/")


async def test_cookies_are_not_kept(project):
    project.model.aside = Raw("", headers={"set-cookie": "who=me"})
    async with new_client() as client:
        for _ in range(2):
            await client.post(project.model.url, json={})
    assert "cookie" not in project.model.headers[1]
