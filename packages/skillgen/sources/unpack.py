"""Writes the entries of an archive or a commit into a new folder, and nowhere else."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from skillgen.errors import EntryError, Problem, SkillgenError, fault, os_fault
from skillgen.files.source import DISK, Source
from skillgen.files.tree import File, Stored
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES, PATH_BYTES, PATH_DEPTH, spell_size

Kind = Literal["file", "executable", "link", "hard link", "folder", "device"]
Listing = dict[str, tuple[str, str]]
"""For each path, its kind, and the SHA-256 of its bytes (in a commit, its blob id) or its link's target."""

_LEFT_OUT = frozenset([".git", "__MACOSX", ".DS_Store"])
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
_NARROW = "take fewer skills of a repository, or use a source that holds only the pack"
_REPACK = "ask its author to pack it again without that entry"


class ArchiveEntry(NamedTuple):
    name: str
    kind: Kind
    size: int
    chunks: Callable[[], Iterable[bytes]]
    """Its bytes; for a link, those of its target's path."""


def unpack(entries: Iterable[ArchiveEntry], folder: str, label: str) -> Listing:
    """Every name and size is checked before the first byte is written. `label` names the source."""
    listing: Listing = {}
    links: dict[str, str] = {}
    os.mkdir(folder)
    for name, entry in checked_members(entries, label).items():
        path = os.path.join(folder, name)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if entry.kind == "link":
                links[name] = _target(entry, label)
            elif entry.kind == "hard link":
                original = checked_name(_target(entry, label), label)
                kind = listing[original][0]
                copied = File(Stored(os.path.join(folder, original), entry.size))
                listing[name] = kind, write_new(path, copied.chunks(), kind)
            else:
                listing[name] = entry.kind, write_new(path, entry.chunks(), entry.kind)
        except OSError as error:
            if error.errno is None:  # A decompressor's complaint, which the caller words.
                raise
            raise os_fault(error, f"{label}/{name}", "unpack") from None
    # Links come last, when every folder exists, so that nothing is ever written through one.
    for name, target in links.items():
        path = os.path.join(folder, name)
        make_link(path, target, os.path.isdir(os.path.join(os.path.dirname(path), target)), f"{label}/{name}")
    return listing | {name: ("link", target) for name, target in links.items()}


def checked_members(entries: Iterable[ArchiveEntry], label: str) -> dict[str, ArchiveEntry]:
    """The files and links, by their names. Raises for any that is unsafe, and for too many or too much."""
    found: dict[str, ArchiveEntry] = {}
    folders: set[str] = set()
    total = 0
    for number, entry in enumerate(entries, 1):
        name = checked_name(entry.name, label)
        if entry.kind == "device":
            raise _refused(label, name, "is a device or a pipe")
        if entry.kind == "hard link":
            original = found.get(checked_name(_target(entry, label), label))
            if not original or original.kind == "link":
                raise _refused(label, name, "is a hard link to no file of the archive")
            entry = entry._replace(size=original.size)
        total += max(entry.size, 0)
        parts = name.split("/")
        if entry.kind != "folder" and not is_left_out(name):
            if not name or name in found:
                raise _refused(label, entry.name, "is given twice" if name else "has no name")
            found[name] = entry
            folders.update("/".join(parts[:depth]) for depth in range(1, len(parts)))
        if total > ARCHIVE_BYTES:
            raise too_large(label)
        if max(number, len(found) + len(folders)) > ARCHIVE_ENTRIES:
            raise too_many(label)
    if both := folders & found.keys():
        raise _refused(label, min(both), "is a file or a link, and yet has entries inside it")
    return found


def archive_digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_left_out(name: str) -> bool:
    parts = name.split("/")
    return not _LEFT_OUT.isdisjoint(parts) or parts[-1].startswith("._")


def too_large(label: str) -> SkillgenError:
    cause = f"it is larger than the limit of {spell_size(ARCHIVE_BYTES)}"
    return fault(label, None, cause, _NARROW)


def too_many(label: str) -> SkillgenError:
    return fault(label, None, f"it has more entries than the limit of {ARCHIVE_ENTRIES:,}", _NARROW)


def checked_name(written: str, label: str) -> str:
    parts = [part for part in written.split("/") if part not in ("", ".")]
    if len(written) > PATH_BYTES or len(parts) > PATH_DEPTH:
        raise _refused(
            label, written[:80], f"is past the limit of {PATH_DEPTH} levels or {PATH_BYTES:,} letters"
        )
    if _ABSOLUTE.match(written):
        raise _refused(label, written, "is an absolute path")
    if ".." in re.split(r"[/\\]", written):
        raise _refused(label, written, 'leaves the pack with ".."')
    if "\0" in written or (os.name == "nt" and re.search(r"[:\\]|[. ](?:/|\Z)", "/".join(parts))):
        raise _refused(label, written, "has a name that this system cannot hold")
    return "/".join(parts)


def _target(entry: ArchiveEntry, label: str) -> str:
    target = b"".join(entry.chunks()) if entry.size <= PATH_BYTES else b""
    if not target or b"\0" in target:
        raise _refused(label, entry.name, "is a link with no valid target")
    return os.fsdecode(target)


def write_new(path: str, chunks: Iterable[bytes], kind: str) -> str:
    """Returns the SHA-256 of the file."""
    digest = hashlib.sha256()
    with open(path, "xb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    os.chmod(path, 0o755 if kind == "executable" else 0o644)
    return digest.hexdigest()


def make_link(path: str, target: str, is_folder: bool, label: str) -> None:
    if not target or "\0" in target:
        raise fault(label, None, "this is a link with no valid target", _REPACK)
    try:
        os.symlink(target, path, is_folder)
    except OSError as error:
        raise os_fault(error, label, "make a symlink for") from None


def refuse_escaping_links(listing: Listing, root: str, label: str) -> None:
    for name, (kind, target) in listing.items():
        if kind == "link" and (_ABSOLUTE.match(target) or path_inside(root, name) is None):
            raise _refused(label, name, f'is a link that leaves the archive, to "{target}"')


def path_inside(root: str, path: str, source: Source = DISK) -> str | None:
    """Where `path` really leads from `root`, with forward slashes; None if that is outside it."""
    real = Path(source.real(os.path.join(root, path)))
    top = os.path.realpath(root)
    return "/".join(real.relative_to(top).parts) if real.is_relative_to(top) else None


def _refused(label: str, name: str, why: str) -> SkillgenError:
    return EntryError(Problem(label, None, f'the entry "{name}" {why}', _REPACK))
