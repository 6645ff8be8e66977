"""One adopted edit, and a pack that goes on changing."""

import shutil
from pathlib import Path

import pytest

from tests.edits.conftest import Project
from tests.trees import read_tree, write_tree

HEAD = "---\nname: review\ndescription: Reviews.\n---\n# Review\n\nRead the diff.\n\n"
STEPS = "## Steps\n\n- Run the tests.\n- Read the log.\n- Tag the commit.\n\n"
NOTES = "## Notes\n\nBe brief in comments.\n\n"
END = "## End\n\nSay thanks.\n"
SOURCE, NOTES_FILE = "team/skills/review/SKILL.md", "team/skills/review/notes.txt"
GENERATED_NOTES = ".claude/skills/review/notes.txt"
SETUPS = {
    "plain": ("[./team]", "name: team\n", "review"),
    "verbatim": ("[./team]", "name: team\nlayout: verbatim\n", "review"),
    "renamed": ("[{source: ./team, rename: {review: audit}}]", "name: team\n", "audit"),
}


def start(here, cli, packs="[./team]", pack="name: team\n", body=STEPS + NOTES + END):
    files = {
        "skillgen.yaml": f"packs: {packs}\ntargets: [claude, codex]\n",
        "team/pack.yaml": pack,
        SOURCE: HEAD + body,
        NOTES_FILE: "one\ntwo\n",
        "team/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships.\n---\nPush.\n",
    }
    write_tree(here, files)
    cli("emit")
    return Project(cli)


@pytest.fixture
def project(here, cli):
    return start(here, cli)


def upstream(project, old, new, code=0):
    project.edit(old, new, SOURCE)
    return project.cli("emit", code=code)


@pytest.mark.parametrize("side", ["--mine", "--upstream"])
@pytest.mark.parametrize("setup", SETUPS)
def test_an_append_whose_section_is_removed_stops_until_it_is_settled(here, cli, setup, side):
    packs, pack, name = SETUPS[setup]
    project, page = start(here, cli, packs, pack), f".agents/skills/{name}/SKILL.md"
    project.append("Be brief in comments.\n", "\nQuote the line.\n", f".claude/skills/{name}/SKILL.md")
    project.adopt()
    upstream(project, NOTES, "", code=1)
    cli("check", code=1)
    cli("settle", side)
    cli("check")
    upstream(project, "Say thanks", "Say goodbye")
    kept = "## Notes\n\nQuote the line.\n\n" if side == "--mine" else ""
    assert project.read(page) == HEAD.replace("review", name) + STEPS + kept + "## End\n\nSay goodbye.\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [("Run the tests.", "Run tox, always."), ("Tag the commit.", "Tag the commit.\n- Run tox, always.")],
)
class TestAnEditThatUpstreamMakesToo:
    def test_adopt_takes_it_out_of_the_edit_so_that_the_next_change_arrives(self, project, old, new):
        project.edit(old, new)
        project.edit("Say thanks", "Wave")
        project.adopt()
        assert "upstream has made an edit of yours too" in upstream(project, old, new).stderr
        assert not project.adopt().stderr
        assert not upstream(project, "Run tox, always.", "Use another tool.").stderr
        assert project.read() == project.read(SOURCE).replace("Say thanks", "Wave")

    def test_until_then_a_rewording_is_a_conflict_and_not_a_second_line(self, project, old, new):
        project.edit(old, new)
        project.adopt()
        upstream(project, old, new)
        upstream(project, "Run tox, always.", "Run nox, always.", code=1)
        project.cli("settle", "--upstream")
        assert project.read() == project.read(SOURCE)


def test_a_file_and_a_field_that_upstream_changes_alike_leave_no_edit(project):
    project.edit("Reviews.", "Checks.")
    project.adopt()
    assert "made an edit of yours too" in upstream(project, "Reviews.", "Checks.").stderr
    project.edit("two", "three", GENERATED_NOTES)
    project.adopt()
    project.edit("two", "three", NOTES_FILE)
    project.adopt()
    assert not read_tree(".skillgen/edits")


def test_an_edit_lasts_through_several_updates(project):
    project.append("Be brief in comments.\n", "Quote the line.\n")
    project.adopt()
    upstream(project, "## Notes", "## Remarks")
    upstream(project, STEPS, "")
    upstream(project, END, END + "\n" + STEPS.replace("log", "output")[:-1])
    upstream(project, "Be brief in comments.\n", "Be brief in comments.\n\nBe kind.\n")
    assert project.read() == project.read(SOURCE).replace("comments.\n", "comments.\nQuote the line.\n")


def test_an_edit_stays_under_the_right_one_of_two_equal_headings(here, cli):
    project = start(
        here, cli, body="## Example\n\nThe first case.\n\n## Example\n\nThe second case.\n\n" + END
    )
    project.append("The second case.\n", "\nMine.\n")
    project.adopt()
    upstream(project, "## Example\n", "## Example\n\nA new case.\n\n## Example\n")
    upstream(project, "## Example\n\nThe first case.\n\n", "")
    assert project.read() == project.read(SOURCE).replace("second case.\n", "second case.\n\nMine.\n")


def test_a_checkout_with_crlf_merges_and_adopts_alike(project):
    project.edit("Run the tests", "Run tox")
    project.append("two\n", "mine\n", GENERATED_NOTES)
    project.adopt()
    for path in (it for it in Path(".skillgen/edits").rglob("*") if it.is_file()):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    project.cli("check")
    project.edit("one", "zero\none", NOTES_FILE)
    upstream(project, "Tag the commit", "Tag main")
    project.edit("Say thanks", "Wave")
    project.adopt()
    assert project.read() == project.read(SOURCE).replace("Run the tests", "Run tox").replace(
        "Say thanks", "Wave"
    )
    assert Path(GENERATED_NOTES).read_bytes() == b"zero\none\ntwo\nmine\n"


def test_a_hand_edit_of_the_stored_file_is_merged_like_the_rest(project):
    project.edit("Run the tests", "Run tox")
    project.adopt()
    upstream(project, "Tag the commit", "Tag main")
    project.edit("Run tox", "Run nox", project.mine)
    project.cli("emit")
    assert project.read() == project.read(SOURCE).replace("Run the tests", "Run nox")


@pytest.mark.parametrize("side", ["--mine", "--upstream"])
def test_a_deleted_file_that_upstream_changes_is_a_conflict(project, side):
    Path(GENERATED_NOTES).unlink()
    project.adopt()
    project.edit("two", "three", NOTES_FILE)
    project.cli("emit", code=1)
    project.cli("settle", side)
    project.cli("check")
    assert Path(GENERATED_NOTES).exists() == (side == "--upstream")


def test_a_deleted_file_that_upstream_drops_is_no_conflict(project):
    Path(GENERATED_NOTES).unlink()
    project.adopt()
    Path(NOTES_FILE).unlink()
    project.cli("emit")
    project.edit("Run the tests", "Run tox")
    project.adopt()
    assert sorted(read_tree(".skillgen/edits/review")) == ["base/SKILL.md", "mine/SKILL.md"]


def test_a_skill_that_upstream_deletes_can_be_kept_with_its_edit(project):
    project.edit("Run the tests", "Run tox")
    project.adopt()
    edited = project.read()
    shutil.rmtree("team/skills/review")
    assert "keep it with `skillgen adopt`" in project.cli("emit", code=2).stderr
    project.adopt()
    assert project.read() == project.read(project.other_page) == edited
