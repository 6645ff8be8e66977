"""Quotes decide whether an agent reads a number or text, so adding or removing them is an edit."""

from pathlib import Path

import pytest

from tests.trees import skill, write_tree

FIELDS = 'metadata:\n  python: 3.10\n  level: "2"\n'
PACKS = {
    "ready-made": {"a/SKILL.md": skill("a", more=FIELDS)},
    "template": {"pack.yaml": "name: p\n", "skills/a/SKILL.md.jinja": skill("a", more=FIELDS)},
}


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize(("old", "new"), [("python: 3.10", 'python: "3.10"'), ('level: "2"', "level: 2")])
def test_quotes_around_a_number_are_adopted(cli, pack, old, new):
    write_tree("p", PACKS[pack])
    Path("skillgen.yaml").write_text("packs: [./p]\ntargets: [claude, codex]\n")
    cli("emit")
    page = Path(".claude/skills/a/SKILL.md")
    page.write_text(page.read_text().replace(old, new))
    assert "kept as an edit" in cli("adopt").stdout
    assert new in page.read_text()
    assert new in Path(".agents/skills/a/SKILL.md").read_text()
    cli("check")
