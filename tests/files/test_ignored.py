import os
import subprocess

import pytest

from skillgen.errors import SkillgenError
from skillgen.files.git import ignored_by_git
from tests.trees import write_tree

pytestmark = pytest.mark.usefixtures("here")


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def test_ignored_files_are_named_as_given_whether_or_not_they_exist():
    write_tree("r", {".gitignore": "*.log\ndrafts/\n", "a.log": "", "drafts/x/é b.md": "", "a.md": ""})
    git("r", "init")
    ignored = {"r/a.log", os.path.abspath("r/drafts/x/é b.md"), "r/new/b.log", "r/:c.log"}
    assert ignored_by_git([*ignored, "r/a.md", "outside.log"]) == ignored


def test_a_tracked_file_is_not_ignored():
    write_tree("r", {".gitignore": "*.log\n", "a.log": ""})
    git("r", "init")
    git("r", "add", "-f", "a.log")
    assert not ignored_by_git(["r/a.log"])


def test_a_link_does_not_get_an_ignored_file_past():
    write_tree("r", {".gitignore": "private/\n", "private/a": ""})
    git("r", "init")
    os.symlink("private/a", "r/file")
    os.symlink("private", "r/folder")
    assert ignored_by_git(["r/file", "r/folder/a"]) == {"r/file", "r/folder/a"}


def test_a_nested_repository_follows_its_own_rules(monkeypatch):
    write_tree("r", {".gitignore": "a\n", "inner/.gitignore": "b\n"})
    git("r", "init")
    git("r/inner", "init")
    monkeypatch.setenv("GIT_DIR", os.path.abspath("r/.git"))
    assert ignored_by_git(["r/a", "r/b", "r/inner/a", "r/inner/b"]) == {"r/a", "r/inner/b"}


def test_without_git_a_work_tree_is_an_error_and_a_plain_folder_is_not(monkeypatch):
    write_tree("r", {"a": ""})
    git("r", "init")
    monkeypatch.setenv("PATH", "")
    assert not ignored_by_git(["a"])
    with pytest.raises(SkillgenError, match="install git"):
        ignored_by_git(["r/a"])
