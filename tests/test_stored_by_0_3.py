"""The projects in tests/data/format2 were written by release 0.3.0. Never regenerate them.

All take the pack `upstream`, whose second commit is `upstream-later`. Their edits were adopted at the first.

project   has adopted edits of every kind, overlays written by hand, and two targets
curated   is a pack that holds adopted overlays, with its bundles
taker     takes `curated`, and changes both of its skills again
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import Repository, emitted, sealed
from tests.trees import ROOT, read_tree, write_tree

__all__ = ["sealed"]
DATA = ROOT / "tests/data/format2"


@pytest.fixture
def upstream(sealed, tmp_path, monkeypatch):
    """The repositories that the locks pin, at those very commits."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2020-01-01T00:00:00Z")
    write_tree(
        Path.home(), {".gitconfig": f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'}
    )
    kit, lock = Repository(tmp_path / "acme/kit.git"), (DATA / "taker/skillgen.lock").read_text()
    kit.publish(read_tree(DATA / "upstream"))
    assert kit.publish(read_tree(DATA / "upstream-later")) in lock
    files = read_tree(DATA / "curated")
    tracked = {name: files[name] for name in files if name.startswith(("overlays/", "pack.", "skillgen."))}
    assert Repository(tmp_path / "acme/curated.git").publish(tracked) in lock
    return kit


def enter(name):
    shutil.copytree(DATA / name, ".", dirs_exist_ok=True)


def change(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def generated():
    folders = (".claude/skills", "agent/skills")
    return {
        f"{folder}/{name}": (data, os.access(f"{folder}/{name}", os.X_OK))
        for folder in folders
        for name, data in read_tree(folder).items()
    }


@pytest.mark.parametrize("name", ["project", "curated", "taker"])
def test_it_is_up_to_date_as_it_stands(cli, upstream, name):
    enter(name)
    before = read_tree(".")
    assert cli("check", "--locked").stderr == ""
    cli("emit", "--locked")
    assert read_tree(".") == before


@pytest.mark.parametrize("command", ["emit", "adopt", "update"])
@pytest.mark.parametrize("name", ["project", "curated", "taker"])
def test_a_clone_without_generated_files_gets_the_same_bytes(cli, upstream, name, command):
    enter(name)
    before = generated()
    cli(command)
    for folder in (".claude", "agent"):
        shutil.rmtree(folder, ignore_errors=True)
    assert cli("emit", "--locked").stderr == ""
    assert generated() == before


def test_every_edit_outlasts_an_update_and_upstreams_changes_arrive(cli, upstream):
    enter("project")
    before = generated()
    reworded = {b"green light": b"all-clear", b"second look": b"second opinion", b"five\n": b"5\n"}

    def later(data):
        for old, new in reworded.items():
            data = data.replace(old, new)
        return data

    files = read_tree(DATA / "upstream") | read_tree(DATA / "upstream-later")
    upstream.publish({name: later(data) for name, data in files.items()})
    cli("update")
    assert cli("emit", "--locked").stderr == ""
    assert generated() == {name: (later(data), mode) for name, (data, mode) in before.items()}


def test_an_edit_still_conflicts_with_upstreams_change_of_its_line(cli, upstream):
    enter("project")
    page = (DATA / "upstream/skills/deploy/SKILL.md").read_text()
    upstream.publish({"skills/deploy/SKILL.md": page.replace("Watch the log.", "Watch the audit log.")})
    assert "Watch the error log." in cli("update", code=1).stderr
    cli("settle", "--upstream")
    assert "Watch the audit log." in emitted("deploy")
    assert "- Tell support." in emitted("deploy")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        *((it, "- Read the ticket.\n") for it in ("deploy", "restart", "backup", "monitor", "scale")),
        *((it, "- Names are clear.\n") for it in ("review", "test", "merge", "revert")),
        ("retire", "Ask the owner twice.\n"),
    ],
)
def test_a_further_edit_joins_what_is_there(cli, upstream, name, line):
    enter("project")
    expected = generated()
    for path in (f".claude/skills/{name}/SKILL.md", f"agent/skills/{name}/SKILL.md"):
        expected[path] = expected[path][0].replace(line.encode(), f"{line}- One more.\n".encode()), False
    change(f".claude/skills/{name}/SKILL.md", line, f"{line}- One more.\n")
    cli("adopt")
    cli("check", "--locked")
    assert generated() == expected


def test_overlays_written_by_hand_stay_as_they_are(cli, upstream):
    enter("project")
    cli("update")
    cli("adopt")
    for name in ("monitor.md", "monitor/limits.txt", "merge.md.jinja", "scale/sizes.txt"):
        path = Path(".skillgen/overlays", name)
        assert path.read_bytes() == (DATA / "project" / path).read_bytes()
    change("skillgen.yaml", "tox", "nox")
    cli("emit")
    assert emitted("merge").endswith("- `nox` passes for claude.\n")
    assert emitted("revert").endswith("- `nox` passes again for claude.\n")
    assert "Run `nox`.\nRead its last line.\n" in emitted("revert")


def test_a_folder_that_it_noted_is_cleared_when_its_target_goes(cli, upstream):
    enter("project")
    change("skillgen.yaml", ", {name: codex, out: agent/skills}", "")
    cli("emit")
    assert not read_tree("agent")


def test_a_published_packs_edits_follow_upstream(cli, upstream):
    enter("curated")
    before = emitted("migrate")
    page = (DATA / "upstream-later/skills/migrate/SKILL.md").read_text()
    upstream.publish({"skills/migrate/SKILL.md": page.replace("green light", "all-clear")})
    cli("update")
    cli("emit", "--locked")
    assert emitted("migrate") == before.replace("green light", "all-clear")


def test_its_archive_gives_the_curators_skills(cli, upstream):
    cli("emit", "--pack", str(DATA / "curated/dist/curated-1.0.0.tar.gz"), "--yes")
    assert read_tree(".claude/skills") == read_tree(DATA / "curated/.claude/skills")


def test_its_bundles_are_rebuilt_in_place(cli, upstream):
    enter("curated")
    # An archive now carries the pack's lock, which is all that the old one lacks.
    diff = cli("bundle", "--format", "pack", "--out", "dist", "--check", code=1).stdout
    changed = [line for line in diff.splitlines() if line.startswith("+++")]
    assert changed == ["+++ b/dist/curated-1.0.0.tar.gz/curated/skillgen.lock"]
    change("pack.yaml", "1.0.0", "1.0.1")
    change(".claude/skills/review/SKILL.md", "Tests pass.", "All tests pass.")
    cli("adopt")
    cli("bundle", "--format", "plugin", "--out", "plugin")
    expected = read_tree(DATA / "curated/plugin/skills")
    expected["review/SKILL.md"] = expected["review/SKILL.md"].replace(b"Tests pass.", b"All tests pass.")
    assert read_tree("plugin/skills") == expected
    cli("bundle", "--format", "pack", "--out", "dist")
    cli("emit", "--pack", "dist/curated-1.0.1.tar.gz", "--out", "unpacked", "--yes")
    assert read_tree("unpacked") == read_tree(".claude/skills")
