"""What a source holds today, learnt without unpacking it."""

import os
import tempfile

from attrs import frozen

from skillgen.sources.refs import Refs, list_refs, not_found
from skillgen.sources.releases import newer_release
from skillgen.sources.spec import SHORT_COMMIT, Source
from skillgen.sources.unpack import archive_digest


@frozen
class Newest:
    revision: str
    """Of the source's ref or address. For a ref that is a commit, of the repository's default branch."""
    release: str | None = None
    """A release tag that is newer than the source's own."""
    is_fixed: bool = False
    """Whether the source names its revision, so that no update can move it."""


class Upstream:
    """Asks each repository once."""

    def __init__(self) -> None:
        self.refs: dict[str, Refs] = {}

    def newest(self, source: Source, pinned: str = "") -> Newest:
        if source.kind != "git":
            from skillgen.sources.site import download_archive_or_index

            with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
                download_archive_or_index(source, path := os.path.join(scratch, "download"))
                return Newest(archive_digest(path), is_fixed=bool(source.sha256))
        refs, release = self._refs_of(source), self.release(source)
        if commit := refs.commit_of(source.ref) or (release and refs.commit_of(release)):
            return Newest(commit, release)
        if pinned.startswith(source.ref.lower()) and (head := refs.commit_of("HEAD")):
            return Newest(head, is_fixed=True)
        raise not_found(source)

    def release(self, source: Source) -> str | None:
        """A branch has none, even one that is named like a version."""
        if source.kind != "git" or not source.ref:
            return None
        refs, tag = self._refs_of(source), source.ref.removeprefix("refs/").removeprefix("tags/")
        is_tag = tag in refs.tags or not (refs.commit_of(source.ref) or SHORT_COMMIT.fullmatch(tag))
        return newer_release(tag, refs.tags) if is_tag else None

    def _refs_of(self, source: Source) -> Refs:
        if source.address not in self.refs:
            self.refs[source.address] = list_refs(source)
        return self.refs[source.address]
