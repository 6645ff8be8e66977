"""Plays a story of `test_same_messages.py` in one process, since starting Python under Wine is slow."""

import contextlib
import pickle
import shlex
import sys
from pathlib import Path

from click.testing import CliRunner

from skillgen.cli.main import main


def save(files):
    for name, content in files.items():
        path = Path("app", Path(name).expanduser())
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def run(folder, args):
    with contextlib.chdir(Path("app", folder)):
        done = CliRunner().invoke(main, args, catch_exceptions=False)
    assert "Usage:" not in done.stderr, done.stderr
    return f"$ {shlex.join(args)}  # {done.exit_code}\n{done.stdout}{done.stderr}"


if __name__ == "__main__":
    for step in pickle.loads(Path(sys.argv[1]).read_bytes()):
        if isinstance(step, dict):
            save(step)
        else:
            sys.stdout.buffer.write(run(*step).encode())
