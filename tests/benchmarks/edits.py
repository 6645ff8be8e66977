"""Replays small edits across the real history of skills repositories, beside `git merge-file`.

    python -m tests.benchmarks.edits CLONE... [--edits 150] [--seed 1] [--commands] [--show stopped]

For each edit it takes two versions of one file from a clone's history, edits the older, and merges that with the
newer. With --commands, it does so as a user would: `add`, `emit`, `adopt`, `update`, and `settle` after a stop.
One judge, which shares no code with the merge, reads both git's results and skillgen's.
It exits with 1 if one of skillgen's is wrong.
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
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml
from click.testing import CliRunner
from markdown_it import MarkdownIt

from skillgen.cli.main import main as skillgen
from skillgen.merge.placed import joined
from skillgen.merge.three_way import kind_of, merge
from tests.trees import skill, write_tree

KINDS = ("append", "change", "delete", "section", "insert", "description", "append")
OUTCOMES = ("merged", "stopped", "wrong", "settled wrong")
MARK = "OUR-OWN-RULE"
PARSER = MarkdownIt("commonmark", {"html": False}).disable("inline")


class Edit(NamedTuple):
    kind: str
    at: int
    old: list[str]
    new: list[str]


class Case(NamedTuple):
    name: str
    edit: Edit
    base: list[str]
    theirs: list[str]

    @property
    def mine(self):
        return self.base[: self.edit.at] + self.edit.new + self.base[self.edit.at + len(self.edit.old) :]


class Section(NamedTuple):
    line: int
    title: str
    """Its words, without numbers. The page's title and the text above it have none."""
    parents: list[str]
    text: set[str]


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


@lru_cache(8)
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
    prose = scan(tuple(lines))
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


def sections(lines):
    """In order. A section's text has the headings right below it, and its own lines with words."""
    prose, found, above = scan(tuple(lines)), [Section(-1, "", [], set())], []
    for at, line in enumerate(lines[min(prose, default=0) :], min(prose, default=0)):
        if prose.get(at) == at and not (line.startswith("# ") and len(found) == 1):
            level, title = line.index(" "), " ".join(re.findall(r"[^\W\d_]+", line.lower())) or line
            above = [it for it in above if it[0] < level]
            if above:
                above[-1][1].text.add(title)
            found.append(Section(at, title, [it.title for _, it in above], set()))
            above.append((level, found[-1]))
        elif re.search(r"\w", line) and not line.lstrip().startswith("```"):
            found[-1].text.add(line.strip())
    return found


def is_same_section(own, now, before, after):
    """Whether `now`, one of the sections `after`, is what became of `own`, one of those `before`."""
    shared = len(own.text & now.text)
    if own.title == now.title:
        # Among namesakes, it is the one that has the text, or else the one with the same parents.
        namesakes = [it for it in after if it.title == own.title]
        best = max(namesakes, key=lambda it: (len(own.text & it.text), it.parents == own.parents))
        return own.parents == now.parents if shared < len(own.text & best.text) else True
    was, is_now = ([it.title for it in side] for side in (before, after))
    if was.count(own.title) <= is_now.count(own.title) or was.count(now.title) >= is_now.count(now.title):
        return False
    # One title is gone and the other is new. A rename keeps half of the text, or half of the title.
    titles = [set(it.title.split()) for it in (own, now)]
    return any(
        one & other and 2 * len(one & other) >= min(len(one), len(other))
        for one, other in (titles, (own.text, now.text))
    )


def is_under_its_heading(case, at):
    """`at` is the line of upstream's text that the edit changed, or the one that it stands below."""
    before, after = sections(case.base), sections(case.theirs)
    line = case.edit.at if case.edit.old else case.edit.at - 1
    own, now = ([it for it in side if it.line <= place][-1] for side, place in ((before, line), (after, at)))
    if is_same_section(own, now, before, after):
        return True
    # Upstream may have put the section's own lines below a subheading.
    parents = (it for it in after if it.line < now.line and it.title in now.parents)
    return bool(own.text & now.text) and any(is_same_section(own, it, before, after) for it in parents)


def is_right(case, result):
    """All of upstream's lines in order, and the edit once, under its heading."""
    edit, theirs = case.edit, case.theirs
    if edit.kind == "description":
        # Upstream may have wrapped the same value anew.
        flat = "".join(result).split()
        return flat.count(MARK) == 1 and [it for it in flat if it != MARK] == "".join(theirs).split()
    if edit.kind == "delete":
        if words(result) == words(theirs):
            return theirs.count(edit.old[0]) < case.base.count(edit.old[0])
        places = (at for at, line in enumerate(theirs) if [line] == edit.old)
        return any(
            words(result) == words(theirs[:at] + theirs[at + 1 :]) and is_under_its_heading(case, at)
            for at in places
        )
    marked = [at for at, line in enumerate(result) if MARK in line]
    restored = [it for line in result for it in (edit.old if MARK in line else [line])]
    if words(result[at] for at in marked) != words(edit.new) or words(restored) != words(theirs):
        return False
    # It is in code only if it was written there, below a fence that the page leaves open.
    written = next(at for at, line in enumerate(case.mine) if MARK in line)
    if (marked[0] in scan(tuple(result))) != (written in scan(tuple(case.mine))):
        return False
    if edit.kind == "section":
        # It takes none of upstream's text under its own heading.
        below = next((line for line in result[marked[-1] + 1 :] if line.strip()), "# the end")
        return bool(re.match("#{1,2} ", below))
    filled = [-1, *(at for at, line in enumerate(theirs) if line.strip())]
    return is_under_its_heading(case, filled[len(words(result[: marked[0]])) + len(edit.old)])


def is_settled_right(case, kept):
    """Keeping the user's side gives the edit, and drops at most upstream's version of the edited line."""
    if case.edit.kind != "delete" and MARK not in "".join(kept):
        return False
    if case.edit.kind == "description":
        return True
    had, has, untouched = (Counter(filter(None, map(str.strip, it))) for it in (case.theirs, kept, case.mine))
    dropped, edited = had - has, [it.strip() for it in case.edit.old]
    return dropped.total() <= len(edited) and all(it in edited or it not in untouched for it in dropped)


def by_git(case):
    with tempfile.TemporaryDirectory() as folder:
        write_tree(folder, {side: "".join(getattr(case, side)) for side in ("mine", "base", "theirs")})
        merged = git(folder, "merge-file", "-p", "mine", "base", "theirs")
    if merged.returncode:
        return "stopped"
    return "merged" if is_right(case, lines_in(merged.stdout)) else "wrong"


def judged(case, result, has_stopped):
    """The outcome, and a diff to look at. After a stop, `result` is what keeping the user's side gives."""
    if has_stopped:
        outcome = "stopped" if is_settled_right(case, result) else "settled wrong"
    else:
        outcome = "merged" if is_right(case, result) else "wrong"
    edited = difflib.unified_diff(case.base, case.mine, "was", "edited")
    return outcome, "".join([*edited, *difflib.unified_diff(case.theirs, result, "upstream", "result")])


def by_merge(case):
    changes = merge(case.base, case.mine, case.theirs, kind_of(case.name))
    return judged(case, joined(case.theirs, changes), any(it.clash for it in changes))


def lines_in(data):
    return [line + "\n" for line in data.decode(errors="replace").removesuffix("\n").split("\n")]


def run(*args):
    return CliRunner().invoke(skillgen, args, catch_exceptions=False)


def publish(folder, name, data):
    page = data if name == "SKILL.md" else skill("subject").encode()
    write_tree(folder, {"skills/subject/SKILL.md": page, f"skills/subject/{name}": data})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Publish"]):
        git(folder, *command, check=True)


def by_commands(case):
    """The case as the generated files give it, and its outcome. None if a version cannot be installed."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ |= {"HOME": scratch, "XDG_CACHE_HOME": f"{scratch}/c", "XDG_STATE_HOME": f"{scratch}/s"}
        upstream = Path(scratch, "upstream")
        for folder in ("project", "plain"):
            os.mkdir(folder)
        os.chdir("project")
        publish(upstream, case.name, "".join(case.base).encode())
        if run("add", upstream.as_uri() + "/.git", "--yes").exit_code or run("emit").exit_code:
            return None
        if not (path := next(Path(".claude/skills").glob(f"*/{case.name}"), None)):
            return None
        publish(upstream, case.name, "".join(case.theirs).encode())
        with contextlib.chdir("../plain"):
            run("emit", "--pack", "../upstream")
        # A skill that was renamed or broken is another matter.
        if not (plain := Path("../plain", path)).exists():
            return None
        base = lines_in(path.read_bytes())
        if not (edit := make_edit(case.edit.kind, base, random.Random(case.edit.at))):
            return None
        case = Case(case.name, edit, base, lines_in(plain.read_bytes()))
        path.write_text("".join(case.mine), encoding="utf-8")
        if (adopted := run("adopt")).exit_code:
            return case, "wrong", adopted.output
        steps = [run("update", "--yes"), run("emit"), run("check")]
        if has_stopped := any(step.exit_code for step in steps):
            if words(lines_in(path.read_bytes())) != words(case.mine):
                return case, "wrong", steps[0].output
            if (settled := run("settle", "--mine", "--yes")).exit_code or run("check").exit_code:
                return case, "settled wrong", settled.output
        return case, *judged(case, lines_in(path.read_bytes()), has_stopped)


def has_description(page):
    """In valid YAML. Loading makes up a description, or repairs the YAML, before any merge sees a page."""
    try:
        fields = yaml.safe_load(page.partition(b"\n---")[0])
    except yaml.YAMLError:
        return False
    return isinstance(fields, dict) and "description" in fields


def cases(clone, edits, seed):
    """Each with where it comes from. They depend on nothing that skillgen does."""
    chance, files, done = random.Random(seed), histories(clone), 0
    pages = sorted(path for path in files if path.endswith("SKILL.md"))
    resources = sorted(files.keys() - set(pages)) or pages
    for _ in range(4 * edits if pages else 0):
        kind = KINDS[done % len(KINDS)]
        path = chance.choice(resources if done % 5 == 4 and kind != "description" else pages)
        blobs = [files[path][at] for at in sorted(chance.sample(range(len(files[path])), 2))]
        old, new = (git(clone, "cat-file", "blob", blob).stdout for blob in blobs)
        name = "SKILL.md" if path in pages else "reference.md"
        if not all(it.strip() and (name != "SKILL.md" or has_description(it)) for it in (old, new)):
            continue
        base, theirs = (lines_in(it.replace(b"\r\n", b"\n")) for it in (old, new))
        if base != theirs and (edit := make_edit(kind, base, chance)):
            yield Case(name, edit, base, theirs), f"{kind} in {path}, {blobs[0][:10]} to {blobs[1][:10]}"
            if (done := done + 1) == edits:
                return


def replay(clone, options):
    tally = Counter()
    for drawn, origin in cases(clone, options.edits, options.seed):
        if found := by_commands(drawn) if options.commands else (drawn, *by_merge(drawn)):
            case, outcome, shown = found
            tally.update([("skillgen", outcome), ("git", by_git(case))])
            if outcome in ("wrong", "settled wrong", *options.show):
                print(f"== {outcome}: {origin}\n{shown}")
    return tally


def summary(tally):
    ours = ", ".join(f"{tally['skillgen', it]} {it}" for it in OUTCOMES)
    gits = ", ".join(f"{tally['git', it]} {it}" for it in OUTCOMES[:3])
    return f"{tally.total() // 2} edits. skillgen: {ours}. git: {gits}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", nargs="+", type=os.path.abspath)
    parser.add_argument("--edits", type=int, default=150, help="for each clone")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--commands", action="store_true", help="run the commands, and not only the merge")
    parser.add_argument("--show", action="append", default=[], choices=OUTCOMES)
    options, total = parser.parse_args(), Counter()
    for clone in options.clones:
        total += (tally := replay(clone, options))
        print(f"{clone}: {summary(tally)}", flush=True)
    print(summary(total))
    return 1 if total["skillgen", "wrong"] or total["skillgen", "settled wrong"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
