"""Times each feature through the command and the Python API, at several sizes. Needs Linux.

Usage: python -m tests.benchmarks.features [--sizes 200 2000] [--runs 1] [--only WORD ...] [--cpu]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import packs
from tests.benchmarks.timing import environment_for, install_skillgen, timed
from tests.trees import write_tree

TARGETS = ["claude", "codex", "windsurf"]
COUNT_OPENED = """
import sys, skillgen
from skillgen.sources.cache import cache_folder
opened, cache = [], cache_folder()
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).startswith(cache) and opened.append(args))
assert skillgen.audit(sys.argv[1]).passed
print(len(opened))
"""


class Project(NamedTuple):
    """An empty folder in which a job is about to be timed."""

    folder: Path
    pack: Path
    commands: Path

    def run(self, *command):
        environment = environment_for(self.folder, [self.commands])
        subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True)

    def git(self, *arguments):
        self.run("git", "-C", self.pack, "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments)


def configured(project, more=""):
    write_tree(project.folder, {"skillgen.yaml": f"packs: ['{project.pack}']\n{more}"})


def emitted(project):
    configured(project)
    project.run("skillgen", "emit")


def change_a_tenth(skills, old, new):
    for page in skills.glob("skill-*0/SKILL.md"):
        page.write_bytes(page.read_bytes().replace(old, new))


def edited(project, prepare=emitted):
    prepare(project)
    change_a_tenth(project.folder / ".claude/skills", b"Ask when in doubt.", b"Ask us.")


def adopted(project):
    edited(project)
    project.run("skillgen", "adopt")


def pinned(project):
    project.git("reset", "--hard", "old")
    project.run("skillgen", "add", f"git+{project.pack.as_uri()}", "--yes")


def to_vendor(project):
    pinned(project)
    with (project.folder / "skillgen.yaml").open("a") as file:
        file.write("vendor: true\n")


def vendored(project):
    to_vendor(project)
    project.run("skillgen", "emit")


def behind(project):
    pinned(project)
    project.git("reset", "--hard", "new")


def to_merge(project):
    edited(project, pinned)
    project.run("skillgen", "adopt")
    project.git("reset", "--hard", "new")


def in_conflict(project):
    to_merge(project)
    project.git("reset", "--hard", "rival")
    with suppress(subprocess.CalledProcessError):  # Its exit status tells of the conflicts.
        project.run("skillgen", "update", "--yes")


def with_own_skills(project):
    shutil.copytree(project.pack / "skills", project.folder / ".claude/skills")


def repository(folder, size, commands):
    """From the tag `old` to `new`, a tenth of the skills gain a line. `rival` also changes what `edited` does."""
    project = Project(folder, packs.ready_made(folder, size), commands)

    def release(tag):
        project.git("add", ".")
        project.git("commit", "-m", tag)
        project.git("tag", tag)

    project.git("init")
    project.git("config", "uploadpack.allowFilter", "true")
    release("old")
    change_a_tenth(folder / "skills", b"## Procedure\n\n", b"## Procedure\n\nNew.\n\n")
    release("new")
    change_a_tenth(folder / "skills", b"Ask when in doubt.", b"Never ask.")
    release("rival")
    # A real server keeps packs. Compressing loose objects for each fetch would be counted as our time.
    project.git("gc")
    return folder


class Job(NamedTuple):
    name: str
    pack: str
    arguments: str
    call: str
    """The same in Python, where P is the pack's folder."""
    prepare: Callable = lambda project: None


def emitting(name, pack):
    return Job(f"emit, {name}", pack, "emit --pack {}", "emit(packs=[P])")


JOBS = [
    emitting("ready-made", "plain"),
    emitting("templates with variables and a partial", "typed"),
    emitting("templates with a loop and a condition too", "logic"),
    emitting("a family from one template and a YAML file", "family"),
    emitting("overlays on a tenth", "team"),
    emitting("ten files a skill, and 5 MB in every hundredth", "heavy"),
    emitting("a path to respell and a page to carry in each skill", "paths"),
    Job(
        "emit, three targets",
        "plain",
        f"emit --pack {{}} --target {','.join(TARGETS)}",
        f"emit(packs=[P], targets={TARGETS})",
    ),
    Job("emit, with an index", "plain", "emit", "emit()", partial(configured, more="index: [AGENTS.md]\n")),
    Job("emit again, from a pinned repository", "git", "emit", "emit()", pinned),
    Job("emit, filling the vendor folder", "git", "emit", "emit()", to_vendor),
    Job("emit again, with a vendor folder", "git", "emit", "emit()", vendored),
    Job("check", "plain", "check", "check()", emitted),
    Job("list", "plain", "list --pack {}", "list_skills(packs=[P])"),
    Job("explain", "team", "explain skill-0 --pack {}", "explain('skill-0', packs=[P])"),
    Job("add a repository", "git", "add git+file://{} --yes", "add('git+file://' + P, yes=True)"),
    Job(
        "add one skill of it",
        "git",
        "add git+file://{} --skill skill-7 --yes",
        "add('git+file://' + P, skills='skill-7', yes=True)",
    ),
    Job("remove one skill", "git", "remove --skill skill-7", "remove(skills='skill-7')", pinned),
    Job("audit", "git", "audit", "audit()", pinned),
    Job("outdated", "git", "outdated", "outdated()", behind),
    Job("update, a tenth changed", "git", "update --yes", "update(yes=True)", behind),
    Job("update, merging edits in a tenth", "git", "update --yes", "update(yes=True)", to_merge),
    Job("adopt edits in a tenth", "plain", "adopt", "adopt()", edited),
    Job("diff of those edits", "plain", "diff", "diff()", adopted),
    Job("settle conflicts in a tenth", "git", "settle --mine", "settle(keep='mine')", in_conflict),
    Job("init, among hand-written skills", "plain", "init", "init()", with_own_skills),
    Job("lint", "plain", "lint {}", "lint(P)"),
    Job("lint, templates with a loop and a condition", "logic", "lint {}", "lint(P)"),
    Job("import", "plain", "import {} --out new", "import_skills(P, out='new')"),
    Job(
        "import --templates",
        "plain",
        "import {} --out new --templates",
        "import_skills(P, out='new', templates=True)",
    ),
    *(
        Job(
            f"bundle --format {it}",
            "named",
            f"bundle {{}} --format {it} --out dist",
            f"bundle(P, format='{it}', out='dist')",
        )
        for it in ("pack", "zip", "plugin", "evals", "site")
    ),
]


def measure(size, jobs, commands, scratch, runs):
    """For each job: its runs through the command, and those through Python."""

    @cache
    def pack(kind):
        make = {
            "plain": packs.ready_made,
            "named": packs.to_publish,
            "paths": packs.with_paths,
            "git": partial(repository, commands=commands),
            "typed": packs.templates,
            "logic": partial(packs.templates, logic=packs.LOGIC),
            "family": packs.family,
            "team": lambda folder, count: packs.overlays(folder, count, pack("plain")),
            "heavy": packs.with_resources,
        }
        return make[kind](scratch / kind, size)

    for index, job in enumerate(jobs):
        program = f"import skillgen; P = {str(pack(job.pack))!r}; skillgen.{job.call}"
        interfaces = [["skillgen", *job.arguments.format(pack(job.pack)).split()], ["python", "-c", program]]
        found = [], []
        for number in range(runs * 2):
            (folder := scratch / f"{index}-{number}").mkdir()
            job.prepare(Project(folder, pack(job.pack), commands))
            packs.warm(pack("plain" if job.pack == "team" else job.pack))
            found[number % 2].append(timed(interfaces[number % 2], folder, [commands], patience=600))
        yield found


def watch_delays(size, commands, scratch):
    """The seconds from each of ten saves until `emit --watch` has written it."""
    pack, folder = packs.templates(scratch / "watched", size), scratch / "watching"
    folder.mkdir()
    source, page = pack / "skills/skill-0/SKILL.md.jinja", folder / ".claude/skills/skill-0/SKILL.md"
    command, environment = (
        ["skillgen", "emit", "--watch", "--pack", pack],
        environment_for(folder, [commands]),
    )
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            for number in range(10):
                assert process.stdout.readline()
                time.sleep(0.3)
                source.write_bytes(source.read_bytes() + (mark := f"Save {number}.\n".encode()))
                start = time.perf_counter()
                while mark not in page.read_bytes():
                    assert time.perf_counter() - start < 60
                    time.sleep(0.002)
                yield time.perf_counter() - start
        finally:
            process.terminate()


def audit_of_many(commands, scratch, projects=200, skills=50):
    """Projects that each take one pinned repository and one of three built-in packs."""
    pack, clones = repository(scratch / "pack", skills, commands), scratch / "clones"
    clones.mkdir()
    stacks = ["python", "go", "base"]
    for stack in stacks:
        Project(clones, pack, commands).run(
            "sh", "-c", f"mkdir {stack} && cd {stack} && skillgen add git+{pack.as_uri()} {stack} --yes"
        )
    for number in range(projects - len(stacks)):
        shutil.copytree(clones / stacks[number % len(stacks)], clones / f"clone-{number}")
    for name, folder in (("one project", "go"), (f"{projects} projects", ".")):
        opened = subprocess.check_output(
            [commands / "python", "-c", COUNT_OPENED, folder],
            cwd=clones,
            env=environment_for(clones, [commands]),
        )
        yield name, timed(["skillgen", "audit", folder], clones, [commands], patience=600), int(opened)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="WORD", help="the jobs whose names hold one of these"
    )
    parser.add_argument("--cpu", action="store_true", help="give CPU time, which suits a busy machine")
    options = parser.parse_args()
    jobs = [JOBS[0], *(job for job in JOBS[1:] if any(word in job.name for word in options.only))]
    commands = install_skillgen()

    def seconds(runs):
        return median(run.cpu_seconds if options.cpu else run.seconds for run in runs)

    headings = ["Job", *(f"{size:,} skills" for size in options.sizes), "Against the first row", "Peak MiB"]
    print(f"Seconds of the command / of Python\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure(it, jobs, commands, Path(scratch, str(it)), options.runs) for it in options.sizes]
        plain = None
        for job, *found in zip(jobs, *columns, strict=True):
            cells = [f"{seconds(command):.2f} / {seconds(python):.2f}" for command, python in found]
            largest = found[-1][0]
            plain = plain or seconds(largest)
            cells += [f"{seconds(largest) / plain:.1f}", f"{max(run.mebibytes for run in largest):.0f}"]
            print(f"| {job.name} | {' | '.join(cells)} |", flush=True)
        for size in (100, 1000) if any(word in "watch" for word in options.only) else ():
            delays = list(watch_delays(size, commands, Path(scratch, f"watch-{size}")))
            print(f"watch, {size:,} templates: median {median(delays):.3f} s, slowest {max(delays):.3f} s")
        if any(word in "audit" for word in options.only):
            for name, run, opened in audit_of_many(commands, Path(scratch, "audit")):
                cost = f"{seconds([run]):.2f} s, {run.mebibytes:.0f} MiB"
                print(f"audit, {name}: {cost}, {opened:,} reads in the cache")


if __name__ == "__main__":
    main()
