import pytest

from tests.sources.git_host import serving
from tests.sources.publishing import hub, repo, sealed, server

__all__ = ["hub", "repo", "sealed", "server"]


@pytest.fixture
def host(sealed):
    with serving() as served:
        yield served
