"""With `vendor`, a clone needs neither the cache nor the sources."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from skillgen.sources.cache import cache_folder
from tests.sources.publishing import PACK, SCRIPT, Repository, repo, saying, sealed, server, tar_of
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed", "server"]

VENDOR = Path(".skillgen/vendor")
AWKWARD = {"skills/greet/crlf.txt": b"one\r\ntwo\n", "skills/greet/.gitignore": "unused\n", **SCRIPT}


@pytest.fixture(autouse=True)
def vendoring(sealed):
    write_tree(".", {"skillgen.yaml": "packs: []\nvendor: true\n"})


def git(*arguments):
    author = ("-c", "user.name=Author", "-c", "user.email=author@example.com")
    subprocess.run(["git", *author, *arguments], capture_output=True, check=True)


def kept():
    return b"".join(read_tree(VENDOR).values())


def lose(*repositories):
    for folder in (cache_folder(), *(it.folder for it in repositories)):
        shutil.rmtree(folder)


def test_a_clone_works_with_no_cache_and_no_host_whatever_git_does(cli, here, repo, server, monkeypatch):
    write_tree(repo.folder, {"shared.md": "Shared.\n", "THIRD_PARTY_NOTICES.md": "Thanks.\n"})
    (repo.folder / "skills/greet").mkdir(parents=True)
    (repo.folder / "skills/greet/link.md").symlink_to("../../shared.md")
    repo.publish(PACK | AWKWARD)
    server.pages["/kit.tar.gz"] = tar_of(saying("From an archive.", "packed"))
    write_tree(
        ".", {".gitignore": "vendor/\n.claude/\n*.pdf\n[0-9]*\n", ".gitattributes": "* text eol=crlf ident\n"}
    )
    git("init")
    cli("add", repo.url, f"{server.url}/kit.tar.gz", "--yes")
    skills = read_tree(".claude")
    git("add", "--all")
    git("commit", "-m", "Vendor")
    git("clone", "-c", "core.autocrlf=true", ".", "../clone")
    lose(repo)
    server.pages.clear()
    monkeypatch.chdir("../clone")
    assert cli("emit", "--locked").stderr == ""
    assert read_tree(".claude") == skills
    assert os.access(".claude/skills/greet/run.sh", os.X_OK)
    cli("check", "--locked")
    assert not list(Path(cache_folder()).rglob("listing.json"))


def test_it_holds_only_plain_files_named_by_digests(cli, repo):
    repo.publish(PACK | AWKWARD)
    cli("add", repo.url, "--yes")
    assert {it.name for it in VENDOR.iterdir() if len(it.name) not in (40, 64)} == {".gitattributes"}
    assert not any(it.is_dir() or it.stat().st_mode & 0o111 for it in VENDOR.iterdir())


@pytest.mark.parametrize("flags", [[], ["--no-emit"]])
def test_it_follows_add_update_and_remove(cli, repo, flags):
    repo.publish(saying("First.") | saying("Second.", "other") | {"skills/other/notes.txt": "Notes."})
    cli("add", repo.url, "--skill", "greet", *flags)
    assert (b"First." in kept(), b"Notes." in kept()) == (True, False)
    cli("add", repo.url, "--skill", "other", *flags)
    assert b"Notes." in kept()
    repo.publish(saying("Third."))
    cli("update", *flags)
    assert (b"First." in kept(), b"Third." in kept()) == (False, True)
    cli("remove", "--skill", "other", *flags)
    assert b"Notes." not in kept()
    assert not json.loads(cli("check", "--json", code=1 if flags else 0).stdout)["vendor"]
    cli("remove", repo.url, *flags)
    assert not Path(".skillgen").exists()


def test_it_holds_what_a_pack_extends(cli, repo, tmp_path):
    public = Repository(tmp_path / "public")
    public.publish(PACK)
    repo.publish({"pack.yaml": f"name: co\nextends: ['{public.url}']\n"})
    cli("add", repo.url)
    lose(repo, public)
    cli("check", "--locked")


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda path: path.unlink(), "1 file missing"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n")), "1 file damaged"),
        (lambda path: path.with_name("0" * 40).touch(), "1 file no longer used"),
    ],
)
def test_check_fails_when_it_is_out_of_step_and_emit_mends_it(cli, repo, harm, said):
    repo.publish(saying("First."))
    cli("add", repo.url)
    before = read_tree(".")
    harm(next(it for it in VENDOR.iterdir() if b"First." in it.read_bytes()))
    assert f".skillgen/vendor: {said}" in cli("check", code=1).output
    cli("emit")
    assert read_tree(".") == before


def test_a_changed_file_is_never_used(cli, repo):
    repo.publish(saying("First."))
    cli("add", repo.url)
    page = next(it for it in VENDOR.iterdir() if b"First." in it.read_bytes())
    page.write_bytes(page.read_bytes().replace(b"First.", b"Forged."))
    lose(repo)
    assert "must be fetched" in cli("emit", code=2).stderr
    assert b"First." in read_tree(".claude")["skills/greet/SKILL.md"]


@pytest.mark.parametrize(
    "stored", [{"name": "../../up", "blobs": {}}, {"name": "a", "files": {"../up": ["link", "x"]}}, []]
)
def test_a_listing_that_a_lock_vouches_for_is_still_checked(cli, repo, tmp_path, stored):
    repo.publish(PACK)
    cli("add", repo.url)
    old = next(it.name for it in VENDOR.iterdir() if len(it.name) == 64)
    new = hashlib.sha256(data := json.dumps(stored).encode()).hexdigest()
    write_tree(
        ".", {f"{VENDOR}/{new}": data, "skillgen.lock": Path("skillgen.lock").read_text().replace(old, new)}
    )
    assert "do not have the digest" in cli("emit", code=2).stderr
    assert not list(tmp_path.rglob("up"))


def test_update_takes_the_hosts_word_for_what_a_commit_holds(cli, repo):
    repo.publish(saying("True.") | saying("False.", "other"))
    cli("add", repo.url)
    lock = Path("skillgen.lock").read_text()
    old = next(it for it in VENDOR.iterdir() if len(it.name) == 64)
    stored = json.loads(old.read_bytes())
    del stored["blobs"]["skills/greet/SKILL.md"]
    new = hashlib.sha256(data := json.dumps(stored, sort_keys=True).encode()).hexdigest()
    write_tree(".", {f"{VENDOR}/{new}": data, "skillgen.lock": lock.replace(old.name, new)})
    shutil.rmtree(cache_folder())
    assert "1 skill," in cli("emit").stdout
    assert "2 skills," in cli("update").stdout
    assert Path("skillgen.lock").read_text() == lock


def test_turning_it_off_takes_away_only_what_it_wrote(cli, repo):
    repo.publish(PACK)
    own = {".gitignore": b"*.tmp\n", "vendor/NOTES": b"Mine.\n"}
    write_tree(".skillgen", own)
    cli("add", repo.url)
    config = Path("skillgen.yaml")
    config.write_text(config.read_text().replace("vendor: true", ""))
    cli("check", code=1)
    cli("emit")
    assert read_tree(".skillgen") == own


def test_a_narrower_run_leaves_it_whole(cli, repo):
    repo.publish(PACK | saying("Second.", "other"))
    cli("add", repo.url)
    before = read_tree(VENDOR)
    for flags in (["--skill", "other"], ["--exclude", "greet"], ["--target", "codex"], ["--pack", "base"]):
        cli("emit", *flags)
        assert read_tree(VENDOR) == before


def test_it_warns_if_git_ignores_the_projects_pack(cli, repo):
    repo.publish(PACK)
    git("init")
    write_tree(".", {".gitignore": ".skillgen/\n"})
    assert "other clones will lack the vendored files" in cli("add", repo.url).stderr


def test_an_entry_that_takes_nothing_is_pinned_by_the_run_that_makes_the_folder(cli, repo, server):
    repo.publish(PACK)
    server.pages["/kit.tar.gz"] = tar_of(saying("Packed.", "packed"))
    write_tree(".", {"skillgen.yaml": f"packs: [{{source: '{repo.url}', skills: []}}]\nvendor: true\n"})
    cli("add", f"{server.url}/kit.tar.gz")
    cli("check", "--locked")


def test_adopt_keeps_the_files_of_a_source_that_it_pins(cli, repo):
    cli("add", "base")
    repo.publish(PACK)
    write_tree(".", {"skillgen.yaml": f"packs: [base, '{repo.url}']\nvendor: true\n"})
    cli("adopt")
    lose(repo)
    cli("check", "--locked")


@pytest.mark.parametrize("pack", [".", ".pack"])
def test_a_curator_lints_and_bundles_from_the_copies(cli, repo, pack):
    repo.publish(PACK | {"LICENSE": "Terms.\n"})
    write_tree(pack, {"pack.yaml": f"name: acme\nversion: 1.0.0\nextends: ['{repo.url}']\n"})
    write_tree(".", {"skillgen.yaml": "vendor: true\n"})
    cli("emit")
    lose(repo)
    cli("lint")
    cli("bundle", "--format", "plugin", "--out", "../dist")
    assert "skills/greet/logo.pdf" in read_tree("../dist")
