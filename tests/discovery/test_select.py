from pathlib import Path

import pytest

from tests.trees import read_tree, write_tree

PACKS = {
    "low/pack.yaml": "name: low",
    "low/skills/a/SKILL.md.jinja": "{{ skill.id }}",
    "low/skills/b/SKILL.md.jinja": "B.",
    "top/pack.yaml": "name: top\nextends: [../low]",
    "top/skills/c/SKILL.md.jinja": "C.",
    "top/overlays/a.md": "## Top\n\nMore.\n",
}


@pytest.fixture
def emit(cli):
    def run(packs, files=None, code=0):
        write_tree(".", PACKS | {"skillgen.yaml": f"packs: {packs}"} | (files or {}))
        stderr = cli("emit", code=code).stderr
        return (
            stderr if code else {k.split("/")[0]: v.decode() for k, v in read_tree(".claude/skills").items()}
        )

    return run


@pytest.mark.parametrize(
    ("packs", "ids"),
    [
        ("[{source: top, skills: [b]}]", "b"),
        ("[{source: top, skills: []}, {source: low, skills: [b]}]", "b"),
        ("[{source: top, exclude: [a]}]", "bc"),
        ("[{source: low, skills: [a]}, top]", "abc"),
        ("[{source: low, exclude: [a]}, top]", "bc"),
        ("[{source: low, skills: [a]}, {source: top, skills: [c]}]", "ac"),
    ],
)
def test_an_entry_covers_what_its_pack_extends(emit, packs, ids):
    assert "".join(emit(packs)) == ids


@pytest.mark.parametrize("packs", ["[{source: top, rename: {a: z}}]", "[{source: low, rename: {a: z}}, top]"])
def test_overlays_follow_a_rename_and_the_projects_use_the_new_id(emit, packs):
    skills = emit(packs, {".skillgen/overlays/z.md": "## Ours\n\nMine.\n"})
    assert "".join(skills) == "bcz"
    assert skills["z"].endswith("\nz\n\n## Top\n\nMore.\n\n## Ours\n\nMine.\n")


def test_an_entry_under_extends_picks_and_renames(emit):
    extends = "name: top\nextends:\n- {source: ../low, skills: [b], rename: {b: a}}"
    skills = emit("[top]", {"top/pack.yaml": extends})
    assert ("".join(skills), "B.\n\n## Top" in skills["a"]) == ("ac", True)


def test_an_overlay_on_a_skill_that_is_not_taken_is_ignored(emit):
    assert list(emit("[{source: top, skills: [c]}]", {".skillgen/overlays/b.md": "## Ours\n\nMine.\n"})) == [
        "c"
    ]


def test_a_required_skill_cannot_be_excluded(emit):
    required = {"low/skills/b/SKILL.md.jinja": "---\nrequired: true\n---\nB."}
    assert '"b" is required by the pack "low"' in emit("[{source: top, exclude: [b]}]", required, code=2)


def test_a_familys_members_are_picked_and_renamed_one_by_one(emit):
    family = {"low/pack.yaml": "name: low\nfamilies: {b: {for-each: '[1, 2, 3]', id: 'b{{ item }}'}}"}
    assert list(emit("[{source: low, skills: [b1, b3], rename: {b3: three}}]", family)) == ["b1", "three"]


def test_two_new_ids_for_one_skill_or_an_invalid_one_are_refused(emit):
    assert "renamed to both" in emit("[{source: low, rename: {a: x}}, {source: top, rename: {a: y}}]", code=2)
    assert "not a valid id" in emit("[{source: low, rename: {a: ../x}}]", code=2)
    assert not Path(".claude").exists()
