"""What no overlay can say becomes the project's own skill."""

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
def test_an_override_keeps_the_text_triggers_roles_and_resources(project, old, new):
    project.edit(old, new)
    edited = project.read()
    assert "no longer follows its pack" in project.adopt().stdout
    assert project.read() == edited
    found = review()
    assert (found.source, found.auto_load_triggers, found.preloaded_by) == (
        "project",
        ("review",),
        ("reviewer",),
    )
    assert found.required
    assert list(found.resources) == ["notes.txt"]


def test_an_override_takes_in_the_overlay_and_sets_it_aside(project):
    typed = "{# ours #}\n## Checklist\n- Run {{ test_command }}.\n"
    write_tree(".", {project.overlay + ".jinja": typed})
    project.cli("emit")
    project.edit("# Review\n\n", "")
    edited = project.read()
    project.adopt()
    assert project.read() == edited
    assert project.read(".skillgen/retired/review-1/overlays/review.md.jinja") == typed


def test_a_later_edit_goes_into_the_override(project):
    project.edit("# Review\n\n", "")
    project.adopt()
    project.append("clear.\n", "- Mine.\n", project.other_page)
    project.adopt()
    assert "- Mine." in project.read(".skillgen/skills/review/SKILL.md")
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


def test_a_file_of_the_project_that_a_foreign_one_replaces_is_set_aside(project):
    write_tree(".", {".skillgen/overlays/review/a.txt": "first\n", ".claude/skills/review/a.txt": "second\n"})
    project.adopt()
    assert read_tree(".skillgen") == {
        "overlays/review/a.txt": b"second\n",
        "retired/review-1/overlays/review/a.txt": b"first\n",
    }
