"""Which files of a folder `bundle` made.

The list stands in the folder's `.skillgen-manifest.json`, because the loader never takes a folder with that
file for a skill's resources.
"""

import json
import os
import re
from typing import NamedTuple

from skillgen.errors import fault
from skillgen.files.read import decode, read_bytes
from skillgen.files.tree import File
from skillgen.limits import RESOURCE_BYTES
from skillgen.manifest.records import FORMAT, MANIFEST, parse_manifest

_ESCAPES = re.compile(r"(?:^|/)[. ]*(?:/|\Z)|[\\:\x00]")


class Made(NamedTuple):
    bundle: str
    digests: tuple[str, ...]
    """One; or the old and the new while a run is replacing the file."""


Ledger = dict[str, Made]


def read_ledger(folder: str) -> Ledger:
    path = os.path.join(folder, MANIFEST)
    if not os.path.lexists(path):
        return {}
    data = read_bytes(path, RESOURCE_BYTES)
    if parse_manifest(data, path):
        raise fault(folder, None, "`skillgen emit` writes to this folder", "give the bundle another --out")
    try:
        ledger = {
            name: Made(str(bundle), tuple(map(str, digests)))
            for name, (bundle, *digests) in json.loads(decode(data, path)).get("bundled", {}).items()
        }
        if outside := next(filter(_ESCAPES.search, ledger), None):
            raise ValueError(f'"{outside}" is not a path inside the folder')
    except (AttributeError, TypeError, ValueError) as error:
        fix = "restore it from git, or bundle into an empty folder"
        raise fault(path, 1, f"the manifest is damaged: {error}", fix) from None
    return ledger


def ledger_file(ledger: Ledger) -> File:
    """Sorted, one file a line."""
    encode = json.JSONEncoder(check_circular=False).encode
    lines = ",\n".join(
        f"    {encode(path)}: {encode([made.bundle, *made.digests])}" for path, made in sorted(ledger.items())
    )
    return File(
        f'{{\n  "format": {FORMAT},\n  "skills": {{}},\n  "bundled": {{\n{lines}\n  }}\n}}\n'.encode()
    )
