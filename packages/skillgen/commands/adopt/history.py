"""Finds in git a generated file as it was before it was edited, by the digest that the manifest has."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping

from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES

_LOG = "log --all --full-history --root -m --raw --no-abbrev --no-renames --no-show-signature --relative"


def from_history(folder: str, digests: Mapping[str, str]) -> dict[str, bytes]:
    """Both go by paths inside `folder`. What git does not have, or there is no git for, is left out."""
    if not (digests and shutil.which("git")):
        return {}
    staged = re.findall(rb"(?:\A|(?<=\0))\d+ (\w+) \d\t([^\0]+)", _git(folder, "ls-files -z --stage"))
    committed = re.findall(rb":\d+ \d+ \w+ (\w+) [AMT]\0([^\0]+)", _git(folder, f"{_LOG} -z --format= -- ."))
    blobs = [(blob, os.fsdecode(path)) for blob, path in dict.fromkeys(staged + committed)]
    blobs = [(blob, path) for blob, path in blobs if path in digests]
    found: dict[str, bytes] = {}
    with _start(folder, "cat-file --batch") as git:
        assert git.stdin
        assert git.stdout
        for blob, path in blobs:
            if path in found:
                continue
            git.stdin.write(blob + b"\n")
            git.stdin.flush()
            if not (header := git.stdout.readline().split()):
                break
            # An object that a partial clone lacks has no size.
            data = git.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None
            if data is not None and len(data) <= TEXT_BYTES and File(data).digest() == digests[path]:
                found[path] = data
    return found


def _start(folder: str, arguments: str) -> "subprocess.Popen[bytes]":
    # A hook's GIT_DIR would make git take `folder` for the top of the checkout.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    return subprocess.Popen(
        ["git", *arguments.split()],
        cwd=folder,
        env=env | {"GIT_NO_LAZY_FETCH": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _git(folder: str, arguments: str) -> bytes:
    with _start(folder, arguments) as git:
        return git.communicate()[0]
