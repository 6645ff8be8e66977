"""Each use of git gives the same answer when another git command has started skillgen."""

from pathlib import Path

import pytest

from skillgen.edits.history import versions_in_git
from skillgen.files.git import ignored_by_git
from skillgen.sources.as_committed import tracked
from tests.sources.publishing import PACK, SCRIPT, Repository, emitted, repo, sealed
from tests.trees import read_tree, write_tree

__all__ = ["repo", "sealed"]


@pytest.fixture(params=["a hook of another repository", "a server's hook", "literal paths", "glob paths"])
def in_a_hook(request, repo, tmp_path, monkeypatch):
    """Fails the test if the hook's own repository changes."""
    repo.publish(PACK | SCRIPT | {".gitignore": "*.log\n"})
    other = Repository(tmp_path / "other")
    other.publish({"skills/greet/notes.txt": "Another repository's."})
    own, before = other.folder / ".git", read_tree(other.folder)
    variables = {
        "a hook of another repository": {"DIR": own, "INDEX_FILE": own / "index", "WORK_TREE": other.folder},
        "a server's hook": {"DIR": ".", "OBJECT_DIRECTORY": own / "objects", "QUARANTINE_PATH": own},
        "literal paths": {"LITERAL_PATHSPECS": 1},
        "glob paths": {"GLOB_PATHSPECS": 1},
    }
    for name, value in variables[request.param].items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    yield
    assert read_tree(other.folder) == before


def test_a_source_is_fetched(cli, repo, in_a_hook):
    cli("emit", "--pack", repo.url, "--yes")
    assert "Do it." in emitted()


def test_the_index_of_the_packs_own_repository_is_read(repo, in_a_hook):
    found = tracked(str(repo.folder / "skills/greet"), ":(glob)*.sh")
    assert [(Path(path).name, it.executable) for path, it in found.items()] == [("run.sh", True)]


def test_ignored_files_are_told(repo, in_a_hook):
    log, page = (str(repo.folder / "skills/greet" / name) for name in ("a.log", "SKILL.md"))
    assert ignored_by_git([log, page]) == {log}


def test_earlier_versions_are_found(repo, in_a_hook):
    found = versions_in_git(str(repo.folder / "skills"), ["greet/notes.txt"])
    assert [file.read() for file in found["greet/notes.txt"]] == [b"one\ntwo $Id$\n"]


def test_settings_in_the_environment_still_apply(repo, tmp_path, monkeypatch):
    repo.publish(PACK)
    rules = write_tree(tmp_path, {"rules": "*.tmp\n"}) / "rules"
    for name, value in {"COUNT": "1", "KEY_0": "core.excludesFile", "VALUE_0": str(rules)}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert ignored_by_git([str(repo.folder / "a.tmp")])


def test_a_repositorys_file_monitor_is_never_run(repo, tmp_path):
    repo.publish(PACK)
    repo.git("config", "core.fsmonitor", f"touch {tmp_path}/ran #")
    assert versions_in_git(str(repo.folder), ["skills/greet/notes.txt"])["skills/greet/notes.txt"]
    assert not (tmp_path / "ran").exists()
