"""A stored edit is merged with what its pack has become."""

import shutil
from pathlib import Path

import pytest

import skillgen
from tests.trees import frontmatter, read_tree, skill, write_tree

NOTES = ".claude/skills/review/notes.txt"
STORED = ".skillgen/edits/review"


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


def test_the_base_moves_on_only_for_an_edit_of_upstreams_new_text(project):
    project.edit("one", "ONE", NOTES)
    adopted(project, "Tests pass", "CI is green")
    project.edit("four", "FOUR", "team/skills/review/notes.txt")
    emitted_after(project, ("Be kind.", "Be fair."))
    adopted(project, "Be brief.", "Be exact.")
    assert "Be kind." in project.read(project.base)
    adopted(project, "Be fair.", "Be just.")
    assert "Be fair." in project.read(project.base)
    assert project.read(f"{STORED}/base/notes.txt") == "one\ntwo\nthree\nfour\n"


def test_a_base_that_is_cut_short_is_named(project):
    adopted(project, "Tests pass", "CI is green")
    write_tree(".", {project.base: project.read(project.base)[:12]})
    assert f"{project.base}:1: the file is cut short" in project.cli("emit", code=2).stderr


def test_deleting_the_folder_undoes_the_edit(project):
    before = project.read()
    adopted(project, "Tests pass", "CI is green")
    shutil.rmtree(STORED)
    assert emitted_after(project) == before


def test_an_edit_that_equals_its_base_is_deleted(project):
    adopted(project, "Tests pass", "CI is green")
    shutil.copy(project.base, project.mine)
    project.adopt()
    assert not read_tree(".skillgen")


@pytest.mark.parametrize("path", ["base/SKILL.md", "mine/SKILL.md", "base/notes.txt", "mine/notes.txt"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "other half of this edit is missing"),
        ("", "empty"),
        ("<<<<<<< a\n=======\n>>>>>>> b\n", "markers"),
    ],
)
def test_a_missing_or_damaged_half_stops_the_run(project, path, text, said):
    project.edit("one", "ONE", NOTES)
    adopted(project, "Tests pass", "CI is green")
    Path(STORED, path).unlink() if text is None else write_tree(STORED, {path: text})
    result = project.cli("emit", code=1 if (path, text) == ("base/notes.txt", "") else 2)
    assert path.partition("/")[2] in result.stderr
    assert said in result.stderr or "both changed" in result.stderr
    assert "CI is green" in project.read()
    assert project.read(NOTES) == "ONE\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"SKILL.md": "Mine.\n"}, "this file is not read"),
        ({"added/SKILL.md": "Mine.\n"}, "cannot be added or deleted"),
        ({"added/a.txt": "a\n", "deleted/a.txt": "b\n"}, "more than one edit"),
    ],
)
def test_a_file_in_the_wrong_place_is_named(project, files, said):
    write_tree(STORED, files)
    assert said in project.cli("emit", code=2).stderr


@pytest.fixture
def curated(project):
    """`ours` extends `team`, and publishes an edit."""
    adopted(project, "Tests pass", "CI is green")
    write_tree(
        ".", {"ours/pack.yaml": "name: ours\nextends: [../team]\n", "skillgen.yaml": "packs: [./ours]\n"}
    )
    shutil.move(".skillgen/edits", "ours/edits")
    assert "CI is green" in emitted_after(project)
    return project


def test_a_project_builds_on_a_packs_edit(curated):
    write_tree(".", {curated.overlay: "## Checklist\n\n- Typed.\n"})
    curated.cli("emit")
    adopted(curated, "CI is green", "All CI is green")
    assert curated.recorded() == ["-- CI is green.", "+- All CI is green."]
    rows = [
        it.split()[-3:] for it in curated.cli("explain", "review").stdout.splitlines() if "Checklist" in it
    ]
    assert rows[1:] == [
        ["changed", "ours", "ours/edits/review/mine/SKILL.md"],
        ["appended", "project", curated.overlay],
        ["changed", "project", curated.mine],
    ]


def test_a_conflict_in_someone_elses_pack_is_a_warning(curated):
    curated.edit("Tests pass", "All tests pass", curated.source)
    assert "both changed" in curated.cli("emit").stderr
    assert "CI is green" in curated.read()


def test_a_pack_archive_carries_its_edits_and_lint_scans_them(cli):
    page = skill("a", "One.\n")
    edits = {"edits/a/base/SKILL.md": page, "edits/a/mine/SKILL.md": page + "Mine.\n"}
    write_tree("p", {"pack.yaml": "name: p\nversion: 1.0.0\n", "skills/a/SKILL.md": page, **edits})
    cli("bundle", "p", "--format", "pack", "--out", "dist")
    cli("emit", "--pack", next(map(str, Path("dist").glob("*.tar.gz"))))
    assert read_tree(".claude/skills") == {"a/SKILL.md": (page + "Mine.\n").encode()}
    write_tree("p", {"edits/a/added/call.txt": "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"})
    assert "edits/a/added/call.txt" in cli("lint", "p", code=1).stdout


def test_a_stored_page_is_never_taken_for_a_skill(cli):
    page = skill("a")
    for name in ("one", "two"):
        halves = {f"edits/a/{it}/SKILL.md": skill("ghost") for it in ("base", "mine")}
        write_tree(f"repo/{name}", {"pack.yaml": f"name: {name}\n", "skills/a/SKILL.md": page, **halves})
    assert [it.id for it in skillgen.resolve(packs="repo")] == ["a"]


def test_diff_shows_each_kind_of_edit_against_todays_upstream(project):
    assert project.cli("diff").stdout == ""
    Path(NOTES).unlink()
    write_tree(".claude/skills/review", {"more.md": "More.\n"})
    adopted(project, "Tests pass", "CI is green")
    emitted_after(project, ("Names are clear", "Names are exact"))
    page, more, notes = skillgen.diff().changes
    assert [(it.action, it.path) for it in (more, notes)] == [
        ("create", "review/more.md"),
        ("delete", "review/notes.txt"),
    ]
    assert "-- Tests pass.\n+- CI is green.\n - Names are exact.\n" in page.diff
    assert not skillgen.diff("deploy").changes


@pytest.mark.parametrize(("usual", "odd"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_a_merge_changes_no_line_ending_of_a_file_that_has_both_kinds(project, usual, odd):
    text = usual.join([b"one", b"fi", b"fi" + odd + b"three", b"four", b"five"])
    write_tree("team/skills/review", {"notes.txt": text})
    project.cli("emit")
    write_tree(".claude/skills/review", {"notes.txt": text.replace(b"three", b"mine")})
    project.adopt()
    write_tree("team/skills/review", {"notes.txt": text.replace(b"one", b"theirs")})
    project.cli("emit")
    merged = text.replace(b"three", b"mine").replace(b"one", b"theirs")
    assert Path(".claude/skills/review/notes.txt").read_bytes() == merged
