"""Asks a repository for its refs, for one commit, and for the files of that commit that are wanted.

Nothing is checked out. Files are read from the object store, where no attribute, filter, line-ending
setting, hook or submodule has a say.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from attrs import frozen

from skillgen.errors import SkillgenError, fault
from skillgen.limits import MIB
from skillgen.sources.git_process import REMOTE, Git
from skillgen.sources.spec import SHORT_COMMIT, Source

Entries = dict[str, tuple[str, str]]
"""For each path of a commit, its kind and the id of its object."""

_KINDS = {b"100755": "executable", b"120000": "link", b"160000": "submodule"}
_NEEDS_HISTORY = re.compile("remote ref|not our ref|unadvertised object|shallow")


@frozen
class Refs:
    commits: dict[str, str]
    """By full name. An annotated tag gives its commit."""

    @property
    def tags(self) -> list[str]:
        return [name.removeprefix("refs/tags/") for name in self.commits if name.startswith("refs/tags/")]

    def commit_of(self, ref: str) -> str | None:
        """As in git, a tag hides a branch of its name."""
        names = (prefix + (ref or "HEAD") for prefix in ("", "refs/", "refs/tags/", "refs/heads/"))
        return next((self.commits[name] for name in names if name in self.commits), None)

    def split(self, place: str) -> tuple[str, str] | None:
        """A ref and a folder, from the two joined by a slash."""
        ref = place
        while ref and not self.commit_of(ref):
            ref = ref.rpartition("/")[0]
        return (ref, place[len(ref) + 1 :]) if ref else None


def list_refs(source: Source) -> Refs:
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        git = Git(source, scratch)
        if not git.ask_server("ls-remote", REMOTE):
            raise git.failure()
        with open(git.answer, encoding="utf-8", errors="replace") as answer:
            lines = [line.rstrip("\n").partition("\t") for line in answer]
    # A tag's commit comes after the tag itself.
    return Refs({name.removesuffix("^{}"): commit for commit, _, name in lines})


def list_tree(git: Git, commit: str, *paths: str) -> Entries:
    found = {}
    for line in git.output("ls-tree", "-r", "-z", commit, "--", *paths).split(b"\0")[:-1]:
        details, _, path = line.partition(b"\t")
        mode, _, blob = details.split()
        found[os.fsdecode(path)] = _KINDS.get(mode, "file"), blob.decode()
    return found


def holds_skill(source: Source, name: str) -> bool:
    """Whether a skill's folder has this name, or this path."""
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        return any(f"/{path}".endswith(f"/{name}/SKILL.md") for path in Commit(source, "", scratch).entries())


class Commit:
    """The commit `pinned`, or else the one that the source's ref names now, in a scratch repository."""

    def __init__(self, source: Source, pinned: str, scratch: str) -> None:
        self.source, self.scratch = source, scratch
        self.git, self.id = self._fetch(pinned, with_files=False)
        self.sizes = self._sizes()
        """Of each object that has arrived."""

    def entries(self) -> Entries:
        return list_tree(self.git, self.id)

    def fetch_blobs(self, blobs: Collection[str]) -> None:
        """All in one request. From a server that hands out no single files, the whole commit instead."""
        if missing := set(blobs).difference(self.sizes):
            self.git.fetch("--stdin", REMOTE, with_files=False, given="\n".join([*missing, ""]))
            self.sizes = self._sizes()
        if missing.difference(self.sizes):
            self.git, _ = self._fetch(self.id, with_files=True)
            self.sizes = self._sizes()
        if missing.difference(self.sizes):
            raise fault(self.source.key, None, "the repository lacks files of its commit", "tell its owner")

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], Iterator[bytes]]]:
        """Gives a function from a fetched blob to its bytes, each of which must be read to the end."""

        def chunks(blob: str) -> Iterator[bytes]:
            assert process.stdin
            assert process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            process.stdout.readline()
            for left in range(self.sizes[blob], 0, -MIB):
                if len(chunk := process.stdout.read(min(MIB, left))) < min(MIB, left):
                    raise fault(self.source.key, None, "git stopped while reading a file", "run again")
                yield chunk
            process.stdout.read(1)

        with self.git.start("cat-file", "--batch", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield chunks

    def _sizes(self) -> dict[str, int]:
        check = "--batch-check=%(objectname) %(objectsize)"
        words = self.git.output("cat-file", "--batch-all-objects", "--buffer", check).decode().split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    def _fetch(self, pinned: str, with_files: bool) -> tuple[Git, str]:
        """Only a repository of the server's own hash can fetch from it, and only trying tells which."""
        git = Git(self.source, self.scratch, "sha256" if len(pinned or self.source.ref) == 64 else "sha1")
        try:
            return git, _fetch_commit(git, pinned, with_files)
        except SkillgenError as error:
            if not re.search("mismatched algorithms|support algorithm|object format", str(error)):
                raise
        git = Git(self.source, self.scratch, "sha1" if git.algorithm == "sha256" else "sha256")
        return git, _fetch_commit(git, pinned, with_files)


def _fetch_commit(git: Git, pinned: str, with_files: bool) -> str:
    source = git.source
    wanted = pinned or source.ref or "HEAD"
    if git.fetch("--depth=1", REMOTE, wanted, with_files=with_files):
        wanted = "FETCH_HEAD"
    elif not _NEEDS_HISTORY.search(git.said()):
        raise git.failure()
    elif SHORT_COMMIT.fullmatch(wanted):
        # A short commit id, or a server that hands out only the tips of its refs.
        every_ref = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        if not git.fetch(REMOTE, *every_ref, with_files=with_files or "shallow" in git.said()):
            raise git.failure()
    elif "shallow" in git.said() and git.fetch(REMOTE, wanted):
        wanted = "FETCH_HEAD"
    elif source.subdirectory and (meant := list_refs(source).split(f"{source.ref}/{source.subdirectory}")):
        raise not_found(source, pinned, meant)
    else:
        raise not_found(source, pinned)
    try:
        commit = git.output("rev-parse", "--verify", f"{wanted}^{{commit}}").decode().strip()
    except SkillgenError:
        raise not_found(source, pinned) from None
    if pinned not in ("", commit):
        raise not_found(source, pinned)
    return commit


def not_found(source: Source, pinned: str = "", meant: tuple[str, str] | None = None) -> SkillgenError:
    if pinned:
        cause = f"the pinned commit {pinned[:12]} is no longer in the repository"
        return fault(source.key, None, cause, "run `skillgen update` to pin what is there now")
    cause = f'the repository has no branch, tag or commit "{source.ref or "HEAD"}"'
    fix = 'after the "@", write one that `git ls-remote` lists'
    if meant:
        ref, folder = meant
        fix = f"write {source.key.removesuffix(source.ref)}{ref}" + (
            f"#subdirectory={folder}" if folder else ""
        )
    return fault(source.key, None, cause, fix)
