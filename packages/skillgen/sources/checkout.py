"""A commit as a folder that fills as its files are asked for, so that the rest is never fetched.

The folder starts with an outline: the files by which skills and packs are found and chosen. Limits,
warnings and the rules for names apply to what is brought, and to nothing else.
"""

import os
import posixpath
import re
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

from skillgen.errors import Report, SkillgenError, entry_fault, fault, os_fault
from skillgen.files.atomic import replace
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES
from skillgen.model.pack import PACK_FILE
from skillgen.sources.cache import Unpacked, blob_id, discard_folder, make_entry, scratch_folder
from skillgen.sources.git import Commit, Entries
from skillgen.sources.spec import Source
from skillgen.sources.unpack import (
    PATH_BYTES,
    Kind,
    Listing,
    Member,
    checked_name,
    is_left_out,
    make_link,
    path_inside,
    too_large,
    too_many,
    unpack,
)

_OUTLINE = re.compile(
    r"(?:\A|/)(?:skill\.md[^/]*|pack\.ya?ml|pyvenv\.cfg|\.skillgen-\w+\.json|plugin\.json|marketplace\.json"
    r"|\.[\w-]+-plugin/[^/]+\.json)\Z",
    re.IGNORECASE,
)
_LICENCE = re.compile(r"(?:un)?licen[cs]e|copying|notice", re.IGNORECASE)
_MAY_BE_A_PAGE = re.compile(r"(?!SKILL\.)(?i:skill\.md)")
_PACK_PARTS = ("overlays", "partials", "data")
_LFS_POINTER = b"version https://git-lfs."
_MOST_LINKS = 40
_USE_AN_ARCHIVE = "if a skill needs it, use an archive of the pack"


def start_checkout(commit: Commit, entry: str, name: str) -> Unpacked:
    """A new entry with no files yet. Its listing, and so its digest, is that of the whole commit."""
    entries = {path: item for path, item in commit.entries().items() if not is_left_out(path)}
    links = {path: blob for path, (kind, blob) in entries.items() if kind == "link"}
    # The outline is needed next, and one request is quicker than two.
    top = f"{commit.source.subdirectory}/".lstrip("/")
    outline = [
        blob
        for path, (kind, blob) in entries.items()
        if kind != "submodule" and path.startswith(top) and (_OUTLINE.search(path) or _is_licence(path, top))
    ]
    commit.fetch_blobs([*links.values(), *outline[:ARCHIVE_ENTRIES]])
    with commit.reader() as chunks:
        for path, blob in links.items():
            target = b"".join(chunks(blob)) if commit.sizes[blob] <= PATH_BYTES else b""
            entries[path] = "link", os.fsdecode(target)
    os.mkdir(empty := f"{entry}.empty")
    return make_entry(entry, empty, name, entries, is_partial=True)


def unpack_whole(commit: Commit, folder: str) -> Listing:
    entries = {path: item for path, item in commit.entries().items() if item[0] != "submodule"}
    return _unpack_files(commit, entries, folder)


class Checkout:
    def __init__(
        self, source: Source, revision: str, unpacked: Unpacked, report: Report, commit: Commit | None = None
    ) -> None:
        self.source, self.revision, self.unpacked, self.report = source, revision, unpacked, report
        self.commit = commit
        """None until a file is needed that the cache lacks."""
        self.listing, self.names = unpacked.listing, sorted(unpacked.listing)
        self.held = set(unpacked.held)
        self.brought_bytes = 0

    def outline(self, folder: str) -> None:
        """What it takes to find the skills and packs in a folder, which is given from the source's top."""
        wanted = self._reached([folder], _OUTLINE.search)
        tops = {posixpath.dirname(name) for name in wanted if posixpath.basename(name) == PACK_FILE}
        tops = tops & {folder} or tops
        licences = [
            name
            for top in {"", folder, posixpath.dirname(folder), *tops}
            for name in self._below(top)
            if _is_licence(name, f"{top}/".lstrip("/"))
        ]
        parts = [posixpath.join(top, part) for top in tops for part in _PACK_PARTS]
        # A skill.md in small letters may be a mere page, which the loader tells by its having neighbours.
        pages = [name for name in wanted if _MAY_BE_A_PAGE.fullmatch(posixpath.basename(name))]
        neighbours = [name for page in pages for name in self._below(posixpath.dirname(page))[:2]]
        wanted |= self._reached([*licences, *neighbours])
        self._put(set(filter(self._can_be_held, wanted)), is_outline=True)
        self._put(self._reached(parts))
        if real := self._folder_at(folder):
            self._make_folder(real)

    def bring(self, paths: Iterable[str]) -> None:
        """Puts files and whole folders on disk, with all that their links lead to."""
        top = self.unpacked.root + os.sep
        full = (os.path.join(os.path.abspath(path), "") for path in paths)
        self._put(
            self._reached([path[len(top) :].replace(os.sep, "/") for path in full if path.startswith(top)])
        )

    def close(self) -> None:
        if self.commit:
            discard_folder(self.commit.scratch)
            self.commit = None

    def _below(self, path: str) -> list[str]:
        if not path or path in self.listing:
            return [path] if path else self.names
        # "0" is the character after "/".
        return self.names[bisect_left(self.names, f"{path}/") : bisect_left(self.names, f"{path}0")]

    def _follow(self, path: str, links: set[str]) -> str | None:
        """Where a path really leads, adding the links on the way to `links`. None if it leaves or loops."""
        left, real, followed = path.split("/")[::-1], "", 0
        while left:
            part = left.pop()
            if part == ".." and not real:
                return None
            step = {"": real, ".": real, "..": posixpath.dirname(real)}.get(part, posixpath.join(real, part))
            kind, target = self.listing.get(step, ("", ""))
            if kind != "link":
                real = step
                continue
            links.add(step)
            if (followed := followed + 1) > _MOST_LINKS or not target or target.startswith("/"):
                return None
            left += target.split("/")[::-1]
        return real

    def _folder_at(self, path: str) -> str | None:
        real = self._follow(path, set())
        return real if real is not None and real not in self.listing and self._below(real) else None

    def _reached(self, paths: list[str], keep: Callable[[str], object] = bool) -> set[str]:
        """The files at and below the paths, through links too, that `keep` holds of; and those links."""
        found: set[str] = set()
        waiting, searched = list(paths), set()
        while waiting:
            path, links = waiting.pop(), set[str]()
            real = self._follow(path, links)
            if real in self.listing:
                if keep(path):
                    found |= {*links, real}
                continue
            found |= links
            if real is not None and real not in searched:
                searched.add(real)
                for name in self._below(real):
                    if self.listing[name][0] == "link":
                        waiting.append(name)
                    elif keep(name):
                        found.add(name)
        return found

    def _can_be_held(self, name: str) -> bool:
        try:
            checked_name(name, self.source.key)
        except SkillgenError as error:
            if name.endswith("/SKILL.md"):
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
            if kind == "submodule" and files and not is_outline:
                self._warn(name, "left out: submodules are not fetched")
            elif kind == "link":
                try:
                    self._put_link(name, target)
                except SkillgenError as error:
                    if not is_outline:
                        raise
                    self.report.warnings += error.problems

    def _put_files(self, files: Entries) -> None:
        """Each file appears whole or not at all, as other runs may be reading the same cache entry."""
        try:
            self.commit = self.commit or self._fetch_again(next(iter(files)))
            self.commit.fetch_blobs([blob for _, blob in files.values()])
        except SkillgenError:
            # What arrived of a fetch that was given up must not count against the next.
            self.close()
            raise
        total = self.brought_bytes + sum(self.commit.sizes[blob] for _, blob in files.values())
        if total > ARCHIVE_BYTES:
            raise too_large(self.source.key)
        with tempfile.TemporaryDirectory(dir=self.unpacked.entry) as staging:
            _unpack_files(self.commit, files, folder := os.path.join(staging, "files"))
            self.brought_bytes = total
            for parent in sorted(set(map(posixpath.dirname, files))):
                self._make_folder(parent)
            for name, (_, blob) in files.items():
                if not os.path.lexists(path := os.path.join(self.unpacked.root, name)):
                    replace(os.path.join(folder, name), path)
                elif os.path.islink(path) or blob_id(path, len(blob)) != blob:
                    raise self._clash(name)
                self.held.add(name)
                with open(path, "rb") as file:
                    if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                        self._warn(name, "this is a Git LFS pointer, and the file behind it is not fetched")

    def _fetch_again(self, needed: str) -> Commit:
        scratch = scratch_folder()
        try:
            return Commit(self.source, self.revision, scratch)
        except SkillgenError as error:
            discard_folder(scratch)
            note = fault(self.source.key, None, f'the cache does not hold "{needed}", so it must be fetched')
            raise SkillgenError(*note.problems, *error.problems) from None

    def _put_link(self, name: str, target: str) -> None:
        checked_name(name, self.source.key)
        if folder := self._folder_at(name):
            self._make_folder(checked_name(folder, self.source.key))
        self._make_folder(posixpath.dirname(name))
        path = os.path.join(self.unpacked.root, name)
        if not (os.path.islink(path) and os.readlink(path) == target):
            make_link(path, target, folder is not None, f"{self.source.key}/{name}")
        self.held.add(name)

    def _make_folder(self, name: str) -> None:
        """Never through a link, which a disk that ignores case could take for the folder."""
        if os.path.normcase(path_inside(self.unpacked.root, name) or "") != os.path.normcase(name):
            raise self._clash(name)
        try:
            os.makedirs(os.path.join(self.unpacked.root, name), exist_ok=True)
        except OSError as error:
            raise os_fault(error, f"{self.source.key}/{name}", "unpack") from None

    def _clash(self, name: str) -> SkillgenError:
        cause = f'this disk cannot tell the entry "{name}" from another'
        return entry_fault(self.source.key, name, cause, "ask its author to rename one")

    def _warn(self, name: str, cause: str) -> None:
        self.report.warn(f"{self.source.key}/{name}", None, cause, _USE_AN_ARCHIVE)


def _is_licence(path: str, folder: str) -> bool:
    """Whether it is a licence file of the folder itself, whose name ends in a slash."""
    return bool(_LICENCE.match(name := path[len(folder) :])) and "/" not in name


def _unpack_files(commit: Commit, entries: Entries, folder: str) -> Listing:
    if len(entries) > ARCHIVE_ENTRIES:
        raise too_many(commit.source.key)
    commit.fetch_blobs([blob for _, blob in entries.values()])
    with commit.reader() as chunks:
        members = (
            Member(name, cast(Kind, kind), commit.sizes[blob], partial(chunks, blob))
            for name, (kind, blob) in entries.items()
        )
        return unpack(members, folder, commit.source.key)
