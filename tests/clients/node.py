"""Gets a Node 22, and installs pinned npm packages with it. Quick when both are already there."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.clients.conda_forge import conda_install
from tests.trees import ROOT

TOOLS = Path(os.environ.get("SKILLGEN_TOOLS") or ROOT / ".tools").absolute()
_OLDEST = (22, 20)
_NPM_FLAGS = ("--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")


def npm_install(folder, pins, node=None):
    """Installs `pins`, a dict of name to version, into `folder`. Returns the PATH entries that run them."""
    folder, node = Path(folder).absolute(), node or get_node()
    if not has_pins(folder, pins):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "installed.json").unlink(missing_ok=True)
        (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": pins}))
        path = os.pathsep.join([str(node.parent), os.environ["PATH"]])
        npm = shutil.which("npm", path=path) or _apt_npm()
        subprocess.run(
            [npm, "install", *_NPM_FLAGS], cwd=folder, env={**os.environ, "PATH": path}, check=True
        )
        # Written last, so that an interrupted install does not pass for a finished one.
        (folder / "installed.json").write_text(json.dumps(pins))
    return [folder / "node_modules" / ".bin", node.parent]


def has_pins(folder, pins):
    stamp = Path(folder, "installed.json")
    return stamp.exists() and json.loads(stamp.read_text()) == pins


def find_node():
    """Our own Node, or the system's if that is new enough; else None."""
    own = [TOOLS / "node/bin/node", TOOLS / "node-from-npm/node_modules/node/bin/node"]
    for node in map(shutil.which, [*own, "node"]):
        said = node and subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if said and tuple(map(int, said.lstrip("v").split(".")[:2])) >= _OLDEST:
            return Path(node)
    return None


def get_node():
    if node := find_node():
        return node
    if shutil.which("micromamba"):
        conda_install(TOOLS / "node", ["nodejs>=22.20,<23"])
    else:
        # This package's install script is what puts its binary in place.
        command = [shutil.which("npm") or _apt_npm(), "install", "--prefix", TOOLS / "node-from-npm"]
        subprocess.run([*command, *_NPM_FLAGS[1:], "node@22"], check=True)
    if not (node := find_node()):
        raise SystemExit("no Node 22.20 or later could be installed: put one on PATH")
    return node


def apt_install(*packages):
    if not shutil.which("apt-get"):
        raise SystemExit(f"{packages[0]} is missing: install it, and put it on PATH")
    as_root = ["sudo"] if os.geteuid() else []
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "--yes", "--no-install-recommends", *packages], check=True)


def _apt_npm():
    apt_install("npm")
    return "npm"
