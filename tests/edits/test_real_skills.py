"""Random hand edits to the shipped skills, one after another, always come back from a fresh render."""

import random
import re
from pathlib import Path

import pytest

import skillgen
from skillgen.commands.adopt import adopt
from tests.trees import write_tree

INSERTS = [
    "- item {n}\n",
    "\nText {n} {{{{ x }}}}.\n",
    "\n## Part {n}\n\nText.\n\n",
    "\n### Sub {n}\n\nText.\n\n",
]


def edited(text, chance, number):
    head, _, body = text.partition("\n---\n")
    lines = body.splitlines(keepends=True)
    ends = [at - 1 for at, line in enumerate(lines) if line.startswith("## ")] + [len(lines)]
    at = chance.choice(ends if chance.random() < 0.6 else range(2, len(lines)))
    lines[at : at + (chance.random() < 0.3)] = [chance.choice(INSERTS).format(n=number)]
    return f"{head}\n---\n{''.join(lines)}"


def words(text):
    return re.sub(r"\n\s*\n", "\n", text).strip()


@pytest.mark.parametrize("suffix", [".md", ".md.jinja"])
def test_three_rounds_of_random_edits_all_survive(here, suffix):
    chance = random.Random(suffix)
    write_tree(here, {"skillgen.yaml": "packs: [python]\ntargets: [claude, agents]\n"})
    for found in skillgen.resolve():
        typed = "{# mine #}\n## Local\n\nRun {{ test_command }}.\n" if "jinja" in suffix else "---\n---\n"
        write_tree(here, {f".skillgen/overlays/{found.id}{suffix}": typed})
    skillgen.emit()
    pages = sorted(Path(".claude/skills").glob("*/SKILL.md"))
    for number in range(3):
        texts = {page: edited(page.read_text(encoding="utf-8"), chance, number) for page in pages}
        write_tree(here, texts)
        ways = [skill.how for skill in adopt().skills]
        assert set(ways) == {"edit"}
        assert skillgen.check().up_to_date
        for page, text in texts.items():
            assert words(page.read_text(encoding="utf-8")) == words(text)
    for overlay in Path(".skillgen").glob("**/*.md.jinja"):
        assert "{# mine #}" in overlay.read_text(encoding="utf-8")
