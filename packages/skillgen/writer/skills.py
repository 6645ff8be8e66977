"""Plans the skills of an output folder. Writes nothing."""

import os
import re
from collections.abc import Collection

from attrs import evolve

from skillgen.errors import Problem
from skillgen.files.tree import File, Tree
from skillgen.manifest.dump import ATTRIBUTES, MERGE_RULE
from skillgen.manifest.records import MANIFEST, PackVersion, Records, SkillRecord, files_of
from skillgen.model.output import Output
from skillgen.model.skill import SKILL_FILE
from skillgen.writer.compare import Comparison
from skillgen.writer.conflicts import reformatted
from skillgen.writer.disk import Disk, fingerprint
from skillgen.writer.ownership import read_ownership
from skillgen.writer.plan import Change, Plan


def plan_skills(output: Output) -> Plan:
    disk, wanted = Disk(output.folder), output.tree()
    ownership = read_ownership(disk)
    before = ownership.records
    kept = {
        skill_id: record
        for skill_id, record in before.skills.items()
        if not (skill_id in output.skills or output.covers(skill_id, record.pack, record.source))
    }
    known = dict(files_of(record for record in before.skills.values() if record.skill not in kept))
    stale = [path for path in known if path not in wanted]
    changes, recorded = Comparison(disk, known, ownership.rivals).changes(wanted, stale)
    written = {
        skill_id: SkillRecord(
            skill_id,
            skill.owner.name,
            skill.owner.source,
            skill.triggers,
            skill.roles,
            files={name: recorded[f"{skill_id}/{name}"] for name in sorted(skill.files)},
        )
        for skill_id, skill in output.skills.items()
    }
    after = Records(kept | written, before.bundled, _versions(before, output))
    warnings = _taken_over(before, output)
    if formatted := [change.path for change in changes if change.conflict == "formatted"]:
        warnings.append(reformatted(output.folder, formatted))
    if ownership.damage:
        warnings += [ownership.damage, *_unplaced(disk, {*before.skills, *written})]
    downgrades = _downgrades(before, output) if changes and not ownership.damage else []
    unchanged = len(wanted) - sum(1 for change in changes if change.new)
    return Plan(output.folder, changes, unchanged, ownership, after, downgrades, warnings)


def plan_exactly(folder: str, wanted: Tree) -> Plan:
    """Line endings count, and every other file is to be deleted, whoever wrote it. No manifest is kept."""
    disk = Disk(folder)
    changes, _ = Comparison(disk, {}, {}, exact=True).changes(wanted, ())
    unchanged = len(wanted) - len(changes)
    for path in sorted(set(disk.files()) - wanted.keys() - {MANIFEST}):
        old, seen = disk.look(path), fingerprint(f"{folder}/{path}")
        if (path, seen) != (ATTRIBUTES, MERGE_RULE.digest()):
            changes.append(
                Change("delete", path, None, old if isinstance(old, File) else None, seen, "foreign")
            )
    return Plan(folder, changes, unchanged)


def sparing(plan: Plan, skills: Collection[str]) -> Plan:
    """These skills keep their files and their records."""
    after = {skill_id: record for skill_id, record in plan.after.items() if skill_id not in skills}
    after |= {skill_id: record for skill_id, record in plan.before.items() if skill_id in skills}
    changes = [change for change in plan.changes if change.skill_id not in skills]
    return evolve(plan, changes=changes, records=evolve(plan.records, skills=after))


def _versions(before: Records, output: Output) -> frozenset[PackVersion]:
    now = {(it.owner.name, it.owner.source): it.owner.version for it in output.skills.values()}
    others = frozenset(it for it in before.versions if (it.pack, it.source) not in now)
    return others | {PackVersion(pack, version, source) for (pack, source), version in now.items() if version}


def _taken_over(before: Records, output: Output) -> list[Problem]:
    loaded = {(owner.name, owner.source) for owner in output.owners}
    return [
        Problem(
            f"{output.folder}/{skill_id}",
            None,
            f'the pack "{skill.owner.name}" takes this skill over from another pack, "{record.pack}"',
            "to have both checked together, name both in one run",
        )
        for skill_id, record in before.skills.items()
        if not output.is_whole
        and (skill := output.skills.get(skill_id))
        and (record.pack, record.source) not in loaded
    ]


def _unplaced(disk: Disk, placed: Collection[str]) -> list[Problem]:
    cause = "left alone: the damaged manifest does not tell whether skillgen wrote this skill"
    fix = "delete it if it is a generated skill that you no longer want"
    return [
        Problem(f"{disk.folder}/{name}", None, cause, fix)
        for name in disk.names
        if name not in placed and isinstance(disk.look(f"{name}/{SKILL_FILE}"), File)
    ]


def _downgrades(before: Records, output: Output) -> list[Problem]:
    return [
        Problem(
            os.path.join(output.folder, MANIFEST),
            None,
            f'these skills were written by "{it.pack}" {it.version}, '
            f"and this run has the older {owner.version}",
            "update the pack, or pass --force to go back",
        )
        for it in sorted(before.versions)
        for owner in output.owners
        if (it.pack, it.source) == (owner.name, owner.source)
        and it.version != owner.version
        and not owner.is_pinned
        and _is_older(owner.version, it.version)
    ]


def _is_older(version: str, than: str) -> bool:
    from packaging.version import InvalidVersion, Version

    try:
        return Version(version) < Version(than)
    except InvalidVersion:
        # Such as 1.0.0-SNAPSHOT, whose numbers can still be compared.
        ours, theirs = (re.match(r"v?([0-9]{1,18}(?:\.[0-9]{1,18})*)", text) for text in (version, than))
        return bool(ours and theirs and Version(ours[1]) < Version(theirs[1]))
