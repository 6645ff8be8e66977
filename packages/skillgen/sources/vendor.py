"""Reads the copies of pinned files that a project keeps in `.skillgen/vendor/`.

Each file there is named by its digest, and so is a source's listing, whose digest the lock holds. So no name,
link or exec bit of a source is on the project's disk, and a file that was changed is simply not found.
"""

import json
import os
import re
from contextlib import suppress
from typing import cast

from skillgen.errors import SkillgenError
from skillgen.files.read import read_bytes
from skillgen.files.tree import File, stored_file
from skillgen.limits import RESOURCE_BYTES
from skillgen.sources.cache import Unpacked, blob_id, listing_in, make_entry
from skillgen.sources.spec import SourceSpec
from skillgen.sources.unpack import ArchiveEntry, Kind, checked_name, refuse_escaping_links, unpack

DIGEST = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def vendored(folder: str, digest: str, is_blob: bool = False) -> File | None:
    """The file with this SHA-256, or this blob id, if the folder has it whole."""
    path = os.path.join(folder, digest)
    if not (folder and DIGEST.fullmatch(digest) and os.path.isfile(path)):
        return None
    file = stored_file(path, os.stat(path))
    return file if digest == (blob_id(file, len(digest)) if is_blob else file.digest(exact=True)) else None


def as_member(name: str, kind: str, file: File) -> ArchiveEntry:
    return ArchiveEntry(name, cast(Kind, kind), file.size, file.chunks)


def restore(folder: str, digest: str, source: SourceSpec, scratch: str) -> tuple[Unpacked, bool] | None:
    """An entry in `scratch` for the listing with this digest, and whether it is partial, as a commit's is.

    The lock may be anyone's, so what the listing says is checked as an archive would be.
    """
    if not vendored(folder, digest):
        return None
    with suppress(SkillgenError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        stored = json.loads(read_bytes(os.path.join(folder, digest), RESOURCE_BYTES))
        name, listing = stored["name"], listing_in(stored)
        is_partial = "blobs" in stored and source.kind == "git"
        if not checked_name(name, source.key) or re.search(r"[/\\]", name):
            return None
        members = []
        for path, (kind, value) in listing.items():
            if kind == "link":
                members.append(as_member(path, kind, File(os.fsencode(value))))
            elif not DIGEST.fullmatch(value):
                return None
            elif not is_partial:
                if not (file := vendored(folder, value)):
                    return None
                members.append(as_member(path, kind, file))
        top = os.path.join(scratch, "vendored")
        unpack(() if is_partial else members, top, source.key)
        if source.kind != "git":
            refuse_escaping_links(listing, top, source.key)
        return make_entry(os.path.join(scratch, "kept"), top, name, listing, is_partial), is_partial
    return None
