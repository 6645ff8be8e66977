"""Runs `skillgen` as a real process."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "skillgen"]


def run_skillgen(*args, env=None, **options):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        [*COMMAND, *map(str, args)],
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
