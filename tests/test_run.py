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
def kept_waiting(*command, held="."):
    """A command that has started, and gets its turn only once the block has ended."""
    with locked([held], writing=True):
        process = subprocess.Popen([*COMMAND, *command])
        while not any(
            "->" in row and f" {process.pid} " in row for row in Path("/proc/locks").read_text().split("\n")
        ):
            assert process.poll() is None
            time.sleep(0.01)
        yield
    assert process.wait(60) == 0


def test_a_run_reads_its_packs_only_once_it_has_its_turn(cli):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/greet/SKILL.md": skill("greet")})
    with kept_waiting("emit"):
        write_tree(".skillgen", {"overlays/greet.md": "Adopted meanwhile.\n"})
    assert "Adopted meanwhile." in emitted()


def test_a_waiting_run_follows_an_update_that_overtook_it(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url, "--no-emit")
    repo.publish(saying("Newer."))
    lock = Path("skillgen.lock")
    old = lock.read_bytes()
    cli("update", "--no-emit")
    new = lock.read_bytes()
    lock.write_bytes(old)
    with kept_waiting("emit"):
        lock.write_bytes(new)
    assert "Newer." in emitted()


def test_a_waiting_run_follows_a_change_of_targets(cli):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/greet/SKILL.md": skill("greet")})
    with kept_waiting("emit"):
        write_tree(".", {"skillgen.yaml": "packs: [./p]\ntargets: [codex]\n"})
    assert (list(read_tree(".agents/skills")), read_tree(".claude")) == (["greet/SKILL.md"], {})


def test_add_waits_for_a_folder_that_the_project_gains(cli):
    write_tree(".", {"p/greet/SKILL.md": skill("greet")})
    with kept_waiting("add", "./p", "--target", "codex", held=".agents/skills"):
        assert not read_tree(".agents")
    assert list(read_tree(".agents/skills")) == ["greet/SKILL.md"]


def test_a_project_can_be_its_own_output_folder(cli):
    write_tree(".", {"skillgen.yaml": "packs: [base]\n"})
    cli("emit", "--out", ".")
    assert Path("api-design/SKILL.md").is_file()
