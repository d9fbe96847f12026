import pytest

from dropstone_plugins.common import watches
from dropstone_plugins.safety.checkpoints import repository


@pytest.fixture(params=["watches", "scan"])
def either_way(request, monkeypatch):
    if request.param == "scan":
        monkeypatch.setattr(watches, "can_watch", lambda root: False)


@pytest.fixture
def borrowing(monkeypatch):
    """Every repository counts as large, so its tracked files are not copied."""
    monkeypatch.setattr(repository, "LARGE_INDEX", 0)
    monkeypatch.setattr(repository, "MOST_LOOSE", -1)
