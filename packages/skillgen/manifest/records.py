"""What `.skillgen-manifest.json` says: which files of an output folder are ours, and who made each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import Factory, evolve, field, frozen

from skillgen.errors import Problem
from skillgen.files.read import exists, read_bytes
from skillgen.files.walk import entries_of
from skillgen.limits import RESOURCE_BYTES

OWN_PREFIX = ".skillgen-"
MANIFEST = ".skillgen-manifest.json"
PENDING = ".skillgen-pending.json"
"""The next manifest. It is written before any other file is, and renamed once all are."""


@frozen
class Recorded:
    sha256: str
    """Of the file, with the CRLF of text counted as LF."""
    executable: bool = False
    crlf: bool = False
    """Whether the pack's own file has CRLF, which tells its change of line endings from git's."""


@frozen
class SkillRecord:
    skill: str
    pack: str
    source: str = ""
    """Tells apart packs that do not name themselves; a digest, so that no path or URL is given away."""
    triggers: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    files: dict[str, Recorded] = field(kw_only=True)
    """By their paths in the skill's folder."""


@frozen
class BundledFile:
    file: str
    bundle: str
    sha256: str


@frozen(order=True)
class PackVersion:
    """Kept apart from the skills, so that a new version changes one line and not all."""

    pack: str
    version: str
    source: str = ""


Record = SkillRecord | BundledFile | PackVersion
Manifest = dict[str, SkillRecord]
"""By skill id."""


@frozen
class Records:
    """A whole manifest."""

    skills: Manifest = Factory(dict)
    bundled: dict[str, BundledFile] = Factory(dict)
    versions: frozenset[PackVersion] = frozenset()

    def __iter__(self) -> Iterator[Record]:
        """In the order of the file. The version of a pack that has no skill here is left out."""
        packs = {(record.pack, record.source) for record in self.skills.values()}
        yield from sorted(it for it in self.versions if (it.pack, it.source) in packs)
        yield from (self.skills[skill_id] for skill_id in sorted(self.skills))
        yield from (self.bundled[path] for path in sorted(self.bundled))

    def with_digest(self, path: str, sha256: str, crlf: bool) -> "Records":
        if path in self.bundled:
            return evolve(self, bundled=self.bundled | {path: evolve(self.bundled[path], sha256=sha256)})
        skill_id, _, name = path.partition("/")
        record = self.skills[skill_id]
        files = record.files | {name: evolve(record.files[name], sha256=sha256, crlf=crlf)}
        return evolve(self, skills=self.skills | {skill_id: evolve(record, files=files)})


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


def read_records(folder: str, name: str = MANIFEST) -> Reading:
    if not exists(path := os.path.join(folder, name)):
        return Reading()
    from skillgen.manifest.parse import parse_manifest

    return parse_manifest(read_bytes(path, RESOURCE_BYTES), path)


def read_manifest(folder: str, name: str = MANIFEST) -> Manifest:
    """The skills that skillgen wrote to a folder, as far as its manifest can be read."""
    return read_records(folder, name).skills


def generated_ids(folder: str) -> set[str]:
    """The skills that are ours in a folder, those of an interrupted run included.

    If the manifest is damaged, every name in the folder counts, so that output is never read as a source.
    """
    reading = read_records(folder)
    ids = {*reading.skills, *read_manifest(folder, PENDING)}
    return ids | {entry.name for entry in entries_of(folder)} if reading.damage else ids
