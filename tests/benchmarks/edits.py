"""Replays small edits across the real history of skills repositories, beside `git merge-file`.

    python -m tests.benchmarks.edits CLONE... [--edits 60] [--seed 1] [--show merged]

For each edit it takes two versions of one file from a clone's history. It publishes the older, runs `add` and
`emit`, edits the generated file and runs `adopt`. It then publishes the newer, and runs `update` and `emit`.
It exits with 1 if a result is wrong, or if git merges a case that skillgen does not.
"""

import argparse
import contextlib
import difflib
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner
from markdown_it import MarkdownIt

from skillgen.cli.main import main as skillgen
from tests.trees import skill, write_tree

KINDS = ("append", "change", "delete", "section", "insert", "description", "append")
OUTCOMES = ("same as git", "merged", "stopped", "behind git", "wrong")
MARK = "OUR-OWN-RULE"
PARSER = MarkdownIt("commonmark", {"html": False}).disable("inline")


class Edit(NamedTuple):
    kind: str
    at: int
    old: list[str]
    new: list[str]


def git(folder, *args, **options):
    who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    return subprocess.run(["git", "-C", str(folder), *who, *args], capture_output=True, **options)


def histories(clone):
    """The versions of each Markdown file of a skill that has several, oldest first."""
    log = git(
        clone, "log", "--first-parent", "-m", "--reverse", "--raw", "--no-abbrev", "--format=", "--", "*.md"
    )
    versions = {}
    for blob, path in re.findall(r"(?m)^:\d+ 100\d+ \w+ (\w+) [AMR]\d*\t(?:.*\t)?(.*)$", log.stdout.decode()):
        versions.setdefault(path, {})[blob] = None
    folders = tuple(path.removesuffix("SKILL.md") for path in versions if path.endswith("/SKILL.md"))
    return {
        path: list(blobs)
        for path, blobs in versions.items()
        if len(blobs) > 1 and (path == "SKILL.md" or path.startswith(folders))
    }


def scan(lines):
    """For each line of prose below the frontmatter, the line of its heading. Code is left out."""
    found, heading = {}, None
    start = lines.index("---\n", 1) + 1 if lines[0] == "---\n" and "---\n" in lines[1:] else 0
    fences = (token.map for token in PARSER.parse("".join(lines[start:])) if token.type == "fence")
    code = {start + at for fence in fences for at in range(*fence)}
    for at, line in enumerate(lines[start:], start):
        if line.strip() and at not in code:
            heading = at if re.match("#{1,6} ", line) else heading
            found[at] = heading
    return found


def make_edit(kind, lines, chance):
    prose = scan(lines)
    headings = [at for at, heading in prose.items() if at == heading]
    if kind == "description":
        found = [at for at, line in enumerate(lines[:10]) if re.match(r"description: .*\w+ \w+ ", line)]
        return found and Edit(
            kind, found[0], [old := lines[found[0]]], [re.sub(r"(\w) ", rf"\1 {MARK} ", old, count=1)]
        )
    if kind in ("change", "delete", "insert"):
        if not (places := [at for at in prose if at not in headings and len(lines[at].split()) > 3]):
            return None
        at = chance.choice(places)
        if kind == "insert":
            return Edit(
                kind, at + 1, [], [f"- {MARK}\n" if lines[at].startswith("- ") else f"Mind {MARK}.\n"]
            )
        return Edit(kind, at, [lines[at]], [f"{lines[at].rstrip()} {MARK}\n"] if kind == "change" else [])
    if kind == "section":
        at = chance.choice([*(at for at in headings if lines[at].startswith("## ")), len(lines)])
        text = [f"## {MARK}\n", "\n", f"Ask the team first ({MARK}).\n"]
        return Edit(kind, at, [], ["\n", *text] if at == len(lines) else [*text, "\n"])
    at = chance.choice([*headings[1:], len(lines)])
    while at > 1 and lines[at - 1].strip() in ("", "---"):
        at -= 1
    return Edit(
        kind, at, [], [f"- {MARK}\n"] if lines[at - 1].startswith("- ") else ["\n", f"Mind {MARK}.\n"]
    )


def words(lines):
    return [line.split() for line in lines if line.strip()]


def is_right(edit, base, theirs, result):
    """For a case that git cannot merge: all of upstream's lines in order, and the edit once, in its place."""
    if edit.kind == "delete":
        kept = [words(theirs[:at] + theirs[at + 1 :]) for at, line in enumerate(theirs) if [line] == edit.old]
        return words(result) in kept or (not kept and words(result) == words(theirs))
    if edit.kind == "description":
        # Upstream may have wrapped the same value anew.
        flat = "".join(result).split()
        return flat.count(MARK) == 1 and [it for it in flat if it != MARK] == "".join(theirs).split()
    marked = [at for at, line in enumerate(result) if MARK in line]
    if words(result[at] for at in marked) != words(edit.new):
        return False
    restored = [it for line in result for it in (edit.old if MARK in line else [line])]
    if words(restored) != words(theirs) or marked[0] not in scan(result):
        return False
    below = next((line for line in result[marked[-1] + 1 :] if line.strip()), "# the end")
    if edit.kind == "section":
        return bool(re.match("#{1,2} ", below))
    if edit.old or result[marked[0] - 1] == base[edit.at - 1]:
        return True
    # It must be under its heading, whatever that is called now, or still follow the line that it followed.
    own, now = _section(base, scan(base), edit.at - 1), _section(result, scan(result), marked[0])
    is_title = own[0].startswith("# ") and now[0].startswith("# ")
    is_renamed = own[0] not in result and (is_title or 2 * len({*own[1:]} & {*now}) >= len({*own[1:]}))
    titles = [re.findall("[a-z]+", lines[0].lower()) for lines in (own, now)]
    return titles[0] == titles[1] or is_renamed or (own[0] not in result and base[edit.at - 1] in now)


def _section(lines, prose, at):
    """The heading above a line, and then the lines of its section that have words, code included."""
    headings = [it for it, heading in prose.items() if it == heading]
    start = max((it for it in headings if it <= at), default=-1)
    end = min((it for it in headings if it > at), default=len(lines))
    own = [line for line in lines[start + 1 : end] if re.search(r"\w", line) and not line.startswith("```")]
    return [lines[start] if start >= 0 else "", *own]


def run(*args):
    return CliRunner().invoke(skillgen, args, catch_exceptions=False)


def publish(folder, name, data):
    page = data if name == "SKILL.md" else skill("subject").encode()
    write_tree(folder, {"skills/subject/SKILL.md": page, f"skills/subject/{name}": data})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Publish"]):
        git(folder, *command, check=True)


def emitted(folder, name):
    found = list(Path(folder).glob(f"*/{name}"))
    return found[0] if len(found) == 1 else None


def lines_of(path):
    return re.findall(r".*\n|.+", path.read_text(encoding="utf-8"))


def replay(name, old, new, kind, is_remote, chance):
    """The outcome and a diff to look at, in the current folder. None if the two versions make no case."""
    publish(upstream := Path("../upstream").absolute(), name, old)
    if (
        run("add", upstream.as_uri() + "/.git" if is_remote else "../upstream", "--yes").exit_code
        or run("emit").exit_code
    ):
        return None
    if not (path := emitted(".claude/skills", name)) or not path.read_bytes().strip():
        return None
    base = lines_of(path)
    if not (base[-1].endswith("\n") and (edit := make_edit(kind, base, chance))):
        return None
    mine = base[: edit.at] + edit.new + base[edit.at + len(edit.old) :]
    # Drawn whatever the outcome, so that two versions of skillgen meet the same cases.
    way = chance.choice(["--mine", "--upstream"])
    path.write_text("".join(mine), encoding="utf-8")
    adopted = run("adopt")
    if adopted.exit_code or words(lines_of(path)) != words(mine):
        return "wrong", adopted.output
    publish(upstream, name, new)
    os.mkdir("../plain")
    with contextlib.chdir("../plain"):
        run("emit", "--pack", "../upstream")
    # A skill that was renamed or broken is another matter.
    if not (plain := Path("../plain", path)).exists() or (theirs := lines_of(plain)) == base:
        return None
    write_tree("../merge", {"mine": "".join(mine), "base": "".join(base), "theirs": "".join(theirs)})
    by_git = git("../merge", "merge-file", "-p", "mine", "base", "theirs")
    steps = [run("update", "--yes")] if is_remote else []
    steps += [run("emit"), run("check")]
    result = lines_of(path)
    shown = "".join(
        [
            *difflib.unified_diff(base, mine, "was", "edited"),
            *difflib.unified_diff(theirs, result, "upstream", "result"),
        ]
    )
    if any(step.exit_code for step in steps):
        if any(step.exit_code != 1 for step in steps) or words(result) != words(mine):
            return "wrong", steps[0].output
        # Each way out must work too.
        settled, checked = run("settle", way, "--yes"), run("check")
        is_kept = (
            words(lines_of(path)) == words(theirs)
            if way == "--upstream"
            else MARK in path.read_text(encoding="utf-8") or kind == "delete"
        )
        if settled.exit_code or checked.exit_code or not is_kept:
            return "wrong", steps[0].output + settled.output
        shown = "".join(difflib.unified_diff(theirs, lines_of(path), "upstream", f"settled with {way}"))
        return "stopped" if by_git.returncode else "behind git", steps[-1].output + shown
    if not by_git.returncode:
        return "same as git" if words(result) == words(by_git.stdout.decode().split("\n")) else "wrong", shown
    return "merged" if is_right(edit, base, theirs, result) else "wrong", shown


def replay_clone(clone, edits, seed, show):
    chance, tally, files = random.Random(seed), Counter(), histories(clone)
    pages = sorted(path for path in files if path.endswith("SKILL.md"))
    resources = sorted(files.keys() - set(pages)) or pages
    for _ in range(4 * edits if pages else 0):
        if (done := tally.total()) == edits:
            break
        kind = KINDS[done % len(KINDS)]
        path = chance.choice(resources if done % 5 == 4 and kind != "description" else pages)
        blobs = [files[path][at] for at in sorted(chance.sample(range(len(files[path])), 2))]
        old, new = (git(clone, "cat-file", "blob", blob).stdout for blob in blobs)
        name = "SKILL.md" if path in pages else "reference.md"
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {
                "HOME": scratch,
                "XDG_CACHE_HOME": f"{scratch}/cache",
                "XDG_STATE_HOME": f"{scratch}/state",
            }
            os.mkdir(f"{scratch}/project")
            with contextlib.chdir(f"{scratch}/project"):
                # A description that skillgen makes from the body would change with the edit.
                is_usable = all(it and (name != "SKILL.md" or b"\ndescription:" in it) for it in (old, new))
                found = is_usable and replay(name, old, new, kind, done % 3 == 0, chance)
        if found:
            tally[found[0]] += 1
            if found[0] in ("wrong", "behind git", *show):
                print(f"== {found[0]}: {kind} in {path}, {blobs[0][:10]} to {blobs[1][:10]}\n{found[1]}")
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", nargs="+", type=os.path.abspath)
    parser.add_argument("--edits", type=int, default=60, help="for each clone")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="append", default=[], choices=OUTCOMES)
    options, total = parser.parse_args(), Counter()
    for clone in options.clones:
        total += (tally := replay_clone(clone, options.edits, options.seed, options.show))
        print(f"{clone}: {', '.join(f'{tally[it]} {it}' for it in OUTCOMES)}", flush=True)
    by_git, by_us = total["same as git"] + total["behind git"], total["same as git"] + total["merged"]
    print(
        f"{total.total()} edits: git merges {by_git}, skillgen {by_us}; {total['stopped']} stop, {total['wrong']} wrong"
    )
    return 1 if total["wrong"] or total["behind git"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
