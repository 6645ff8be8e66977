"""The pack changed between the last emit and adopt."""

import shutil
from pathlib import Path

import pytest

from tests.trees import read_tree, write_tree


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("Be kind.", "Be fair.", "- Names are clear.\n- Mine.\n"),
        ("Names are clear.", "Names are exact.", "- Names are exact.\n- Mine.\n"),
        ("clear.\n", "clear.\n- Theirs.\n", "- Names are clear.\n- Theirs.\n- Mine.\n"),
        ("- Names are clear.\n", "", "- Tests pass.\n- Mine.\n"),
        ("## Notes", "## Risks\n\nNone.\n\n## Notes", "- Mine.\n\n## Risks\n"),
    ],
)
@pytest.mark.parametrize("found_by", ["git", "another agent's copy"])
def test_an_append_stays_an_append_whatever_upstream_did(project, old, new, result, found_by):
    if found_by == "git":
        project.commit()
    project.append("clear.\n", "- Mine.\n")
    project.edit(old, new, project.source)
    project.adopt()
    assert project.recorded() == ["+- Mine."]
    assert result in project.read()


def test_the_original_is_found_in_an_older_commit_with_crlf(project):
    Path(project.page).write_bytes(project.read().replace("\n", "\r\n").encode())
    project.commit()
    project.edit("Tests pass", "CI is green")
    project.commit()
    project.edit("Names are clear.", "Names are exact.", project.source)
    project.edit("[Read, Grep]", "[Read, Glob]", project.source)
    project.adopt()
    assert "- CI is green.\n- Names are exact.\n" in project.read()
    assert project.recorded() == ["-- Tests pass.", "+- CI is green."]


def test_a_line_that_both_changed_is_the_users_to_settle(project):
    project.commit()
    project.edit("Be brief.", "Be exact.")
    project.append("clear.\n", "- Mine.\n")
    project.edit("Be brief.", "Be short.", project.source)
    assert 'both changed "Notes > Style"' in project.cli("adopt", code=1).stderr
    project.cli("settle", "--mine")
    assert "Be exact." in project.read()
    assert "- Mine." in project.read()


def test_an_append_to_a_section_that_upstream_removed_is_not_put_elsewhere(project):
    project.commit()
    project.append("Be brief.\n", "\nUse verbs.\n")
    project.edit("### Style\n\nBe brief.\n\n", "", project.source)
    assert "removed the text around your edit" in project.cli("adopt", code=1).stderr
    project.cli("settle", "--mine")
    assert "### Style\n\nUse verbs.\n" in project.read()


def test_a_file_that_both_changed_is_merged_or_asked_about(project):
    project.edit(", codex", "", "skillgen.yaml")
    project.cli("emit")
    project.commit()
    notes = ".claude/skills/review/notes.txt"
    project.edit("one", "ONE", notes)
    project.edit("four", "FOUR", "team/skills/review/notes.txt")
    shutil.move(".git", "aside")
    assert "notes.txt: review: the pack has changed" in project.cli("adopt", code=1).stderr
    shutil.move("aside", ".git")
    project.adopt()
    assert project.read(notes) == "ONE\ntwo\nthree\nFOUR\n"


def test_an_overlay_written_since_the_last_emit_needs_no_git(project):
    write_tree(".", {project.overlay: "## Checklist\n- Typed.\n"})
    project.append("clear.\n", "- Edited.\n")
    project.adopt()
    assert "- Typed.\n- Edited.\n" in project.read()


def lose_manifests():
    for manifest in Path().glob(".*/skills/.skillgen-manifest.json"):
        manifest.unlink()


@pytest.mark.parametrize(("path", "old"), [("SKILL.md.jinja", "Be kind."), ("notes.txt", "four")])
def test_old_output_that_lost_its_manifest_is_not_taken_for_the_users(project, path, old):
    lose_manifests()
    project.edit(old, "Newer.", f"team/skills/review/{path}")
    assert "no manifest says which" in project.cli("adopt", code=1).stderr
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize("text", ["Be brief.", "Read the diff first."])
def test_a_section_that_is_edited_back_follows_upstream_again(project, text):
    for old, new in ((text, "Mine."), ("Mine.", text)):
        project.edit(old, new)
        project.adopt()
    project.edit(text, "Newer.", project.source)
    assert project.cli("emit").stderr == ""
    assert "Newer." in project.read()


@pytest.fixture(params=["no git", "no manifest"])
def baseless(project, request):
    if request.param == "no manifest":
        lose_manifests()
    project.edit("Be brief.", "Be exact.")
    project.edit("Reviews a change.", "Reviews it.")
    if request.param == "no git":
        project.edit("Tests pass", "All tests pass", project.source)
    before = read_tree(".", manifest=True)
    assert "`settle --mine` keeps the file whole" in project.cli("adopt", code=1).stderr
    assert read_tree(".", manifest=True) == before
    return project


def test_a_file_whose_base_is_nowhere_is_kept_whole_by_one_command(baseless):
    edited = baseless.read()
    baseless.cli("settle", "--mine", "review")
    assert baseless.read() == edited
    baseless.edit("Be kind.", "Be fair.", baseless.source)
    baseless.cli("emit")
    assert baseless.read() == edited.replace("Be kind.", "Be fair.")
    assert "Be exact." in baseless.read(baseless.other_page)


def test_or_it_is_saved_and_dropped(baseless):
    said = baseless.cli("settle", "--upstream")
    assert "upstream's text is taken" in said.stdout
    backup = said.stderr.rpartition("overwritten in ")[2].strip()
    assert any(b"Be exact." in data for data in read_tree(backup).values())
    assert "Be brief." in baseless.read()
