"""Installs real repositories as a new user would, and checks what arrives.

    python -m tests.benchmarks.repositories CLONES [OWNER/REPO...] [--time SKILL] [--keep FOLDER] [--paths FILE]

CLONES holds one git clone at OWNER/REPO for each repository. Git's `insteadOf`, in a scratch home folder,
makes `github:OWNER/REPO` lead there. For each, `add --yes`, `emit` and `check` must pass for Claude and
Codex; every skill that the README names must arrive; and no link may be broken that worked in the clone.
It also counts the paths in the skills' code that still lead to a file, in the project and with --global.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from skillgen.discovery.offer import SAMPLE, UPKEEP
from tests.benchmarks.paths import Landing, followed

FOLDERS = {"claude": ".claude/skills", "codex": ".agents/skills"}
MARKDOWN = MarkdownIt("commonmark")


class Project:
    """An empty project for Claude and Codex, with a home folder and a cache of its own."""

    def __init__(self, scratch, clones):
        self.folder, self.home = scratch / "project", (home := scratch / "home")
        self.folder.mkdir(parents=True)
        home.mkdir()
        (self.folder / "skillgen.yaml").write_text("targets: [claude, codex]\npacks:\n")
        (home / ".gitconfig").write_text(f'[url "{clones.as_uri()}/"]\n\tinsteadOf = https://github.com/\n')
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "GIT_ALLOW_PROTOCOL": "file"}

    def run(self, *arguments):
        command = [sys.executable, "-m", "skillgen", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{arguments[0]} failed: {done.stderr[-600:]}")
        return done.stdout


def links(page):
    """The relative paths that a page links to, as a CommonMark parser sees them."""
    text = page.read_text(encoding="utf-8", errors="replace")
    tokens = MARKDOWN.parse(text) if "](" in text or "]:" in text else ()
    targets = (it.attrs.get("href") or it.attrs.get("src") for block in tokens for it in block.children or ())
    paths = (unquote(re.split("[#?]", it)[0]) for it in targets if it and not re.match(r"[\w+.-]+:|//", it))
    # One from "/" with no suffix is a web site's route.
    return [path for path in paths if path and (path[0] != "/" or Path(path).suffix)]


def works(page, path, top):
    """A path from "/" works only in the repository, where GitHub starts it at the top."""
    target = os.path.realpath(top / path[1:] if path[0] == "/" else page.resolve().parent / path)
    return os.path.exists(target) and Path(target).is_relative_to(top.resolve())


def broken_links(emitted, originals, clone):
    """Those of a skill's pages that have more dead links than they had in the clone."""
    for page in emitted.rglob("*.md"):
        if not (dead := [path for path in links(page) if not works(page, path, emitted.parent)]):
            continue
        name = page.relative_to(emitted).as_posix()
        is_carried = name.startswith("_source/")
        sources = [clone / name.removeprefix("_source/")] if is_carried else [it / name for it in originals]
        before = [sum(not works(it, path, clone) for path in links(it)) for it in sources if it.is_file()]
        if len(dead) > max(before, default=0):
            yield f"{emitted.name}/{name} -> {', '.join(dead[:3])}"


def promised(offered, clone):
    """The skills whose id or folder the README gives in code, in bold, in a link or in a table's cell."""
    readme = next((it.read_text(errors="replace") for it in sorted(clone.glob("README.md"))), "")
    # A README also points to its template for new skills, and to the skills that its maintainers work with.
    for skill in (it for it in offered if it["held_back"] not in (SAMPLE, UPKEEP)):
        names = "|".join(map(re.escape, {skill["id"], skill["path"]} - {"."}))
        if re.search(
            rf"(?:[`\[]/?|\*\*/?|\| *|\(\.?/?)(?:{names})(?:[`\]]|\*\*| *\||/SKILL\.md|/?\))", readme
        ):
            yield skill


def check(name, project, clones):
    """The number of skills that arrived, the faults, the entry's renames and exclusions, and the paths."""
    clone, source = clones / name, f"github:{name}"
    added = json.loads(project.run("add", source, "--yes", "--json"))
    project.run("emit")
    project.run("check")
    project.run("add", source, "--yes", "--global", "--target", ",".join(FOLDERS))
    project.run("emit", "--global")
    offered = json.loads(project.run("add", source, "--list", "--json"))["skills"]
    entry = next(iter(added["entries"]), {"rename": {}, "exclude": []})
    rename, faults = entry["rename"], []

    def id_of(skill):
        return rename.get(skill["path"]) or rename.get(skill["id"], skill["id"])

    def originals(skill_id):
        return [
            clone / path for it in offered if id_of(it) == skill_id for path in (it["path"], *it["copies"])
        ]

    for folder in (project.folder / it for it in FOLDERS.values()):
        ids = {it.parent.name for it in folder.glob("*/SKILL.md")}
        faults += (f"lacks {it['id']}" for it in promised(offered, clone) if id_of(it) not in ids)
        for skill_id in sorted(ids):
            faults += (f"broke {it}" for it in broken_links(folder / skill_id, originals(skill_id), clone))
    paths = []
    # Personal skills must work in a project that has none of its own.
    for scope, top, start in (
        ("project", project.folder, project.folder),
        ("global", project.home, project.home / "other"),
    ):
        for agent, folder in FOLDERS.items():
            landing = Landing(agent, top / folder, start, project.home)
            for skill in sorted(it.parent for it in landing.folder.glob("*/SKILL.md")):
                found = followed(skill, originals(skill.name), clone, landing)
                paths += ({"repository": name, "where": f"{agent}, {scope}", **it._asdict()} for it in found)
    changes = f"{len(rename)} renamed, {len(entry['exclude'])} excluded"
    return len(ids), list(dict.fromkeys(faults)), changes, paths


def print_shares(paths):
    def row(path):
        return (
            f"{path['kind']} paths in {'commands' if path['is_command'] else 'other code'}, {path['where']}"
        )

    counted = Counter(row(it) for it in paths if it["kind"])
    working = Counter(row(it) for it in paths if it["kind"] and it["works"])
    for name, count in sorted(counted.items()):
        print(f"{name}: {working[name]} of {count} lead to a file")
    print(f"{sum(it['before'] != it['after'] for it in paths)} words were rewritten")


def cpu_seconds(project, *arguments):
    """Of skillgen and git together, the serving side included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    project.run(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("names", nargs="*", metavar="OWNER/REPO")
    parser.add_argument("--time", metavar="SKILL", help="time add of this skill beside add of all")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the projects there")
    parser.add_argument("--paths", type=Path, metavar="FILE", help="write each path there, as a line of JSON")
    options = parser.parse_args()
    clones = options.clones.resolve()
    names = options.names or sorted(f"{it.parts[-3]}/{it.parts[-2]}" for it in clones.glob("*/*/.git"))
    passed, paths = 0, []
    for name in names:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = (options.keep or Path(temporary)).resolve() / name
            # Git asks for OWNER/REPO.git, which the clone's own name lacks.
            served = Path(temporary, "served")
            (served / name).parent.mkdir(parents=True)
            (served / f"{name}.git").symlink_to(clones / name)
            if options.time:
                for label, picks in (("one skill", ["--skill", options.time]), ("all", [])):
                    projects = (Project(scratch / f"{label}-{number}", served) for number in range(3))
                    times = sorted(
                        cpu_seconds(it, "add", f"github:{name}", "--yes", *picks) for it in projects
                    )
                    print(f"{name}: {label}: {times[1]:.2f} s of CPU, the median of 3")
                continue
            try:
                count, faults, changes, found = check(name, Project(scratch, served), clones)
            except RuntimeError as error:
                count, faults, changes, found = 0, [str(error)], "", []
            paths += found
            passed += not faults
            print(f"{'FAIL' if faults else 'ok  '} {name}: {count} skills, {changes}", flush=True)
            print("".join(f"       {fault}\n" for fault in faults[:8]), end="")
    if options.paths:
        options.paths.write_text("".join(f"{json.dumps(it)}\n" for it in paths))
    if not options.time:
        print_shares(paths)
        print(f"{passed} of {len(names)} pass")
        sys.exit(passed < len(names))


if __name__ == "__main__":
    main()
