"""An adopted overlay is merged with what its pack has become."""

import shutil
from pathlib import Path

import pytest

from tests.commands.adopt.conftest import project
from tests.trees import frontmatter, read_tree, write_tree

__all__ = ["project"]
NOTES = ".claude/skills/review/notes.txt"
BASE = ".skillgen/overlays/.base/review/SKILL.md.txt"
NOTES_BASE = ".skillgen/overlays/.base/review/notes.txt.txt"
NOTES_MARK = ".skillgen/overlays/review/.skillgen-notes.txt.needs-base"


def adopted(project, old, new, path=".claude/skills/review/SKILL.md"):
    project.edit(old, new, path)
    project.adopt()


def emitted_after(project, *replacements):
    for old, new in replacements:
        project.edit(old, new, project.source)
    assert project.cli("emit").stderr == ""
    project.cli("check")
    return project.read()


def test_a_changed_line_holds_back_nothing_of_its_section(project):
    adopted(project, "Tests pass", "CI is green")
    assert "- CI is green.\n- Names are exact.\n- New.\n" in emitted_after(
        project, ("clear.", "exact.\n- New.")
    )


def test_an_append_follows_a_renamed_heading_and_a_renamed_parent(project):
    adopted(project, "Be brief.\n", "Be brief.\n\nUse verbs.\n")
    page = emitted_after(project, ("## Notes", "## Writing"), ("### Style", "### Length"))
    assert page.endswith("## Writing\n\n### Length\n\nBe brief.\n\nUse verbs.\n\n### Tone\n\nBe kind.\n")
    assert "Writing > Length" in project.cli("explain", "review").stdout.rpartition("changed")[0]


def test_a_new_value_of_a_variable_reaches_a_section_that_was_edited(project):
    adopted(project, "the log", "our log")
    project.cli("emit", "--var", "test_command=tox")
    assert "Run `tox`.\nThen read our log.\n" in project.read()


def test_fields_merge_too(project):
    adopted(project, "Read, Grep", "Read, Edit")
    adopted(project, "name: review\n", "name: review\nmetadata: {owner: us}\n")
    emitted_after(project, ("[Read, Grep]", "[Read, Glob]\nmetadata: {version: two}"))
    assert frontmatter(project.page)["allowed-tools"] == "Read, Glob, Edit"
    assert frontmatter(project.page)["metadata"] == {"version": "two", "owner": "us"}


def test_a_text_resource_merges_and_keeps_upstreams_line_endings(project):
    adopted(project, "one", "ONE", NOTES)
    write_tree(".", {"team/skills/review/notes.txt": b"one\r\ntwo\r\nthree\r\nfour\r\nfive"})
    project.cli("emit")
    assert Path(NOTES).read_bytes() == b"ONE\r\ntwo\r\nthree\r\nfour\r\nfive"


def test_a_later_edit_is_written_against_the_new_upstream(project):
    adopted(project, "Tests pass", "CI is green")
    emitted_after(project, ("## Checklist", "## Before merging"), ("clear.", "exact."))
    adopted(project, "Be kind.", "Be warm.")
    assert frontmatter(project.overlay) == {"replace": ["Before merging", "Tone"], "based-on": ".base"}
    assert "- CI is green.\n- Names are short.\n" in emitted_after(project, ("exact.", "short."))


def test_the_overlay_can_be_edited_by_hand_even_for_a_section_that_is_newer_than_its_base(project):
    adopted(project, "clear.\n", "clear.\n- Mine.\n")
    emitted_after(project, ("## Checklist", "## Risks\n\nName them.\n\n## Before merging"))
    write_tree(".", {project.overlay: "## Checklist\n\n- Ours.\n\n## Risks\n\nRank them.\n"})
    page = emitted_after(project)
    assert "## Risks\n\nName them.\n\nRank them.\n\n## Before merging" in page
    assert page.count("## Risks") == 1
    assert "clear.\n- Ours.\n" in page


def test_deleting_the_overlay_undoes_the_edit_and_its_base_is_ignored(project):
    before = project.read()
    adopted(project, "Tests pass", "CI is green")
    Path(project.overlay).unlink()
    assert emitted_after(project) == before
    shutil.rmtree("team/skills/review")
    project.cli("emit")


def test_files_that_git_checked_out_with_crlf_give_the_same_skill(project):
    adopted(project, "Tests pass", "CI is green")
    adopted(project, "one", "ONE", NOTES)
    write_tree(".skillgen", {name: it.replace(b"\n", b"\r\n") for name, it in read_tree(".skillgen").items()})
    assert "- CI is green.\n- Names are exact.\n" in emitted_after(project, ("clear.", "exact."))


@pytest.mark.parametrize(("text", "said"), [("", "empty"), ("<<<<<<< a\n=======\n>>>>>>> b\n", "markers")])
def test_a_damaged_base_is_refused(project, text, said):
    adopted(project, "Tests pass", "CI is green")
    write_tree(".", {BASE: text})
    assert said in project.cli("emit", code=2).stderr.partition(f"{BASE}:1:")[2]


def test_a_hand_written_overlay_can_remove_a_file(project):
    write_tree(".", {project.overlay: "---\nremove: [(file) notes.tx]\n---\n"})
    assert 'did you mean "notes.txt"?' in project.cli("emit", code=2).stderr
    project.edit(".tx", ".txt", project.overlay)
    project.cli("emit")
    assert not Path(NOTES).exists()


def test_append_insists_on_its_heading(project):
    write_tree(".", {project.overlay: "---\nappend: [Checklist]\n---\n## Checklist\n\n- Mine.\n"})
    assert "clear.\n- Mine.\n" in emitted_after(project)
    project.edit("## Checklist", "## Check list", project.source)
    said = project.cli("emit", code=2).stderr
    assert 'review.md:2: no section "Checklist" to append to in review\n  did you mean "Check list"?' in said


def test_a_files_base_with_conflict_markers_is_refused(project):
    adopted(project, "one", "ONE", NOTES)
    project.edit("four\n", "<<<<<<< a\nfour\n=======\n4\n>>>>>>> b\n", NOTES_BASE)
    assert f"{NOTES_BASE}:4: git conflict markers" in project.cli("emit", code=2).stderr


def test_an_emptied_base_does_not_put_one_text_below_the_other(project):
    write_tree(".", {"team/skills/review/more.md": "One.\nTwo.\nThree.\nFour.\n"})
    project.cli("emit")
    adopted(project, "Four.", "Ours.", ".claude/skills/review/more.md")
    write_tree(".", {".skillgen/overlays/.base/review/more.md.txt": ""})
    assert 'you changed "more.md", and upstream changed it' in project.cli("emit", code=1).stderr
    assert project.read(".claude/skills/review/more.md") == "One.\nTwo.\nThree.\nOurs.\n"


@pytest.mark.parametrize("overlay", ["review.md", "review.md.jinja", None])
def test_a_file_that_has_lost_its_base_stops_the_run_until_its_mark_goes(project, overlay):
    if overlay:
        write_tree(".skillgen/overlays", {overlay: "## Ours\n\nText.\n"})
        project.cli("emit")
    adopted(project, "one", "ONE", NOTES)
    Path(NOTES_BASE).unlink()
    project.edit("four", "FOUR", "team/skills/review/notes.txt")
    said = project.cli("emit", code=2).stderr
    assert "review/notes.txt: the text that this was written against is missing" in said
    assert f"delete {NOTES_MARK}" in said
    Path(NOTES_MARK).unlink()
    project.cli("emit")
    assert project.read(NOTES) == "ONE\ntwo\nthree\nfour\n"


def test_the_mark_is_never_emitted_and_goes_with_its_edit(project):
    adopted(project, "one", "ONE", NOTES)
    assert sorted(read_tree(".agents/skills/review")) == ["SKILL.md", "notes.txt"]
    adopted(project, "ONE", "one", NOTES)
    assert not Path(NOTES_MARK).exists()


def test_a_file_with_a_base_and_no_mark_merges_and_is_marked_by_the_next_adopt(project):
    adopted(project, "one", "ONE", NOTES)
    Path(NOTES_MARK).unlink()
    project.edit("four", "FOUR", "team/skills/review/notes.txt")
    project.cli("emit")
    assert project.read(NOTES) == "ONE\ntwo\nthree\nFOUR\n"
    adopted(project, "Tests pass", "CI is green")
    assert Path(NOTES_MARK).exists()


def test_a_hand_written_file_stays_unmarked_when_another_edit_is_adopted(project):
    write_tree(".skillgen/overlays/review", {"notes.txt": "ours\n"})
    project.cli("emit")
    adopted(project, "Tests pass", "CI is green")
    project.edit("four", "FOUR", "team/skills/review/notes.txt")
    assert project.cli("emit").stderr == ""
    assert project.read(NOTES) == "ours\n"
