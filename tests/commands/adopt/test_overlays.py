"""An edit becomes the smallest overlay."""

import json
import os
from pathlib import Path

import pytest

import skillgen
from tests.trees import frontmatter, read_tree, write_tree


@pytest.mark.parametrize(
    ("old", "new", "overlay"),
    [
        ("clear.\n", "clear.\n- Docs are current.\n", "## Checklist\n\n- Docs are current.\n"),
        ("Be brief.\n", "Be brief.\n\nUse verbs.\n", "## Notes\n\n### Style\n\nUse verbs.\n"),
        ("Be kind.\n", "Be kind.\n\n## Owners\n\nAsk us.\n", "## Owners\n\nAsk us.\n"),
        ("clear.\n", "clear.\n\n### Extra\n\nMore.\n", "## Checklist\n\n### Extra\n\nMore.\n"),
        ("clear.\n", "clear.\n- ${{ secrets.X }} {% if\n", "## Checklist\n\n- ${{ secrets.X }} {% if\n"),
        ("Reviews a change.", "Reviews: all.", '---\ndescription: "Reviews: all."\n---\n'),
        (
            "Read the",
            "Skim the",
            "---\nreplace: [(intro)]\n---\nSkim the diff first.\n",
        ),
        (
            "## Notes\n",
            "## Notes\n\nFirst.\n",
            "---\nreplace: [Notes > (intro)]\n---\n## Notes\n\nFirst.\n",
        ),
        ("# Review\n", "# Our review\n", "---\ntitle: Our review\n---\n"),
        ("Read, Grep", "Read, Glob", "---\nallowed-tools:\n  add: [Glob]\n  remove: [Grep]\n---\n"),
        ("Grep\n", "Grep\nmodel: opus\nowner: us\n", "---\nmodel: opus\nextra:\n  owner: us\n---\n"),
        (
            "Be brief.",
            "Be exact.",
            "---\nreplace: [Style]\n---\n## Notes\n\n### Style\n\nBe exact.\n",
        ),
        ("### Style\n\nBe brief.\n\n", "", "---\nremove: [Style]\n---\n"),
    ],
)
def test_an_edit_becomes_the_smallest_overlay(project, old, new, overlay):
    project.edit(old, new)
    edited = project.read()
    project.adopt()
    assert project.recorded() == overlay
    assert project.read() == edited or frontmatter(project.page)["description"] == "Reviews: all.\n"
    assert project.read(project.other_page).split("\n---\n")[1] == edited.split("\n---\n")[1]


CHECKLIST = "## Checklist\n\n- Tests pass.\n- Names are clear.\n\n"


@pytest.mark.parametrize(
    ("old", "new", "overlay"),
    [
        ("## Commands", "## Ours\n\nX.\n\n## Commands", "before:\n  Ours: Commands\n---\n## Ours\n\nX.\n"),
        (
            "### Tone",
            "### Ours\n\nX.\n\n### Tone",
            "before:\n  Ours: Tone\n---\n## Notes\n\n### Ours\n\nX.\n",
        ),
        (
            "## Checklist",
            "## Ours",
            "before:\n  Ours: Checklist\nremove: [Checklist]\n---\n"
            "## Ours\n\n- Tests pass.\n- Names are clear.\n",
        ),
    ],
)
def test_a_section_added_or_renamed_in_the_middle_leaves_the_rest_following(project, old, new, overlay):
    project.edit(old, new)
    edited = project.read()
    project.adopt()
    assert project.recorded() == "---\n" + overlay
    project.edit("Be kind.", "Be fair.", project.source)
    assert project.cli("emit").stderr == ""
    assert project.read() == edited.replace("Be kind.", "Be fair.")


def test_a_move_writes_one_section_again(project):
    project.edit(CHECKLIST, "")
    project.edit("## Commands", CHECKLIST + "## Commands")
    edited = project.read()
    project.adopt()
    assert project.read(project.overlay).count("## ") == 1
    project.edit("Be kind.", "Be fair.", project.source)
    project.cli("emit")
    assert project.read() == edited.replace("Be kind.", "Be fair.")


def test_places_join_those_of_the_overlay_and_go_with_their_sections(project):
    write_tree(".", {project.overlay: "---\nbefore: {ours: notes}\n---\n## Ours\n\nX.\n"})
    project.cli("emit")
    project.edit("## Commands", "## Risks\n\nY.\n\n## Commands")
    project.adopt()
    assert frontmatter(project.overlay) == {
        "before": {"ours": "notes", "Risks": "Commands"},
        "based-on": ".base",
    }
    project.edit("## Ours\n\nX.\n\n", "")
    project.adopt()
    assert project.recorded() == "---\nbefore:\n  Risks: Commands\n---\n## Risks\n\nY.\n"


def test_a_ready_made_skill_takes_an_overlay_too(project):
    page = ".agents/skills/deploy/SKILL.md"
    project.edit("# Deploy\n\n## Steps\n\nPush.\n", "# Ship\n\n## Steps\n\nPush.\n\nWatch.\n", page)
    project.adopt()
    assert project.read(".claude/skills/deploy/SKILL.md") == project.read(page)
    assert (
        project.recorded(".skillgen/overlays/deploy.md")
        == "---\ntitle: Ship\n---\n# Deploy\n\n## Steps\n\nWatch.\n"
    )


def test_an_edit_saved_with_a_bom_and_crlf_gives_the_same_overlay(project):
    project.append("clear.\n", "- Mine.\n")
    Path(project.page).write_bytes(b"\xef\xbb\xbf" + project.read().replace("\n", "\r\n").encode())
    project.adopt()
    assert Path(project.overlay).read_bytes() == b"---\nbased-on: .base\n---\n## Checklist\n\n- Mine.\n"


def test_a_comment_in_the_frontmatter_moves_to_the_overlay(project):
    project.append("name: review\n", "# agreed with the team\n")
    project.adopt()
    assert project.read(project.overlay) == "---\n# agreed with the team\n---\n"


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
    assert frontmatter(project.overlay)["replace"] == ["Checklist"]


def test_comments_and_jinja_in_an_overlay_stay_as_typed(project):
    typed = (
        "---\n# why: our CI\ndescription: Reviews with {{ test_command }}.  # short\n"
        "allowed-tools: {add: ['Bash({{ test_command }})']}\n---\n"
        "{# the order matters #}\n### Style\nNo emoji.\n\n## Checklist\n"
        "- Run {{ test_command }} twice.\n{% if false %}\n- Never shown.\n{% endif %}\n"
    )
    write_tree(".", {project.overlay + ".jinja": typed})
    project.cli("emit")
    project.edit("twice.\n", "twice.\n- Keep {{ this }} as text.\n")
    project.edit("name: review\n", "name: review\nmodel: opus\n")
    project.adopt()
    after = project.read(project.overlay + ".jinja")
    for kept in ("# why: our CI", "# short", "{# the order matters #}\n### Style\nNo emoji.", "Never shown"):
        assert kept in after
    project.cli("emit", "--var", "test_command=tox")
    assert "- Run tox twice. - Keep {{ this }} as text. ## Notes" in " ".join(project.read().split())
    assert frontmatter(project.page)["description"] == "Reviews with tox.\n"
    assert frontmatter(project.page)["allowed-tools"] == "Read, Grep, Bash(tox)"


def test_an_overlay_that_settles_a_conflict_between_packs_is_extended(project):
    for name in ("one", "two"):
        overlay = f"---\nreplace: [Commands]\n---\n## Commands\n\nFrom {name}.\n"
        write_tree(name, {"pack.yaml": f"name: {name}\nextends: [../team]\n", "overlays/review.md": overlay})
    settled = "---\nreplace: [Commands]\n---\n## Commands\n\nOurs.\n"
    write_tree(".", {"skillgen.yaml": "packs: [./one, ./two]\n", project.overlay: settled})
    project.cli("emit")
    project.edit("Ours.", "Truly ours.")
    project.append("clear.\n", "- Mine.\n")
    project.adopt()
    assert (
        project.read(project.overlay)
        == settled.replace("Ours.", "Truly ours.") + "\n## Checklist\n\n- Mine.\n"
    )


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
    assert ".agents/skills/review: edited differently here and in .claude/skills/review: Notes > Tone" in said
    assert read_tree(here, manifest=True) == before


def test_a_dry_run_shows_the_overlay_and_writes_nothing(project, here):
    project.append("clear.\n", "- Mine.\n")
    before = read_tree(here, manifest=True)
    assert "+## Checklist\n+\n+- Mine.\n" in project.cli("adopt", "--dry-run").stdout
    (adopted,) = json.loads(project.cli("adopt", "--dry-run", "--json").stdout)["skills"]
    assert (adopted["how"], adopted["changes"][0]["path"]) == ("overlay", project.overlay)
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
    assert (
        Path(".skillgen/overlays/api-design.md").read_bytes()
        == b"---\nbased-on: .base\n---\n## Ours\n\nUse kebab-case.\n"
    )
    cli("check", "--pack", "base", "--target", "codex")
    assert not Path(".claude").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["reveiw"], 'did you mean "review"?'),
        (["--section", "Cheklist"], 'did you mean "Checklist"?'),
        (["--field", "descripton"], 'did you mean "description"?'),
    ],
)
def test_bad_usage_is_explained(project, args, message):
    project.append("clear.\n", "- Mine.\n")
    assert message in project.cli("adopt", *args, code=2).stderr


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
    assert project.recorded(here / project.overlay) == "## Checklist\n\n- Mine.\n"


def test_fields_that_a_target_moves_or_makes_are_not_taken_for_edits(project):
    project.edit("description: Reviews a change.\n", "model: opus\nmetadata: {owner: us}\n", project.source)
    project.edit("codex", "strict", "skillgen.yaml")
    project.cli("emit")
    project.edit("owner: us", "owner: me", "skills/review/SKILL.md")
    project.edit("\nRead the diff", "\nSkim the diff", "skills/review/SKILL.md")
    project.adopt()
    assert frontmatter(project.overlay).keys() == {"metadata", "replace", "based-on"}
    assert frontmatter(project.page)["metadata"] == {"owner": "me"}
    assert frontmatter(project.page)["description"].startswith("Review: Skim the diff")


def test_jinja_survives_when_the_overlay_has_to_be_laid_out_anew(project):
    typed = "## Local\n\nRun {{ test_command }}.\n\n### Tone\n\nSoft.\n"
    write_tree(".", {project.overlay + ".jinja": "### Style\n\nSay {{ test_command }}.\n\n" + typed})
    project.cli("emit")
    project.edit("## Notes", "## Risks\n\nName them.\n\n## Notes")
    project.edit("Be brief.", "Be exact.")
    project.adopt()
    project.cli("emit", "--var", "test_command=tox")
    assert "Be exact.\n\nSay tox.\n" in project.read()
    assert "## Local\n\nRun tox.\n" in project.read()


def test_an_append_goes_below_a_loop_in_the_overlay(project):
    loop = "{% for tool in ['a', 'b'] -%}\n- {{ tool }}\n{% endfor %}"
    write_tree(
        ".", {project.overlay + ".jinja": f"{{# ours #}}\n## Local\n\n{loop}\n\n## Checklist\n- Ours.\n"}
    )
    project.cli("emit")
    project.append("- b\n", "\nAnd more.\n")
    project.adopt()
    assert f"{loop}\n\nAnd more.\n" in project.read(project.overlay + ".jinja")


def test_a_line_keeps_its_variable_under_a_heading_put_above_it(project):
    write_tree(".", {project.overlay + ".jinja": "## Checklist\n- Run {{ test_command }}.\n"})
    project.cli("emit")
    project.edit("- Run make", "\n### Ours\n\n- Run make")
    project.adopt()
    assert "### Ours\n\n- Run {{ test_command }}.\n" in project.read(project.overlay + ".jinja")


@pytest.mark.parametrize(
    ("name", "old", "line"), [("SKILL.md", "- Tests pass.\n", 19), ("notes.txt", "two\n", 2)]
)
def test_an_unfinished_merge_is_not_adopted(project, name, old, line):
    project.edit(old, "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n", f".claude/skills/review/{name}")
    assert f"review/{name}:{line}: git conflict markers" in project.cli("adopt", code=2).stderr
    assert not Path(".skillgen").exists()


def test_undoing_the_only_edit_deletes_the_overlay(project):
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
    assert project.adopt(project.page).stdout.startswith("review: kept in an overlay")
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
