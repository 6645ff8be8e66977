"""Times skillgen and its peers on the same skills, taking turns in one run. Needs Linux.

Usage: python -m tests.benchmarks.peers [--sizes 20 1000 10000] [--runs 5] [--plot docs/speed.svg]
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import packs
from tests.benchmarks.plot import plot
from tests.benchmarks.timing import BENCH, Run, install, install_skillgen, timed
from tests.clients.node import npm_install
from tests.trees import write_tree

NPM_PINS = {"rulesync": "17.0.0", "skills": "1.7.4", "@intellectronica/ruler": "0.3.44"}
APM_PIN = "apm-cli==0.35.0"


class Tool(NamedTuple):
    name: str
    write: str
    check: str = ""
    skills_in: str = ""
    files: tuple = ()


TOOLS = [
    Tool("skillgen", "skillgen emit --pack ../pack", "skillgen check --pack ../pack"),
    Tool(
        "ruler",
        "ruler apply --agents claude --local-only --no-mcp --no-gitignore --no-backup",
        skills_in=".ruler/skills",
        files=((".ruler/AGENTS.md", "# Rules\n"),),
    ),
    Tool("skills", "skills add ../pack -s * -a claude-code --copy -y"),
    Tool(
        "rulesync",
        "rulesync generate -t claudecode -f skills",
        "rulesync generate -t claudecode -f skills --check",
        ".rulesync/skills",
    ),
    Tool(
        "apm",
        "apm install",
        files=(
            ("apm.yml", "name: bench\nversion: 1.0.0\ntargets: [claude]\ndependencies: {apm: [../pack]}\n"),
        ),
    ),
    Tool("cp -r", "cp -r ../pack/skills .claude/", files=((".claude/.keep", ""),)),
]
GOALS = {"first emit": ("ruler", "skills"), "emit, no change": ("ruler", "skills"), "check": ("rulesync",)}


def measure(size, runs, tools, path, patience, seed):
    found = defaultdict(list)
    # Nothing is deleted until the end: ext4 is slow to create files just after many were removed.
    with tempfile.TemporaryDirectory() as scratch:
        pack = packs.ready_made(Path(scratch, "pack"), size, seed)
        write_tree(pack, {"apm.yml": "name: pack\nversion: 1.0.0\n"})
        for number in range(runs):
            for tool in [tool for tool in tools if None not in found["first emit", tool.name]]:
                folder = Path(scratch, f"{tool.name.split()[0]}{number}")
                folder.mkdir()
                write_tree(folder, dict(tool.files))
                packs.warm(pack)
                if tool.skills_in:
                    shutil.copytree(pack / "skills", folder / tool.skills_in)
                for job, command in zip(GOALS, [tool.write, tool.write, tool.check], strict=True):
                    if command:
                        found[job, tool.name].append(run := timed(command.split(), folder, path, patience))
                        if not run:
                            break
                        assert len(list(folder.glob(".claude/skills/*/SKILL.md"))) == size, tool.name
    return {
        key: None if None in all_runs else Run(*map(median, zip(*all_runs, strict=True)))
        for key, all_runs in found.items()
        if all_runs
    }


def report(results, tools, patience):
    names = [tool.name for tool in tools]
    print("| Job | Skills |", " | ".join(names), "| Ratio |\n|" + "---|" * (len(names) + 3))
    for job, rivals in GOALS.items():
        for size, found in results.items():
            cells = [
                ""
                if (job, n) not in found
                else f"{found[job, n].seconds:.3f}"
                if found[job, n]
                else f"over {patience}"
                for n in names
            ]
            best = min((found[job, rival].seconds for rival in rivals if found.get((job, rival))), default=0)
            print(
                f"| {job} | {size:,} |",
                " | ".join(cells),
                f"| {best / found[job, 'skillgen'].seconds:.1f}x |",
            )
    for size, found in results.items():
        peaks = [
            max((run.mebibytes for (_, tool), run in found.items() if run and tool == n), default=0)
            for n in names
        ]
        print(f"| peak MiB | {size:,} |", " | ".join(f"{peak:.0f}" if peak else "" for peak in peaks), "| |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 1000, 10_000])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--patience", type=int, default=40, help="seconds after which a tool is left out of a size"
    )
    parser.add_argument("--without", nargs="+", default=[], metavar="TOOL")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    tools = [tool for tool in TOOLS if tool.name not in options.without]
    path = [install_skillgen(), *npm_install(BENCH / "npm", NPM_PINS)]
    path += [] if "apm" in options.without else [install("apm", APM_PIN)]
    results = {
        size: measure(size, options.runs, tools, path, options.patience, options.seed)
        for size in options.sizes
    }
    report(results, tools, options.patience)
    if options.plot:
        options.plot.write_text(plot(results, GOALS), encoding="utf-8")


if __name__ == "__main__":
    main()
