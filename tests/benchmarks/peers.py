"""Times skillgen and its peers on the same skills, taking turns in one run. Needs Linux.

Usage: python -m tests.benchmarks.peers [CLONES] [--sizes 1000 10000] [--runs 15] [--with ruler ...]
                                        [--also NAME=EXECUTABLE ...]

CLONES holds a git clone at OWNER/REPO for each real repository. `python -m tests.clients.install` gets `gh`.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import packs
from tests.benchmarks.timing import BENCH, Run, install, install_skillgen, timed
from tests.clients.install import program
from tests.clients.node import npm_install
from tests.trees import write_tree

NPM_PINS = {"rulesync": "17.0.0", "skills": "1.7.4", "@intellectronica/ruler": "0.3.44"}
APM_PIN = "apm-cli==0.35.0"
JOBS = ("write", "rerun")
LEAST_RUNS = 3


class Tool(NamedTuple):
    name: str
    command: str
    skills_in: str = ""
    files: tuple = ()


TOOLS = [
    Tool("skillgen", "skillgen emit --pack ../pack"),
    Tool("gh", "gh skill install ../pack --from-local --all --agent claude-code --force"),
    Tool("cp", "cp -r ../pack/skills .claude/", files=((".claude/.keep", ""),)),
]
SLOWER_TOOLS = [
    Tool(
        "ruler",
        "ruler apply --agents claude --local-only --no-mcp --no-gitignore --no-backup",
        ".ruler/skills",
        ((".ruler/AGENTS.md", "# Rules\n"),),
    ),
    Tool("skills", "skills add ../pack -s * -a claude-code --copy -y"),
    Tool("rulesync", "rulesync generate -t claudecode -f skills", ".rulesync/skills"),
    Tool(
        "apm",
        "apm install",
        files=(
            ("apm.yml", "name: bench\nversion: 1.0.0\ntargets: [claude]\ndependencies: {apm: [../pack]}\n"),
        ),
    ),
]


def inputs(options, scratch):
    """Each input's name and folder. The folder is named "pack", and stands alone in another."""
    for clone in sorted(options.clones.glob("*/*")) if options.clones else ():
        folder = scratch / f"{clone.parent.name}+{clone.name}/pack"
        yield f"{clone.parent.name}/{clone.name}", shutil.copytree(clone, folder, symlinks=True)
    for size in options.sizes:
        yield f"{size:,} skills of 4 KB", packs.ready_made(scratch / f"{size}/pack", size, options.seed)


def measure(pack, tools, path, options):
    """The median of each job and tool. A tool that runs out of patience has none."""
    write_tree(pack, {"apm.yml": "name: pack\nversion: 1.0.0\n"})
    wanted = len(list(pack.glob("skills/*/SKILL.md")))
    found, too_slow = defaultdict(list), set()
    deadline = time.monotonic() + options.seconds
    for number in range(options.runs):
        if number >= LEAST_RUNS and time.monotonic() > deadline:
            break
        for tool in (it for it in tools if it.name not in too_slow):
            folder = pack.parent / f"{tool.name}{number}"
            subprocess.run(["git", "init", "--quiet", folder], check=True)
            write_tree(folder, dict(tool.files))
            packs.warm(pack / "skills")
            if tool.skills_in:
                shutil.copytree(pack / "skills", folder / tool.skills_in)
            for job in JOBS:
                if not (run := timed(tool.command.split(), folder, path, options.patience)):
                    too_slow.add(tool.name)
                    break
                found[job, tool.name].append(run)
                assert len(list(folder.glob(".claude/skills/*/SKILL.md"))) >= wanted, tool.name
    return {key: Run(*map(median, zip(*runs, strict=True))) for key, runs in found.items()}


def row(name, found, tools):
    def pair(values, spec):
        return " / ".join(format(value, spec) for value in values)

    timings = {it.name: [found.get((job, it.name)) for job in JOBS] for it in tools}
    cells = [
        pair((it.seconds for it in runs), ".3f") if all(runs) else "too slow" for runs in timings.values()
    ]
    ours, theirs = timings["skillgen"], timings["gh"]
    if all([*ours, *theirs]):
        cells.append(pair((gh.seconds / it.seconds for it, gh in zip(ours, theirs, strict=True)), ".2f"))
        cells.append(pair((max(it.mebibytes for it in runs) for runs in (ours, theirs)), ".0f"))
    return f"| {name} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="?")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--seconds", type=int, default=30, help=f"for an input, after {LEAST_RUNS} runs")
    parser.add_argument(
        "--also", nargs="+", default=[], metavar="NAME=EXECUTABLE", help="other releases of skillgen"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=int, default=40, help="seconds after which a tool is left out")
    parser.add_argument(
        "--with", dest="others", nargs="+", default=[], choices=[it.name for it in SLOWER_TOOLS]
    )
    options = parser.parse_args()
    tools = TOOLS + [tool for tool in SLOWER_TOOLS if tool.name in options.others]
    for name, executable in (it.split("=", 1) for it in options.also):
        tools.append(Tool(name, f"{Path(executable).absolute()} emit --pack ../pack"))
    path = [install_skillgen(), program("gh").parent]
    if set(options.others) - {"apm"}:
        path += npm_install(BENCH / "npm", NPM_PINS)
    if "apm" in options.others:
        path.append(install("apm", APM_PIN))
    headings = ["Input", *(tool.name for tool in tools), "Speed against gh", "Peak MiB, skillgen / gh"]
    print(f"Seconds to write / to rerun\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    # Nothing is deleted until the end: ext4 is slow to create files just after many were removed.
    with tempfile.TemporaryDirectory() as scratch:
        for name, pack in inputs(options, Path(scratch)):
            print(row(name, measure(pack, tools, path, options), tools), flush=True)


if __name__ == "__main__":
    main()
