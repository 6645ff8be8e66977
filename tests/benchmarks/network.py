"""Times skillgen, its peers and plain git against a git host on loopback that is as slow as a distant one.

Usage: python -m tests.benchmarks.network CLONES [--sizes 1 6 30] [--runs 3] [--with skills apm]

CLONES holds a git clone at OWNER/REPO for each real repository. A seeded draw chooses the sources among them.
Once the tools are installed, it cuts itself off from every other host. Needs Linux.
"""

import argparse
import fcntl
import os
import random
import re
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks.peers import APM_PIN, NPM_PINS
from tests.benchmarks.timing import BENCH, OFFLINE, environment_for, install, install_skillgen
from tests.clients.conda_forge import conda_install, has_programs
from tests.clients.node import npm_install
from tests.sources.git_host import serving
from tests.trees import write_tree

GIT_VERSION = "2.55.0"
"""For every tool, since APM refuses a git as old as Debian's."""
PICKS = {"anthropics/skills": "pdf", "github/awesome-copilot": "git-commit"}
"""These are not in the draw."""


class Tool(NamedTuple):
    add: str
    restore: str
    committed: tuple[str, ...]
    pick: str = ""
    files: tuple = ()
    adds_many: bool = True
    refusal: str = ""
    """A pattern for the name of a source that `add` refuses, and so adds none."""


TOOLS = {
    "skillgen": Tool(
        "skillgen add {urls} --yes",
        "skillgen emit --locked",
        ("skillgen.yaml", "skillgen.lock"),
        "skillgen add {url} --skill {skill} --yes",
    ),
    "skills": Tool(
        "skills add {urls} -s '*' -a claude-code --copy -y",
        "skills experimental_install",
        ("skills-lock.json",),
        "skills add {url} -s {skill} -a claude-code --copy -y",
        adds_many=False,
    ),
    "apm": Tool(
        "apm install --allow-insecure {urls}",
        "apm install --frozen --allow-insecure",
        ("apm.yml", "apm.lock.yaml"),
        files=(("apm.yml", "name: bench\nversion: 1.0.0\ntargets: [claude]\n"),),
        refusal=r"\+- (\S+) --",
    ),
}


class Result(NamedTuple):
    seconds: float
    requests: int
    connections: int
    megabytes: float
    skills: int


class Bench:
    def __init__(self, host, scratch, path, options):
        self.host, self.scratch, self.path, self.options = host, scratch, path, options

    def url(self, name):
        return f"{self.host.url}/{name}.git"

    def project(self, like=None, files=()):
        """With a home folder of its own, and so with empty caches."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch)) / "project"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for name in files:
            shutil.copy(like / name, folder)
        return folder

    def run(self, command, folder, round_trip=0):
        self.host.reset()
        self.host.round_trip, env = round_trip, environment_for(folder, self.path)
        patient = ["timeout", "--signal=KILL", str(self.options.patience), "sh", "-c", command]
        return subprocess.run(patient, cwd=folder, env=env, input="", capture_output=True, text=True)

    def project_of(self, tool, names):
        """Set up with no delays, and in one command where the tool can: APM installs all again with each."""
        write_tree(folder := self.project(), dict(tool.files))
        for some in [names] if tool.adds_many else ([it] for it in names):
            done = self.run(tool.add.format(urls=" ".join(map(self.url, some))), folder)
            if done.returncode:
                refused = set(re.findall(tool.refusal, done.stdout)).intersection(some)
                print(f"<!-- {tool.add.split()[0]} cannot add {', '.join(sorted(refused or some))} -->")
                if refused:
                    # In a new folder, since what APM leaves behind would be missing from its lock.
                    return self.project_of(tool, [it for it in names if it not in refused])
        return folder

    def timed(self, command, folder):
        """None if it fails, or runs out of patience."""
        start = time.perf_counter()
        done = self.run(command, folder, self.options.round_trip)
        seconds, host = time.perf_counter() - start, self.host
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())[-150:]
            print(f"<!-- {command} ends with {done.returncode} after {seconds:.0f} s: {said} -->")
            return None
        skills = {it.parent.name for it in folder.glob(".*/skills/*/SKILL.md")}
        return Result(seconds, len(host.requests), host.connections, host.bytes_sent / 1e6, len(skills))

    def measure(self, command, make_folder):
        """The median. A run that takes over 10 seconds is not repeated."""
        self.run(command, make_folder())  # The host works out its answers, on processors that we would share.
        found = []
        while len(found) < self.options.runs and not (found and found[-1].seconds > 10):
            if not (result := self.timed(command, make_folder())):
                return None
            found.append(result)
        return Result(*map(median, zip(*found, strict=True)))

    def at_once(self, command, names):
        each = (command.format(url=shlex.quote(self.url(name)), n=n) for n, name in enumerate(names))
        return " & ".join([*each, "wait"])


def row(job, found, against):
    def cell(it):
        return f"{it.seconds:.2f}" + (f" ({it.skills:.0f})" if it.skills else "") if it else ""

    ours, best = found["skillgen"], min((found[it].seconds for it in against if found.get(it)), default=0)
    cells = [cell(found.get(name)) for name in (*TOOLS, "git")]
    cells.append(f"{best / ours.seconds:.2f}" if best else "")
    cells.append(f"{ours.requests:.0f} / {ours.connections:.0f} / {ours.megabytes:.1f}")
    print(f"| {job} | {' | '.join(cells)} |", flush=True)


def picks(bench, tools):
    for name in (it for it in PICKS if it in bench.host.repositories):
        commands = {it: tools[it].pick.format(url=bench.url(name), skill=PICKS[name]) for it in tools}
        commands["git"] = f"git clone --quiet --depth 1 {bench.url(name)}"
        found = {it: bench.measure(command, bench.project) for it, command in commands.items() if command}
        row(f"Take `{PICKS[name]}` from {name}", found, ["skills"])


def projects(bench, tools, names):
    for size in sorted(bench.options.sizes):
        found, sources = {}, names[:size]
        folders = {name: bench.project_of(tool, sources) for name, tool in tools.items()}
        for name, tool in tools.items():
            if all((folders[name] / it).exists() for it in tool.committed):
                found[name] = bench.measure(
                    tool.restore, partial(bench.project, folders[name], tool.committed)
                )
        found["git"] = bench.measure(
            bench.at_once("git clone --quiet --depth 1 {url} {n}", sources), bench.project
        )
        row(f"Restore {len(sources)}", found, ["skills", "apm"])
        asked = bench.measure(bench.at_once("git ls-remote {url}", sources), bench.project)
        for job in ("outdated", "update"):
            ours = bench.measure(f"skillgen {job}", partial(folders.get, "skillgen"))
            row(f"`{job}`, {len(sources)}", {"skillgen": ours._replace(skills=0), "git": asked}, ["git"])


def start_loopback():
    """It is all that a new network namespace has, and it starts switched off."""
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1, 6, 30])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=int, default=300, help="seconds after which a tool is stopped")
    parser.add_argument("--round-trip", type=float, default=0.1, help="seconds")
    parser.add_argument(
        "--with", dest="others", nargs="*", default=["skills", "apm"], choices=["skills", "apm"]
    )
    parser.add_argument("--path", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.path:
        if not has_programs(BENCH / "git", {"git": GIT_VERSION}):
            conda_install(BENCH / "git", [f"git={GIT_VERSION}"])
        path = [install_skillgen(), BENCH / "git/bin"]
        if "skills" in options.others:
            path += npm_install(BENCH / "npm", NPM_PINS)
        if "apm" in options.others:
            path.append(install("apm", APM_PIN))
        sys.stdout.flush()
        os.execvp(OFFLINE[0], [*OFFLINE, sys.executable, "-m", __spec__.name, *sys.argv[1:], "--path", *path])
    start_loopback()
    tools = {name: TOOLS[name] for name in ("skillgen", *options.others)}
    clones = {f"{it.parent.name}/{it.name}": it.resolve() for it in sorted(options.clones.glob("*/*"))}
    names = [name for name in clones if name not in PICKS]
    random.Random(options.seed).shuffle(names)
    print(f"Sources, in order: {', '.join(names[: max(options.sizes, default=0)])}\n")
    headings = ["Seconds (skills written)", *TOOLS, "git", "Speed", "Our requests / connections / MB"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    with serving() as host, tempfile.TemporaryDirectory() as scratch:
        host.repositories, host.answers = clones, {}
        bench = Bench(host, scratch, options.path, options)
        picks(bench, tools)
        projects(bench, tools, names)


if __name__ == "__main__":
    main()
