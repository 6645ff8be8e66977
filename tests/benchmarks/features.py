"""Times each feature through the command and the Python API, against a plain copy of as many skills. Needs Linux.

Usage: python -m tests.benchmarks.features [--sizes 1000 10000] [--runs 3] [--only WORD ...]
"""

import argparse
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path
from statistics import median

from tests.benchmarks import packs
from tests.benchmarks.timing import install_skillgen, timed

TARGETS = ["claude", "codex", "windsurf"]
# What is timed, its pack, the command's arguments and the same call in Python.
JOBS = [
    ("emit, ready-made", "plain", "emit --pack {}", "emit(packs=[P])"),
    ("check, ready-made", "plain", "check --pack {}", "check(packs=[P])"),
    ("emit, templates with variables and a partial", "typed", "emit --pack {}", "emit(packs=[P])"),
    ("emit, templates with a loop and a condition too", "logic", "emit --pack {}", "emit(packs=[P])"),
    ("emit, a family from one template and a YAML file", "family", "emit --pack {}", "emit(packs=[P])"),
    ("emit, overlays on a tenth", "team", "emit --pack {}", "emit(packs=[P])"),
    (
        "emit, three targets",
        "plain",
        "emit --pack {} --target " + ",".join(TARGETS),
        f"emit(packs=[P], targets={TARGETS})",
    ),
    ("emit, ten files a skill and 50 MB in 1,000", "heavy", "emit --pack {}", "emit(packs=[P])"),
    ("list", "plain", "list --pack {}", "list_skills(packs=[P])"),
    ("explain", "team", "explain skill-0 --pack {}", "explain('skill-0', packs=[P])"),
    ("lint", "plain", "lint {}", "lint(P)"),
    ("import", "plain", "import {} --out new", "import_skills(P, out='new')"),
    (
        "import --templates",
        "plain",
        "import {} --out new --templates",
        "import_skills(P, out='new', templates=True)",
    ),
    (
        "bundle as a pack",
        "plain",
        "bundle {} --format pack --out dist",
        "bundle(P, format='pack', out='dist')",
    ),
    ("adopt ten edits", "plain", "adopt --pack {}", "adopt(packs=[P])"),
    ("--help", "plain", "--help", "__version__"),
]


def prepare(job, folder, command, pack):
    folder.mkdir()
    if job.startswith(("check", "adopt")):
        subprocess.run([command, "emit", "--pack", pack], cwd=folder, check=True, capture_output=True)
    for number in range(10 * job.startswith("adopt")):
        with (folder / f".claude/skills/skill-{number}/SKILL.md").open("a") as file:
            file.write("\nOurs.\n")


def measure(size, runs, jobs, commands):
    with tempfile.TemporaryDirectory() as scratch:

        @cache
        def pack(kind):
            make = {
                "plain": packs.ready_made,
                "typed": packs.templates,
                "logic": partial(packs.templates, with_logic=True),
                "family": packs.family,
                "team": lambda folder, count: packs.overlays(folder, count, pack("plain")),
                "heavy": packs.with_resources,
            }
            return make[kind](Path(scratch, kind), size)

        for index, (job, kind, arguments, call) in enumerate(jobs):
            program = f"import skillgen; P = {str(pack(kind))!r}; skillgen.{call}"
            interfaces = [["skillgen", *arguments.format(pack(kind)).split()], ["python", "-c", program]]
            found = [[], []]
            for number in range(runs * 2):
                prepare(job, folder := Path(scratch, f"{index}-{number}"), commands / "skillgen", pack(kind))
                packs.warm(pack("plain" if kind == "team" else kind))
                found[number % 2].append(timed(interfaces[number % 2], folder, [commands], patience=600))
            yield (
                job,
                *(median(run.seconds for run in each) for each in found),
                max(run.mebibytes for run in found[0]),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="WORD", help="the jobs whose names hold one of these"
    )
    options = parser.parse_args()
    jobs = [JOBS[0], *(job for job in JOBS[1:] if any(word in job[0] for word in options.only))]
    commands = install_skillgen()
    print("| Job | Skills | Command, s | Python, s | Against a plain emit | Peak MiB |\n" + "|---" * 6 + "|")
    for size in options.sizes:
        plain = None
        for job, command, python, peak in measure(size, options.runs, jobs, commands):
            plain = plain or command
            print(
                f"| {job} | {size:,} | {command:.2f} | {python:.2f} | {command / plain:.1f} | {peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
