"""`skillgen.testing`, driven by a real pytest run as an author would drive it."""

import os
import subprocess
import sys

import pytest

from tests.trees import read_tree, skill, write_tree

TEST = """
from skillgen.testing import assert_snapshot

def test_pack(snapshot):
    assert_snapshot(snapshot, "{folder}", packs="..")
"""


@pytest.fixture
def run(here):
    files = {f"skills/{name}/SKILL.md": skill(name) for name in "abc"}
    files |= {"pack.yaml": "name: p\n", "skills/a/run.sh": "x\n", "skills/a/a.png": b"\0\xff"}
    write_tree(here, {**files, "tests/test_pack.py": TEST.format(folder="trees/claude")})
    os.chmod("skills/a/run.sh", 0o755)

    def run_pytest(*args, code=0):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "syrupy", "-p", "xdist.plugin", *args]
        env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run_pytest


@pytest.mark.parametrize("workers", ["0", "2"])
def test_every_kind_of_difference_fails_until_the_snapshot_is_updated(run, here, workers):
    tree = here / "tests/trees/claude"
    assert "a/SKILL.md: missing from the snapshot" in run(code=1)
    run("-n", workers, "--snapshot-update")
    assert read_tree(tree, manifest=True) == read_tree("skills")
    write_tree(tree, {"a/SKILL.md": skill("a", "Old.\n"), "b/SKILL.md": skill("b").replace("\n", "\r\n")})
    write_tree(tree, {"gone/SKILL.md": "x", "a/a.png": b"\0"})
    (tree / "c/SKILL.md").unlink()
    (tree / "a/run.sh").chmod(0o644)
    said = run("-n", workers, code=1)
    for part in (
        "-Old.",
        "+Do it.",
        "-Do it.\\r",
        "gone/SKILL.md: no longer",
        "c/SKILL.md: missing",
        "Binary",
    ):
        assert part in said
    assert os.name == "nt" or "a/run.sh: the exec bit is missing" in said
    assert "1 snapshot updated" in run("-n", workers, "--snapshot-update")
    assert read_tree(tree) == read_tree("skills")
    assert "1 snapshot passed" in run("-n", workers)


@pytest.mark.parametrize(("folder", "said"), [(".", "not a skill"), ("../skills", "holds sources")])
def test_an_update_of_a_mistyped_folder_deletes_nothing(run, here, folder, said):
    write_tree(here, {"tests/test_pack.py": TEST.format(folder=folder)})
    before = read_tree(here)
    assert said in run("--snapshot-update", code=1)
    assert before.items() <= read_tree(here).items()
