import pytest


@pytest.fixture(autouse=True)
def _outside_xdist(monkeypatch):
    """A pytest that a test starts would take itself for one of our workers, and print no snapshot report."""
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.delenv("PYTEST_XDIST_WORKER_COUNT", raising=False)
