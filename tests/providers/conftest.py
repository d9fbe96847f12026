import socket

import pytest


@pytest.fixture
def closed_url():
    """An address where nothing listens, held so that nothing else can."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("dropstone_plugins.providers.shared.failures.FIRST_WAIT", 0.001)
