"""What the built-in packs promise."""

import pytest

import skillgen
from skillgen.markdown.outline import outline

STACKS = ["python", "node-ts", "react", "go", "rust"]
ROLES = {"researcher", "architect", "planner", "builder", "tester-reviewer", "maintainer"}
HEADINGS = ["Procedure", "Decision points", "Worked example", "Pitfalls", "Finish check"]


def test_base_has_18_described_skills_within_5000_characters():
    skills = skillgen.resolve(packs=["base"], project=None)
    assert len(skills) == 18
    assert all("Do NOT auto-load for:" in " ".join(skill.description.split()) for skill in skills)
    assert sum(len(skill.description) for skill in skills) <= 5000
    assert sum(skill.required for skill in skills) in (2, 3)


def test_all_stacks_compose_with_regular_headings_and_read_only_tools():
    skills = skillgen.resolve(packs=STACKS, project=None)
    for skill in skills:
        assert [section.title for section in outline(skill.content).children] == HEADINGS, skill.id
        assert set() < set(skill.allowed_tools) <= {"Read", "Grep", "Glob"}
        assert set() < set(skill.preloaded_by) <= ROLES
        assert skill.auto_load_triggers
    assert any(skill.description is None for skill in skills)


@pytest.mark.parametrize("stack", STACKS)
def test_a_stack_adds_skills_and_uses_its_three_commands(stack):
    commands = {name: f"our-{name}" for name in ("test_command", "lint_command", "typecheck_command")}
    skills = skillgen.resolve(packs=[stack], vars=commands, project=None)
    assert 3 <= sum(skill.source_pack_id == stack for skill in skills) <= 5
    assert all(any(command in skill.content for skill in skills) for command in commands.values())


@pytest.mark.parametrize("packs", [*([stack] for stack in STACKS), ["node-ts", "react"]], ids="+".join)
def test_the_listing_fits_the_budget(packs):
    assert skillgen.list_skills(packs=packs, project=None).listing_chars <= 8000
