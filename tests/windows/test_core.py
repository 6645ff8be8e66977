"""Ordinary tests, run by Windows's Python. The others need symlinks, modes or a shell, or take too long here."""

import subprocess

import pytest

from tests.trees import ROOT
from tests.windows.wine import on_drive_z, start_python

# The watch tests read the output in a tight loop, which on Windows can keep skillgen from replacing it.
PARTS = {
    "output": ["emitter", "test_snapshots.py"],
    "skills": ["overlays/test_after_update.py", "discovery/test_select.py"],
    "projects": ["commands/test_index.py", "project/test_folders.py"],
}


@pytest.mark.parametrize("part", PARTS)
def test_they_pass_on_windows(part, tmp_path):
    options = ["-q", "--tb=short", "--basetemp", on_drive_z(tmp_path)]
    options += ["-p", "no:cacheprovider", "-p", "tests.windows.no_symlinks"]
    paths = [f"tests/{name}" for name in PARTS[part]]
    with start_python("-m", "pytest", *options, *paths, cwd=ROOT, stderr=subprocess.STDOUT) as process:
        try:
            said = process.communicate(timeout=600)[0].decode(errors="replace")
        finally:
            process.kill()
    assert process.returncode == 0, said
