"""A commit as a folder that fills as its files are asked for, so that the rest is never fetched.

Limits, warnings and the rules for names apply to what is brought, and to nothing else.
"""

import os
import posixpath
from collections.abc import Iterable
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from skillgen.errors import Report, SkillgenError, entry_fault, fault, os_fault
from skillgen.files.atomic import replace
from skillgen.files.tree import stored_file
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, KIB
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.cache import Unpacked, blob_id
from skillgen.sources.commit_paths import CommitPaths
from skillgen.sources.outline import outline_of
from skillgen.sources.spec import SourceSpec
from skillgen.sources.unpack import (
    ArchiveEntry,
    Listing,
    checked_members,
    checked_name,
    make_link,
    path_inside,
    too_large,
    too_many,
    write_new,
)

if TYPE_CHECKING:
    from skillgen.sources.objects import Commit

_LFS_POINTER = b"version https://git-lfs."
_USE_AN_ARCHIVE = "if a skill needs it, use an archive of the pack"


class Checkout:
    def __init__(
        self,
        source: SourceSpec,
        revision: str,
        unpacked: Unpacked,
        report: Report,
        commit: "Commit | None" = None,
    ) -> None:
        self.source, self.revision, self.unpacked, self.report = source, revision, unpacked, report
        self.commit = commit
        """None until a file is needed that the cache lacks."""
        self.listing, self.paths = unpacked.listing, CommitPaths(unpacked.listing)
        # A link is put again on every run, since the cache may lack the empty folder that it leads to.
        self.held = {name for name in unpacked.held if self.listing[name][0] != "link"}
        self.folders_made = {""}
        self.brought_bytes = 0

    def outline(self, folder: str) -> frozenset[str]:
        """Brings what it takes to find the skills and packs in a folder, given from the source's top.

        Returns the real paths of the skill folders whose SKILL.md is left for `bring`.
        """
        outline = outline_of(folder, self.paths)
        if len(outline.files) + len(outline.pages) > ARCHIVE_ENTRIES:
            raise too_many(self.source.key)
        files, pages = (
            set(filter(self._can_be_held, it - self.held)) for it in (outline.files, outline.pages)
        )
        self._put(files, is_outline=True)
        self._put(outline.pack_parts)
        if real := self.paths.folder_at(folder):
            self._make_folder(real)
        top = os.path.realpath(self.unpacked.root)
        return frozenset(os.path.join(top, posixpath.dirname(page).replace("/", os.sep)) for page in pages)

    def bring(self, paths: Iterable[str]) -> None:
        """Puts files and whole folders on disk, with all that their links lead to."""
        top = self.unpacked.root + os.sep
        full = (os.path.abspath(path) + os.sep for path in paths)
        names = (it[len(top) :].replace(os.sep, "/") for it in full if it.startswith(top))
        self._put(self.paths.reached(names))

    def close(self) -> None:
        if self.commit:
            self.commit.close()
            self.commit = None

    def _can_be_held(self, name: str) -> bool:
        try:
            checked_name(name, self.source.key)
        except SkillgenError as error:
            if name.endswith(f"/{SKILL_FILE}"):
                self.report.warn(self.source.key, None, f"left out: {error.problems[0].cause}")
            return False
        return True

    def _put(self, names: set[str], is_outline: bool = False) -> None:
        if len(names) > ARCHIVE_ENTRIES:
            raise too_many(self.source.key)
        lacking = {name: self.listing[name] for name in sorted(names - self.held)}
        files = {name: item for name, item in lacking.items() if item[0] in ("file", "executable")}
        try:
            if files:
                self._put_files(files)
        except OSError as error:
            raise os_fault(error, self.source.key, "unpack") from None
        for name, (kind, target) in lacking.items():
            if kind == "submodule" and self.brought_bytes and not is_outline:
                self._warn(name, "left out: submodules are not fetched")
            elif kind == "link":
                try:
                    self._put_link(name, target)
                except SkillgenError as error:
                    if not is_outline:
                        raise
                    self.report.warnings += error.problems

    def _put_files(self, files: Listing) -> None:
        """Each file appears whole or not at all, as other runs may be reading the same cache entry."""
        try:
            self.commit = self.commit or self._fetch_again(next(iter(files)))
            self.commit.fetch_blobs(blob for _, blob in files.values())
        except SkillgenError:
            # What arrived of a fetch that was given up must not count against the next.
            self.close()
            raise
        with self.commit.members(files) as found, TemporaryDirectory(dir=self.unpacked.entry) as staging:
            members = checked_members(found, self.source.key).values()
            if self.brought_bytes + sum(member.size for member in members) > ARCHIVE_BYTES:
                raise too_large(self.source.key)
            for member in members:
                self._put_file(member, os.path.join(staging, "file"))

    def _put_file(self, member: ArchiveEntry, staged: str) -> None:
        name, (_, blob) = member.name, self.listing[member.name]
        self._make_folder(posixpath.dirname(name))
        if not os.path.lexists(path := os.path.join(self.unpacked.root, name)):
            try:
                write_new(staged, member.chunks(), member.kind)
                replace(staged, path)
            except OSError as error:
                raise os_fault(error, f"{self.source.key}/{name}", "unpack") from None
        elif os.path.islink(path) or blob_id(stored_file(path, os.stat(path)), len(blob)) != blob:
            raise self._clash(name)
        self.held.add(name)
        self.brought_bytes += member.size
        # A pointer is never longer than this.
        if member.size <= KIB and stored_file(path, os.stat(path)).read().startswith(_LFS_POINTER):
            self._warn(name, "this is a Git LFS pointer, and the file behind it is not fetched")

    def _fetch_again(self, needed: str) -> "Commit":
        from skillgen.sources.objects import Commit

        try:
            return Commit(self.source, self.revision)
        except SkillgenError as error:
            note = fault(self.source.key, None, f'the cache does not hold "{needed}", so it must be fetched')
            raise SkillgenError(*note.problems, *error.problems) from None

    def _put_link(self, name: str, target: str) -> None:
        checked_name(name, self.source.key)
        if folder := self.paths.folder_at(name):
            self._make_folder(checked_name(folder, self.source.key))
        self._make_folder(posixpath.dirname(name))
        path = os.path.join(self.unpacked.root, name)
        if not (os.path.islink(path) and os.readlink(path) == target):
            make_link(path, target, folder is not None, f"{self.source.key}/{name}")
        self.held.add(name)

    def _make_folder(self, name: str) -> None:
        """Never through a link, which a disk that ignores case could take for the folder."""
        if name in self.folders_made:
            return
        self._make_folder(posixpath.dirname(name))
        try:
            os.mkdir(path := os.path.join(self.unpacked.root, name))
        except FileExistsError:
            real = path_inside(self.unpacked.root, name) or ""
            if os.path.normcase(real) != os.path.normcase(name) or not os.path.isdir(path):
                raise self._clash(name) from None
        except OSError as error:
            raise os_fault(error, f"{self.source.key}/{name}", "unpack") from None
        self.folders_made.add(name)

    def _clash(self, name: str) -> SkillgenError:
        cause = f'this disk cannot tell the entry "{name}" from another'
        return entry_fault(self.source.key, name, cause, "ask its author to rename one")

    def _warn(self, name: str, cause: str) -> None:
        self.report.warn(f"{self.source.key}/{name}", None, cause, _USE_AN_ARCHIVE)
