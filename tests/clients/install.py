"""`python -m tests.clients.install` gets what the tests marked `clients` need, into .tools/ or $SKILLGEN_TOOLS.

Claude Code is not here: it comes inside claude-agent-sdk, which the `dev` extra pins.
"""

import os
import shutil

from tests.clients.conda_forge import conda_install, has_programs
from tests.clients.node import TOOLS, apt_install, find_node, has_pins, npm_install

FOLDER = TOOLS / "clients"
PINS = {
    "@google/gemini-cli": "0.72.0",
    "@openai/codex": "0.177.4",
    "opencode-ai": "1.19.5",
    "playwright-core": "1.64.1",
    "skills": "1.8.1",
}
PROGRAMS = TOOLS / "programs"
PROGRAM_PINS = {"actionlint": "1.7.12", "gh": "2.102.0"}
FORGE = TOOLS / "forge"
# Renovate needs a newer Node than the clients do.
FORGE_PINS = {"gitea": "1.25.5", "nodejs": "24.16.0"}
RENOVATE = TOOLS / "renovate"
RENOVATE_PINS = {"renovate": "44.121.2"}
MISSING = "is not installed: run `python -m tests.clients.install`"


def search_path():
    """A PATH on which the pinned clients, and the Node that runs them, come first."""
    node = find_node()
    assert node, f"Node 22 {MISSING}"
    assert has_pins(FOLDER, PINS), f"a pinned client {MISSING}"
    # opencode-ai's own command works only after its install script, which we do not run.
    opencode = sorted(FOLDER.glob("node_modules/opencode-*-*/bin"), key=lambda p: "baseline" not in str(p))
    return os.pathsep.join(map(str, [*opencode, FOLDER / "node_modules/.bin", node.parent, os.defpath]))


def program(name):
    assert has_programs(PROGRAMS, PROGRAM_PINS), f"{name} {MISSING}"
    return PROGRAMS / "bin" / name


def forge_program(name):
    assert has_programs(FORGE, FORGE_PINS), f"{name} {MISSING}"
    return FORGE / "bin" / name


def renovate():
    """The command that runs it."""
    assert has_pins(RENOVATE, RENOVATE_PINS), f"Renovate {MISSING}"
    return [forge_program("node"), RENOVATE / "node_modules/.bin/renovate"]


def main():
    for prefix, pins in ((PROGRAMS, PROGRAM_PINS), (FORGE, FORGE_PINS)):
        if not has_programs(prefix, pins):
            conda_install(prefix, [f"{name}={version}" for name, version in pins.items()])
    npm_install(FOLDER, PINS)
    npm_install(RENOVATE, RENOVATE_PINS, forge_program("node"))
    if not shutil.which("ssh"):
        apt_install("openssh-client")
    if not shutil.which("chromium"):
        apt_install("chromium")
    print(f"the clients are in {FOLDER}")


if __name__ == "__main__":
    main()
