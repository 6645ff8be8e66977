"""The `.skillgen-manifest.json` of an output folder: which of its files are ours, and who made each.

Git merges two changes only if an untouched line parts them. So each record is one line, with a heading above
it and a blank line below it. Every record ends in a comma, which the closing "end" allows.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from skillgen.errors import Problem, fault
from skillgen.files.source import DISK, Source
from skillgen.files.tree import File
from skillgen.limits import RESOURCE_BYTES
from skillgen.model.names import is_id

OWN_PREFIX = ".skillgen-"
MANIFEST = ".skillgen-manifest.json"
PENDING = ".skillgen-pending.json"
"""The next manifest. It is written before any other file is, and renamed once all are."""
NOTICES = ".skillgen-licenses"
"""The folder for the licences and notices of fetched sources, and the `bundle` in their records."""

_UNREADABLE = (AttributeError, KeyError, RecursionError, TypeError, ValueError)
_FIX = "the next run that writes to this folder mends it, from the records that can be read"
_DIGEST = r'"[0-9a-f]{64}"'
_ESCAPES = re.compile(r"(?:^|/)[. ]*(?:/|\Z)|[\\:\x00]")

FORMAT = 2
ATTRIBUTES = ".gitattributes"
MERGE_RULE = File(f"# Written by skillgen.\n/{MANIFEST} merge=union\n".encode())
"""No layout parts two records that are added at the same place. This tells git to keep both."""


class Recorded(NamedTuple):
    sha256: str
    """Of the file, with the CRLF of text counted as LF."""
    executable: bool = False
    crlf: bool = False
    """Whether the pack's own file has CRLF, which tells its change of line endings from git's."""


class SkillRecord(NamedTuple):
    skill: str
    pack: str
    source: str = ""
    """Tells apart packs that do not name themselves; a digest, so that no path or URL is given away."""
    triggers: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    files: Mapping[str, Recorded] = {}
    """By their paths in the skill's folder."""
    notices: tuple[str, ...] = ()
    """The paths of the licences and notices that came with it. Each stays while some skill names it."""


class BundledFile(NamedTuple):
    file: str
    bundle: str
    sha256: str


class PackVersion(NamedTuple):
    """Kept apart from the skills, so that a new version changes one line and not all."""

    pack: str
    version: str
    source: str = ""


Record = SkillRecord | BundledFile | PackVersion
Manifest = Mapping[str, SkillRecord]
"""By skill id."""


class Records(NamedTuple):
    """A whole manifest."""

    skills: Mapping[str, SkillRecord] = {}
    bundled: Mapping[str, BundledFile] = {}
    versions: frozenset[PackVersion] = frozenset()

    def in_order(self) -> Iterator[Record]:
        """As in the file. The version of a pack that has no skill here is left out."""
        packs = {(record.pack, record.source) for record in self.skills.values()}
        yield from sorted(it for it in self.versions if (it.pack, it.source) in packs)
        yield from (self.skills[skill_id] for skill_id in sorted(self.skills))
        yield from (self.bundled[path] for path in sorted(self.bundled))

    def with_digest(self, path: str, sha256: str, crlf: bool) -> "Records":
        if path in self.bundled:
            return self._replace(bundled={**self.bundled, path: self.bundled[path]._replace(sha256=sha256)})
        skill_id, _, name = path.partition("/")
        record = self.skills[skill_id]
        files = {**record.files, name: record.files[name]._replace(sha256=sha256, crlf=crlf)}
        return self._replace(skills={**self.skills, skill_id: record._replace(files=files)})


def files_of(records: Iterable[Record]) -> Iterator[tuple[str, Recorded]]:
    """Each file, with its path in the output folder."""
    for record in records:
        if isinstance(record, SkillRecord):
            yield from ((f"{record.skill}/{name}", file) for name, file in record.files.items())
        elif isinstance(record, BundledFile):
            yield record.file, Recorded(record.sha256)


class Reading(NamedTuple):
    """What could be read of a manifest. After a merge in git, a skill or a file may have several records."""

    records: Sequence[Record] = ()
    damage: Problem | None = None
    """A warning, if records may have been lost."""
    is_old_format: bool = False

    @property
    def skills(self) -> Manifest:
        return {record.skill: record for record in self.records if isinstance(record, SkillRecord)}


def read_records(folder: str, name: str = MANIFEST, source: Source = DISK) -> Reading:
    if source.kind(path := os.path.join(folder, name)) == "nothing":
        return Reading()

    return parse_manifest(source.read_bytes(path, RESOURCE_BYTES), path)


def read_manifest(folder: str, name: str = MANIFEST, source: Source = DISK) -> Manifest:
    """The skills that skillgen wrote to a folder, as far as its manifest can be read."""
    return read_records(folder, name, source).skills


def generated_ids(folder: str, source: Source = DISK) -> set[str]:
    """The skills that are ours in a folder, those of an interrupted run included.

    If the manifest is damaged, every name in the folder counts, so that output is never read as a source.
    """
    reading = read_records(folder, MANIFEST, source)
    ids = {*reading.skills, *read_manifest(folder, PENDING, source)}
    return ids | {entry.name for entry in source.entries(folder)} if reading.damage else ids


def parse_manifest(data: bytes, path: str) -> Reading:
    text = data.decode("utf-8-sig", errors="replace")
    for number in re.findall(r'"format": ?([0-9]{1,9})\b', text):
        if int(number) > FORMAT:
            cause = f"manifest format {number} is not known to this skillgen, which reads up to {FORMAT}"
            raise fault(path, 1, cause, "upgrade skillgen")
    try:
        raw = json.loads(text)
        is_old = raw["format"] == 1
        if is_old:
            from skillgen.migrate.manifest import records_in

            raw["records"] = records_in(raw)
        items = list(raw["records"])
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
        triggers, roles, notices = (
            tuple(map(str, raw.get(key, ()))) for key in ("triggers", "roles", "notices")
        )
        files = {
            name: Recorded(str(file["sha256"]), bool(file.get("executable")), bool(file.get("crlf")))
            for name, file in raw["files"].items()
        }
        if is_id(raw["skill"]) and all(map(_is_safe, files)):
            return SkillRecord(raw["skill"], str(raw["pack"]), source, triggers, roles, files, notices)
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


def _salvaged(text: str) -> Iterator[dict[str, Any]]:
    """Each record that is whole. One starts a line, even if a formatter has spread it over several."""
    decoder = json.JSONDecoder()
    for part in re.split(r"(?m)^[ \t]*(?=\{)", text):
        with suppress(*_UNREADABLE):
            yield decoder.raw_decode(part)[0]
    from skillgen.migrate.manifest import records_on

    for line in (it for it in text.split("\n") if re.search(_DIGEST, it)):
        with suppress(*_UNREADABLE):
            yield from records_on(line)


def dump_manifest(records: Records) -> File:
    encode = json.JSONEncoder(check_circular=False).encode
    lines = ["{", f'  "format": {FORMAT},', '  "records": [']
    for record in records.in_order():
        values = _without_defaults(record)
        if isinstance(record, SkillRecord):
            values["files"] = {name: _without_defaults(file) for name, file in record.files.items()}
        heading = f"{record._fields[0]} {record[0]}"
        lines += [f"    {encode(heading)},", f"    {encode(values)},", ""]
    return File("\n".join([*lines, '    "end"', "  ]", "}", ""]).encode())


def _without_defaults(record: Record | Recorded) -> dict[str, Any]:
    defaults = record._field_defaults
    return {name: it for name, it in zip(record._fields, record, strict=True) if it != defaults.get(name)}
