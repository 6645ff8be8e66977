"""Unpacked sources, kept between runs and checked on every use.

An entry is a folder that holds `tree/<name>/...` and a listing of it. A run unpacks into a scratch entry,
which is copied to the cache only once the run has succeeded.
"""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from attrs import frozen
from platformdirs import user_cache_dir

from skillgen.errors import SkillgenError
from skillgen.files.tree import stored_file
from skillgen.sources.unpack import Listing

_LISTING = "listing.json"


@frozen
class Unpacked:
    entry: str
    root: str
    """The source's top folder, inside `entry`."""
    digest: str
    """Of the listing, and so of every name, byte and exec bit."""


def cache_folder() -> str:
    return os.path.join(user_cache_dir("skillgen", appauthor=False), "packs")


def entry_for(identity: str, revision: str) -> str:
    return os.path.join(
        cache_folder(), hashlib.sha256(os.fsencode(f"{identity} {revision}")).hexdigest()[:24]
    )


def scratch_folder() -> str:
    """It lasts as long as the process, since records that a caller holds point to files in it."""
    folder = tempfile.mkdtemp(prefix="skillgen-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def make_entry(entry: str, folder: str, name: str, listing: Listing) -> Unpacked:
    """Moves `folder` into a new entry. Its name matters: a skill at the top may take its id from it."""
    root = os.path.join(entry, "tree", name)
    os.makedirs(os.path.dirname(root))
    os.rename(folder, root)
    data = json.dumps({"name": name, "files": listing}, sort_keys=True).encode()
    with open(os.path.join(entry, _LISTING), "wb") as file:
        file.write(data)
    return Unpacked(entry, root, hashlib.sha256(data).hexdigest())


def verified(entry: str, digest: str | None) -> Unpacked | None:
    """The entry, if it holds exactly what its listing says, and the listing has the pinned `digest`."""
    with suppress(OSError, SkillgenError, AttributeError, LookupError, TypeError, ValueError):
        with open(os.path.join(entry, _LISTING), "rb") as file:
            data = file.read()
        found, listing = hashlib.sha256(data).hexdigest(), json.loads(data)
        root = os.path.join(entry, "tree", listing["name"])
        listed = {name: _comparable(*item) for name, item in listing["files"].items()}
        if digest in (None, found) and dict(_on_disk(root, "")) == listed:
            return Unpacked(entry, root, found)
    return None


def _comparable(kind: str, value: str) -> tuple[str, str]:
    return "file" if kind == "executable" and os.name == "nt" else kind, value


def _on_disk(folder: str, prefix: str) -> Iterator[tuple[str, tuple[str, str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if entry.is_symlink():
                yield name, ("link", os.readlink(entry.path))
            elif entry.is_dir():
                yield from _on_disk(entry.path, f"{name}/")
            elif not entry.is_file():
                yield name, ("device", "")
            elif entry.name != ".DS_Store":
                file = stored_file(entry.path, entry.stat())
                yield name, ("executable" if file.executable else "file", file.digest(exact=True))


def store(unpacked: Unpacked, entry: str) -> None:
    """Readers see no entry or a whole one, and a sound one is never replaced. One writer at a time."""
    if verified(entry, unpacked.digest):
        return
    incoming = os.path.join(cache_folder(), "incoming")
    shutil.rmtree(incoming, ignore_errors=True)
    try:
        shutil.copytree(unpacked.entry, os.path.join(incoming, "new"), symlinks=True)
        if os.path.lexists(entry):
            os.rename(entry, os.path.join(incoming, "damaged"))
        os.rename(os.path.join(incoming, "new"), entry)
    finally:
        shutil.rmtree(incoming, ignore_errors=True)
