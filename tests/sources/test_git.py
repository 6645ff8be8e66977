import os
import shutil
from pathlib import Path

import pytest

import skillgen
from skillgen.sources.cache import cache_folder
from skillgen.sources.locate import locate
from tests.sources.publishing import BINARY, PACK, SCRIPT, emitted, saying, state, tar_of
from tests.trees import read_tree, skill, write_tree


@pytest.mark.parametrize("ref", ["v1", "feature/x", "{commit}", "{commit:.9}"])
def test_a_ref_is_a_tag_a_branch_or_a_commit(cli, repo, ref):
    commit = repo.publish(saying("Old."), "v1")
    repo.git("branch", "feature/x")
    repo.publish(saying("New."))
    cli("emit", "--pack", f"{repo.url}@{ref.format(commit=commit)}")
    assert "Old." in emitted()


def test_no_setting_attribute_hook_or_submodule_changes_bytes_or_runs(cli, repo, tmp_path):
    repo.publish(PACK | SCRIPT)
    rules = "*.txt text eol=crlf ident filter=trap\n*.pdf export-ignore\n"
    write_tree(repo.folder, {".gitattributes": rules})
    repo.git("add", ".gitattributes")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},skills/greet/vendor")
    repo.git("commit", "-m", "Traps")
    trap = f"touch {tmp_path}/ran"
    settings = f'[core]\nautocrlf=true\nhooksPath={tmp_path}/hooks\n[filter "trap"]\nsmudge={trap}\n'
    write_tree(Path.home(), {".gitconfig": f"{settings}[submodule]\nrecurse=true\n"})
    for hook in ("post-checkout", "reference-transaction"):
        (write_tree(tmp_path / "hooks", {hook: f"#!/bin/sh\n{trap}\n"}) / hook).chmod(0o755)
    assert "submodules are not fetched" in cli("emit", "--pack", repo.url, "--yes", "--out", "out").stderr
    out = read_tree("out")
    assert (out["greet/notes.txt"], out["greet/logo.pdf"]) == (b"one\ntwo $Id$\n", BINARY)
    assert os.stat("out/greet/run.sh").st_mode & 0o100
    assert not (tmp_path / "ran").exists()


def test_the_github_shorthand_goes_through_the_users_git(cli, repo, tmp_path, monkeypatch):
    repo.publish({"packs/web/a/SKILL.md": skill("a"), **PACK}, "v1")
    repo.folder.rename(repo.folder.with_suffix(".git"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    write_tree(
        Path.home(), {".gitconfig": f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'}
    )
    cli("add", "github:acme/team@v1#subdirectory=packs/web")
    assert [(s.source_pack_id, s.id) for s in skillgen.resolve()] == [("web", "a")]
    assert "github:acme/team@v1:" in Path("skillgen.lock").read_text()


def test_a_repository_on_a_plain_web_server_is_fetched_and_pinned(cli, repo, server):
    repo.publish(saying("Old."))
    cli_source = f"git+{server.url}/team.git"
    for command, text in ((["add", cli_source], "New."), (["emit"], "Newer.")):
        repo.git("update-server-info")
        server.pages = {f"/team.git/{name}": data for name, data in read_tree(repo.folder / ".git").items()}
        shutil.rmtree(cache_folder(), ignore_errors=True)
        cli(*command)
        repo.publish(saying(text))
    assert "Old." in emitted()


@pytest.mark.parametrize(
    ("suffix", "cause"),
    [
        ("@v9", 'no branch, tag or commit "v9"'),
        ("@" + "a" * 40, "no branch, tag or commit"),
        ("@--upload-pack=x", "looks like an option"),
        ("@%2Dx", "ref is not valid"),
        ("@main:other", "ref is not valid"),
        ("-missing", "git cannot fetch it"),
        ("#subdirectory=skils", 'did you mean "skills"'),
        ("#subdirectory=../x", "subdirectory leaves it"),
        ("#subdirectory=up", 'no folder "up"'),
    ],
)
def test_a_bad_repository_source_is_refused_and_leaves_nothing(cli, repo, suffix, cause):
    (repo.folder / "up").symlink_to("..")
    repo.publish(PACK)
    before = state()
    assert cause in cli("add", repo.url + suffix, code=2).stderr
    assert state() == before


def test_a_git_server_that_stalls_is_given_up(cli, server, monkeypatch):
    monkeypatch.setattr("skillgen.sources.git.STALL_SECONDS", 1)
    server.pages["/team.git/info/refs"] = lambda request: server.closing.wait()
    assert "stalled" in cli("add", f"git+{server.url}/team.git", code=2).stderr


@pytest.mark.parametrize("login", ["ann:s3cret", "s3cret"])
def test_what_git_says_is_shown_without_credentials(cli, server, login):
    server.pages["/team.git/info/refs"] = lambda r: r.answer(401, **{"WWW-Authenticate": 'Basic realm="x"'})
    said = cli("add", f"git+http://{login}@{server.host}/team.git", code=2).output
    assert "git cannot fetch it" in said
    assert "s3cret" not in said


def test_a_missing_git_is_named(cli, repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "install git" in cli("add", repo.url, code=2).stderr


def test_identity_is_the_same_across_refs(repo):
    repo.publish(PACK, "v1")
    repo.publish(saying("New."), "v2")
    one, other = (locate(f"{repo.url}@{ref}", "") for ref in ("v1", "v2"))
    assert (one.identity, one.name) == (other.identity, "team")


def test_packs_of_one_repository_share_a_neighbour(cli, repo):
    packs = {f"{name}/pack.yaml": f"name: {name}\nextends: [../common]" for name in ("web", "api")}
    repo.publish(packs | {"common/pack.yaml": "name: common", "common/skills/a/SKILL.md": skill("a")}, "v1")
    cli("add", f"{repo.url}@main#subdirectory=web", f"{repo.url}@v1#subdirectory=api")
    assert [(s.source_pack_id, s.id) for s in skillgen.resolve()] == [("common", "a")]


@pytest.mark.parametrize("path", ["{private}", "../../../../../../../private", "..", "~", "escape"])
def test_a_remote_pack_cannot_extend_a_path_outside_itself(cli, repo, tmp_path, path):
    private = write_tree(tmp_path / "private", saying("Private."))
    (repo.folder / "escape").symlink_to(private)
    repo.publish({"pack.yaml": f"extends: ['{path.format(private=private)}']"})
    said = cli("emit", "--pack", repo.url, code=2).stderr
    assert f"{repo.url}/pack.yaml:1: a fetched pack cannot extend" in said


def test_a_download_cannot_extend_a_local_repository(cli, repo, server):
    repo.publish(PACK)
    server.pages["/x.tgz"] = tar_of({"pack.yaml": f"extends: ['{repo.url}']"})
    assert "outside its own source" in cli("add", f"{server.url}/x.tgz", code=2).stderr


def test_a_link_out_of_a_repository_matters_only_in_a_skill(cli, repo, tmp_path):
    private = write_tree(tmp_path, {"private.txt": "Private."}) / "private.txt"
    (repo.folder / "unrelated").symlink_to(private)
    repo.publish(PACK)
    cli("emit", "--pack", repo.url)
    (repo.folder / "skills/greet/leak.txt").symlink_to(private)
    repo.publish({})
    assert "leaves the pack" in cli("emit", "--pack", repo.url, code=2).stderr


def test_an_lfs_pointer_is_pointed_out(cli, repo):
    repo.publish(PACK | {"skills/greet/big.bin": "version https://git-lfs.github.com/spec/v1\n"})
    assert "big.bin: this is a Git LFS pointer" in cli("add", repo.url).stderr


def test_a_relative_file_url_is_refused_with_its_cause(cli, sealed):
    assert "its path is not absolute" in cli("add", "git+file://../team", code=2).stderr


def test_the_files_of_a_commit_are_counted_before_they_are_read(cli, repo, monkeypatch):
    monkeypatch.setattr("skillgen.sources.commit.ARCHIVE_ENTRIES", 2)
    repo.publish(PACK)
    assert "more entries than the limit" in cli("add", repo.url, code=2).stderr
