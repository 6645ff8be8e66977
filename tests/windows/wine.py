"""Runs Python for Windows under Wine: `python -m tests.windows.wine -m skillgen --help`."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.clients.node import TOOLS
from tests.windows.git_bridge import serving_git

PYTHON = TOOLS / "windows/python"
PREFIX = TOOLS / "windows/wine"
GIT = TOOLS / "windows/git"
INSTALLED = TOOLS / "windows/installed.json"
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # Wine's own C runtime fails on a lock that another process holds. The other two would ask to be downloaded.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=",
    # Wine reads file names in this encoding. Python still sees Windows's code page 1252.
    "LC_ALL": "C.UTF-8",
    # Compiling every module at every start would take most of the tests' time.
    "PYTHONDONTWRITEBYTECODE": "",
}


@contextmanager
def start_python(*args, env=None, **options):
    """Windows's Python cannot start on this system's terminals and files, so all its streams are pipes."""
    assert INSTALLED.exists(), "Python for Windows is not installed: run `python -m tests.windows.install`"
    command = ["wine", PYTHON / "python.exe", *map(str, args)]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with serving_git(PREFIX) as bridge:
        env = os.environ | ENVIRONMENT | {"LENT_GIT": bridge, "WINEPATH": on_drive_z(GIT)} | (env or {})
        with subprocess.Popen(command, env=env, **streams | options) as process:
            yield process


def on_drive_z(path):
    """What Windows programs call a path of this system."""
    return "Z:" + os.path.abspath(path).replace("/", "\\")


def main():
    with start_python(*sys.argv[1:], stderr=subprocess.STDOUT) as process:
        process.stdin.close()
        while data := process.stdout.read1():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
