"""Windows refuses to replace or delete a file that another program has open."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.trees import MANIFEST, read_tree, skill, write_tree

# The file is closed during skillgen's first pause, so that no clock decides the test.
HOLDING = """
import sys, time
from skillgen.__main__ import run
held, lets_go = open(sys.argv.pop(1)), sys.argv.pop(1) == "True"
def pause(seconds):
    print("paused")
    if lets_go:
        held.close()
time.sleep = pause
run()
"""


@pytest.fixture(autouse=True)
def _changed_pack(linux):
    write_tree("p", {"a/SKILL.md": skill("a"), "a/old.txt": "Old.\n"})
    linux("emit", "--pack", "p", "--out", "out")
    write_tree("p", {"a/SKILL.md": skill("a", "New.\n")})
    Path("p/a/old.txt").unlink()


@pytest.mark.parametrize("name", ["a/SKILL.md", "a/old.txt", MANIFEST])
def test_a_file_that_is_open_for_a_moment_is_waited_for(python, name):
    assert "paused" in python(HOLDING, f"out/{name}", True, "emit", "--pack", "p", "--out", "out").stdout
    assert read_tree("out") == read_tree("p")


def test_a_file_that_stays_open_is_named_and_the_next_run_finishes(python, windows):
    done = python(HOLDING, "out/a/SKILL.md", False, "emit", "--pack", "p", "--out", "out", code=2)
    assert done.stderr.startswith("out/a/SKILL.md: cannot write it")
    windows("emit", "--pack", "p", "--out", "out")
    assert read_tree("out") == read_tree("p")


def test_runs_at_the_same_time_take_turns(windows):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: windows("emit", "--pack", "p", "--out", "out"), range(3)))
    assert sorted("up to date" in run.stdout for run in runs) == [False, True, True]
    assert read_tree("out") == read_tree("p")
