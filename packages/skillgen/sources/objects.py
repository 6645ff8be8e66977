"""Asks a repository for one commit, and for the files of that commit that are wanted.

Nothing is checked out. Files are read from the object store, where no attribute, filter, line-ending
setting, hook or submodule has a say.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import cast

from skillgen.errors import SkillgenError, fault
from skillgen.files.tree import File, Tree, stored_file
from skillgen.limits import ARCHIVE_ENTRIES, MIB, PATH_BYTES
from skillgen.model.entry import PackEntry
from skillgen.sources.cache import discard_folder, scratch_folder
from skillgen.sources.connection import Connection
from skillgen.sources.git import REMOTE, Git, list_refs, not_found
from skillgen.sources.listing import CommitPaths
from skillgen.sources.spec import COMMIT, SHORT_COMMIT, SourceSpec
from skillgen.sources.unpack import ArchiveEntry, Kind, Listing, is_left_out, too_many, unpack

_KINDS = {b"100755": "executable", b"120000": "link", b"160000": "submodule"}
_FEW_PAGES = 100
"""So many SKILL.md files cost less to download unasked than a further request would."""
_NEEDS_HISTORY = re.compile("remote ref|not our ref|unadvertised object|shallow")

_MOST_VERSIONS = 500


def list_tree(git: Git, commit: str, *paths: str) -> Listing:
    """Gives the blob id of a link too, and not its target."""
    found = {}
    for line in git.output("ls-tree", "-r", "-z", commit, "--", *paths).split(b"\0")[:-1]:
        details, _, path = line.partition(b"\t")
        mode, _, blob = details.split()
        found[os.fsdecode(path)] = _KINDS.get(mode, "file"), blob.decode()
    return found


def holds_skill(source: SourceSpec, name: str) -> bool:
    """Whether a skill's folder has this name, or this path."""
    with closing(Objects(source, "")) as commit:
        return any(f"/{path}".endswith(f"/{name}/SKILL.md") for path in commit.entries())


class Objects:
    """The commit `pinned`, or else the one that the source's ref names now, in a scratch repository."""

    def __init__(self, source: SourceSpec, pinned: str) -> None:
        self.source, self.scratch = source, scratch_folder()
        self.copies: dict[str, str] = {}
        """The paths of files on this disk that need no download, by their blob ids."""
        self.sizes: dict[str, int] = {}
        """Of each object that has arrived."""
        self.git = Git(source, self.scratch)
        self.connection: Connection | None = Connection(self.git)
        """None once `git fetch` has had to take over."""
        try:
            named = pinned or (source.ref if COMMIT.fullmatch(source.ref) else None)
            found = self.connection.open() and (named or self.connection.commit_of(source.ref))
            self.id = found or self._fetch(pinned, with_files=False)
            if named and not pinned:
                # The id may be that of a tag.
                self._fetch_listing("")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self.connection:
            self.connection.hang_up()
        discard_folder(self.scratch)

    def entries(self) -> Listing:
        self._fetch_listing(self.id)
        return list_tree(self.git, self.id)

    def _fetch_listing(self, pinned: str) -> None:
        if not self.connection or self.sizes:
            return
        if self.connection.fetch([self.id], is_commit=True):
            self.id, self.sizes = _commit_at(self.git, self.id, pinned), self._sizes()
        else:
            self.id = self._fetch(pinned, with_files=False)

    def fetch_blobs(self, blobs: Iterable[str]) -> None:
        """All in one request. From a server that hands out no single files, the whole commit instead."""
        if missing := {blob for blob in blobs if blob not in self.sizes and blob not in self.copies}:
            if self.connection:
                self.connection.fetch(sorted(missing))
            else:
                self.git.fetch("--stdin", REMOTE, with_files=False, given="\n".join([*missing, ""]))
            self.sizes = self._sizes()
        if missing.difference(self.sizes):
            self._fetch(self.id, with_files=True)
        if missing.difference(self.sizes):
            raise fault(self.source.key, None, "the repository lacks files of its commit", "tell its owner")

    @contextmanager
    def members(self, entries: Listing) -> Iterator[list[ArchiveEntry]]:
        """For entries whose blobs were fetched. Whoever starts to read one must read it to its end."""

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

        def member(name: str, kind: str, blob: str) -> ArchiveEntry:
            if path := self.copies.get(blob):
                copy = stored_file(path, os.stat(path))
                return ArchiveEntry(name, cast(Kind, kind), copy.size, copy.chunks)
            return ArchiveEntry(name, cast(Kind, kind), self.sizes[blob], partial(chunks, blob))

        with self.git.start("cat-file", "--batch", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield [member(name, kind, blob) for name, (kind, blob) in entries.items()]

    def _sizes(self) -> dict[str, int]:
        check = "--batch-check=%(objectname) %(objectsize)"
        words = self.git.output("cat-file", "--batch-all-objects", "--buffer", check).decode().split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    def _fetch(self, pinned: str, with_files: bool) -> str:
        """With `git fetch`. Only a repository of the server's own hash can, and only trying tells which."""
        if self.connection:
            self.connection.hang_up()
        self.connection = None
        is_long = len(pinned or self.source.ref) == 64
        self.git = Git(self.source, self.scratch, "sha256" if is_long else "sha1")
        try:
            commit = _fetch_commit(self.git, pinned, with_files)
        except SkillgenError as error:
            if not re.search("mismatched algorithms|support algorithm|object format", str(error)):
                raise
            self.git = Git(self.source, self.scratch, "sha1" if is_long else "sha256")
            commit = _fetch_commit(self.git, pinned, with_files)
        self.sizes = self._sizes()
        return commit


def listing_for(entries: Listing, commit: Objects, taken: PackEntry | None = None) -> Listing:
    """The listing that a pin's digest is made from: all `entries` but junk, with the target of each link.

    The skills that are likely to be `taken` come in the same request as those targets.
    """
    listing = {path: item for path, item in entries.items() if not is_left_out(path)}
    links = {path: item for path, item in listing.items() if item[0] == "link"}
    # These are needed next, and one request is quicker than two.
    paths, folder = CommitPaths(listing), commit.source.subdirectory
    files, pages = paths.read_first(folder)
    if len(pages) <= _FEW_PAGES or (taken and taken.takes_all):
        files |= pages
    expected = [*files, *(paths.likely_taken(folder, taken) if taken else ())]
    commit.fetch_blobs(
        listing[path][1] for path in [*links, *expected[:ARCHIVE_ENTRIES]] if listing[path][0] != "submodule"
    )
    if not links:
        return listing
    with commit.members(links) as members:
        for link in members:
            target = b"".join(link.chunks()) if link.size <= PATH_BYTES else b""
            listing[link.name] = "link", os.fsdecode(target)
    return listing


def unpack_whole(entries: Listing, commit: Objects, folder: str) -> Listing:
    entries = {path: item for path, item in entries.items() if item[0] != "submodule"}
    if len(entries) > ARCHIVE_ENTRIES:
        raise too_many(commit.source.key)
    commit.fetch_blobs(blob for _, blob in entries.values())
    with commit.members(entries) as members:
        return unpack(members, folder, commit.source.key)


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
    return _commit_at(git, wanted, pinned)


def _commit_at(git: Git, name: str, pinned: str) -> str:
    try:
        commit = git.output("rev-parse", "--verify", f"{name}^{{commit}}").decode().strip()
    except SkillgenError:
        raise not_found(git.source, pinned) from None
    if pinned not in ("", commit):
        raise not_found(git.source, pinned)
    return commit


class History:
    """Fetches a repository's whole history, once."""

    def __init__(self, source: SourceSpec, scratch: str) -> None:
        self.git = Git(source, scratch)
        self.blobs: dict[str, bytes] = {}
        if not self.git.fetch(REMOTE, source.ref or "HEAD"):
            raise self.git.failure()

    def versions(self, folder: str) -> Iterator[tuple[str, Tree]]:
        """The id and the files of each tree that the folder has held, the newest first."""
        log = (
            "log",
            f"-{_MOST_VERSIONS}",
            "--format=%H",
            "FETCH_HEAD",
            "--",
            f":(literal){folder}" if folder else ".",
        )
        for commit in self.git.output(*log).decode().split():
            # A commit that deleted the folder has no version of it.
            if files := self._files(commit, f"{folder}/" if folder else ""):
                yield self.git.output("rev-parse", f"{commit}:{folder}").decode().strip(), files

    def _files(self, commit: str, prefix: str) -> Tree:
        files = {}
        for path, (kind, blob) in list_tree(self.git, commit, prefix or ".").items():
            if kind in ("file", "executable"):
                if blob not in self.blobs:
                    self.blobs[blob] = self.git.output("cat-file", "blob", blob)
                files[path.removeprefix(prefix)] = File(self.blobs[blob], kind == "executable")
        return files
