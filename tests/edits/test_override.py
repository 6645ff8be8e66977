"""Edits that no heading can name, and skills that become the project's own."""

import shutil
from pathlib import Path

import pytest

import skillgen
from tests.trees import read_tree, skill, write_tree


def review():
    return skillgen.resolve(skills="review")[0]


@pytest.mark.parametrize(
    ("old", "new"), [("# Review", "Read {{ this }} first.\n\n# Review"), ("# Review\n\n", "")]
)
def test_an_edit_that_no_heading_can_name_still_follows_the_pack(project, old, new):
    project.edit(old, new)
    edited = project.read().split("---\n")[2]
    project.adopt()
    project.edit("Be kind.", "Be fair.", project.source)
    project.cli("emit")
    project.append("clear.\n", "- Mine.\n", project.other_page)
    project.adopt()
    assert project.read().endswith(edited.replace("kind", "fair").replace("clear.\n", "clear.\n- Mine.\n"))
    found = review()
    assert (found.auto_load_triggers, found.preloaded_by, found.required) == (
        ("review",),
        ("reviewer",),
        True,
    )
    assert list(found.resources) == ["notes.txt"]


def test_a_later_edit_goes_into_a_skill_that_was_taken_whole(project):
    project.append("clear.\n", "- First.\n")
    shutil.rmtree("team/skills/review")
    project.adopt()
    project.append("- First.\n", "- Second.\n", project.other_page)
    project.adopt()
    assert "- First.\n- Second.\n" in project.read(".skillgen/skills/review/SKILL.md")
    assert review().preloaded_by == ("reviewer",)


def test_the_projects_own_template_is_changed_in_place(project):
    typed = "---\ndescription: Ours.  # keep\n---\n{# note #}\nRun {{ test_command }}.\nDo it now.\n"
    write_tree(".", {(source := ".skillgen/skills/ours/SKILL.md.jinja"): typed})
    project.cli("emit")
    project.edit("now.", "first.", ".claude/skills/ours/SKILL.md")
    project.adopt()
    assert read_tree(".skillgen") == {source[10:]: typed.replace("now.", "first.").encode()}


def test_the_users_own_skill_in_the_way_is_adopted_whole(project):
    project.cli("clean")
    mine = {"SKILL.md": skill("review", "My way.\n", more="# mine\n").encode(), "a.md.jinja": b"{{ x }}"}
    write_tree(".claude/skills/review", mine)
    project.cli("emit", code=1)
    project.adopt()
    assert read_tree(".skillgen/skills/review") == read_tree(".agents/skills/review") == mine


def test_an_edited_skill_that_no_pack_has_is_adopted_whole(project):
    project.append("clear.\n", "- Mine.\n", project.other_page)
    shutil.rmtree("team/skills/review")
    project.adopt()
    assert "- Mine." in project.read()
    assert (review().auto_load_triggers, list(review().resources)) == (("review",), ["notes.txt"])


def test_an_overlay_whose_skill_left_the_pack_becomes_a_skill(project):
    project.append("clear.\n", "- Mine.\n")
    project.adopt()
    edited = project.read()
    shutil.rmtree("team/skills/review")
    project.cli("emit", code=2)
    project.adopt()
    assert project.read() == edited


def test_an_edited_skill_that_is_excluded_is_refused(project):
    project.append("Push.\n", "Mine.\n", ".claude/skills/deploy/SKILL.md")
    project.append("codex]\n", "exclude: [deploy]\n", "skillgen.yaml")
    assert '"deploy" was edited, but it is excluded' in project.cli("adopt", code=2).stderr


def test_a_symlink_in_the_way_is_refused(project):
    shutil.move(".claude/skills/deploy", "elsewhere")
    Path(".claude/skills/deploy").symlink_to("../../elsewhere")
    assert "a symlink is in the way" in project.cli("adopt", code=2).stderr


def test_a_file_of_the_project_that_a_foreign_one_would_replace_is_a_conflict(project):
    write_tree(".", {".skillgen/overlays/review/a.txt": "first\n", ".claude/skills/review/a.txt": "second\n"})
    assert 'you added "a.txt", and the pack has it too' in project.cli("adopt", code=1).stderr
    project.cli("settle", "--mine")
    assert project.read(".skillgen/overlays/review/a.txt") == "first\n"
    assert project.read(".agents/skills/review/a.txt") == "second\n"
