"""A repository or an archive as a folder: from the cache if that matches the pin, else fetched."""

import hashlib
import os
import re
import shutil

from attrs import evolve, frozen

from skillgen.errors import Report, SkillgenError, fault, os_fault
from skillgen.sources.cache import Unpacked, entry_for, make_entry, scratch_folder, verified
from skillgen.sources.spec import Source
from skillgen.sources.unpack import Listing, refuse_escaping_links


@frozen
class Pin:
    revision: str
    """A commit, or the SHA-256 of an archive."""
    files: str
    """A digest of what that unpacks to, against which the cache is checked with no network."""


@frozen
class Fetched:
    source: Source
    pin: Pin
    unpacked: Unpacked
    scratch: str | None = None
    """The folder that holds it, if it is not in the cache yet."""

    @property
    def cache_entry(self) -> str:
        return entry_for(self.source.identity, self.pin.revision)


def fetch(source: Source, pin: Pin | None, report: Report) -> Fetched:
    """Never writes to the cache."""
    if pin and source.sha256 not in ("", pin.revision):
        pin = None
    revision = pin.revision if pin else source.sha256
    if source.kind == "file":
        revision = _checked_digest(source.address, source, revision)
    elif re.fullmatch("[0-9a-f]{40}", source.ref) and not pin:
        revision = source.ref
    entry = entry_for(source.identity, revision)
    if revision and (cached := verified(entry, pin.files if pin else None)):
        return Fetched(source, Pin(revision, cached.digest), cached)
    damaged = bool(revision) and os.path.exists(os.path.join(entry, "tree"))
    scratch = scratch_folder()
    try:
        revision, unpacked = _unpack(source, pin, revision, scratch, report)
        if pin and unpacked.digest != pin.files:
            fix = "restore skillgen.lock from git, or run `skillgen update` to pin it again"
            raise fault(source.key, None, "its files do not have the digest that skillgen.lock gives", fix)
    except BaseException as error:
        shutil.rmtree(scratch, ignore_errors=True)
        if isinstance(error, OSError):
            raise os_fault(error, source.key, "unpack") from None
        if damaged and isinstance(error, SkillgenError):
            note = fault(source.key, None, "the cached copy does not match the pin, so it is not used")
            raise SkillgenError(*note.problems, *error.problems) from None
        raise
    # Another run may have put a sound entry there since we looked.
    if damaged and not verified(entry, unpacked.digest):
        report.warn(source.key, None, "the cached copy did not match the pin, so it was fetched again")
    return Fetched(source, Pin(revision, unpacked.digest), unpacked, scratch)


def _unpack(
    source: Source, pin: Pin | None, revision: str, scratch: str, report: Report
) -> tuple[str, Unpacked]:
    folder, name = os.path.join(scratch, "unpacked"), evolve(source, subdirectory="").name
    if source.kind == "git":
        from skillgen.sources.git import unpack_commit

        # A repository may link to anything; the loader refuses such a link where a skill uses it.
        revision, listing = unpack_commit(source, pin.revision if pin else "", scratch, folder, report)
    else:
        from skillgen.sources.archive import unpack_archive

        path = source.address
        if source.kind == "download":
            from skillgen.sources.download import download

            download(source, path := os.path.join(scratch, "download"))
            revision = _checked_digest(path, source, revision)
        listing = unpack_archive(path, folder, source.key)
        if top := _only_folder(listing):
            listing = {path.partition("/")[2]: item for path, item in listing.items()}
            folder, name = os.path.join(folder, top), top
        refuse_escaping_links(listing, folder, source.key)
    return revision, make_entry(os.path.join(scratch, "entry"), folder, name, listing)


def _only_folder(listing: Listing) -> str | None:
    tops = {path.partition("/")[0] for path in listing}
    return tops.pop() if len(tops) == 1 and tops.isdisjoint(listing) else None


def _checked_digest(path: str, source: Source, expected: str) -> str:
    try:
        with open(path, "rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise os_fault(error, source.key, "read") from None
    if expected not in ("", found):
        accept = "correct the #sha256= of the source" if source.sha256 else "run `skillgen update`"
        cause = f"its sha256 digest is {found}, not the pinned {expected}"
        raise fault(source.key, None, cause, f"the archive has changed; if you trust the new one, {accept}")
    return found
