"""Unpacked sources, kept between runs and checked on every use.

An entry is a folder that holds `tree/<name>/...` and a listing of it. A run unpacks into a scratch entry,
which is moved to the cache only once the run has succeeded. The entry of a commit is partial: its listing
names every file, and its tree holds those that some run has asked for.
"""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from attrs import evolve, field, frozen
from platformdirs import user_cache_dir

from skillgen.errors import SkillgenError
from skillgen.files.atomic import replace
from skillgen.files.tree import File, stored_file
from skillgen.sources.unpack import Listing

_LISTING = "listing.json"
_PARTIAL = "-part"


@frozen
class Unpacked:
    entry: str
    root: str
    """The source's top folder, inside `entry`."""
    digest: str
    """Of the listing, and so of every name, byte and exec bit."""
    listing: Listing = field(repr=False)
    held: frozenset[str] = field(repr=False)
    """The names that were on disk when it was checked."""

    @property
    def listing_path(self) -> str:
        return os.path.join(self.entry, _LISTING)

    def files_by_blob(self, names: Iterable[str]) -> dict[str, str]:
        """The paths of these files of a partial entry, by their blob ids."""
        held = ((name, *self.listing[name]) for name in names)
        return {blob: os.path.join(self.root, name) for name, kind, blob in held if kind != "link"}


def cache_folder() -> str:
    return os.path.abspath(os.path.join(user_cache_dir("skillgen", appauthor=False), "packs"))


def entry_for(identity: str, revision: str, is_partial: bool = False) -> str:
    name = hashlib.sha256(os.fsencode(f"{identity} {revision}")).hexdigest()[:24]
    return os.path.join(cache_folder(), name + _PARTIAL if is_partial else name)


def scratch_folder() -> str:
    """It lasts as long as the process, since records that a caller holds point to files in it."""
    folder = tempfile.mkdtemp(prefix="skillgen-")
    atexit.register(discard_folder, folder)
    return folder


def discard_folder(folder: str) -> None:
    """What cannot be deleted stays. Git makes its files read-only, which on Windows forbids deleting them."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.name == "nt":
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    os.chmod(os.path.join(parent, name), 0o600)
        shutil.rmtree(folder, ignore_errors=True)


def make_entry(entry: str, folder: str, name: str, listing: Listing, is_partial: bool = False) -> Unpacked:
    """Moves `folder` into a new entry. Its name matters: a skill at the top may take its id from it."""
    root = os.path.join(entry, "tree", name)
    os.makedirs(os.path.dirname(root))
    replace(folder, root)
    data = json.dumps({"name": name, "blobs" if is_partial else "files": listing}, sort_keys=True).encode()
    with open(os.path.join(entry, _LISTING), "wb") as file:
        file.write(data)
    return Unpacked(
        entry, root, hashlib.sha256(data).hexdigest(), listing, frozenset(() if is_partial else listing)
    )


def copy_of(unpacked: Unpacked) -> Unpacked:
    entry = shutil.copytree(unpacked.entry, os.path.join(scratch_folder(), "entry"), symlinks=True)
    return evolve(unpacked, entry=entry, root=entry + unpacked.root.removeprefix(unpacked.entry))


def verified(entry: str, digest: str | None) -> Unpacked | None:
    """The entry, if what it holds is what its listing says, and the listing has the pinned `digest`."""
    with suppress(OSError, SkillgenError, AttributeError, LookupError, TypeError, ValueError):
        with open(os.path.join(entry, _LISTING), "rb") as file:
            data = file.read()
        found, stored = hashlib.sha256(data).hexdigest(), json.loads(data)
        root, is_partial = os.path.join(entry, "tree", stored["name"]), "blobs" in stored
        listing = listing_in(stored)
        held = dict(_on_disk(root, ""))
        if (
            digest in (None, found)
            and (is_partial or len(held) == len(listing))
            and all(_is_as_listed(item, *listing[name], is_partial) for name, item in held.items())
        ):
            return Unpacked(entry, root, found, listing, frozenset(held))
    return None


def listing_of(root: str) -> Listing:
    """Of the source that is unpacked at `root`."""
    with open(os.path.join(os.path.dirname(os.path.dirname(root)), _LISTING), "rb") as file:
        return listing_in(json.load(file))


def listing_in(stored: dict[str, Any]) -> Listing:
    listed = stored["blobs" if "blobs" in stored else "files"]
    return {name: (kind, it) for name, (kind, it) in listed.items()}


def _is_as_listed(entry: os.DirEntry[str], kind: str, value: str, is_blob: bool) -> bool:
    if entry.is_symlink():
        return (kind, value) == ("link", os.readlink(entry.path))
    if kind not in ("file", "executable") or not entry.is_file():
        return False
    file = stored_file(entry.path, entry.stat())
    if os.name != "nt" and file.executable != (kind == "executable"):
        return False
    return value == (blob_id(file, len(value)) if is_blob else file.digest(exact=True))


def _on_disk(folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _on_disk(entry.path, f"{prefix}{entry.name}/")
            elif entry.name != ".DS_Store":
                yield prefix + entry.name, entry


def blob_id(file: File, digits: int) -> str:
    """The id that git gives a file's bytes, in a repository whose ids have so many digits."""
    digest = hashlib.new("sha1" if digits == 40 else "sha256", b"blob %d\0" % file.size)
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def store(unpacked: Unpacked, entry: str, keep_files: bool) -> None:
    """Readers see no entry or a whole one, and a sound one is never replaced. One writer at a time.

    Unless `keep_files`, the scratch entry is used up.
    """
    with _incoming() as incoming:
        new = os.path.join(incoming, "new")
        if not keep_files:
            # This fails if the scratch folder is on another disk.
            with suppress(OSError):
                os.rename(unpacked.entry, new)
        if not os.path.exists(new):
            shutil.copytree(unpacked.entry, new, symlinks=True)
        if sound := verified(entry, unpacked.digest):
            # Another run came first, and may have wanted other files.
            root = os.path.join(new, "tree", os.path.basename(sound.root))
            for name in {name for name, _ in _on_disk(root, "")} - sound.held:
                os.makedirs(os.path.dirname(path := os.path.join(sound.root, name)), exist_ok=True)
                replace(os.path.join(root, name), path)
            return
        if os.path.lexists(entry):
            replace(entry, os.path.join(incoming, "damaged"))
        replace(new, entry)


@contextmanager
def _incoming() -> Iterator[str]:
    """The cache's working folder. Its name is fixed, so that what a killed run left is cleared."""
    discard_folder(folder := os.path.join(cache_folder(), "incoming"))
    os.makedirs(folder, exist_ok=True)
    try:
        yield folder
    finally:
        discard_folder(folder)
