import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(dropstone_project):
    return dropstone_project


@pytest.fixture
def anyio_backend():
    return "asyncio"
