"""Finds the earlier versions of files in git."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection

from skillgen.files.git import run_git, start_git
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.manifest import MANIFEST

_LOG = "log --all --full-history --root -m --raw --no-abbrev --no-renames --relative"
_MOST_VERSIONS = 200
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")

Unmerged = tuple[File | None, ...]
"""A file where the branches parted, on ours, and on theirs. None where it was absent."""


def versions_in_git(folder: str, paths: Collection[str]) -> dict[str, list[File]]:
    """Newest first, by their paths inside `folder`. There are none outside a repository, or without git."""
    found: dict[str, list[File]] = {path: [] for path in paths}
    if not (paths and os.path.isdir(folder) and shutil.which("git")):
        return found
    # Naming the files spares git the rest of the history, but a command line has a limit.
    wanted = list(paths) if len(paths) < 100 else ["."]
    staged = re.findall(
        rb"(?:\A|(?<=\0))\d+ (\w+) \d\t([^\0]+)", _git(folder, "ls-files -z --stage --", *wanted)
    )
    log = _git(folder, f"{_LOG} -z --format= --", *wanted)
    committed = re.findall(rb":\d+ \d+ \w+ (\w+) [AMT]\0([^\0]+)", log)
    with start_git(["-C", folder, "cat-file", "--batch"], stderr=subprocess.DEVNULL) as git:
        assert git.stdin
        assert git.stdout
        for blob, name in dict.fromkeys(staged + committed):
            if (path := os.fsdecode(name)) not in found or len(found[path]) >= _MOST_VERSIONS:
                continue
            git.stdin.write(blob + b"\n")
            git.stdin.flush()
            if not (header := git.stdout.readline().split()):
                break
            # An object that a partial clone lacks has no size.
            if len(header) == 3 and len(data := git.stdout.read(int(header[2]) + 1)[:-1]) <= TEXT_BYTES:
                found[path].append(File(data))
    return found


def unmerged(folder: str, resolved: bool = False) -> dict[str, Unmerged]:
    """The files in `folder` that git has left in conflict, by their paths there.

    With `resolved`, those that were until a `git add`. Git remembers them until its next merge or checkout.
    """
    found: dict[str, list[File | None]] = {}
    which = "--resolve-undo" if resolved else "--unmerged"
    listing = _git(folder, "ls-files -z", which) if shutil.which("git") else b""
    for mode, blob, stage, name in re.findall(rb"(\d+) (\w+) ([123])\t([^\0]+)", listing):
        file = File(_git(folder, "cat-file blob", blob.decode()), mode == b"100755")
        found.setdefault(os.fsdecode(name), [None, None, None])[int(stage) - 1] = file
    return {path: tuple(stages) for path, stages in found.items()}


def as_git_left_it(folder: str, path: str, file: File | None) -> bool:
    """Whether nobody has touched the file since git stopped at a conflict. Git says so since release 2.34."""
    left = _blob(folder, "AUTO_MERGE", path)
    return (left and left.digest()) == (file and file.digest())


def in_a_merged_commit(folder: str, path: str) -> File | None:
    """The file as the first of the commits that git is merging has it."""
    return next(filter(None, (_blob(folder, it, path) for it in ("HEAD", *_INCOMING, "stash"))), None)


def follows_a_rename(folder: str, path: str) -> bool:
    """Whether git has merged this unmerged file from a version that no commit has under its name."""
    if not (parted := _git(folder, "rev-parse --quiet --verify", f":1:./{path}").decode().strip()):
        return False
    search = f"--ignore-missing {' '.join(_INCOMING)} -n1 --format=%h --find-object={parted} --"
    return not _git(folder, f"{_LOG} {search}", path)


def is_staged(folder: str, path: str, file: File) -> bool:
    staged = _blob(folder, ":0", path)
    return staged is not None and staged.digest() == file.digest()


def sides_of_merge(folder: str, path: str, file: File) -> list[File]:
    """Ours and theirs, if the file is just as an unfinished merge left it."""
    if not as_git_left_it(folder, path, file):
        return []
    ours = _blob(folder, ":2", path) or _blob(folder, "HEAD", path)
    theirs = next(filter(None, (_blob(folder, it, path) for it in (":3", *_INCOMING))), None)
    return [ours, theirs] if ours and theirs else []


def _blob(folder: str, revision: str, path: str) -> File | None:
    if not shutil.which("git"):
        return None
    done = run_git(folder, "cat-file", "blob", f"{revision}:./{path}")
    return None if done.returncode else File(done.stdout)


def was_generated(folder: str, file: File) -> bool:
    """Whether a committed manifest ever had the file, which tells it from a committed hand edit."""
    # What `git pull URL BRANCH` is merging is on no branch of this repository.
    commits = "--ignore-missing --all MERGE_HEAD"
    search = f"-n1 --format=%h -S{file.digest()} -- {MANIFEST}"
    return bool(_git(folder, f"log {commits} {search}"))


def _git(folder: str, words: str, *paths: str) -> bytes:
    return run_git(folder, "--literal-pathspecs", *words.split(), *paths).stdout
