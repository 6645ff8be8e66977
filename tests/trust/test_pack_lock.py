"""A team takes a curator's pack: whose pins it gets, and what it is asked."""

import json
import os
from pathlib import Path

import pytest

import skillgen
from skillgen.trust.lockfile import read_lock
from tests.sources.publishing import SCRIPT, Repository, emitted, granting, saying, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["sealed"]


@pytest.fixture
def upstream(sealed, tmp_path):
    repository = Repository(tmp_path / "public")
    repository.publish(saying("Read."))
    return repository


@pytest.fixture
def curate(upstream, tmp_path):
    """Publishes a pack that extends `source`, with the lock that its curator's `update` gives."""
    packs = {}

    def publish(name="acme", source=upstream.url, files=None, folder=".", tag=None):
        pack = packs[name] = packs.get(name) or Repository(tmp_path / name)
        about = f"name: {name}\nextends: [{json.dumps(source)}]\n"
        write_tree(pack.folder, {f"{folder}/pack.yaml": about, ".gitignore": ".claude\n", **(files or {})})
        skillgen.update(project=pack.folder, yes=True)
        pack.publish({}, tag)
        return pack

    return publish


def list_packs(*entries):
    Path("skillgen.yaml").write_text(f"packs: {json.dumps(entries)}\n")


def pin_of(source):
    return read_lock("skillgen.lock")[source].pin.revision


@pytest.mark.parametrize("folder", [".", ".pack"])
def test_a_team_gets_the_commit_that_the_curator_read(cli, upstream, curate, folder):
    pack = curate(folder=folder)
    upstream.publish(saying("Unread."))
    cli("add", pack.url)
    assert "Read." in emitted()
    assert "every pin is up to date" in cli("update").stdout
    curate(folder=folder)
    cli("update", "acme")
    assert "Unread." in emitted()
    assert cli("check", "--locked").stderr == ""


def test_going_back_to_a_tag_brings_back_what_it_extended(cli, upstream, curate):
    pack = curate(tag="v1")
    upstream.publish(saying("Later."))
    curate(tag="v2")
    cli("add", f"{pack.url}@v2")
    assert "Later." in emitted()
    list_packs(f"{pack.url}@v1")
    cli("emit")
    assert "Read." in emitted()


def test_the_outermost_lock_covers_a_pack_that_has_none(cli, upstream, curate, tmp_path):
    middle = Repository(tmp_path / "middle")
    middle.publish({"pack.yaml": f"name: middle\nextends: [{upstream.url}]\n"})
    pack = curate(source=middle.url)
    upstream.publish(saying("Unread."))
    cli("add", pack.url)
    assert "Read." in emitted()


def test_a_folder_and_an_archive_bring_their_lock(cli, upstream, curate):
    pack = curate(folder=".pack")
    upstream.publish(saying("Unread."))
    cli("bundle", str(pack.folder), "--format", "pack", "--out", "dist")
    for source in (str(pack.folder), "dist/acme.tar.gz"):
        cli("emit", "--pack", source)
        assert "Read." in emitted()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("spelling", ["", "/"])
def test_a_source_that_the_project_lists_has_the_projects_pin(cli, upstream, curate, order, spelling):
    pack = curate()
    newest = upstream.publish(saying("Ours."))
    list_packs(*[pack.url, upstream.url + spelling][::order])
    said = cli("emit").stderr
    assert f"it has one pin, {newest[:12]}, which is that of this project" in said
    assert 'the lock of "acme" has' in said
    assert "Ours." in emitted()
    assert pin_of(upstream.url) == newest
    cli("check", "--locked")


@pytest.mark.parametrize("order", [1, -1])
def test_a_trusted_packs_pin_holds_for_the_projects_entry_too(cli, upstream, curate, order):
    pack = curate()
    upstream.publish(saying("Unread."))
    list_packs(*[{"source": pack.url, "trusted": True}, upstream.url][::order])
    for command in ("emit", "update"):
        assert 'which is that of the pack "acme", which you trust' in cli(command).stderr
        assert "Read." in emitted()
    cli("check", "--locked")


@pytest.mark.parametrize("order", [1, -1])
def test_one_packs_lock_does_not_choose_for_another_pack(cli, upstream, curate, tmp_path, order):
    pack, other = curate(), Repository(tmp_path / "other")
    other.publish({"pack.yaml": f"name: other\nextends: [{upstream.url}]\n"})
    newest = upstream.publish(saying("Newest."))
    list_packs(*[pack.url, other.url][::order])
    assert "which is that of this project" in cli("emit").stderr
    assert pin_of(upstream.url) == newest


def test_a_lock_says_nothing_of_a_source_that_its_pack_does_not_extend(cli, upstream, curate):
    pack = curate()
    pack.publish({"pack.yaml": "name: acme\n", "skills/own/SKILL.md": skill("own")})
    newest = upstream.publish(granting("Bash"))
    list_packs({"source": pack.url, "trusted": True}, upstream.url)
    assert "tool Bash" in cli("emit", code=2).stderr
    cli("emit", "--yes")
    assert pin_of(upstream.url) == newest


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "<<<<<<< ours\n=======\n>>>>>>> theirs\n" + text, "merge conflict"),
        (lambda text: text.replace("commit: ", "commit: --"), "is damaged"),
        (lambda text: "", "is empty"),
    ],
)
def test_a_damaged_lock_is_its_authors_to_mend(cli, curate, damage, cause):
    pack = curate()
    pack.publish({"skillgen.lock": damage((pack.folder / "skillgen.lock").read_text())})
    said = cli("add", pack.url, code=2).stderr
    assert cause in said
    assert "ask the pack's author" in said
    assert not read_tree(".")


def test_a_lock_cannot_pass_one_commit_off_as_another(cli, upstream, curate):
    named = upstream.git("rev-parse", "HEAD")
    other = upstream.publish(saying("Other."))
    pack = curate(source=f"{upstream.url}@{other}")
    texts = {name: (pack.folder / name).read_text() for name in ("pack.yaml", "skillgen.lock")}
    pack.publish({name: text.replace(f"@{other}", f"@{named}") for name, text in texts.items()})
    assert "to another commit" in cli("add", pack.url, code=2).stderr


def test_a_fetched_lock_is_not_read_through_a_link(cli, curate, tmp_path):
    pack = curate()
    os.rename(pack.folder / "skillgen.lock", tmp_path / "outside.lock")
    os.symlink(tmp_path / "outside.lock", pack.folder / "skillgen.lock")
    pack.publish({})
    assert "cannot be a symlink" in cli("add", pack.url, code=2).stderr


def test_outdated_says_which_pins_are_not_the_projects_to_move(cli, upstream, curate):
    cli("add", curate().url)
    upstream.publish(saying("Unread."))
    result = cli("outdated")
    assert "(chosen by the pack acme)" in result.stdout
    assert "skillgen update" not in result.stderr


def test_a_skill_that_the_curator_left_out_is_not_offered_to_the_team(cli, upstream, tmp_path):
    upstream.publish(saying("Then run /part.") | saying("Bye.", "part"))
    pack = Repository(tmp_path / "acme")
    pack.publish({"pack.yaml": f"extends: [{{source: '{upstream.url}', skills: [greet]}}]\n"})
    assert "--skill part" in "".join(it.fix for it in skillgen.emit(project=pack.folder).warnings)
    assert cli("add", pack.url).stderr == ""


class TestTrusted:
    def test_what_the_curator_accepted_or_wrote_is_recorded_and_shown(self, cli, upstream, curate):
        upstream.publish(granting("Read") | SCRIPT)
        own = granting("Grep", "own") | {"overlays/greet/ours.sh": "#!/bin/sh\necho ours\n"}
        pack = curate(files=own)
        assert "script run.sh" in cli("add", pack.url, code=2).stderr
        said = cli("add", pack.url, "--trusted").stderr
        assert "trusted: true" in Path("skillgen.yaml").read_text()
        for power in ("tool Read", "tool Grep", "script run.sh", "script ours.sh"):
            assert power in said
            assert power in Path("skillgen.lock").read_text()
        assert cli("check", "--locked").stderr == ""

    def test_an_update_needs_no_answer(self, cli, upstream, curate):
        cli("add", curate().url, "--trusted")
        upstream.publish(SCRIPT)
        curate()
        assert cli("update", "--dry-run").stderr == ""
        assert "script run.sh" in cli("update").stderr

    def test_a_skill_that_the_project_renames_needs_no_answer(self, cli, upstream, curate):
        upstream.publish(granting("Read") | SCRIPT)
        list_packs({"source": curate().url, "trusted": True, "rename": {"greet": "hello"}})
        assert "hello: tool Read; script run.sh" in cli("emit").stderr

    def test_what_the_curators_lock_does_not_accept_is_asked(self, cli, upstream, curate):
        upstream.publish(granting("Read") | SCRIPT)
        pack = curate()
        accepted = read_lock(str(pack.folder / "skillgen.lock"))[upstream.url].digests["greet/run.sh"]
        lock = (pack.folder / "skillgen.lock").read_text()
        pack.publish({"skillgen.lock": lock.replace(*accepted, "0" * 64)})
        said = cli("add", pack.url, "--trusted", code=2).stderr
        assert "script run.sh" in said
        assert "tool Read" not in said

    def test_a_pack_cannot_say_whom_the_project_trusts(self, cli, upstream, tmp_path):
        upstream.publish(SCRIPT)
        pack = Repository(tmp_path / "acme")
        pack.publish({"pack.yaml": f"extends: [{{source: '{upstream.url}', trusted: true}}]\n"})
        for flags in ([], ["--trusted"]):
            assert "script run.sh" in cli("add", pack.url, *flags, code=2).stderr

    def test_it_does_not_cover_what_another_pack_adds_to_its_skills(self, cli, curate, tmp_path):
        pack, other = curate(), Repository(tmp_path / "other")
        other.publish({"pack.yaml": f"extends: [{pack.url}]\n", "overlays/greet/x.sh": "#!/bin/sh\n"})
        cli("add", pack.url, "--trusted")
        assert "script x.sh" in cli("add", other.url, code=2).stderr

    def test_init_takes_the_flag(self, cli, upstream, curate):
        upstream.publish(SCRIPT)
        pack = curate()
        assert "script run.sh" in cli("init", "--pack", pack.url, "--trusted").stderr
        assert Path("skillgen.yaml").read_text().count("trusted: true") == 1
        cli("emit", "--locked")
