"""Times whole processes, with skillgen installed from the checkout as a user would install it."""

import os
import shutil
import subprocess
import sys
import venv
from typing import NamedTuple

from tests.clients.node import TOOLS
from tests.trees import ROOT

BENCH = TOOLS / "bench"
OFFLINE = ["unshare", "--map-root-user", "--net"]
# A child's peak memory counts its parent's, so a small process stands between us and the one that is measured.
_STOPWATCH = """
import os, signal, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in (0, 1, 2)]
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=quiet, setpgroup=0)
signal.signal(signal.SIGALRM, lambda *_: os.killpg(child, signal.SIGKILL))
signal.alarm(int(sys.argv[1]))
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def install(name, *requirements):
    """A virtual environment of its own. Returns its folder of commands."""
    folder = BENCH / name
    if not (folder / "bin/pip").exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
    return folder / "bin"


def install_skillgen():
    shutil.rmtree(ROOT / "build", ignore_errors=True)
    return install("skillgen", ROOT)


def environment_for(folder, path):
    """Nothing of ours, and a home folder that belongs to this project alone."""
    home = folder.parent / f"{folder.name}-home"
    home.mkdir(exist_ok=True)
    return {
        "PATH": os.pathsep.join([*map(str, path), os.defpath]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        "DISABLE_TELEMETRY": "1",
        "GH_TELEMETRY": "0",
        "GH_NO_UPDATE_NOTIFIER": "1",
    }


def timed(command, folder, path, patience=120):
    """With no network, and like a user's run with no flush of the disk. None if it runs out of patience."""
    environment = environment_for(folder, path)
    stopwatch = [*OFFLINE, sys.executable, "-SI", "-c", _STOPWATCH, str(patience)]
    said = subprocess.check_output([*stopwatch, *map(str, command)], cwd=folder, env=environment, text=True)
    seconds, cpu_seconds, mebibytes, status = map(float, said.split())
    if seconds >= patience:
        return None
    if status:
        raise SystemExit(f"{command} failed in {folder}")
    return Run(seconds, cpu_seconds, mebibytes)
