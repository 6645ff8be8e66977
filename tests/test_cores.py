import os
import subprocess
import sys

import pytest

from tests.processes import run_skillgen
from tests.trees import read_tree, write_tree

# In a process of its own, since no child is forked beside the threads of a test runner.
PROGRAM = """
import os
from skillgen.cores import on_two_cores
parent = os.getpid()
def work(item):
    if os.getpid() != parent and {child_dies}:
        os._exit(9)
    return item, os.getpid()
items, pids = zip(*on_two_cores(work, range(1001)))
print(items == tuple(range(1001)), len(set(pids)))
"""


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores on Linux"
)
@pytest.mark.parametrize(("child_dies", "processes"), [(False, 2), (True, 1), ("item > 500", 2)])
def test_all_results_come_back_in_order_even_if_the_child_dies(child_dies, processes):
    said = subprocess.check_output([sys.executable, "-c", PROGRAM.format(child_dies=child_dies)], text=True)
    assert said == f"True {processes}\n"


def test_a_large_run_gives_the_same_files_and_faults_on_one_core_as_on_two(here):
    files = {f"skills/s{n}/SKILL.md.jinja": f"{{{{ {n} * 2 }}}}" for n in range(450)}
    write_tree("p", {"pack.yaml": "name: p", "skills/s7/r.txt": "r", **files})
    one_core = (
        {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
        if sys.platform == "linux"
        else {}
    )
    (
        run_skillgen("emit", "--pack", "p", "--out", "two"),
        run_skillgen("emit", "--pack", "p", "--out", "one", **one_core),
    )
    assert read_tree("two", manifest=True) == read_tree("one", manifest=True)
    assert read_tree("two")["s449/SKILL.md"].endswith(b"\n898\n")
    write_tree("p", dict.fromkeys(files, "{{ nope }}"))
    assert run_skillgen("list", "--pack", "p").stderr == run_skillgen("emit", "--pack", "p").stderr != ""
