"""A commit as a source. Its listing is whole, and a file is fetched only once it is read.

Limits, warnings and the rules for names apply to what is read, and to nothing else.
"""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from skillgen.errors import EntryError, Problem, Report, SkillgenError, fault, os_fault
from skillgen.files.atomic import replace
from skillgen.files.source import DISK, Entry, Kind
from skillgen.files.tree import File, stored_file
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, KIB, TEXT_BYTES
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.cache import Unpacked, blob_id
from skillgen.sources.listing import CommitPaths
from skillgen.sources.spec import SourceSpec
from skillgen.sources.traffic import is_ahead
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
from skillgen.sources.vendor import as_member, vendored

if TYPE_CHECKING:
    from skillgen.sources.objects import Objects

_LFS_POINTER = b"version https://git-lfs."
_USE_AN_ARCHIVE = "if a skill needs it, use an archive of the pack"


class _Entry(NamedTuple):
    name: str
    path: str
    is_link: bool
    leads_to_folder: bool

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.leads_to_folder and (follow_symlinks or not self.is_link)

    def is_symlink(self) -> bool:
        return self.is_link


class Commit:
    """What is read is kept in the commit's cache entry. A path that leads out of it is the disk's.

    A "name" here is a path from the commit's top, with forward slashes.
    """

    def __init__(
        self,
        spec: SourceSpec,
        revision: str,
        unpacked: Unpacked,
        report: Report,
        objects: "Objects | None" = None,
    ) -> None:
        self.spec, self.revision, self.unpacked, self.report = spec, revision, unpacked, report
        self.objects = objects
        """None until a file is needed that the cache lacks."""
        self.listing, self.paths = unpacked.listing, CommitPaths(unpacked.listing)
        self.top = os.path.realpath(unpacked.root)
        self.held = set(unpacked.held)
        self.asked: set[str] = set()
        """The names that were read, whether or not the cache had them."""
        self.vendor = ""
        """A project's folder of copies, which is tried before the network."""
        self.folders_made = {""}
        self.fetched_bytes = 0
        self._warnings: dict[str, str] = {}
        """By name. Each is said when the run itself asks for that name, whichever thread fetched it."""
        self.warned_of: set[str] = set()
        self._putting = Lock()
        self._names_in = cache(self._list)
        self._above = cache(self._folders_above)

    def entries(self, folder: str) -> Sequence[Entry]:
        if (real := self._name_of(self.real(folder))) is None:
            return DISK.entries(folder)
        found = []
        for last in self._names_in(real):
            name, path = f"{real}/{last}" if real else last, f"{folder}{os.sep}{last}"
            is_link = self._is_link(name)
            leads_to_folder = self.kind(path) == "folder" if is_link else name not in self.listing
            found.append(_Entry(last, path, is_link, leads_to_folder))
        return found

    def kind(self, path: str) -> Kind:
        if (name := self._name_of(path)) is None:
            return DISK.kind(path)
        real, _, leaves = self.paths.follow(name)
        if real is None:
            return "loop"
        if leaves:
            return DISK.kind(os.path.join(self.top, real))
        if not real or self._names_in(real):
            return "folder"
        return "file" if real in self.listing and self.listing[real][0] != "submodule" else "nothing"

    def is_link(self, path: str) -> bool:
        folder, last = os.path.split(path)
        name = self._name_of(os.path.join(self.real(folder), last))
        return DISK.is_link(path) if name is None else self._is_link(name)

    def real(self, path: str) -> str:
        if (name := self._name_of(path)) is None:
            return DISK.real(path)
        real, _, leaves = self.paths.follow(name)
        whole = os.path.join(self.top, name if real is None else real)
        return DISK.real(whole) if leaves else os.path.normpath(whole)

    def folders_above(self, matters: Callable[[str], bool]) -> Collection[str] | None:
        return self._above(matters)

    def read(self, paths: Collection[str], report: Report) -> dict[str, File]:
        faults = self._put_at(paths)
        report.errors += (problem for error in faults.values() for problem in error.problems)
        return DISK.read([path for path in paths if path not in faults], report)

    def read_bytes(self, path: str, limit: int = TEXT_BYTES) -> bytes:
        if faults := self._put_at([path]):
            raise faults[path]
        return DISK.read_bytes(path, limit)

    def read_ahead(self, paths: Iterable[str]) -> None:
        self._put(self.paths.reached(name for name in map(self._name_of, set(paths)) if name is not None))

    def open(self, folder: str) -> None:
        """Reads ahead what says which skills and packs a folder has. `folder` is a name."""
        files, pages = self.paths.read_first(folder)
        if len(files) + len(pages) > ARCHIVE_ENTRIES:
            raise too_many(self.spec.key)
        for name in () if is_ahead() else sorted(files | pages):
            if name.endswith(f"/{SKILL_FILE}") and (error := self._why_unfit(name)):
                self.report.warn(self.spec.key, None, f"left out: {error.problems[0].cause}")
        self._put(files)

    def close(self) -> None:
        if self.objects:
            self.objects.close()
            self.objects = None

    def _list(self, folder: str) -> list[str]:
        """What a folder holds. An unfit folder's files stand in its place, and reading them fails."""
        prefix, by_first = f"{folder}/" if folder else "", dict[str, list[str]]()
        for name in () if folder in self.listing else self.paths.below(folder):
            if self.listing[name][0] != "submodule":
                rest = name[len(prefix) :]
                by_first.setdefault(rest.partition("/")[0], []).append(rest)
        names: list[str] = []
        for first, files in by_first.items():
            names += [first] if first and not self._why_unfit(prefix + first) else files
        return sorted(names)

    def _folders_above(self, matters: Callable[[str], bool]) -> set[str]:
        folders: set[str] = set()
        for name, (kind, _) in self.listing.items():
            if kind == "link" or matters(name.rpartition("/")[2]):
                while (name := name.rpartition("/")[0]) and name not in folders:
                    folders.add(name)
        return {os.path.join(self.top, *name.split("/")) for name in folders}

    def _why_unfit(self, name: str) -> SkillgenError | None:
        """Why the name cannot be put on this disk, if it cannot."""
        try:
            if checked_name(name, self.spec.key) != name:
                return self._clash(name)
        except SkillgenError as error:
            return error
        return None

    def _is_link(self, name: str) -> bool:
        return name in self.listing and self.listing[name][0] == "link" and not self._why_unfit(name)

    def _name_of(self, path: str) -> str | None:
        """None for a path outside the commit. No link is followed."""
        for top in (self.unpacked.root, self.top):
            if path == top or path.startswith(top + os.sep):
                return path[len(top) + 1 :].replace(os.sep, "/")
        return None

    def _put_at(self, paths: Collection[str]) -> dict[str, SkillgenError]:
        """Puts these files on disk, with the links on the way. Returns the fault of each that fails."""
        needs: dict[str, list[str]] = {}
        for path in paths:
            if (name := self._name_of(path)) is None:
                continue
            real, links, leaves = self.paths.follow(name)
            if name in self.listing and name not in self.held and self._why_unfit(name):
                needs[path] = [name]
            elif real in self.listing and not leaves:
                needs[path] = [*links, real]
            else:
                raise fault(path, None, "the commit has no such file", "fix or remove what leads to it")
        faults = self._put({name for names in needs.values() for name in names})
        return {path: faults[name] for path, names in needs.items() for name in names if name in faults}

    def _put(self, names: set[str]) -> dict[str, SkillgenError]:
        """All in one request. Returns the fault of each name that this disk cannot hold."""
        if len(names) > ARCHIVE_ENTRIES:
            raise too_many(self.spec.key)
        with self._putting:
            faults = self._put_lacking(names)
            self.asked.update(() if is_ahead() else names)
            due = [] if is_ahead() else sorted((names & self._warnings.keys()) - self.warned_of)
        for name in due:
            self.report.warn(f"{self.spec.key}/{name}", None, self._warnings[name], _USE_AN_ARCHIVE)
            self.warned_of.add(name)
        return faults

    def _put_lacking(self, names: set[str]) -> dict[str, SkillgenError]:
        faults = {name: error for name in names - self.held if (error := self._why_unfit(name))}
        lacking = {name: self.listing[name] for name in sorted(names - self.held) if name not in faults}
        try:
            if files := {name: it for name, it in lacking.items() if it[0] in ("file", "executable")}:
                faults |= self._put_files(files)
        except OSError as error:
            raise os_fault(error, self.spec.key, "unpack") from None
        for name, (kind, target) in lacking.items():
            if kind == "submodule" and self.fetched_bytes:
                self._warnings[name] = "left out: submodules are not fetched"
            elif kind == "link":
                try:
                    self._put_link(name, target)
                except SkillgenError as error:
                    faults[name] = error
        return faults

    def _put_files(self, files: Listing) -> dict[str, SkillgenError]:
        """Each file appears whole or not at all, as other runs may be reading the same cache entry."""
        kept = {
            name: file for name, (_, blob) in files.items() if (file := vendored(self.vendor, blob, True))
        }
        copies = [as_member(name, files[name][0], file) for name, file in kept.items()]
        rest = {name: it for name, it in files.items() if name not in kept}
        faults: dict[str, SkillgenError] = {}
        with self._fetched(rest) as found, TemporaryDirectory(dir=self.unpacked.entry) as staging:
            members = checked_members([*copies, *found], self.spec.key).values()
            if self.fetched_bytes + sum(member.size for member in members) > ARCHIVE_BYTES:
                raise too_large(self.spec.key)
            for member in members:
                try:
                    self._put_file(member, os.path.join(staging, "file"))
                except EntryError as error:
                    faults[member.name] = error
        return faults

    def _fetched(self, files: Listing) -> AbstractContextManager[list[ArchiveEntry]]:
        if not files:
            return nullcontext([])
        try:
            self.objects = self.objects or self._fetch_again(next(iter(files)))
            self.objects.fetch_blobs(blob for _, blob in files.values())
        except SkillgenError:
            # What arrived of a fetch that was given up must not count against the next.
            self.close()
            raise
        return self.objects.members(files)

    def _put_file(self, member: ArchiveEntry, staged: str) -> None:
        name, (_, blob) = member.name, self.listing[member.name]
        self._make_folder(posixpath.dirname(name))
        if not os.path.lexists(path := os.path.join(self.unpacked.root, name)):
            try:
                write_new(staged, member.chunks(), member.kind)
                replace(staged, path)
            except OSError as error:
                raise os_fault(error, f"{self.spec.key}/{name}", "unpack") from None
        elif os.path.islink(path) or blob_id(stored_file(path, os.stat(path)), len(blob)) != blob:
            raise self._clash(name)
        self.held.add(name)
        self.fetched_bytes += member.size
        # A pointer is never longer than this.
        if member.size <= KIB and stored_file(path, os.stat(path)).read().startswith(_LFS_POINTER):
            self._warnings[name] = "this is a Git LFS pointer, and the file behind it is not fetched"

    def _fetch_again(self, needed: str) -> "Objects":
        from skillgen.sources.objects import Objects

        try:
            return Objects(self.spec, self.revision)
        except SkillgenError as error:
            note = fault(self.spec.key, None, f'the cache does not hold "{needed}", so it must be fetched')
            raise SkillgenError(*note.problems, *error.problems) from None

    def _put_link(self, name: str, target: str) -> None:
        self._make_folder(folder := posixpath.dirname(name))
        # The disk follows `a/../b` only if the folder `a` is there.
        for step_up in re.finditer(r"/\.\.(?=/|\Z)", target):
            real, _, leaves = self.paths.follow(f"{folder}/{target[: step_up.start()]}")
            if real and not leaves and self._names_in(real) and not self._why_unfit(real):
                self._make_folder(real)
        path = os.path.join(self.unpacked.root, name)
        if not (os.path.islink(path) and os.readlink(path) == target):
            make_link(path, target, self.kind(path) == "folder", f"{self.spec.key}/{name}")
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
            raise os_fault(error, f"{self.spec.key}/{name}", "unpack") from None
        self.folders_made.add(name)

    def _clash(self, name: str) -> SkillgenError:
        cause = f'this disk cannot tell the entry "{name}" from another'
        return EntryError(Problem(self.spec.key, None, cause, "ask its author to rename one"))
