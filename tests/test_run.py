import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from skillgen.files.folder_lock import locked
from tests.processes import COMMAND
from tests.sources.publishing import PACK, emitted, repo, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
pytestmark = pytest.mark.skipif(not os.path.exists("/proc/locks"), reason="watches Linux's table of locks")


@contextmanager
def emit_kept_waiting():
    """An `emit` that has started, and gets its turn only once the block has ended."""
    with locked([".claude/skills"], writing=True):
        process = subprocess.Popen([*COMMAND, "emit"])
        while not any(
            "->" in row and f" {process.pid} " in row for row in Path("/proc/locks").read_text().split("\n")
        ):
            assert process.poll() is None
            time.sleep(0.01)
        yield
    assert process.wait(60) == 0


def test_a_run_reads_its_packs_only_once_it_has_its_turn(cli):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/greet/SKILL.md": skill("greet")})
    with emit_kept_waiting():
        write_tree(".skillgen", {"overlays/greet.md": "Adopted meanwhile.\n"})
    assert "Adopted meanwhile." in emitted()


def test_a_waiting_run_follows_an_update_that_overtook_it(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url, "--no-emit")
    repo.publish(saying("Newer."))
    with emit_kept_waiting():
        cli("update", "--no-emit")
    assert "Newer." in emitted()


def test_a_waiting_run_follows_a_change_of_targets(cli):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/greet/SKILL.md": skill("greet")})
    with emit_kept_waiting():
        write_tree(".", {"skillgen.yaml": "packs: [./p]\ntargets: [codex]\n"})
    assert (list(read_tree(".agents/skills")), read_tree(".claude")) == (["greet/SKILL.md"], {})
