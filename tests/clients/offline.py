"""Runs a probe of a real client in a process that has no key and can reach only a mock.

The process gets an empty environment, a scratch home and, where the system allows one, a network namespace.
The mock starts inside it, since a namespace has a loopback interface of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

from tests.agents.scripted.loopback import KEY, offline_environment, serve
from tests.agents.scripted.namespace import raise_loopback
from tests.agents.scripted.script import Script
from tests.clients.node import TOOLS
from tests.trees import ROOT


@cache
def _namespace():
    for flags in ("-n", "-rn") if sys.platform == "linux" else ():
        if subprocess.run(f"unshare {flags} true", shell=True, capture_output=True).returncode == 0:
            return ["/usr/bin/env", "unshare", flags]
    return []


def offline(probe, folder, *args, path=os.defpath):
    """What `probe(*args)` returns when it runs in `folder`. Arguments and result travel as JSON."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        job = [probe.__module__, probe.__name__, str(folder), scratch, bool(_namespace()), args]
        done = subprocess.run(
            [*_namespace(), sys.executable, "-c", "from tests.clients.offline import _main; _main()"],
            input=json.dumps(job, default=str),
            cwd=ROOT,
            env={"PATH": path, "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT), "SKILLGEN_TOOLS": str(TOOLS)},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(Path(scratch, "result.json").read_text())


def run(*command):
    """Within a probe, all that a command which must succeed prints: stdout, and stderr."""
    # Into files, as some clients exit before a pipe has taken a long listing.
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, timeout=240)
        out.seek(0)
        err.seek(0)
        printed = out.read(), err.read()
    assert done.returncode == 0, "".join(printed)
    return printed


def _main():
    module, name, folder, scratch, in_namespace, args = json.load(sys.stdin)
    if in_namespace:
        raise_loopback()
    (home := Path(scratch, "home")).mkdir()
    with serve(Script({})) as url:
        os.environ.update(offline_environment(home, url), npm_config_registry=url, DO_NOT_TRACK="1")
        os.environ.update(ANTHROPIC_API_KEY=KEY, OPENAI_API_KEY=KEY, GEMINI_API_KEY=KEY, NO_COLOR="1")
        probe = getattr(import_module(module), name)
        os.chdir(folder)
        Path(scratch, "result.json").write_text(json.dumps(probe(*args)))
