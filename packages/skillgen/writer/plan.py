"""Compares the manifest, the disk and a new render, and decides what to do. Writes nothing."""

import os
import re
from typing import Literal

from attrs import evolve, frozen

from skillgen.errors import Problem
from skillgen.files.read import exists
from skillgen.files.tree import File
from skillgen.manifest.records import MANIFEST, PENDING, Manifest, Recorded, SkillRecord, read_manifest
from skillgen.model.output import Output
from skillgen.writer.disk import Disk, Obstacle


@frozen
class Change:
    action: Literal["create", "update", "delete"]
    path: str
    """Relative to the output folder."""
    new: File | None
    old: File | None
    conflict: Literal["edited", "foreign"] | None = None
    """Set when the change would destroy something that skillgen did not write."""
    obstacle: Obstacle | None = None


@frozen
class Plan:
    folder: str
    changes: list[Change]
    unchanged: int
    before: Manifest
    after: Manifest
    unfinished: Manifest | None
    """What an interrupted run was writing. `before` already has the part of it that reached the disk."""
    downgrades: list[Problem]
    warnings: list[Problem]


def make_plan(output: Output, exact: bool = False) -> Plan:
    """With `exact`, line endings count and every file that is not rendered is to be deleted."""
    disk = Disk(output.folder)
    before, unfinished = ({}, None) if exact else _owned(disk)
    loaded = {(owner.name, owner.source) for owner in output.owners}
    changes: list[Change] = []
    after: Manifest = {}
    warnings = []
    for skill_id, entry in before.items():
        skill = output.skills.get(skill_id)
        is_ours = output.is_whole or (entry.pack, entry.source) in loaded
        if not (skill or output.covers(skill_id, entry.pack, entry.source)):
            after[skill_id] = entry
            continue
        if skill and not is_ours:
            cause = f'the pack "{skill.owner.name}" takes this skill over from another pack, "{entry.pack}"'
            warnings.append(
                Problem(
                    f"{output.folder}/{skill_id}",
                    None,
                    cause,
                    "to have both checked together, name both in one run",
                )
            )
        for name, recorded in entry.files.items():
            if not (skill and name in skill.files) and isinstance(
                old := disk.look(path := f"{skill_id}/{name}"), File
            ):
                changes.append(
                    Change("delete", path, None, old, None if old.digest() == recorded.sha256 else "edited")
                )
                disk.will_go(path)
    unchanged = 0
    for skill_id, skill in output.skills.items():
        known = before[skill_id].files if skill_id in before else {}
        files = {}
        for name, new in skill.files.items():
            digest, crlf = new.measure(exact)
            files[name] = record = Recorded(digest, new.executable, crlf)
            change = _compare(disk, f"{skill_id}/{name}", new, record, known.get(name), exact)
            if change:
                changes.append(change)
            else:
                unchanged += 1
        after[skill_id] = SkillRecord(
            skill.owner.name, skill.owner.source, skill.owner.version, skill.triggers, skill.roles, files
        )
    if exact:
        changes += _extras(disk, output)
    downgrades = _downgrades(before, output) if changes else []
    return Plan(output.folder, changes, unchanged, before, after, unfinished, downgrades, warnings)


def _compare(
    disk: Disk, path: str, new: File, wanted: Recorded, recorded: Recorded | None, exact: bool
) -> Change | None:
    old = disk.look(path)
    if old is None:
        return Change("create", path, new, None)
    if isinstance(old, Obstacle):
        return Change("create", path, new, None, "foreign", old)
    # Comparing bytes is quicker than hashing them.
    is_identical = isinstance(new.data, bytes) and old.size == len(new.data) and old.read() == new.data
    on_disk, crlf = (wanted.sha256, wanted.crlf) if is_identical else old.measure(exact)
    if on_disk == wanted.sha256:
        has_old_endings = recorded is not None and recorded.crlf == crlf != wanted.crlf
        same_bit = old.executable == new.executable or os.name == "nt"
        return None if same_bit and not has_old_endings else Change("update", path, new, old)
    conflict: Literal["edited", "foreign"] = "edited" if recorded else "foreign"
    return Change("update", path, new, old, None if recorded and recorded.sha256 == on_disk else conflict)


def _owned(disk: Disk) -> tuple[Manifest, Manifest | None]:
    """The manifest, brought up to date with whatever an interrupted run got as far as writing."""
    manifest = read_manifest(disk.folder)
    if not exists(os.path.join(disk.folder, PENDING)):
        return manifest, None
    unfinished = read_manifest(disk.folder, PENDING)
    for skill_id, entry in unfinished.items():
        known = manifest[skill_id].files if skill_id in manifest else {}
        written = {
            name: record
            for name, record in entry.files.items()
            if record != known.get(name)
            and isinstance(file := disk.look(f"{skill_id}/{name}"), File)
            and file.digest() == record.sha256
        }
        if written:
            manifest[skill_id] = evolve(entry, files=known | written)
    return manifest, unfinished


def _extras(disk: Disk, output: Output) -> list[Change]:
    rendered = output.tree()
    extras = []
    for path in sorted(disk.files()):
        if path != MANIFEST and path not in rendered:
            old = disk.look(path)
            extras.append(Change("delete", path, None, old if isinstance(old, File) else None, "foreign"))
    return extras


def _downgrades(before: Manifest, output: Output) -> list[Problem]:
    written = sorted({(entry.pack, entry.source, entry.version) for entry in before.values()})
    return [
        Problem(
            os.path.join(output.folder, MANIFEST),
            None,
            f'these skills were written by "{name}" {version}, and this run has the older {owner.version}',
            "update the pack, or pass --force to go back",
        )
        for name, source, version in written
        for owner in output.owners
        if (name, source) == (owner.name, owner.source)
        and version != owner.version
        and _is_older(owner.version, version)
    ]


def _is_older(version: str, than: str) -> bool:
    from packaging.version import InvalidVersion, Version

    try:
        return Version(version) < Version(than)
    except InvalidVersion:
        # Such as 1.0.0-SNAPSHOT, whose numbers can still be compared.
        ours, theirs = (re.match(r"v?([0-9]{1,18}(?:\.[0-9]{1,18})*)", text) for text in (version, than))
        return bool(ours and theirs and Version(ours[1]) < Version(theirs[1]))
