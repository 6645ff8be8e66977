"""Runs Python for Windows under Wine: `python -m tests.windows.wine -m skillgen --help`."""

import os
import subprocess
import sys

from tests.clients.node import TOOLS

PYTHON = TOOLS / "windows/python"
PREFIX = TOOLS / "windows/wine"
INSTALLED = TOOLS / "windows/installed.json"
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # Wine's own C runtime fails on a lock that another process holds. The other two would ask to be downloaded.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=",
    # Wine reads file names in this encoding. Python still sees Windows's code page 1252.
    "LC_ALL": "C.UTF-8",
}


def start_python(*args, env=None, **options):
    """Windows's Python cannot start on this system's terminals and files, so all its streams are pipes."""
    assert INSTALLED.exists(), "Python for Windows is not installed: run `python -m tests.windows.install`"
    command = ["wine", PYTHON / "python.exe", *map(str, args)]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, env=os.environ | ENVIRONMENT | (env or {}), **streams | options)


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
