"""Finds what the user changed in the output folders."""

import os
from collections.abc import Collection, Sequence

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.files.walk import JUNK
from skillgen.limits import TEXT_BYTES
from skillgen.manifest.records import OWN_PREFIX, SkillRecord
from skillgen.markdown.conflict_markers import refuse_conflict
from skillgen.model.output import Output
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
from skillgen.trust.secrets import secret_kind
from skillgen.writer.disk import Disk
from skillgen.writer.plan import Change, Plan

_EDITORS_LEFTOVERS = ("~", ".swp", ".swo", ".orig", ".rej", ".bak")


@frozen
class Copy:
    """One skill as it stands in one output folder."""

    folder: str
    id: str
    target: Target
    entry: SkillRecord | None
    files: Tree
    changed: dict[str, str]
    """The files that are not as skillgen wrote them, each with its digest."""

    def path(self, name: str = SKILL_FILE) -> str:
        return f"{self.folder}/{self.id}/{name}"

    def recorded(self, name: str) -> str | None:
        """The digest of a file as it was last generated."""
        return self.entry.files[name].sha256 if self.entry and name in self.entry.files else None


def skill_of(change: Change) -> str:
    return change.path.partition("/")[0]


def edited_skills(plans: Sequence[Plan]) -> set[str]:
    """Those that may have edits. A file that was only made executable is no conflict for `emit`."""
    return {
        skill_of(change)
        for plan in plans
        for change in plan.changes
        if change.conflict or (change.old and change.new and change.old.executable > change.new.executable)
    }


def find_copies(
    outputs: Sequence[Output], plans: Sequence[Plan], ids: Collection[str], report: Report
) -> dict[str, list[Copy]]:
    copies: dict[str, list[Copy]] = {skill_id: [] for skill_id in sorted(ids)}
    for output, plan in zip(outputs, plans, strict=True):
        disk = Disk(plan.folder)
        conflicts = {change.path for change in plan.changes if change.conflict}
        for change in plan.changes:
            if change.obstacle and skill_of(change) in ids:
                cause = f"a {change.obstacle.kind} is in the way, and only files can be adopted"
                fix = "move it away, or drop it with `skillgen emit --force`, which saves a copy"
                report.error(f"{plan.folder}/{change.obstacle.path}", None, cause, fix)
        for skill_id, found in copies.items():
            folder = f"{plan.folder}/{skill_id}"
            if os.path.isdir(folder) and not os.path.islink(folder):
                rendered = output.skills[skill_id].files if skill_id in output.skills else {}
                copy = Copy(plan.folder, skill_id, output.target, plan.before.get(skill_id), {}, {})
                found.append(_filled(copy, disk, rendered, conflicts, report))
    return copies


def _filled(copy: Copy, disk: Disk, rendered: Tree, conflicts: set[str], report: Report) -> Copy:
    files, changed = {}, {}
    # Some mounts call every file executable.
    page = disk.look(f"{copy.id}/{SKILL_FILE}")
    has_modes = os.name != "nt" and not (isinstance(page, File) and page.executable)
    for path in sorted(disk.files(f"{copy.id}/")):
        name, file = path.partition("/")[2], disk.look(path)
        record = copy.entry.files.get(name) if copy.entry else None
        is_new = not record and name not in rendered
        if is_new and not _belongs(name, file, copy.path(name), report):
            continue
        if isinstance(file, File):
            files[name] = file if has_modes else evolve(file, executable=bool(record and record.executable))
            # A lost exec bit alone is drift, which is repaired; a bit that was set is the user's doing.
            gained_bit = record and files[name].executable and not record.executable
            if is_new or gained_bit or path in conflicts:
                changed[name] = file.digest()
                if file.size <= TEXT_BYTES:
                    with report.collecting():
                        refuse_conflict(file.read(), copy.path(name))
    return evolve(copy, files=files, changed=changed)


def _belongs(name: str, file: object, path: str, report: Report) -> bool:
    """Whether a file that the user put into a skill's folder is part of the skill."""
    steps = name.split("/")
    if name.endswith(_EDITORS_LEFTOVERS) or any(s in JUNK or s.startswith((OWN_PREFIX, "._")) for s in steps):
        return False
    kind = secret_kind(path, file.size) if isinstance(file, File) else "not a regular file"
    if kind:
        report.warn(path, None, f"not adopted: it is {kind}", "it stays where it is")
    return not kind
