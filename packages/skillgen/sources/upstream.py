"""What a source holds today, learnt without unpacking it."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from attrs import frozen

from skillgen.errors import SkillgenError
from skillgen.sources.git import Refs, list_refs, not_found
from skillgen.sources.spec import SHORT_COMMIT, SourceSpec
from skillgen.sources.traffic import Once, traffic
from skillgen.sources.unpack import archive_digest

_TAG = re.compile(
    r"(?P<prefix>(?:.*?[\W_])??[vV]?)(?P<version>\d{4}-\d\d-\d\d|\d{1,20}(?:\.\d{1,20})*)"
    r"(?P<early>[-._]?(?:a|b|rc|alpha|beta|pre|preview|dev|next|canary|nightly|snapshot)(?:[-.\d][\w.-]*)?)?"
    r"(?:\+[\w.-]+)?",
    re.IGNORECASE,
)


@frozen
class Newest:
    revision: str
    """Of the source's ref or address. For a ref that is a commit, of the repository's default branch."""
    release: str | None = None
    """A release tag that is newer than the source's own."""
    is_fixed: bool = False
    """Whether the source names its revision, so that no update can move it."""


class Upstream:
    """Asks each repository once. `admit` raises for a source that may not be asked."""

    def __init__(self, admit: Callable[[SourceSpec], None]) -> None:
        self.admit = admit
        self.refs: Once[str, Refs] = Once()
        self.digests: Once[str, str] = Once()

    def ask(self, sources: Iterable[SourceSpec]) -> None:
        """All at once, so that the answers are here when they are wanted."""
        lanes = traffic()
        for source in sources:
            with suppress(SkillgenError):
                self.admit(source)
                lanes.start(partial(self.newest, source))
        lanes.wait()

    def newest(self, source: SourceSpec, pinned: str = "") -> Newest:
        self.admit(source)
        if source.kind != "git":
            digest = self.digests.get(source.address, partial(_digest_of, source))
            return Newest(digest, is_fixed=bool(source.sha256))
        refs, release = self._refs_of(source), self.release(source)
        if commit := refs.commit_of(source.ref) or (release and refs.commit_of(release)):
            return Newest(commit, release)
        if pinned.startswith(source.ref.lower()) and (head := refs.commit_of("HEAD")):
            return Newest(head, is_fixed=True)
        raise not_found(source)

    def release(self, source: SourceSpec) -> str | None:
        """A branch has none, even one that is named like a version."""
        if source.kind != "git" or not source.ref:
            return None
        refs, tag = self._refs_of(source), source.ref.removeprefix("refs/").removeprefix("tags/")
        is_tag = tag in refs.tags or not (refs.commit_of(source.ref) or SHORT_COMMIT.fullmatch(tag))
        return newer_release(tag, refs.tags) if is_tag else None

    def _refs_of(self, source: SourceSpec) -> Refs:
        self.admit(source)
        return self.refs.get(source.address, partial(list_refs, source))


def _digest_of(source: SourceSpec) -> str:
    from skillgen.sources.site import download_archive_or_index

    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch, traffic().showing(source.key):
        download_archive_or_index(source, path := os.path.join(scratch, "download"))
        return archive_digest(path)


@frozen
class _Version:
    prefix: str
    """Such as `v` or `lib@`. A repository may release several things, each under its own."""
    numbers: tuple[int, ...]
    is_release: bool


def newer_release(tag: str, tags: Iterable[str]) -> str | None:
    """The newest release that has the tag's prefix, if that is newer than the tag."""
    if not (current := _version(tag)):
        return None
    releases = [
        (version.numbers, name)
        for name in tags
        if (version := _version(name)) and version.is_release and version.prefix == current.prefix
        # A build number or a date, as in 20240131, is no later version of 1.2.
        if len(version.numbers) > 1 or len(current.numbers) == 1
    ]
    numbers, name = max(releases, default=((), ""))
    is_newer = numbers > current.numbers or (numbers == current.numbers and not current.is_release)
    return name if is_newer else None


def _version(tag: str) -> _Version | None:
    if not (found := _TAG.fullmatch(tag)):
        return None
    return _Version(found["prefix"], tuple(map(int, re.split("[.-]", found["version"]))), not found["early"])
