"""A source takes one connection, few requests and one login."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import skillgen
from skillgen.sources.cache import cache_folder
from tests.sources.publishing import PACK, Repository, emitted, saying
from tests.trees import write_tree

BULK = {"app/big.bin": os.urandom(200_000), "skills/other/big.bin": os.urandom(200_000)}


@pytest.fixture
def url(host, repo):
    host.repositories["acme/team"] = repo.folder
    return f"git+{host.url}/acme/team.git"


def script(path, text):
    write_tree(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return str(path)


def test_each_job_takes_one_connection_and_a_pick_is_spared_the_bulk(cli, repo, host, url):
    notices = {"THIRD_PARTY_NOTICES.md": "One.", "skills/NOTICE": "Two.", "LICENSES/MIT.txt": "Three."}
    repo.publish(PACK | BULK | notices | saying("Other.", "other"))

    def cost(*command):
        host.reset()
        cli(*command)
        assert host.bytes_sent < 5000
        return host.connections, len(host.requests)

    assert cost("add", url, "--skill", "greet") == (1, 4)
    shutil.rmtree(cache_folder())
    assert cost("emit", "--locked") == (1, 3)
    assert "Do it." in emitted()
    assert [cost(command) for command in ("emit", "outdated", "update")] == [(0, 0), (1, 2), (1, 2)]


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_every_kind_of_ref_is_found_on_a_new_server_and_an_old_one(cli, host, tmp_path, algorithm, is_new):
    repo = Repository(tmp_path / "team", f"--object-format={algorithm}")
    host.repositories["acme/team"], host.speaks_version_2 = repo.folder, is_new
    old = repo.publish(saying("Old."), "v1")
    repo.publish(saying("New."))
    repo.git("branch", "v1")
    refs = {"": "New.", "@main": "New.", "@heads/v1": "New.", "@v1": "Old.", f"@{old}": "Old."}
    for ref, text in (
        refs | {f"@{it}": "Old." for it in (old[:9], repo.git("rev-parse", "tags/v1"))}
    ).items():
        shutil.rmtree(cache_folder(), ignore_errors=True)
        assert text in cli("show", "greet", "--pack", f"git+{host.url}/acme/team.git{ref}").stdout, ref


def test_what_is_not_there_is_named(cli, repo, host, url):
    repo.publish(PACK)
    assert "not found" in cli("add", url.replace("team", "tema"), code=2).stderr
    for ref in ("v9", "a" * 40):
        assert f'no branch, tag or commit "{ref}"' in cli("add", f"{url}@{ref}", code=2).stderr
    cli("add", url)
    shutil.rmtree(cache_folder())
    repo.git("commit", "--amend", "-m", "Rewritten")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert "is no longer in the repository" in cli("emit", code=2).stderr


def test_a_server_that_stalls_after_its_greeting_is_given_up(cli, repo, host, url, monkeypatch):
    monkeypatch.setattr("skillgen.sources.git.STALL_SECONDS", 1)
    repo.publish(PACK)
    host.before_answer = lambda _: len(host.requests) > 2 and host.closing.wait()
    assert "stalled" in cli("add", url, code=2).stderr
    assert host.connections == 1


def test_a_download_past_the_limit_is_stopped(cli, repo, host, url, monkeypatch):
    monkeypatch.setattr("skillgen.sources.git.ARCHIVE_BYTES", 10_000)
    monkeypatch.setattr("tests.sources.git_host.BYTES_PER_SECOND", 200_000)
    host.round_trip = 0.01
    repo.publish({"skills/greet/big.bin": os.urandom(2_000_000)} | PACK)
    assert "limit" in cli("add", url, code=2).stderr


@pytest.mark.parametrize("rule", ["", "[protocol]\nallow = never", '[protocol "http"]\nallow = never'])
def test_a_protocol_that_the_user_forbids_is_not_spoken(cli, host, url, monkeypatch, rule):
    write_tree(Path.home(), {".gitconfig": f"{rule}\n"})
    if rule:
        monkeypatch.delenv("GIT_ALLOW_PROTOCOL")
    else:
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert "transport 'http' not allowed" in cli("add", url, code=2).stderr
    assert not host.connections


@pytest.mark.skipif(sys.platform == "win32", reason="git remembers a login through a Unix socket")
@pytest.mark.parametrize("is_new", [True, False])
def test_a_login_is_asked_for_once_however_many_sources_need_it(cli, host, tmp_path, monkeypatch, is_new):
    asked = tmp_path / "asked"
    answer = f'echo "${{1%% *}}" >> {asked}; sleep 0.1; echo answered >> {asked}; echo ann'
    monkeypatch.setenv("GIT_ASKPASS", script(tmp_path / "ask", answer))
    host.login, host.speaks_version_2 = "ann:ann", is_new
    for name in "abc":
        Repository(host.repositories.setdefault(f"acme/{name}", tmp_path / name)).publish(saying("Hi.", name))
    cli("add", *(f"git+{host.url}/acme/{name}.git" for name in "abc"))
    assert asked.read_text().split() == ["Username", "answered", "Password", "answered"]
    assert not list((tmp_path / "scratch").glob("*/login"))


def test_settings_that_are_included_by_the_projects_folder_apply(repo, host, url, tmp_path):
    repo.publish(PACK)
    host.login, work = "ann:pw", tmp_path.resolve() / "work"
    helper = '[credential]\nhelper = "!f() { echo username=ann; echo password=pw; }; f"\n'
    rule = f'[includeIf "gitdir:{work.as_posix()}/"]\npath = work.cfg\n'
    write_tree(Path.home(), {".gitconfig": rule, "work.cfg": helper})
    assert skillgen.add(url, project=Repository(work / "app").folder).emitted
    with pytest.raises(skillgen.SkillgenError, match="could not read Username"):
        skillgen.add(url, project=Repository(tmp_path / "play").folder)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for ssh is a shell script")
@pytest.mark.parametrize("setting", ["PATH", "GIT_SSH", "GIT_SSH_COMMAND", "core.sshCommand"])
def test_ssh_is_run_once_as_git_would_run_it(cli, repo, tmp_path, monkeypatch, setting):
    repo.publish(PACK)
    calls = tmp_path / "calls"
    ssh = script(
        tmp_path / "my bin" / "ssh", f'echo "$@" >> {calls}; for last; do :; done; exec sh -c "$last"'
    )
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    if setting == "core.sshCommand":
        write_tree(Path.home(), {".gitconfig": f"[core]\nsshCommand = '{ssh}'\n"})
    else:
        values = {"PATH": f"{tmp_path}/my bin:{os.environ['PATH']}", "GIT_SSH": ssh}
        monkeypatch.setenv(setting, values.get(setting, f"'{ssh}'"))
    cli("add", f"git+ssh://ann@forge.invalid:2222{repo.folder}")
    ours = calls.read_text()
    calls.unlink()
    repo.git("ls-remote", f"ssh://ann@forge.invalid:2222{repo.folder}")
    assert ours == f"-o BatchMode=yes {calls.read_text()}"
    calls.unlink()
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    cli("list", "--pack", f"git+ssh://ann@other.invalid{repo.folder}")
    assert "-o " not in calls.read_text()
