import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from skillgen.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# These need Wine, and run only when they are named.
collect_ignore = ["windows"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, with a home folder of its own beside it."""
    folder, home = tmp_path / "here", tmp_path / "home"
    folder.mkdir()
    home.mkdir()
    monkeypatch.chdir(folder)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "AppData/Local"))
    for name in ("CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def cli(here):
    """Runs `skillgen` in process, in `here`, and asserts on its exit status."""

    def run(*args, code=0, input=None):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(autouse=True)
def _git_stays_on_this_machine(monkeypatch):
    """A mistyped folder such as `a/b` reads as an address. skillgen allows plain http only for loopback."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")


@pytest.fixture(autouse=True)
def _outside_xdist(monkeypatch):
    """A pytest that a test starts would take itself for one of our workers, and print no snapshot report."""
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.delenv("PYTEST_XDIST_WORKER_COUNT", raising=False)
