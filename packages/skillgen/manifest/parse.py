"""Reads a manifest of any format so far, or what is left of one that is conflicted or cut short."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skillgen.errors import Problem, fault
from skillgen.manifest.dump import FORMAT
from skillgen.manifest.records import BundledFile, PackVersion, Reading, Record, Recorded, SkillRecord
from skillgen.model.names import is_id

_UNREADABLE = (AttributeError, KeyError, RecursionError, TypeError, ValueError)
_FIX = "the next run that writes to this folder mends it, from the records that can be read"
_DIGEST = r'"[0-9a-f]{64}"'
_ESCAPES = re.compile(r"(?:^|/)[. ]*(?:/|\Z)|[\\:\x00]")


def parse_manifest(data: bytes, path: str) -> Reading:
    text = data.decode("utf-8-sig", errors="replace")
    for number in re.findall(r'"format": ?([0-9]{1,9})\b', text):
        if int(number) > FORMAT:
            cause = f"manifest format {number} is not known to this skillgen, which reads up to {FORMAT}"
            raise fault(path, 1, cause, "upgrade skillgen")
    try:
        raw = json.loads(text)
        is_old = raw["format"] == 1
        items = list(_upgraded(raw["skills"]) if is_old else raw["records"])
        items += _upgraded(raw.get("bundled", {}))
        is_damaged = False
    except _UNREADABLE:
        items, is_old, is_damaged = list(_salvaged(text)), False, True
    records = []
    for item in items:
        try:
            if not isinstance(item, str):
                records.append(_record(item))
        except _UNREADABLE:
            is_damaged = True
    damage = Problem(path, None, "the manifest is damaged or conflicted", _FIX) if is_damaged else None
    return Reading(records, damage, is_old)


def _record(raw: dict[str, Any]) -> Record:
    """Written out, because importing cattrs would add a sixth to the time of a small rerun."""
    source = str(raw.get("source", ""))
    if "skill" in raw:
        triggers, roles = (tuple(map(str, raw.get(key, ()))) for key in ("triggers", "roles"))
        files = {
            name: Recorded(str(file["sha256"]), bool(file.get("executable")), bool(file.get("crlf")))
            for name, file in raw["files"].items()
        }
        if is_id(raw["skill"]) and all(map(_is_safe, files)):
            return SkillRecord(raw["skill"], str(raw["pack"]), source, triggers, roles, files=files)
    elif "file" in raw:
        if _is_safe(raw["file"]):
            return BundledFile(raw["file"], str(raw["bundle"]), str(raw["sha256"]))
    else:
        return PackVersion(str(raw["pack"]), str(raw["version"]), source)
    raise ValueError("a path leads out of the folder")


def _is_safe(path: str) -> bool:
    """Whether it stays inside the folder. Raises ValueError if no file can have that name."""
    path.encode(errors="surrogateescape")
    return not _ESCAPES.search(path)


def _upgraded(entries: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The skills, or the bundled files, of format 1."""
    for key, entry in entries.items():
        if isinstance(entry, list):
            yield from ({"file": key, "bundle": entry[0], "sha256": digest} for digest in entry[1:])
        else:
            yield entry | {"skill": key}
            if entry["version"]:
                yield {name: entry[name] for name in ("pack", "version", "source")}


def _salvaged(text: str) -> Iterator[dict[str, Any]]:
    """Each record that is whole. One starts a line, even if a formatter has spread it over several."""
    decoder = json.JSONDecoder()
    for part in re.split(r"(?m)^[ \t]*(?=\{)", text):
        with suppress(*_UNREADABLE):
            yield decoder.raw_decode(part)[0]
    # In format 1, each is a key and its value, on one line.
    for line in (it for it in text.split("\n") if re.search(_DIGEST, it)):
        with suppress(*_UNREADABLE):
            yield from _upgraded(decoder.raw_decode(f"{{{line.strip().removesuffix(',')}}}")[0])
