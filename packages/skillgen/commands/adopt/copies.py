"""Finds what the user changed in the output folders."""

import os
from collections.abc import Collection, Iterable, Sequence

from attrs import evolve, frozen

from skillgen.commands.adopt.history import sides_of_conflict, was_generated
from skillgen.errors import Report
from skillgen.files.git import ignored_by_git
from skillgen.files.read import JUNK, check_size
from skillgen.files.secret_scan import secrets_in
from skillgen.files.secrets import is_editor_file, secret_kind
from skillgen.files.tree import File, Tree
from skillgen.limits import RESOURCE_BYTES
from skillgen.manifest import OWN_PREFIX, PENDING, SkillRecord, files_of, read_manifest
from skillgen.markdown.conflict_markers import conflict_problem
from skillgen.merge.placed import OPENS_CONFLICT
from skillgen.model.output import Output
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
from skillgen.overlays.base import is_text, lines_in
from skillgen.sources.as_committed import has_shebang
from skillgen.writer.disk import Disk
from skillgen.writer.plan import Plan


@frozen
class Copy:
    """One skill as it stands in one output folder."""

    folder: str
    id: str
    target: Target
    record: SkillRecord | None
    files: Tree
    changed: dict[str, str]
    """The files that are not as skillgen wrote them, each with its digest."""
    deleted: frozenset[str] = frozenset()

    @property
    def is_edited(self) -> bool:
        return bool(self.changed or self.deleted)

    def path(self, name: str = SKILL_FILE) -> str:
        return f"{self.folder}/{self.id}/{name}"

    def recorded(self, name: str) -> str | None:
        """The digest of a file as it was last generated."""
        return self.record.files[name].sha256 if self.record and name in self.record.files else None


def edited_skills(plans: Sequence[Plan]) -> set[str]:
    """Those that may have edits. A file that was deleted or made executable is no conflict for `emit`."""
    return {
        change.skill_id
        for plan in plans
        for change in plan.changes
        if change.conflict
        or (change.old and change.new and change.old.executable > change.new.executable)
        or (not change.old and change.skill_id in plan.before)
    }


def find_copies(
    outputs: Sequence[Output], plans: Sequence[Plan], ids: Collection[str], own: str, report: Report
) -> dict[str, list[Copy]]:
    """`own` is the folder of the project's pack."""
    copies: dict[str, list[Copy]] = {skill_id: [] for skill_id in sorted(ids)}
    for output, plan in zip(outputs, plans, strict=True):
        disk = Disk(plan.folder)
        conflicts = {change.path for change in plan.changes if change.conflict}
        for change in plan.changes:
            if change.obstacle and change.skill_id in ids:
                cause = f"a {change.obstacle.kind} is in the way, and only files can be adopted"
                fix = "move it away, or drop it with `skillgen emit --force`, which saves a copy"
                report.error(f"{plan.folder}/{change.obstacle.path}", None, cause, fix)
        for skill_id, found in copies.items():
            folder = f"{plan.folder}/{skill_id}"
            if os.path.isdir(folder) and not os.path.islink(folder):
                rendered = output.skills[skill_id].files if skill_id in output.skills else {}
                copy = Copy(plan.folder, skill_id, output.target, plan.before.get(skill_id), {}, {})
                copy = _with_files(copy, disk, rendered, conflicts, own, report)
                found.append(_without_markers(copy, report))
    return copies


def check_sizes(folders: Iterable[str], ids: Collection[str]) -> None:
    """Before any file is compared, which would read all of a huge one."""
    for folder in folders:
        disk = Disk(folder)
        for path, _ in files_of(it for it in read_manifest(folder).values() if it.skill in ids or not ids):
            if isinstance(file := disk.look(path), File):
                check_size(file.size, RESOURCE_BYTES, f"{folder}/{path}")


def _with_files(
    copy: Copy, disk: Disk, rendered: Tree, conflicts: set[str], own: str, report: Report
) -> Copy:
    files, changed, recorded = {}, {}, copy.record.files if copy.record else {}
    found = {path.partition("/")[2]: disk.look(path) for path in sorted(disk.files(f"{copy.id}/"))}
    # Some mounts call every file executable.
    page = found.get(SKILL_FILE)
    has_modes = os.name != "nt" and not (isinstance(page, File) and page.executable)
    new = {name for name in found if name not in recorded and name not in rendered}
    # Without its SKILL.md, or after an interrupted run, a skill is only incomplete.
    is_complete = page and not os.path.lexists(f"{copy.folder}/{PENDING}")
    missing = (recorded.keys() & rendered.keys()) - found.keys() if is_complete else set()
    ignored = _ignored(copy, new | missing, own)
    for name, file in found.items():
        if name in new and not _belongs(name, file, copy.path(name), name in ignored, report):
            continue
        if isinstance(file, File):
            record = recorded.get(name)
            if not has_modes:
                is_new_script = os.name == "nt" and has_shebang(file)
                file = evolve(file, executable=record.executable if record else is_new_script)
            files[name] = file
            # A lost exec bit alone is drift, which is repaired; a bit that was set is the user's doing.
            gained_bit = record and files[name].executable and not record.executable
            if name in new or gained_bit or f"{copy.id}/{name}" in conflicts:
                changed[name] = file.digest()
    # A clone never had the files that git ignores.
    return evolve(copy, files=files, changed=changed, deleted=frozenset(missing - ignored))


def _ignored(copy: Copy, names: set[str], own: str) -> set[str]:
    """Those that git ignores, here or in the project's pack. A rule for the whole folder does not count."""
    folders = (f"{copy.folder}/{copy.id}", f"{own}/overlays/{copy.id}") if names else ()
    found = ignored_by_git(f"{folder}/{name}" for folder in folders for name in (SKILL_FILE, *names))
    telling = [folder for folder in folders if f"{folder}/{SKILL_FILE}" not in found]
    return {name for name in names for folder in telling if f"{folder}/{name}" in found}


def _belongs(name: str, file: object, path: str, is_ignored: bool, report: Report) -> bool:
    """Whether a file that the user put into a skill's folder is part of the skill."""
    steps = name.split("/")
    if is_editor_file(steps[-1]) or any(it in JUNK or it.startswith((OWN_PREFIX, "._")) for it in steps):
        return False
    if not isinstance(file, File):
        why = "it is not a regular file"
    elif kind := secret_kind(path, file):
        why = f"it is {kind}"
    elif is_ignored:
        why = "git ignores it"
    else:
        check_size(file.size, RESOURCE_BYTES, path)
        if not (secret := next(secrets_in(file.read()), None)):
            return True
        why = f"line {secret.line} looks like {secret.kind}"
    report.warn(path, None, f"not adopted: {why}", "it stays where it is")
    return False


def _without_markers(copy: Copy, report: Report) -> Copy:
    """Git's conflict between generated texts holds no edit. Any other conflict is an error."""
    files = dict(copy.files)
    for name in (it for it in copy.changed if is_text(files[it]) and b"<<<<<<<" in files[it].read()):
        lines = lines_in(files[name])
        if generated := _before_git_merged(copy, name):
            files[name] = evolve(generated, executable=files[name].executable)
        # The markers that `settle` wrote count even inside a code fence, where others would be an example.
        elif (opening := f"{OPENS_CONFLICT}\n") in lines:
            fix = "keep the right text, delete the <<<<<<<, ======= and >>>>>>> lines, and run this again"
            report.error(copy.path(name), lines.index(opening) + 1, "this conflict is not settled yet", fix)
        elif problem := conflict_problem(files[name].read(), copy.path(name)):
            report.errors.append(problem)
    return evolve(copy, files=files)


def _before_git_merged(copy: Copy, name: str) -> File | None:
    """The file as it was last generated, if all that happened since is a merge of generated versions."""
    sides = sides_of_conflict(copy.folder, f"{copy.id}/{name}", copy.files[name])
    if not all(was_generated(copy.folder, it) for it in sides):
        return None
    return next((it for it in sides if it.digest() == copy.recorded(name)), None)
