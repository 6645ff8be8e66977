"""Plans the files that a manifest tracks: the skills of an output folder, and bundles."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from skillgen.errors import Problem
from skillgen.files import tree
from skillgen.files.read import exists
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.loader.resources import held
from skillgen.manifest import (
    ATTRIBUTES,
    MANIFEST,
    MERGE_RULE,
    NOTICES,
    PENDING,
    BundledFile,
    PackVersion,
    Record,
    Recorded,
    Records,
    SkillRecord,
    files_of,
    read_records,
)
from skillgen.markdown.conflict_markers import conflict_line, conflict_sides
from skillgen.model.output import Output
from skillgen.model.skill import SKILL_FILE
from skillgen.writer.disk import Disk, Obstacle, fingerprint
from skillgen.writer.plan import Change, Conflict, Ownership, Plan


def plan_skills(output: Output) -> Plan:
    disk, wanted = Disk(output.folder), output.tree()
    ownership = read_ownership(disk)
    before = ownership.records
    kept = {
        skill_id: record
        for skill_id, record in before.skills.items()
        if not (skill_id in output.skills or output.covers(skill_id, record.pack, record.source))
    }
    notices = output.notices()
    needed = {path for record in kept.values() for path in record.notices}.difference(notices)
    bundled = {path: it for path, it in before.bundled.items() if it.bundle != NOTICES or path in needed}
    known = dict(files_of(record for record in before.skills.values() if record.skill not in kept))
    known |= files_of(record for path, record in before.bundled.items() if path not in bundled)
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
            notices=tuple(sorted(skill.notices)),
        )
        for skill_id, skill in output.skills.items()
    }
    bundled |= {path: BundledFile(path, NOTICES, recorded[path].sha256) for path in notices}
    after = Records(kept | written, bundled, _versions(before, output))
    warnings = _taken_over(before, output)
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
    return plan._replace(changes=changes, records=plan.records._replace(skills=after))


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


def plan_bundle(folder: str, bundle: str, wanted: Tree) -> Plan:
    """Files that an earlier run made under the name `bundle`, and that are not wanted now, are deleted."""
    disk = Disk(folder)
    ownership = read_ownership(disk)
    before = ownership.records.bundled
    others = {path: record for path, record in before.items() if record.bundle != bundle}
    # Line endings count, since a site's index holds the digests of its files as they are served.
    comparison = Comparison(disk, dict(files_of(before.values())), ownership.rivals, exact=True)
    # Sorted, a plugin's manifest is written before its skills, which are then never seen without it.
    changes, recorded = comparison.changes(
        dict(sorted(wanted.items())), sorted(before.keys() - others.keys() - wanted.keys())
    )
    after = others | {path: BundledFile(path, bundle, file.sha256) for path, file in recorded.items()}
    warnings = [
        Problem(
            f"{folder}/{change.path}",
            None,
            f'replaced the file of another bundle, "{others[change.path].bundle}"',
            "give each pack its own --out",
        )
        for change in changes
        if change.path in others
    ]
    if ownership.damage:
        warnings.append(ownership.damage)
    unchanged = len(wanted) - sum(1 for change in changes if change.new)
    return Plan(
        folder, changes, unchanged, ownership, ownership.records._replace(bundled=after), [], warnings
    )


def read_ownership(disk: Disk) -> Ownership:
    """Of several records of one file, the one that matches the disk counts.

    There are several after a merge in git, and after a run that stopped with its next manifest still pending.
    """
    reading = read_records(disk.folder)
    skills: dict[str, SkillRecord] = {}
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
                skills[record.skill] = record._replace(files={**known, **written})
    versions = frozenset(record for record in reading.records if isinstance(record, PackVersion))
    is_pending = exists(os.path.join(disk.folder, PENDING))
    is_settled = not (later or is_pending or reading.damage or reading.is_old_format)
    return Ownership(Records(skills, bundled, versions), dict(rivals), reading.damage, is_settled)


class Comparison(NamedTuple):
    disk: Disk
    known: Mapping[str, Recorded]
    """The owner's files, by path."""
    rivals: Mapping[str, set[str]]
    exact: bool = False
    """Whether a file with other line endings is out of date."""

    def changes(self, wanted: Tree, stale: Iterable[str]) -> tuple[list[Change], dict[str, Recorded]]:
        """What to do, and the record of each wanted file. `stale` files are deleted."""
        changes, records = [], {}
        for path in stale:
            if isinstance(old := self.disk.look(path), File):
                seen = old.digest()
                changes.append(Change("delete", path, None, old, seen, self._conflict(path, old, seen)))
                self.disk.will_go(path)
        for path, new in wanted.items():
            whole = held(new)
            digest, crlf = whole.measure()
            record, recorded = Recorded(digest, new.executable, crlf), self.known.get(path)
            if change := self._change(path, new, record, whole.in_memory):
                changes.append(change)
            # Windows and git's line endings must not show in a manifest that is committed.
            if recorded and tree.IS_WINDOWS and not new.is_bit_known:
                record = record._replace(executable=recorded.executable)
            if recorded and not change and recorded.sha256 == digest and recorded.crlf != crlf:
                record = record._replace(crlf=recorded.crlf)
            records[path] = record
        return changes, records

    def _change(self, path: str, new: File, wanted: Recorded, data: bytes | None) -> Change | None:
        """`data` is what `new` holds, unless that is too large. No change keeps it."""
        old = self.disk.look(path)
        if old is None:
            return Change("create", path, new, None)
        if isinstance(old, Obstacle):
            seen = fingerprint(f"{self.disk.folder}/{old.path}")
            return Change("create", path, new, None, seen, "foreign", old)
        # Comparing bytes is quicker than hashing them.
        is_identical = data is not None and old.size == len(data) and old.read() == data
        seen, crlf = (wanted.sha256, wanted.crlf) if is_identical else old.measure()
        if seen != wanted.sha256:
            return Change("update", path, new, old, seen, self._conflict(path, old, seen, wanted.sha256))
        if self.exact:
            has_old_endings = not is_identical and old.digest(exact=True) != new.digest(exact=True)
        else:
            has_old_endings = path in self.known and self.known[path].crlf == crlf != wanted.crlf
        has_wrong_bit = old.executable != new.executable and not tree.IS_WINDOWS
        return Change("update", path, new, old, seen) if has_old_endings or has_wrong_bit else None

    def _conflict(self, path: str, old: File, seen: str, wanted: str = "") -> Conflict | None:
        """None if the file holds nobody's work."""
        generated = {wanted, *self.rivals.get(path, ())}
        if path in self.known:
            generated.add(self.known[path].sha256)
        # A power cut can leave a file empty or full of zeros. But people also empty a script, to disarm it.
        is_blank = not any(chunk.strip(b"\0") for chunk in old.chunks())
        if seen in generated or (is_blank and (old.size or path not in self.known)):
            return None
        if old.size <= TEXT_BYTES and b"<<<<<<<" in (data := old.read()):
            # Git gives the last line of a side a newline if it has none.
            cut = conflict_sides(data) or ()
            sides = [(side, side.removesuffix(b"\n").removesuffix(b"\r")) for side in cut]
            if sides and all(any(File(it).digest() in generated for it in side) for side in sides):
                return None
            if conflict_line(data):
                return "unmerged"
        return "edited" if path in self.known else "foreign"


def lost_exec_bits(plan: Plan) -> list[Problem]:
    """A warning for each new script, whose commit would differ from one made on another system."""
    if not tree.IS_WINDOWS:
        return []
    cause = "this is a script, and Windows cannot mark it as executable"
    return [
        Problem(f"{plan.folder}/{change.path}", None, cause, "commit it with `git add --chmod=+x`")
        for change in plan.changes
        if change.action == "create" and change.new and change.new.executable
    ]
