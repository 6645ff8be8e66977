"""A pack's repository is a project, whose entries are the pack's `extends`."""

import re
import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import SCRIPT, Repository, emitted, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["sealed"]
BUNDLE = ("bundle", "--format", "plugin", "--out", "plugin")
ABOUT = "# Ours.\nname: acme\ndescription: What Acme uses.\n"
LICENCE = {"LICENSE": "Permission is hereby granted, free of charge, to any person.\n"}


@pytest.fixture
def upstream(sealed, tmp_path):
    repository = Repository(tmp_path / "public")
    repository.publish(saying("One.") | saying("Two.", "part") | LICENCE, "v1.0.0")
    return repository


@pytest.fixture(params=["flat", "hidden", "listed"])
def pack(request, sealed):
    """The pack's folder. A `skillgen.yaml` may be there, and list it."""
    folder = Path(".pack" if request.param == "hidden" else ".")
    write_tree(folder, {"pack.yaml": ABOUT, "skills/own/SKILL.md": skill("own")})
    if request.param == "listed":
        write_tree(".", {"skillgen.yaml": "packs: [.]\n"})
    return folder


def published(name="greet"):
    return Path(f"plugin/skills/{name}/SKILL.md").read_text()


def ids():
    return {page.parent.name for page in Path(".claude/skills").glob("*/SKILL.md")}


def edit(old, new):
    Path(".claude/skills/greet/SKILL.md").write_text(emitted().replace(old, new))


def test_add_and_remove_change_extends(cli, upstream, pack):
    had_config = Path("skillgen.yaml").exists()
    cli("add", upstream.url, "--skill", "greet")
    assert (pack / "pack.yaml").read_text().startswith(f"{ABOUT}extends:\n  - source: {upstream.url}\n")
    assert ids() == {"greet", "own"}
    cli("add", upstream.url, "--skill", "part", "--as", "leave")
    cli("remove", "--skill", "greet")
    assert ids() == {"leave", "own"}
    cli("check", "--locked")
    assert cli("remove", "public").stdout.startswith(f"removed {upstream.url}\n")
    assert ids() == {"own"}
    assert not Path("skillgen.lock").exists()
    assert Path("skillgen.yaml").exists() == had_config


def test_a_path_starts_from_the_pack(cli, pack, tmp_path):
    write_tree(tmp_path / "shared", saying("Shared."))
    cli("add", "../shared")
    assert ("../../shared" if pack.name else "../shared") in (pack / "pack.yaml").read_text()
    assert "Shared." in emitted()
    cli("remove", "../shared")


def test_exclusions_and_variables_are_published_too(cli, upstream, pack):
    cli("add", upstream.url, "--exclude", "part")
    assert "saved vars in " in cli("add", "python", "--var", "python.test_command=tox").stdout
    cli(*BUNDLE)
    files = read_tree("plugin/skills")
    assert "part/SKILL.md" not in files
    assert any(b"tox" in data for data in files.values())


@pytest.mark.parametrize("flag", [["--trusted"], ["--target", "codex"]])
def test_what_only_a_project_can_say_is_refused(cli, upstream, pack, flag):
    before = read_tree(".")
    assert "skillgen.yaml" in cli("add", upstream.url, *flag, code=2).stderr
    assert read_tree(".") == before


def test_a_clash_is_settled_in_extends(cli, upstream, pack, tmp_path):
    other = Repository(tmp_path / "other")
    other.publish(saying("Another."))
    cli("add", upstream.url)
    assert "renamed greet to other-greet" in cli("add", other.url).stdout
    assert "greet: other-greet" in (pack / "pack.yaml").read_text()


def test_outdateds_advice_moves_the_tag(cli, upstream, pack):
    cli("add", f"{upstream.url}@v1.0.0")
    upstream.publish(saying("Newer."), "v1.1.0")
    assert "`skillgen update --latest`" in cli("outdated").stderr
    assert "changed greet" in cli("update", "--latest").stdout
    assert "@v1.1.0" in (pack / "pack.yaml").read_text()
    assert cli("outdated").stderr == ""


def test_outdated_gives_no_advice_for_a_tag_that_another_pack_names(cli, upstream):
    write_tree(".", {"team/pack.yaml": f"name: team\nextends: ['{upstream.url}@v1.0.0']\n"})
    cli("add", "./team")
    upstream.publish(saying("Newer."), "v1.1.0")
    result = cli("outdated")
    assert "v1.1.0 (chosen by the pack team)" in result.stdout
    assert result.stderr == ""


def test_consent_is_remembered(cli, upstream, pack):
    upstream.publish(SCRIPT)
    cli("add", upstream.url, "--yes")
    edit("One.", "Ours.")
    cli("adopt")
    cli("check", "--locked")


def test_bundle_builds_from_the_lock_and_publishes_an_edit(cli, upstream, pack):
    cli("add", upstream.url)
    edit("One.", "Ours.")
    cli("adopt")
    assert (pack / "edits/greet/mine/SKILL.md").exists()
    upstream.publish(saying("Unread.", "part"))
    assert cli(*BUNDLE).stderr == ""
    assert "Ours." in published()
    assert "Two." in published("part")


def test_bundle_refuses_a_source_that_the_lock_lacks(cli, upstream, pack):
    cli("add", f"{upstream.url}@v1.0.0")
    (pack / "pack.yaml").write_text(f"{ABOUT}extends: [{upstream.url}]\n")
    assert "has no pin" in cli(*BUNDLE, code=2).stderr
    Path("skillgen.lock").unlink()
    assert "has no pin" in cli(*BUNDLE).stderr
    cli("emit")
    assert cli(*BUNDLE).stderr == ""


def test_bundle_refuses_a_commit_that_another_tool_put_in_the_lock(cli, upstream, pack):
    cli("add", upstream.url)
    lock, commit = Path("skillgen.lock"), upstream.publish(SCRIPT)
    lock.write_text(re.sub(r"commit: .*\n +files: .*", f"commit: '{commit}'", lock.read_text()))
    assert "has no pin" in cli(*BUNDLE, code=2).stderr
    cli("emit", "--yes")
    cli(*BUNDLE)
    assert Path("plugin/skills/greet/run.sh").exists()


def test_a_conflict_stops_bundle_and_lint_until_it_is_settled(cli, upstream, pack):
    cli("add", upstream.url)
    edit("One.", "Ours.")
    cli("adopt")
    upstream.publish(saying("Theirs."))
    cli("update", code=1)
    assert "skillgen settle" in cli(*BUNDLE, code=1).stderr
    assert "skillgen settle" in cli("lint", code=1).stdout
    assert not Path("plugin").exists()
    cli("settle", "--upstream")
    cli("lint")
    cli(*BUNDLE)
    assert "Theirs." in published()


@pytest.mark.parametrize(("side", "is_kept"), [("--mine", True), ("--upstream", False)])
def test_an_edited_skill_that_upstream_removed_is_settled_in_the_pack(cli, upstream, pack, side, is_kept):
    cli("add", upstream.url)
    edit("One.", "Ours.")
    cli("adopt")
    shutil.rmtree(upstream.folder / "skills/greet")
    upstream.publish({})
    assert "upstream removed" in cli("update", code=1).stderr
    cli("settle", side)
    cli(*BUNDLE)
    assert Path("plugin/skills/greet").exists() == is_kept
    assert not Path(".skillgen").exists()


def test_bundle_names_changes_that_it_does_not_publish(cli, upstream, pack):
    cli("add", upstream.url)
    write_tree(".skillgen", {"overlays/greet.md": "## Ours\n\nMore.\n"})
    assert ".skillgen/overlays/greet.md: this is not published" in cli(*BUNDLE).stderr


@pytest.mark.parametrize("command", ["emit", "clean"])
def test_the_published_skills_are_never_deleted(cli, sealed, command):
    cli("new", "pack", ".", "--name", "acme", "--repo")
    write_tree(".", {"skillgen.yaml": "packs: [., base]\n"})
    before = read_tree("skills", manifest=True)
    cli(command)
    assert "bundle" in cli("emit", "--target", "openclaw", code=2).stderr
    assert read_tree("skills", manifest=True) == before != {}


def test_a_project_that_lists_other_packs_too_keeps_its_own_entries(cli, upstream):
    write_tree(".pack", {"pack.yaml": ABOUT, "skills/own/SKILL.md": skill("own")})
    write_tree(".", {"skillgen.yaml": "packs: [., base]\n"})
    cli("add", upstream.url)
    assert upstream.url in Path("skillgen.yaml").read_text()
    assert cli("remove", "base", "public").stdout.startswith(f"removed base\nremoved {upstream.url}\n")
    assert Path(".pack/pack.yaml").read_text() == ABOUT


def test_a_pack_may_start_and_end_with_no_skill(cli, upstream):
    write_tree(".pack", {"pack.yaml": ABOUT})
    cli("add", upstream.url)
    assert cli("remove", "public").stderr == ""
    assert ids() == set()


def test_an_edited_skill_can_be_left_out_for_a_while(cli, upstream, pack):
    cli("add", upstream.url)
    edit("One.", "Ours.")
    cli("adopt")
    cli("remove", "--skill", "greet")
    assert ids() == {"own", "part"}
    cli(*BUNDLE)
    cli("add", upstream.url, "--skill", "greet")
    assert "Ours." in emitted()


def test_a_file_of_settings_needs_no_packs(cli, sealed):
    write_tree(".pack", {"pack.yaml": ABOUT, "skills/own/SKILL.md": skill("own")})
    write_tree(".", {"skillgen.yaml": "targets: [codex]\n"})
    cli("emit")
    assert Path(".agents/skills/own/SKILL.md").exists()
