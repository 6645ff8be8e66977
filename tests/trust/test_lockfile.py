import os
import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
import yaml

import skillgen
from skillgen.sources.cache import cache_folder
from skillgen.sources.fetch import Pin
from skillgen.trust.lockfile import Locked, dump_lock
from tests.sources.publishing import PACK, SCRIPT, Repository, emitted, granting, repo, saying, sealed, state
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed"]
LOCK = Path("skillgen.lock")


def listing(*sources):
    write_tree(".", {"skillgen.yaml": yaml.safe_dump({"packs": list(sources)})})


def pins():
    return {source: pin["commit"] for source, pin in yaml.safe_load(LOCK.read_text())["sources"].items()}


def test_a_moved_tag_changes_nothing_until_update_even_on_a_cold_cache(cli, repo):
    old = repo.publish(saying("Old."), "v1")
    listing(f"{repo.url}@v1")
    cli("emit")
    new = repo.publish(saying("New."), "v1")
    cli("check", "--locked")
    shutil.rmtree(cache_folder())
    cli("emit", "--locked")
    assert "Old." in emitted()
    assert f"from {old[:12]} to {new[:12]}" in cli("update").stdout
    cli("emit", "--locked")
    assert "New." in emitted()


def test_a_second_run_writes_nothing_and_needs_no_repository(cli, repo):
    repo.publish(granting("Read"))
    listing(repo.url)
    cli("emit", "--yes")
    LOCK.write_bytes(b"\xef\xbb\xbf" + LOCK.read_bytes().replace(b"\n", b"\r\n"))
    before = {name: os.stat(name).st_mtime_ns for name in read_tree(".", manifest=True)}
    assert "up to date" in cli("update").stdout
    shutil.rmtree(repo.folder)
    cli("emit", "--locked")
    assert {name: os.stat(name).st_mtime_ns for name in read_tree(".", manifest=True)} == before


def test_only_emit_writes_the_lock(cli, repo):
    repo.publish(granting("Read"))
    listing(repo.url)
    assert "greet: tool Read" in cli("emit", "--dry-run", "--yes").stderr
    cli("check", code=1)
    cli("list")
    assert os.listdir() == ["skillgen.yaml"]


def test_sources_that_packs_extend_are_pinned_and_updated_one_by_one(cli, repo, tmp_path):
    deep = Repository(tmp_path / "deep")
    first = deep.publish(PACK)
    repo.publish({"pack.yaml": f"name: top\nextends: ['{deep.url}']"})
    cli("add", repo.url)
    top, second = repo.publish({}), deep.publish({})
    cli("update", "top")
    assert list(pins().items()) == [(repo.url, top), (deep.url, first)]
    cli("update", deep.url)
    assert pins()[deep.url] == second
    cli("remove", "top")
    assert not LOCK.exists()


@pytest.mark.parametrize("command", ["emit --yes", "check", "emit --dry-run"])
def test_locked_refuses_a_missing_pin_and_a_spare_one(cli, repo, command):
    repo.publish(PACK)
    listing(repo.url)
    before = state()
    assert "is not pinned" in cli(*command.split(), "--locked", code=1).stderr
    assert state() == before
    cli("emit")
    listing()
    assert "no longer used" in cli(*command.split(), "--locked", code=1).stderr


def test_a_run_on_other_packs_keeps_the_lock_and_a_plain_one_prunes_it(cli, repo, tmp_path):
    repo.publish(PACK)
    (other := Repository(tmp_path / "other")).publish(saying("Hi.", "other"))
    cli("add", repo.url)
    before = LOCK.read_bytes()
    cli("emit", "--pack", other.url)
    cli("emit", "--pack", "base", "--locked")
    assert LOCK.read_bytes() == before
    listing()
    cli("emit")
    assert not LOCK.exists()


def test_a_commit_that_is_gone_is_explained_and_update_gets_past_it(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url)
    shutil.rmtree(cache_folder())
    shutil.rmtree(repo.folder)
    Repository(repo.folder).publish(saying("Rewritten."))
    assert "no longer in the repository" in cli("emit", code=2).stderr
    cli("update", "team")
    cli("emit")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format: 1", "format: 2\nother: key", "skillgen.lock:2: lock format 2 is not known"),
        ("commit: ", "commit: --x", "skillgen.lock:4: the pin of"),
        ("sources:", "<<<<<<< HEAD\nsources:", "skillgen.lock:3: it holds a merge conflict"),
        ("files:", "flies:", "restore it from git"),
    ],
)
def test_a_damaged_lock_is_named_and_left_alone(cli, repo, old, new, said):
    repo.publish(PACK)
    cli("add", repo.url)
    LOCK.write_text(LOCK.read_text().replace(old, new))
    before = state()
    assert said in cli("emit", code=2).stderr
    assert state() == before


def test_the_cache_is_checked_against_the_lock_not_against_itself(cli, repo):
    repo.publish(PACK)
    cli("add", repo.url)
    digest = yaml.safe_load(LOCK.read_text())["sources"][repo.url]["files"]
    LOCK.write_text(LOCK.read_text().replace(digest, "a" * 64))
    assert "do not have the digest" in cli("emit", code=2).stderr


@pytest.mark.parametrize("left", ["", "# Written by skillgen.\n", "format: 1\n", "format: 1\nsources:\n"])
def test_an_emptied_lock_is_damage_and_moves_no_pin(cli, repo, left):
    repo.publish(PACK)
    cli("add", repo.url)
    LOCK.write_text(left)
    assert "the lock is empty" in cli("emit", "--yes", code=2).stderr
    assert LOCK.read_text() == left


def test_a_lock_of_the_first_release_asks_only_about_what_it_did_not_cover(cli, repo):
    more = {"skills/greet/main.go": "package main", "skills/greet/.mcp.json": "{}"}
    repo.publish(granting("Read") | SCRIPT | more)
    cli("add", repo.url, "--yes")
    # That release knew no Go, and took a server file by its name alone.
    lines = LOCK.read_text().replace("server file", "hook file").splitlines(keepends=True)
    LOCK.write_text("".join(it for it in lines if not it.endswith(("main.go\n", "greet/.mcp.json\n"))))
    assert "\n    greet: server file .mcp.json; script main.go\n" in cli("emit", code=2).stderr
    cli("emit", "--yes")
    cli("check", "--locked")


def _lock(**revisions):
    entries = {
        f"github:acme/{name}": Locked(
            Pin(digit * 40, digit * 64), {}, {f"a/{digit}.sh": frozenset([digit * 64])}
        )
        for name, digit in revisions.items()
        if digit
    }
    return dump_lock(entries).read()


def test_branches_that_change_different_sources_merge(here):
    base = {"b": "1", "d": "2", "f": "3"}
    changes = [*((name, "4") for name in "abcdefg"), *((name, "") for name in base)]
    for ours, theirs in combinations(changes, 2):
        # git cannot merge a removal with another removal or an addition right beside it.
        is_adjacent = abs(ord(ours[0]) - ord(theirs[0])) <= (2 if "" == ours[1] == theirs[1] else 1)
        if ours[0] == theirs[0] or (is_adjacent and "" in (ours[1], theirs[1])):
            continue
        sides = {"ours": base | dict([ours]), "base": base, "theirs": base | dict([theirs])}
        write_tree(".", {name: _lock(**side) for name, side in sides.items()})
        merged = subprocess.run(["git", "merge-file", "-p", *sides], capture_output=True)
        assert merged.stdout == _lock(**base | dict([ours, theirs])), (ours, theirs)


def test_a_commit_that_another_tool_moved_gets_its_digest_from_emit(cli, repo):
    old = repo.publish(PACK)
    cli("add", repo.url)
    chosen = repo.publish(saying("Chosen.") | SCRIPT)
    repo.publish(saying("Later."))
    LOCK.write_text(re.sub(r" +files: .*\n", "", LOCK.read_text().replace(old, chosen)))
    said = cli("check", "--locked", code=1).stderr
    assert ("is not pinned as it is used" in said, "greet: script run.sh" in said) == (True, True)
    cli("emit", code=2)
    cli("emit", "--yes")
    assert "Chosen." in emitted()
    cli("check", "--locked")


def test_the_lock_names_the_pack_that_decides_a_pin(cli, repo, tmp_path):
    repo.publish(PACK)
    curated = Repository(tmp_path / "curated")
    curated.publish({"pack.yaml": f"name: curated\nextends: ['{repo.url}']\n", ".gitignore": ".claude\n"})
    skillgen.emit(project=curated.folder)
    curated.publish({})
    cli("add", curated.url)
    assert LOCK.read_text().count("by: curated\n    commit:") == 1
    cli("emit", "--locked")
    assert "by: curated" in LOCK.read_text()
    cli("add", repo.url)
    assert "by:" not in LOCK.read_text()
