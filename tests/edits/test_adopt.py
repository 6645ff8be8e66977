"""A hand edit is kept as a whole file beside its base."""

import json
import os
import shutil
from pathlib import Path

import pytest

import skillgen
from tests.trees import frontmatter, read_tree, write_tree

CHECKLIST = "## Checklist\n\n- Tests pass.\n- Names are clear.\n\n"


def test_a_moved_section_leaves_the_rest_following(project):
    project.edit(CHECKLIST, "")
    project.edit("## Commands", CHECKLIST + "## Commands")
    edited = project.read()
    project.adopt()
    project.edit("Be kind.", "Be fair.", project.source)
    project.cli("emit")
    assert project.read() == edited.replace("Be kind.", "Be fair.")


def test_a_ready_made_skill_is_stored_as_it_stands(project):
    page = ".agents/skills/deploy/SKILL.md"
    project.edit("# Deploy\n\n## Steps\n\nPush.\n", "# Ship\n\n## Steps\n\nPush.\n\nWatch.\n", page)
    project.adopt()
    assert project.read(".claude/skills/deploy/SKILL.md") == project.read(page)
    assert project.read(".skillgen/edits/deploy/mine/SKILL.md") == project.read(page)
    assert project.read(".skillgen/edits/deploy/base/SKILL.md") == project.read("team/skills/deploy/SKILL.md")


def test_an_edit_saved_with_a_bom_and_crlf_gives_the_same_edit(project):
    project.append("clear.\n", "- Mine.\n")
    Path(project.page).write_bytes(b"\xef\xbb\xbf" + project.read().replace("\n", "\r\n").encode())
    project.adopt()
    assert Path(project.mine).read_bytes() == Path(project.base).read_bytes().replace(
        b"clear.\n", b"clear.\n- Mine.\n"
    )


def test_a_comment_in_the_frontmatter_is_kept_through_later_edits(project):
    project.append("name: review\n", "# agreed with the team\n")
    project.adopt()
    project.edit("Be kind.", "Be warm.")
    project.adopt()
    assert "# agreed with the team\n" in project.read(project.mine)


@pytest.mark.skipif(os.name == "nt", reason="no exec bit")
def test_edited_and_added_files_are_adopted_with_their_exec_bits(project):
    folder = Path(project.page).parent
    write_tree(folder, {"notes.txt": "mine\n", "bin/run.sh": "echo hi\n", "logo.png": b"\0\r\n\xff"})
    (folder / "bin/run.sh").chmod(0o755)
    project.adopt()
    expected = {"bin/run.sh": b"echo hi\n", "logo.png": b"\0\r\n\xff", "notes.txt": b"mine\n"}
    assert project.recorded_files() == expected
    assert os.access(".agents/skills/review/bin/run.sh", os.X_OK)
    assert not os.access(".agents/skills/review/notes.txt", os.X_OK)


def test_making_a_file_executable_is_an_edit(project):
    Path(project.page).with_name("notes.txt").chmod(0o755)
    project.adopt()
    assert os.access(".agents/skills/review/notes.txt", os.X_OK)


def test_a_file_saved_with_crlf_keeps_the_packs_line_endings(project):
    Path(project.page).with_name("notes.txt").write_bytes(b"one\r\nmine\r\n")
    project.adopt()
    assert project.recorded_files() == {"notes.txt": b"one\nmine\n"}


def test_secrets_and_editor_leftovers_stay_where_they_are(project):
    write_tree(Path(project.page).parent, {".env": "KEY=1\n", "SKILL.md~": "old", "more.md": "More.\n"})
    assert "not adopted: it is an environment file" in project.adopt("review").stderr
    assert list(project.recorded_files()) == ["more.md"]
    assert Path(project.page).with_name(".env").exists()


def test_a_second_edit_joins_the_first(project):
    project.append("clear.\n", "- Mine.\n")
    project.adopt()
    project.append("- Mine.\n", "- Also mine.\n")
    project.edit("Tests pass", "CI is green")
    edited = project.read()
    project.adopt()
    assert project.read() == edited
    assert project.recorded() == ["-- Tests pass.", "+- CI is green.", "+- Mine.", "+- Also mine."]


def test_edits_in_two_targets_are_merged(project):
    project.append("clear.\n", "- From Claude.\n")
    project.append("clear.\n", "- From Codex.\n", project.other_page)
    project.edit("Reviews a change.", "Reviews it.", project.other_page)
    project.adopt()
    assert "- From Claude.\n- From Codex.\n" in project.read()
    assert frontmatter(project.page)["description"] == "Reviews it.\n"


def test_one_line_edited_differently_in_two_targets_is_refused(project, here):
    project.edit("Be kind.", "Be warm.")
    project.edit("Be kind.", "Be firm.", project.other_page)
    before = read_tree(here, manifest=True)
    said = project.cli("adopt", code=1).stderr
    assert ".agents/skills/review: edited differently here and in .claude/skills/review: SKILL.md" in said
    assert read_tree(here, manifest=True) == before


def test_a_dry_run_shows_the_edit_and_writes_nothing(project, here):
    project.append("clear.\n", "- Mine.\n")
    before = read_tree(here, manifest=True)
    assert " - Names are clear.\n+- Mine.\n" in project.cli("adopt", "--dry-run").stdout
    (adopted,) = json.loads(project.cli("adopt", "--dry-run", "--json").stdout)["skills"]
    assert (adopted["how"], adopted["changes"][0]["path"]) == ("edit", project.mine)
    assert read_tree(here, manifest=True) == before


def test_the_edits_of_other_skills_are_left_alone(project):
    deploy = ".claude/skills/deploy/SKILL.md"
    project.append("clear.\n", "- Mine.\n")
    project.append("Push.\n", "\nWatch.\n", deploy)
    assert '"deploy" still has edits' in project.cli("adopt", "review").stderr
    assert "Watch." in project.read(deploy)
    assert {change.path for change in skillgen.check().changes} == {deploy}
    project.adopt()
    assert "Watch." in project.read(".agents/skills/deploy/SKILL.md")


def test_an_edit_in_a_target_that_was_dropped_is_adopted(project):
    project.append("clear.\n", "- Mine.\n", project.other_page)
    write_tree(".", {"skillgen.yaml": "packs: [./team]\n"})
    project.adopt()
    assert "- Mine." in project.read()
    assert not Path(project.other_page).exists()


@pytest.mark.parametrize("flags", [(), ("--pack", "base")])
def test_it_works_after_a_bare_emit(cli, flags):
    cli("emit", "--pack", "base", "--target", "codex")
    page = Path(".agents/skills/api-design/SKILL.md")
    page.write_bytes(page.read_bytes() + b"\n## Ours\n\nUse kebab-case.\n")
    cli("adopt", "api-design", *flags)
    assert cli("diff", *flags).stdout.endswith("+## Ours\n+\n+Use kebab-case.\n")
    cli("check", "--pack", "base", "--target", "codex")
    assert not Path(".claude").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: review", "name: mine", "SKILL.md:2: a skill's name must equal its folder"),
        ("Grep\n---", "Grep", "SKILL.md:1: the frontmatter is never closed"),
    ],
)
def test_an_edit_that_no_skill_can_have_is_refused(project, old, new, message):
    project.edit(old, new)
    assert message in project.cli("adopt", code=2).stderr
    assert not Path(".skillgen").exists()


def test_with_no_edit_there_is_nothing_to_do(project):
    assert project.adopt().stdout.startswith("nothing to adopt\n")
    assert not Path(".skillgen").exists()


@pytest.mark.parametrize("flags", [("--target", "strict"), ("--target", "claude", "--out", "built")])
def test_it_takes_the_flags_that_emit_was_given(project, here, monkeypatch, flags):
    (inner := here / "src").mkdir()
    monkeypatch.chdir(inner)
    page = project.cli("emit", *flags).stdout.partition(": ")[0] + "/review/SKILL.md"
    project.append("clear.\n", "- Mine.\n", page)
    project.cli("adopt", *flags)
    project.cli("check", *flags)
    assert project.recorded() == ["+- Mine."]


def test_fields_that_a_target_moves_or_makes_are_not_taken_for_edits(project):
    project.edit("description: Reviews a change.\n", "model: opus\nmetadata: {owner: us}\n", project.source)
    project.edit("codex", "strict", "skillgen.yaml")
    project.cli("emit")
    project.edit("owner: us", "owner: me", "skills/review/SKILL.md")
    project.edit("\nRead the diff", "\nSkim the diff", "skills/review/SKILL.md")
    project.adopt()
    assert list(frontmatter(project.mine)) == ["name", "allowed-tools", "model", "metadata"]
    assert frontmatter(project.page)["metadata"] == {"owner": "me"}
    assert frontmatter(project.page)["description"].startswith("Review: Skim the diff")


@pytest.mark.parametrize(
    ("name", "old", "line"), [("SKILL.md", "- Tests pass.\n", 19), ("notes.txt", "two\n", 2)]
)
def test_an_unfinished_merge_is_not_adopted(project, name, old, line):
    project.edit(old, "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n", f".claude/skills/review/{name}")
    assert f"review/{name}:{line}: git conflict markers" in project.cli("adopt", code=2).stderr
    assert not Path(".skillgen").exists()


def test_undoing_the_only_edit_deletes_it(project):
    project.append("clear.\n", "- Mine.\n")
    project.adopt()
    project.edit("- Mine.\n", "")
    project.adopt()
    assert read_tree(".skillgen") == {}


def test_a_skill_with_no_frontmatter_takes_edits_of_its_text_and_of_the_description_made_for_it(project):
    page, source = ".claude/skills/bare/SKILL.md", "team/skills/bare/SKILL.md"
    write_tree(".", {source: "# Bare\n\nOne.\n\nTwo.\n"})
    project.cli("emit")
    project.edit("Bare: One.", "Ours.", page)
    project.edit("Two.", "Mine.", page)
    project.adopt()
    project.edit("One.", "Theirs.", source)
    project.cli("emit")
    assert project.read(page).endswith("---\n\n# Bare\n\nTheirs.\n\nMine.\n")
    assert frontmatter(page) == {"name": "bare", "description": "Ours."}


def test_the_index_gets_an_adopted_description(project):
    project.append("codex]\n", "index: [AGENTS.md]\n", "skillgen.yaml")
    project.cli("emit")
    project.edit("Reviews a change.", "Reviews our way.")
    project.adopt()
    assert "Reviews our way." in project.read("AGENTS.md")


def test_a_generated_files_path_stands_for_its_skill(project):
    project.edit("Be kind.", "Be warm.")
    assert project.adopt(project.page).stdout.startswith("review: kept as an edit")
    assert 'unknown skill "team/x"' in project.cli("adopt", "team/x", code=2).stderr


def test_the_index_is_brought_up_to_date_and_in_order(project):
    write_tree(".", {"skillgen.yaml": "packs: [./team]\nindex: [AGENTS.md]\n"})
    project.cli("emit")
    project.edit("Ships.", "Ships it.", ".claude/skills/deploy/SKILL.md")
    assert "AGENTS.md: index updated" in project.adopt().stdout
    Path("team/skills/deploy/SKILL.md").unlink()
    project.adopt()
    assert "Ships it." in project.read("AGENTS.md")


def test_a_new_folder_that_adopt_fills_is_pruned_once_its_target_is_dropped(project):
    write_tree(".", {"skillgen.yaml": "packs: [./team]\ntargets: [claude, {name: cursor, out: ours}]\n"})
    project.edit("Be kind.", "Be warm.")
    project.cli("adopt")
    assert Path("ours/review/SKILL.md").exists()
    write_tree(".", {"skillgen.yaml": "packs: [./team]\n"})
    project.cli("emit")
    assert not Path("ours/review").exists()


@pytest.mark.parametrize(("line", "code"), [("four", 0), ("one", 1)])
def test_edits_of_one_file_in_two_targets_are_merged_unless_they_clash(project, line, code):
    ours, theirs = (page.replace("SKILL.md", "notes.txt") for page in (project.page, project.other_page))
    project.edit("one", "1", ours)
    project.edit(line, "4", theirs)
    said = project.cli("adopt", code=code).stderr
    assert "review: notes.txt" in said if code else project.read(ours) == "1\ntwo\nthree\n4\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("clear.\n", "clear.\n- Docs are current.\n"),
        ("clear.\n", "clear.\n- ${{ secrets.X }} {% if\n"),
        ("Read the", "Skim the"),
        ("# Review\n", "# Our review\n"),
        ("Read, Grep", "Read, Glob"),
        ("Grep\n", "Grep\nmodel: opus\nowner: us\n"),
        ("### Style\n\nBe brief.\n\n", ""),
        ("## Commands", "## Ours\n\nX.\n\n## Commands"),
        ("## Checklist", "## Ours"),
    ],
)
def test_an_edit_reaches_every_target_and_the_rest_follows_the_pack(project, old, new):
    project.edit(old, new)
    edited = project.read()
    project.adopt()
    assert project.read() == edited
    assert project.read(project.other_page).split("\n---\n")[1] == edited.split("\n---\n")[1]
    assert project.read(project.mine) == project.read(project.base).replace(old, new, 1)
    project.edit("Be kind.", "Be fair.", project.source)
    assert project.cli("emit").stderr == ""
    assert project.read() == edited.replace("Be kind.", "Be fair.")


def test_the_stored_files_are_the_same_whichever_agents_copy_was_edited(project):
    stored = []
    for page in (project.page, project.other_page):
        project.edit("Be kind.", "Be warm.", page)
        project.adopt()
        stored.append(read_tree(".skillgen"))
        shutil.rmtree(".skillgen")
        project.cli("emit")
    assert stored[0] == stored[1]
    assert sorted(stored[0]) == ["edits/review/base/SKILL.md", "edits/review/mine/SKILL.md"]


def test_an_overlay_is_never_rewritten_and_its_variables_still_arrive(project):
    typed = "{# why #}\n## Checklist\n- Run {{ test_command }} twice.\n- Typed.\n"
    write_tree(".", {project.overlay + ".jinja": typed})
    project.cli("emit")
    project.edit("- Typed.", "- Keep {{ this }} as text.")
    project.adopt()
    assert project.read(project.overlay + ".jinja") == typed
    project.cli("emit", "--var", "test_command=tox")
    assert "- Run tox twice.\n- Keep {{ this }} as text.\n\n## Notes" in project.read()


def test_an_edit_follows_an_overlay_that_settles_a_conflict_between_packs(project):
    for name in ("one", "two"):
        overlay = f"---\nreplace: [Commands]\n---\n## Commands\n\nFrom {name}.\n"
        write_tree(name, {"pack.yaml": f"name: {name}\nextends: [../team]\n", "overlays/review.md": overlay})
    settled = "---\nreplace: [Commands]\n---\n## Commands\n\nOurs.\n"
    write_tree(".", {"skillgen.yaml": "packs: [./one, ./two]\n", project.overlay: settled})
    project.cli("emit")
    project.edit("Ours.", "Truly ours.")
    project.adopt()
    assert project.recorded() == ["-Ours.", "+Truly ours."]


@pytest.mark.parametrize("command", ["adopt", "diff"])
def test_a_misspelt_id_is_explained(project, command):
    assert 'did you mean "review"?' in project.cli(command, "reveiw", code=2).stderr


def test_a_file_with_the_longest_name_can_be_edited(project):
    name = "x" * 240 + ".md"
    write_tree("team/skills/review", {name: "One.\n"})
    project.cli("emit")
    project.edit("One.", "Mine.", f".claude/skills/review/{name}")
    project.adopt()
    assert project.recorded_files() == {name: b"Mine.\n"}
