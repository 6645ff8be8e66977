"""Reads manifest format 1, which had a mapping of skills and one of bundled files."""

import json
from collections.abc import Iterator
from typing import Any


def records_in(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return [*_records_of(manifest["skills"]), *_records_of(manifest.get("bundled", {}))]


def _records_of(entries: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key, entry in entries.items():
        if isinstance(entry, list):
            yield from ({"file": key, "bundle": entry[0], "sha256": digest} for digest in entry[1:])
        else:
            yield entry | {"skill": key}
            if entry["version"]:
                yield {name: entry[name] for name in ("pack", "version", "source")}


def records_on(line: str) -> Iterator[dict[str, Any]]:
    """For a damaged manifest. Each entry was a key and its value, on one line."""
    return _records_of(json.JSONDecoder().raw_decode(f"{{{line.strip().removesuffix(',')}}}")[0])
