"""What counts as an edit, and what must never be copied."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.trees import read_tree, write_tree

FOLDER = ".claude/skills/review"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_adopt_tells_how_to_keep_a_file_that_is_the_only_change(project):
    write_tree(FOLDER, {"more.md": "More.\n"})
    assert "was to add a file, give its id" in project.adopt().stdout
    project.adopt("review")
    assert project.read(".agents/skills/review/more.md") == "More.\n"


def test_a_deleted_file_stays_deleted(project):
    Path(FOLDER, "notes.txt").unlink()
    project.adopt()
    assert list(read_tree(".skillgen/edits")) == ["review/deleted/notes.txt"]
    assert not Path(".agents/skills/review/notes.txt").exists()
    Path("team/skills/review/notes.txt").unlink()
    project.adopt()
    assert not read_tree(".skillgen")


@pytest.mark.parametrize("lost", ["folder", "ignored file"])
def test_what_a_clone_or_a_cleanup_lacks_is_not_deleted(project, lost):
    write_tree(".", {".gitignore": "notes.txt\n"})
    project.commit()
    shutil.rmtree(FOLDER) if lost == "folder" else Path(FOLDER, "notes.txt").unlink()
    project.adopt()
    assert Path(FOLDER, "notes.txt").exists()
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize("ignored", ["*.log\n", "*.log\n.claude/\n"])
def test_ignored_files_and_files_with_secrets_stay_where_they_are(project, ignored):
    write_tree(".", {".gitignore": ignored})
    project.commit()
    write_tree(
        FOLDER, {"run.log": "x\n", ".npmrc": "x\n", "call.txt": f"use {TOKEN}\n", "more.md": "More.\n"}
    )
    said = project.adopt("review").stderr
    assert "run.log: not adopted: git ignores it" in said
    assert "call.txt: not adopted: line 1 looks like" in said
    assert list(project.recorded_files()) == ["more.md"]


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_secret_in_the_text_stops_adopt_even_if_a_variable_printed_it(project, is_typed):
    flags = [] if is_typed else ["--var", f"test_command={TOKEN}"]
    project.cli("emit", *flags)
    project.edit("Be kind.", TOKEN if is_typed else "Be warm.")
    said = project.cli("adopt", *flags, code=2).stderr
    assert f"SKILL.md:{30 if is_typed else 14}: this looks like" in said
    assert TOKEN not in said
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize("name", ["notes.txt", "new.bin"])
def test_a_huge_file_is_refused_unread(project, name):
    with Path(FOLDER, name).open("wb") as file:
        file.truncate(2**28 + 1)
    assert "over the limit of 256 MiB" in project.cli("adopt", "review", code=2).stderr


@pytest.fixture
def pasted(project):
    old = project.read()
    project.commit()
    project.edit("Names are clear.", "Names are exact.", project.source)
    project.cli("emit")
    write_tree(".", {project.page: old})
    return project


def test_an_older_generated_file_is_not_taken_for_an_edit(pasted):
    assert "an older generated version" in pasted.cli("adopt", code=1).stderr
    pasted.cli("settle", "--upstream")
    assert "Names are exact." in pasted.read()
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize(("flag", "names"), [("--upstream", "exact"), ("--mine", "clear")])
def test_an_edit_made_in_an_older_file_is_kept_either_way(pasted, flag, names):
    pasted.edit("Be kind.", "Be warm.")
    pasted.cli("adopt", code=1)
    pasted.cli("settle", flag)
    assert f"Names are {names}." in pasted.read(pasted.other_page)
    assert "Be warm." in pasted.read(pasted.other_page)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Tests pass.\n- Names", "* Tests pass.\n* Names"),
        ("Be kind.", "Be kind\\."),
        ("Be kind.", "Be  kind."),
    ],
)
def test_an_edit_that_a_formatter_could_have_made_is_an_edit(project, before, after):
    project.edit(before, after)
    assert "edited by hand" in project.cli("emit", code=1).stderr
    project.adopt()
    assert after in project.read(project.other_page)


@pytest.mark.parametrize(("rule", "is_warned"), [("base/", True), (".skillgen/", False), ("*.log", False)])
def test_a_base_that_git_would_leave_out_of_the_commit_is_named(project, rule, is_warned):
    write_tree(".", {".gitignore": f"{rule}\n"})
    project.commit()
    project.edit("Tests pass", "CI is green")
    warning = ".skillgen/edits/review/base/SKILL.md: git ignores this file"
    assert (warning in project.adopt().stderr) == is_warned


def test_the_skills_own_gitignore_counts_where_git_ignores_the_whole_folder(project):
    write_tree(".", {".gitignore": ".claude/\n", "team/skills/review/.gitignore": "data/\n"})
    project.cli("emit")
    project.commit()
    write_tree(FOLDER, {"data/state.json": "private\n", "more.md": "More.\n"})
    assert "state.json: not adopted: git ignores it" in project.adopt("review").stderr
    assert list(project.recorded_files()) == ["more.md"]


def test_an_edited_file_that_git_ignores_is_not_copied_to_a_tracked_path(project):
    write_tree(".", {".gitignore": f"{FOLDER}/notes.txt\n"})
    project.commit()
    project.edit("one", "private", f"{FOLDER}/notes.txt")
    assert "notes.txt: git ignores this file" in project.cli("adopt", code=2).stderr
    assert not Path(".skillgen").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems cannot hold these names")
@pytest.mark.parametrize(
    "added",
    [
        [f"{FOLDER}/10:30.md"],
        [f"{FOLDER}/NOTES.txt"],
        [f"{FOLDER}/More.md", ".agents/skills/review/more.md"],
    ],
)
@pytest.mark.parametrize("upstream_has_it", [True, False])
def test_a_name_that_the_loader_would_refuse_is_not_stored(project, cli, added, upstream_has_it):
    write_tree(".", dict.fromkeys(added, "More.\n"))
    if not upstream_has_it:
        shutil.rmtree("team/skills/review")
    said = cli("adopt", "review", code=2).stderr
    assert said.startswith(added[0])
    assert "rename it" in said
    assert not Path(".skillgen").exists()


def test_a_virtual_environment_is_no_part_of_the_skill(project):
    write_tree(FOLDER, {"env/pyvenv.cfg": "home = /usr/bin\n", "env/lib/six.py": "", "envoy.md": "More.\n"})
    project.adopt("review")
    assert list(read_tree(".skillgen/edits")) == ["review/added/envoy.md"]
    assert Path(FOLDER, "env/lib/six.py").exists()
