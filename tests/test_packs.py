"""What the built-in packs promise."""

import re

import pytest

import skillgen
from skillgen.markdown.outline import outline
from tests.trees import ROOT, write_tree

PACKS = ROOT / "templates" / "packs"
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


def test_every_description_starts_by_saying_when_in_one_short_sentence():
    for skill in skillgen.resolve(packs=STACKS, project=None):
        first = " ".join((skill.description or skill.content).split()).partition(". ")[0]
        assert re.fullmatch("Use (when|for|before) .{,95}", first), skill.id


def test_every_resource_is_named_by_its_skill():
    for skill in skillgen.resolve(packs=STACKS, project=None):
        assert set(re.findall(r"(?:references|scripts)/[\w.-]+\w", skill.content)) == set(skill.resources)


@pytest.mark.parametrize("overlay", sorted(PACKS.glob("*/overlays/*")), ids=lambda path: path.name)
def test_an_overlay_insists_on_its_heading(overlay):
    assert overlay.read_text(encoding="utf-8").startswith("---\nappend: [Procedure]\n")


def test_node_ts_and_react_detect_commands_by_the_same_rules():
    node, react = (
        (PACKS / pack / "pack.yaml").read_text(encoding="utf-8").partition("from here on")[2]
        for pack in ("node-ts", "react")
    )
    assert node.replace("package_manager", "_manager") == react != ""


@pytest.mark.parametrize(
    ("pack", "variable", "before", "first", "advice"),
    [
        ("python", "python_version", "3.9", "3.10", "match payment:"),
        ("python", "python_version", "3.10.14", "3.11", "asyncio.TaskGroup()"),
        ("python", "python_version", "3.11", "3.12", "type Alias"),
        ("node-ts", "node_version", "20.20", "22.17", "AbortSignal.any(["),
        ("node-ts", "node_version", "20.9", "20.19", "ERR_REQUIRE_ASYNC_MODULE"),
        ("node-ts", "node_version", "22.11", "22.12", "ERR_REQUIRE_ASYNC_MODULE"),
        ("node-ts", "typescript_version", "4.8.4", "4.9", "`satisfies`"),
        ("react", "react_version", "17.0.2", "18", "useId"),
        ("react", "react_version", "18.3.1", "19.0.0", "useActionState"),
        ("react", "react_version", "19.1.9", "19.2", "useEffectEvent"),
        ("go", "go_version", "1.9", "1.20", "errors.Join"),
        ("go", "go_version", "1.24.9", "1.25.0", "WaitGroup.Go"),
        ("go", "go_version", "1.25", "1.26", "errors.AsType"),
        ("rust", "rust_edition", "2021", "2024", "use<>"),
        ("rust", "rust_version", "1.85", "1.100", "get_disjoint_mut"),
    ],
)
def test_advice_is_given_from_the_version_where_it_holds_and_when_none_is_set(
    pack, variable, before, first, advice
):
    def is_given(version):
        skills = skillgen.resolve(packs=[pack], vars={variable: version}, project=None)
        return any(advice in skill.content for skill in skills)

    assert [is_given(before), is_given(first), is_given("")] == [False, True, True]


def test_a_users_variable_keeps_its_bare_name_beside_a_built_in_one(here):
    files = {
        "skillgen.yaml": "packs: [python, ./team]\nvars: {package_manager: conda}\n",
        "team/pack.yaml": "name: team\nvars:\n  package_manager: {default: apt}\n",
        "team/skills/a/SKILL.md.jinja": "---\ndescription: A.\n---\nOurs.\n",
        ".skillgen/overlays/a.md.jinja": "Use {{ package_manager }}.\n",
    }
    write_tree(here, files)
    assert "Use conda." in next(skill for skill in skillgen.resolve() if skill.id == "a").content
