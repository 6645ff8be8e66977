import os
import subprocess
from pathlib import Path

import pytest

from tests.processes import run_skillgen
from tests.sources.publishing import repo, sealed, server
from tests.windows.wine import ENVIRONMENT, on_drive_z, start_python

__all__ = ["repo", "sealed", "server"]


@pytest.fixture(scope="session", autouse=True)
def _wine_keeps_running():
    """Wine's services inherit the streams of its first program. In a test, they would hold its pipes open."""
    quiet = {"env": os.environ | ENVIRONMENT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["wine", "cmd"], stdin=subprocess.PIPE, **quiet) as waiting:
        subprocess.run(["wine", "cmd", "/c", "exit"], stdin=subprocess.DEVNULL, timeout=300, **quiet)
        yield
        assert waiting.poll() is None
        waiting.communicate(b"exit\r\n", timeout=60)


def windows_home():
    """Settings that keep Windows programs in the test's own home folder."""
    home = on_drive_z(Path.home())
    # Wine takes USERPROFILE and TEMP from its registry, so `python` sets them again once it runs.
    return {
        "USERPROFILE": home,
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": f"{home}\\AppData\\Local",
        "TMP": f"{home}\\Temp",
    }


@pytest.fixture
def python(sealed):
    """Runs Python code on Windows, with arguments, and asserts on its exit status."""
    (Path.home() / "Temp").mkdir()

    def run(source, *args, code=0, cwd=None):
        source = f"import os; os.environ.update({windows_home()!r})\n{source}"
        with start_python("-c", source, *args, cwd=cwd) as process:
            try:
                output, errors = (
                    it.decode().replace("\r\n", "\n") for it in process.communicate(timeout=300)
                )
            finally:
                process.kill()
        assert process.returncode == code, output + errors
        return subprocess.CompletedProcess(args, code, output, errors)

    return run


@pytest.fixture
def windows(python):
    """Runs `skillgen` on Windows."""
    return lambda *args, **options: python("from skillgen.__main__ import run; run()", *args, **options)


@pytest.fixture
def linux(sealed):
    def run(*args, code=0, cwd=None):
        done = run_skillgen(*args, cwd=cwd)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
