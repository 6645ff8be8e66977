"""An overlay that an earlier `adopt` wrote acts as an edit, before anything is rewritten."""

import shutil
from pathlib import Path

import pytest

from tests.migrate.conftest import OVERLAYS, copy_overlays
from tests.sources.publishing import emitted
from tests.test_stored_by_0_3 import change
from tests.trees import read_tree, skill, write_tree

BASES = OVERLAYS / ".base"


def test_diff_shows_it(adopted, cli):
    adopted("migrate")
    diff = cli("diff", "migrate").stdout
    assert "-Run the script.\n+Run the script twice.\n" in diff
    assert "-one\n+ONE\n" in diff


def test_it_can_be_changed_by_hand_even_for_a_section_that_is_newer_than_its_base(adopted, cli):
    adopted("migrate")
    change("kit/skills/migrate/SKILL.md", "## Finish", "## Risks\n\nName them.\n\n## Afterwards")
    change(OVERLAYS / "migrate.md", "## Finish", "## Risks\n\nRank them.\n\n## Finish")
    cli("emit")
    assert emitted("migrate").endswith(
        "## Risks\n\nName them.\n\nRank them.\n\n## Afterwards\n\n- The dashboard is quiet.\n- The schema is dumped.\n"
    )


def test_a_checkout_with_crlf_gives_the_same_skill(adopted, cli):
    adopted("migrate")
    write_tree(OVERLAYS, {name: it.replace(b"\n", b"\r\n") for name, it in read_tree(OVERLAYS).items()})
    cli("check")
    cli("adopt")
    cli("check")
    assert not OVERLAYS.exists()


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("SKILL.md.txt", None, "migrate.md:3: the text that this was written against is missing"),
        ("hosts.txt.txt", None, "hosts.txt: the text that this was written against is missing"),
        ("SKILL.md.txt", "", "SKILL.md.txt:1: the file is empty"),
        ("SKILL.md.txt", "The text that\n", "SKILL.md.txt:1: this is not the whole text"),
        ("hosts.txt.txt", "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n", "hosts.txt.txt:1: git conflict markers"),
        ("SKILL.md.sha256", "0123456789ab\n", "written against another text than its base now holds"),
    ],
)
@pytest.mark.parametrize("command", ["emit", "adopt"])
def test_a_lost_or_damaged_base_stops_the_run(adopted, cli, name, text, said, command):
    adopted("migrate")
    (BASES / "migrate" / name).unlink()
    write_tree(BASES / "migrate", {} if text is None else {name: text})
    before = read_tree(".")
    assert said in cli(command, code=2).stderr
    assert read_tree(".") == before


def test_an_emptied_base_does_not_put_one_text_below_the_other(adopted, cli):
    adopted("migrate")
    write_tree(BASES, {"migrate/hosts.txt.txt": ""})
    assert 'you changed "hosts.txt", and upstream changed it' in cli("emit", code=1).stderr


@pytest.mark.parametrize("name", ["logo.bin", "old.txt", "icon.bin"])
def test_a_file_whose_base_is_only_a_digest_conflicts_when_upstream_changes_it(adopted, cli, name):
    adopted("backup")
    write_tree("kit/skills/backup", {name: "Theirs.\n"})
    assert f'"{name}", and upstream' in cli("emit", code=1).stderr
    cli("settle", "--upstream")
    assert Path(".claude/skills/backup", name).read_text() == "Theirs.\n"
    assert "TWO" in Path(".claude/skills/backup/notes.txt").read_text()


def test_a_jinja_overlay_keeps_following_upstream_and_says_how_to_end_a_conflict(adopted, cli):
    adopted("revert")
    stored, source = read_tree(OVERLAYS), "kit/skills/revert/SKILL.md.jinja"
    cli("adopt")
    assert read_tree(OVERLAYS) == stored
    change(source, "## Commands\n\nRun", "## What to run\n\nFirst run")
    cli("emit")
    assert "## What to run\n\nFirst run `tox`.\nRead its last line.\n" in emitted("revert")
    change(source, "its output", "the report")
    assert "take that part out of it" in cli("emit", code=1).stderr
    change(OVERLAYS / "revert.md.jinja", "its last line", "its output")
    cli("emit")
    change(".claude/skills/revert/SKILL.md", "the report", "the last line")
    cli("adopt")
    cli("check")
    assert "First run `tox`.\nRead the last line.\n" in emitted("revert")
    assert emitted("revert").count("passes again for claude") == 1


def test_beside_an_unrelated_packs_overlay_it_applies_as_it_stands(adopted, cli):
    adopted("deploy")
    before = emitted("deploy")
    shutil.rmtree(".skillgen")
    copy_overlays(["deploy"], Path("ours/overlays"))
    write_tree(".", {f"{it}/pack.yaml": "extends: [../kit]\n" for it in ("ours", "theirs")})
    write_tree(
        ".",
        {"theirs/overlays/deploy.md": "## Last\n\nText.\n", "skillgen.yaml": "packs: [./ours, ./theirs]\n"},
    )
    cli("emit")
    assert emitted("deploy") == before + "\n## Last\n\nText.\n"


@pytest.mark.parametrize("name", ["deploy", "document"])
def test_its_edit_is_kept_when_upstream_renames_the_skill(adopted, cli, name):
    adopted(name)
    before = emitted(name).partition("\n# ")[2].partition("\n")[2]
    Path("kit/skills", name).rename("kit/skills/renamed")
    if name == "deploy":
        change("kit/skills/renamed/SKILL.md", "name: deploy", "name: renamed")
    for command in ("emit", "update"):
        assert "its pack no longer has it" in cli(command, code=2).stderr
    Path(".skillgen/edits", name).rename(".skillgen/edits/renamed")
    cli("emit")
    assert emitted("renamed").endswith(before)


class TestAnEmptyOverlay:
    @pytest.fixture(autouse=True)
    def _project(self, here):
        write_tree(here, {"skillgen.yaml": "packs: [./p]\n", "p/a/SKILL.md": skill("a")})

    def test_passes_while_the_generated_skill_has_no_edit_and_adopt_deletes_it(self, cli):
        write_tree(OVERLAYS, {"a/notes.md": "Mine.\n"})
        cli("emit")
        write_tree(OVERLAYS, {"a.md": ""})
        for command in ("check", "emit"):
            assert "this overlay is empty" in cli(command).stderr
        cli("adopt")
        assert read_tree(OVERLAYS) == {"a/notes.md": b"Mine.\n"}
        assert Path(".claude/skills/a/notes.md").read_text() == "Mine.\n"

    def test_never_takes_the_last_copy_of_an_edit_with_it(self, cli):
        write_tree(OVERLAYS, {"a.md": "## Ours\n\nKeep me.\n"})
        cli("emit")
        write_tree(OVERLAYS, {"a.md": ""})
        for command in ("check", "emit", "adopt", "update", "emit"):
            assert "a.md:1: the file is empty" in cli(command, code=2).stderr
        assert "Keep me." in emitted("a")

    def test_is_an_error_with_no_generated_skill_to_judge_by_unless_the_skill_is_excluded(self, cli):
        write_tree(".", {OVERLAYS / "a.md": "", "p/b/SKILL.md": skill("b")})
        assert "the file is empty" in cli("emit", code=2).stderr
        cli("emit", "--exclude", "a")


def test_lint_still_reads_its_text(adopted, cli):
    adopted("migrate")
    change(OVERLAYS / "migrate.md", "twice", "with ghp_" + "k3Vd9Qz7Lm2Xw8Rb5Tn1Yc6Hf4Jg0Ps3Ua9E")
    assert "migrate.md:9: error: this looks like a GitHub token" in cli("lint", code=1).stdout
