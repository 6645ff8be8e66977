"""Which files of a folder are ours. Where records disagree, the file on disk decides between them.

They disagree after a merge in git, and after a run that stopped with its next manifest still pending.
"""

import os
from collections import defaultdict
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Problem
from skillgen.files.read import exists
from skillgen.files.tree import File
from skillgen.manifest.records import (
    PENDING,
    BundledFile,
    Manifest,
    PackVersion,
    Record,
    Records,
    SkillRecord,
    files_of,
    read_records,
)
from skillgen.writer.disk import Disk


class Ownership(NamedTuple):
    records: Records
    rivals: dict[str, set[str]]
    """If any records disagree: by path, every digest that some record gives."""
    damage: Problem | None
    """Set if the manifest may have lost records."""
    is_settled: bool
    """Whether the folder has just these records, in today's format, and nothing pending."""


def read_ownership(disk: Disk) -> Ownership:
    reading = read_records(disk.folder)
    skills: Manifest = {}
    bundled: dict[str, BundledFile] = {}
    later: list[Record] = []
    for record in reading.records:
        if isinstance(record, SkillRecord) and skills.setdefault(record.skill, record) is not record:
            later.append(record)
        if isinstance(record, BundledFile) and bundled.setdefault(record.file, record) is not record:
            later.append(record)
    later += read_records(disk.folder, PENDING).records
    rivals = defaultdict(set)
    for path, file in files_of([*later, *reading.records] if later else ()):
        rivals[path].add(file.sha256)

    def is_on_disk(path: str, sha256: str) -> bool:
        return isinstance(file := disk.look(path), File) and file.digest() == sha256

    for record in later:
        if isinstance(record, BundledFile) and is_on_disk(record.file, record.sha256):
            bundled[record.file] = record
        elif isinstance(record, SkillRecord):
            known = skills[record.skill].files if record.skill in skills else {}
            written = {
                name: file
                for name, file in record.files.items()
                if file != known.get(name) and is_on_disk(f"{record.skill}/{name}", file.sha256)
            }
            if written:
                skills[record.skill] = evolve(record, files=known | written)
    versions = frozenset(record for record in reading.records if isinstance(record, PackVersion))
    is_pending = exists(os.path.join(disk.folder, PENDING))
    is_settled = not (later or is_pending or reading.damage or reading.is_old_format)
    return Ownership(Records(skills, bundled, versions), dict(rivals), reading.damage, is_settled)
