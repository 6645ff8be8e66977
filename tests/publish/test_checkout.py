"""A clone as git makes it on Windows, with no exec bit and with CRLF, must bundle as one on Linux does."""

import shutil

import pytest

from skillgen.files import tree
from tests.publish.repository import git
from tests.trees import read_tree, write_tree

FILES = {
    ".gitattributes": "*.bat text eol=crlf\nkept.csv -text\n",
    "skills/deploy/scripts/tool": "No shebang, yet executable.\n",
    "skills/deploy/scripts/sourced.sh": "#!/bin/sh\n# Not executable.\n",
    "skills/deploy/scripts/run.bat": "echo ok\r\n",
    "skills/deploy/kept.csv": "a,b\r\n",
    "skills/review/ask.sh.jinja": "echo {{ owner }}\necho done\n",
}


def as_on_windows(folder, monkeypatch):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        path.chmod(0o644)
    monkeypatch.setattr(tree, "IS_WINDOWS", True)


def state(folder):
    return {name: (data, (folder / name).stat().st_mode) for name, data in read_tree(folder, True).items()}


def test_tracked_files_are_bundled_as_they_were_committed(cli, here, team, fmt, monkeypatch):
    shutil.rmtree(team / ".git")
    write_tree(team, FILES)
    for name in ("deploy/scripts/tool", "review/ask.sh.jinja"):
        (team / "skills" / name).chmod(0o755)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git("-C", team, *command)
    cli("bundle", team, "--format", fmt, "--out", "linux")
    git("clone", "-qc", "core.autocrlf=true", team, "clone")
    assert b"\r\n" in (here / "clone/skills/deploy/scripts/run.sh").read_bytes()
    as_on_windows(here / "clone", monkeypatch)
    cli("bundle", "clone", "--format", fmt, "--out", "windows")
    assert state(here / "windows") == state(here / "linux")


@pytest.mark.parametrize("has_git", [True, False])
def test_outside_git_a_shebang_stands_for_the_exec_bit(cli, here, team, fmt, monkeypatch, has_git):
    shutil.rmtree(team / ".git")
    cli("bundle", team, "--format", fmt, "--out", "linux")
    as_on_windows(team, monkeypatch)
    if not has_git:
        monkeypatch.setenv("PATH", "")
    said = cli("bundle", team, "--format", fmt, "--out", "windows").stderr
    assert state(here / "windows") == state(here / "linux")
    assert ("git add --chmod=+x" in said) == (fmt == "plugin")
