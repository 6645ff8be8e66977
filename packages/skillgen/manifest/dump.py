"""Lays a manifest out so that git can merge it.

Git merges two changes only if an untouched line parts them. So each record is one line, with a heading above
it and a blank line below it. Every record ends in a comma, which the closing "end" allows.
"""

import json
from typing import Any

from attrs import fields

from skillgen.files.tree import File
from skillgen.manifest.records import MANIFEST, Records

FORMAT = 2
ATTRIBUTES = ".gitattributes"
MERGE_RULE = File(f"# Written by skillgen.\n/{MANIFEST} merge=union\n".encode())
"""No layout parts two records that are added at the same place. This tells git to keep both."""


def dump_manifest(records: Records) -> File:
    encode = json.JSONEncoder(check_circular=False, default=_without_defaults).encode
    lines = ["{", f'  "format": {FORMAT},', '  "records": [']
    for record in records:
        kind = fields(type(record))[0].name
        lines += [f"    {encode(f'{kind} {getattr(record, kind)}')},", f"    {encode(record)},", ""]
    return File("\n".join([*lines, '    "end"', "  ]", "}", ""]).encode())


def _without_defaults(record: Any) -> dict[str, Any]:
    return {
        it.name: value for it in fields(type(record)) if (value := getattr(record, it.name)) != it.default
    }
