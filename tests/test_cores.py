import os
import subprocess
import sys

import pytest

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
