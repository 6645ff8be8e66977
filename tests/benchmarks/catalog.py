"""Times a large catalogue: opening it, searching it, and the memory of the process.

Usage: python tests/benchmarks/catalog.py [--skills 10000] [--runs 5] [--folder DIR]

The skills are emitted by skillgen, so they have a manifest. Their words are drawn from the built-in packs at
their natural frequency, so common words match thousands of skills. Each run is a new process, with the
files in the system's cache. Searching and loading are in CPU time.
`--folder` measures skills that you already have instead. Needs Linux or macOS.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

HERE = Path(__file__).parent
GOALS = {"open, s": 1, "warm search, 95th percentile, ms": 10, "peak memory, MiB": 100}


def write_skills(count, scratch):
    sources = sorted((HERE.parent.parent / "templates/packs").rglob("SKILL.md*"))
    words = re.findall("[a-z]{2,}", " ".join(path.read_text(encoding="utf-8") for path in sources).lower())
    nouns = sorted({word for word in words if 4 < len(word) < 20})
    draw = random.Random(0).choices
    for number in range(count):
        folder = scratch / "pack/skills" / "-".join([*draw(nouns, k=2), str(number)])
        folder.mkdir(parents=True)
        head = (
            f"description: {' '.join(draw(words, k=50))}\nauto-load-triggers: {', '.join(draw(nouns, k=3))}"
        )
        body = " ".join(draw(words, k=700))
        (folder / "SKILL.md.jinja").write_text(f"---\n{head}\nallowed-tools: Read, Grep\n---\n{body}\n")
    (scratch / "pack/pack.yaml").write_text("name: large\nversion: 1.0.0\n")
    emit = [sys.executable, "-m", "skillgen", "emit", "--pack", "./pack", "--out", "out"]
    subprocess.run(emit, cwd=scratch, check=True, capture_output=True)
    return scratch / "out"


def seconds(job, *arguments):
    """Of CPU."""
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def measure(folder):
    start = time.perf_counter()
    from skillgen_agents import Catalog

    imported, cpu = time.perf_counter(), time.process_time()
    catalog = Catalog.from_paths([folder])
    opened, cpu = time.perf_counter(), time.process_time() - cpu
    lines = [
        line for path in sorted(HERE.glob("queries/*.tsv")) for line in path.read_text("utf-8").split("\n")
    ]
    queries = [line.split("\t")[0] for line in lines if "\t" in line]
    first = seconds(catalog.search, queries[0])
    warm = [1000 * seconds(catalog.search, query) for query in queries]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "skills": len(catalog),
        "import, s": imported - start,
        "open, s": opened - imported,
        "open, CPU s": cpu,
        "first search, which builds the index, s": first,
        "warm search, median, ms": median(warm),
        "warm search, 95th percentile, ms": quantiles(warm, n=20)[-1],
        "warm search, slowest, ms": max(warm),
        "load one skill, ms": 1000 * seconds(catalog.load, catalog.offered[-1].name),
        "peak memory, MiB": peak,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--skills", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure(options.folder)))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or write_skills(options.skills, Path(scratch))
        child = [sys.executable, __file__, "--child", "--folder", folder]
        runs = [json.loads(subprocess.check_output(child)) for _ in range(options.runs)]
    figures = {name: median(run[name] for run in runs) for name in runs[0]}
    print(f"Medians of {options.runs} runs")
    for name, value in figures.items():
        print(f"{value:10.2f}  {name}" + (f" (goal: under {GOALS[name]})" if name in GOALS else ""))
    return 0 if all(figures[name] < goal for name, goal in GOALS.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
