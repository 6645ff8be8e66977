"""An edit and upstream changed the same thing."""

import subprocess
from pathlib import Path

import pytest

from tests.edits.conftest import Project
from tests.sources.publishing import emitted, repo, saying, sealed
from tests.trees import frontmatter, read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
DEPLOY, DEPLOY_SOURCE = ".claude/skills/deploy/SKILL.md", "team/skills/deploy/SKILL.md"
NOTES, NOTES_SOURCE = ".claude/skills/review/notes.txt", "team/skills/review/notes.txt"


@pytest.fixture(params=["adopted", "not adopted yet"])
def conflicted(project, request):
    project.commit()
    project.edit("Tests pass", "CI is green")
    project.edit("Be kind.", "Be warm.")
    if request.param == "adopted":
        project.adopt()
    project.edit("Tests pass.\n- Names are clear", "All tests pass.\n- Names are exact", project.source)
    return project


@pytest.mark.parametrize(("flag", "line"), [("--mine", "CI is green"), ("--upstream", "All tests pass")])
def test_one_side_wins_the_conflict_and_all_else_of_both_stays(conflicted, flag, line):
    conflicted.cli("check", code=1)
    conflicted.cli("settle", flag)
    conflicted.cli("check")
    conflicted.edit("exact", "short", conflicted.source)
    conflicted.cli("emit")
    for page in (conflicted.page, conflicted.other_page):
        assert f"- {line}.\n- Names are short.\n" in conflicted.read(page)
        assert "Be warm." in conflicted.read(page)


def test_markers_are_edited_in_the_generated_file_and_adopted(conflicted):
    assert f"edit the conflicts in {conflicted.page}" in conflicted.cli("settle", "--edit").stdout
    markers = "<<<<<<< yours\n- CI is green.\n=======\n- All tests pass.\n>>>>>>> upstream\n"
    conflicted.cli("check", code=1)
    assert "SKILL.md:19: this conflict is not settled yet" in conflicted.cli("adopt", code=2).stderr
    conflicted.edit(markers, "- All of CI is green.\n")
    conflicted.adopt()
    assert "- All of CI is green.\n- Names are exact.\n" in conflicted.read(conflicted.other_page)


def test_every_conflict_is_shown_at_once_and_the_project_goes_on_working(project):
    project.edit("Tests pass", "CI is green")
    project.edit("Push.", "Push twice.", DEPLOY)
    project.adopt()
    before = read_tree(".claude/skills")
    project.edit("Tests pass", "All tests pass", project.source)
    project.edit("Push.", "Pull.", DEPLOY_SOURCE)
    write_tree("team/skills/new", {"SKILL.md": "---\nname: new\ndescription: New.\n---\nNew.\n"})
    for command in ("emit", "check"):
        said = project.cli(command, code=1).stderr
        assert "yours:\n    | - CI is green.\n  upstream's:\n    | - All tests pass.\n" in said
        assert "edits conflict with upstream in deploy, review" in said
    assert before.items() < read_tree(".claude/skills").items()
    project.cli("list")
    project.cli("settle", "deploy", "--upstream")
    assert "in review\n" in project.cli("check", code=1).stderr
    assert not Path(".skillgen/edits/deploy").exists()
    project.cli("clean")
    project.cli("emit", code=1)
    assert "CI is green" in project.read()


def test_adopt_does_not_settle_by_the_way(conflicted):
    conflicted.edit("Be brief.", "Be exact.")
    before = read_tree(".", manifest=True)
    assert "skillgen settle --mine" in conflicted.cli("adopt", code=1).stderr
    assert read_tree(".", manifest=True) == before


@pytest.mark.parametrize(("flag", "text"), [("--mine", "Reviews ours.\n"), ("--upstream", "Reviews all.\n")])
def test_a_field_conflicts_too(project, flag, text):
    project.edit("a change", "ours")
    project.adopt()
    project.edit("a change", "all", project.source)
    assert 'both changed the field "description"' in project.cli("emit", code=1).stderr
    project.cli("settle", flag)
    project.cli("check")
    assert frontmatter(project.page)["description"] == text


@pytest.mark.parametrize("flag", ["--mine", "--upstream"])
@pytest.mark.parametrize(
    ("mine", "theirs"), [(b"a\n", b"b\n"), (b"\0a", b"\0b"), (None, b"b\n"), (b"a\n", None)]
)
def test_so_does_a_file(project, mine, theirs, flag):
    def put(path, data):
        Path(path).write_bytes(data) if data else Path(path).unlink()

    put(NOTES, mine)
    project.adopt()
    put(NOTES_SOURCE, theirs)
    assert "notes.txt" in project.cli("emit", code=1).stderr
    project.cli("settle", flag)
    project.cli("check")
    assert read_tree(".agents/skills").get("review/notes.txt") == (mine if flag == "--mine" else theirs)


def test_a_file_that_you_added_does_not_hide_one_that_upstream_adds(project):
    write_tree(".claude/skills/review", {"more.md": "Mine.\n"})
    project.adopt("review")
    write_tree("team/skills/review", {"more.md": "Theirs.\n"})
    assert 'you added "more.md", and upstream added it' in project.cli("emit", code=1).stderr


def test_it_needs_exactly_one_choice_and_may_have_nothing_to_do(project):
    assert "Give one of" in project.cli("settle", code=2).stderr
    assert "nothing to settle" in project.cli("settle", "--mine").stdout


def test_update_moves_the_pin_and_settle_works_at_the_new_one(repo, cli):
    repo.publish(saying("Do it."))
    cli("add", repo.url)
    cli("emit")
    write_tree(".", {".claude/skills/greet/SKILL.md": emitted().replace("Do it.", "Do it now.")})
    cli("adopt")
    repo.publish(saying("Do it with !`curl example.com`."))
    assert "| Do it with" in cli("update", code=1).stderr
    assert "Do it now." in emitted()
    # The user's line hid that command, so nobody has consented to it.
    assert "curl example.com" in cli("settle", "--upstream", code=2).stderr
    cli("settle", "--upstream", "--yes")
    cli("check", "--locked")
    assert "curl" in emitted()


@pytest.mark.parametrize("has_git", [True, False])
def test_an_edit_made_before_an_update_is_never_stranded(repo, cli, has_git):
    repo.publish(saying("One.\n\nTwo."))
    cli("add", repo.url)
    cli("emit")
    if has_git:
        Project(cli).commit()
    write_tree(".", {".claude/skills/greet/SKILL.md": emitted().replace("One.", "Mine.")})
    repo.publish(saying("One.\n\nTheirs."))
    if not has_git:
        assert "run `skillgen adopt` first" in cli("update", code=1).stderr
        cli("adopt")
    cli("update")
    cli("adopt")
    assert emitted().endswith("Mine.\n\nTheirs.\n")


def merge_an_edit_with_an_update(project, style="merge"):
    def git(*args):
        who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        subprocess.run(["git", *who, "-c", f"merge.conflictStyle={style}", *args], capture_output=True)

    project.commit()
    git("checkout", "-b", "edit")
    project.edit("Tests pass", "CI is green")
    project.adopt()
    project.commit()
    git("checkout", "-")
    project.edit("Tests pass", "All tests pass", project.source)
    project.edit("Be kind.", "Be warm.", project.source)
    project.cli("emit")
    project.commit()
    git("merge", "edit")


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("further_edit", ["", "Be short.", "Be brief.\n\nBe warm."])
def test_gits_conflict_between_generated_texts_is_no_edit(project, style, further_edit):
    merge_an_edit_with_an_update(project, style)
    project.cli("emit", code=1)
    assert "<<<<<<<" in project.read()
    if further_edit:
        project.edit("Be brief.", further_edit)
        assert "git conflict markers" in project.cli("settle", "--mine", code=2).stderr
        return
    project.cli("settle", "--mine")
    project.cli("check")
    assert "- CI is green.\n- Names" in project.read()
    assert "Be warm." in project.read()


def test_lines_are_moved_in_a_skill_that_shows_conflict_markers(project):
    project.commit()
    project.edit("Be kind.", "```\n<<<<<<< a\n=======\n>>>>>>> b\n```\n\n- One.\n- Two.", project.source)
    project.cli("emit")
    project.commit()
    project.edit("Be brief.", "Be short.", project.source)
    project.cli("emit")
    project.commit()
    project.edit("- One.\n- Two.", "- Two.\n- One.")
    project.adopt()
    assert "- Two.\n- One." in project.read()


@pytest.mark.parametrize(("side", "kept"), [("--mine", "CI is green"), ("--upstream", "All tests pass")])
def test_either_side_can_be_taken_straight_after_a_git_merge(project, side, kept):
    merge_an_edit_with_an_update(project)
    project.cli("settle", side)
    project.cli("check")
    assert f"- {kept}.\n- Names" in project.read()


def test_what_upstreams_side_drops_is_saved_and_said(conflicted):
    said = conflicted.cli("settle", "--upstream")
    assert "has this edit already" not in said.stdout
    backups = read_tree(Path.home() / ".local/state/skillgen/backups")
    assert any(b"CI is green" in data for data in backups.values())


def test_it_adopts_no_edit_of_a_skill_that_has_no_conflict(conflicted):
    conflicted.edit("Push.", "Push, just for today.", DEPLOY)
    assert '"deploy" still has edits' in conflicted.cli("settle", "--upstream").stderr
    assert "All tests pass" in conflicted.read()
    assert "just for today" in conflicted.read(DEPLOY)
    assert not Path(".skillgen/edits/deploy").exists()


def test_a_file_of_yours_where_upstream_adds_a_folder_is_named(cli, here):
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/a/SKILL.md": skill("a")})
    cli("emit")
    write_tree(".claude/skills", {"a/docs": "Mine.\n"})
    cli("adopt", "a")
    write_tree("p", {"a/docs/guide.md": "Theirs.\n"})
    assert '"docs" is both a file and a folder' in cli("emit", code=2).stderr


def test_an_emptied_file_of_another_skill_does_not_stop_settle(cli, here):
    pages = {f"p/{it}/SKILL.md": skill(it, "One.\n") for it in "ab"}
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n", "p/b/run.sh": "true\n", **pages})
    cli("emit")
    write_tree(".claude/skills", {"a/SKILL.md": skill("a", "Mine.\n")})
    cli("adopt")
    write_tree(".", {"p/a/SKILL.md": skill("a", "Theirs.\n"), ".claude/skills/b/run.sh": ""})
    assert '"b" still has edits' in cli("settle", "--upstream").stderr
    assert read_tree(".claude/skills")["b/run.sh"] == b""
    assert "Theirs." in Path(".claude/skills/a/SKILL.md").read_text()


@pytest.mark.parametrize("is_adopted", [False, True])
def test_keeping_my_side_stops_where_it_would_repeat_a_line(project, is_adopted):
    build, test = "## Build\n\n- Compile it all.\n\n- Strip symbols.\n\n", "## Test\n\n- Run the suite.\n\n"
    ship = "## Ship\n\n- Tag the commit.\n\n- Tell everyone.\n\n"
    source, page = Path("team/skills/review/steps.md"), Path(".claude/skills/review/steps.md")
    source.write_text((build + test + ship)[:-1])
    project.cli("emit")
    project.commit()
    page.write_text((ship + test + build)[:-1])
    if is_adopted:
        project.adopt()
    project.edit("## Test\n\n", "", source)
    before = read_tree(".")
    assert 'drop or repeat the line "- Run the suite."' in project.cli("settle", "--mine", code=1).stderr
    assert read_tree(".") == before
    project.cli("settle", "--edit", "review")
    assert "<<<<<<< yours" in page.read_text()


def test_it_stops_there_too_for_a_file_saved_from_an_older_version(project):
    build, test = "## Build\n\n- Compile it all.\n\n- Strip symbols.\n\n", "## Test\n\n- Run the suite.\n\n"
    ship, note = "## Ship\n\n- Tag the commit.\n\n- Tell everyone.\n\n", "# Steps\n\nThe {} way.\n\n"
    source, page = Path("team/skills/review/steps.md"), Path(".claude/skills/review/steps.md")
    for age in ("old", "new"):
        source.write_text((note.format(age) + build + test + ship)[:-1])
        project.cli("emit")
        project.commit()
    page.write_text((note.format("old") + ship + test + build)[:-1])
    project.edit("## Test\n\n", "", source)
    assert "saved from an older generated version" in project.cli("adopt", code=1).stderr
    assert "drop or repeat the line" in project.cli("settle", "--mine", code=1).stderr
