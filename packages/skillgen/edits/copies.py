"""Finds what the user changed in the output folders."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import evolve, frozen
from pathspec import GitIgnoreSpec

from skillgen.edits.merge import is_text, lines_in
from skillgen.errors import Report, fault
from skillgen.files.git import ignored_by_git
from skillgen.files.read import JUNK, check_size
from skillgen.files.secret_scan import secrets_in
from skillgen.files.secrets import is_editor_file, secret_kind
from skillgen.files.tree import File, Tree
from skillgen.limits import RESOURCE_BYTES
from skillgen.loader.resources import is_blank
from skillgen.manifest import NOTICES, OWN_PREFIX, PENDING, SkillRecord, files_of, read_manifest
from skillgen.markdown.conflict_markers import conflict_problem
from skillgen.merge.placed import OPENS_CONFLICT
from skillgen.model.output import Output
from skillgen.model.pack import ADDED, EDITS
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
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
    new: frozenset[str] = frozenset()
    """The files that neither the manifest nor the packs have."""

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
    } - {NOTICES}


def still_edited(plans: Sequence[Plan], earlier: Sequence[Plan], adopted: Sequence[Copy]) -> set[str]:
    """The skills with edits that were not adopted, such as one that was saved again a moment ago."""
    # A file that equalled the earlier render has no edit, even if no manifest says so.
    ids = {copy.id for copy in adopted}
    seen: dict[str, str | None] = {
        f"{plan.folder}/{skill_id}/{name}": record.sha256
        for plan in earlier
        for skill_id in ids & plan.after.keys()
        for name, record in plan.after[skill_id].files.items()
    }
    # Nor has one that `emit` would have overwritten.
    seen |= {
        f"{plan.folder}/{it.path}": it.seen for plan in earlier for it in plan.changes if not it.conflict
    }
    seen |= {copy.path(name): digest for copy in adopted for name, digest in copy.changed.items()}
    return {
        change.skill_id
        for plan in plans
        for change in plan.changes
        if change.conflict and not (change.old and seen.get(f"{plan.folder}/{change.path}") == change.seen)
    } - {NOTICES}


def find_copies(
    outputs: Sequence[Output], plans: Sequence[Plan], ids: Collection[str], own: str, report: Report
) -> dict[str, list[Copy]]:
    """`own` is the folder of the project's pack."""
    copies: dict[str, list[Copy]] = {skill_id: [] for skill_id in sorted(ids)}
    found = []
    for output, plan in zip(outputs, plans, strict=True):
        disk = Disk(plan.folder)
        conflicts = {change.path for change in plan.changes if change.conflict}
        for change in plan.changes:
            if change.obstacle and change.skill_id in ids:
                cause = f"a {change.obstacle.kind} is in the way, and only files can be adopted"
                fix = "move it away, or drop it with `skillgen emit --force`, which saves a copy"
                report.error(f"{plan.folder}/{change.obstacle.path}", None, cause, fix)
        for skill_id in sorted(ids):
            folder = f"{plan.folder}/{skill_id}"
            if os.path.isdir(folder) and not os.path.islink(folder):
                rendered = output.skills[skill_id].files if skill_id in output.skills else {}
                # A skill that now goes to other folders is read as it would be written in this one.
                target = output.target if rendered else output.target._replace(serves=None)
                copy = Copy(plan.folder, skill_id, target, plan.before.get(skill_id), {}, {})
                found.append(_with_files(copy, disk, rendered, conflicts, report))
    ignored = ignored_by_git(path for copy in found for path in _to_ask_git(copy, own))
    for copy in found:
        copies[copy.id].append(_without_private_files(copy, ignored, own, report))
        _refuse_markers(copies[copy.id][-1], report)
    return copies


def check_sizes(folders: Iterable[str], ids: Collection[str]) -> None:
    """Before any file is compared, which would read all of a huge one."""
    for folder in folders:
        disk = Disk(folder)
        for path, _ in files_of(it for it in read_manifest(folder).values() if it.skill in ids or not ids):
            if isinstance(file := disk.look(path), File):
                check_size(file.size, RESOURCE_BYTES, f"{folder}/{path}")


def _with_files(copy: Copy, disk: Disk, rendered: Tree, conflicts: set[str], report: Report) -> Copy:
    files, changed, recorded = {}, {}, copy.record.files if copy.record else {}
    found = {path.partition("/")[2]: disk.look(path) for path in sorted(disk.files(f"{copy.id}/"))}
    # Some mounts call every file executable.
    page = found.get(SKILL_FILE)
    has_modes = os.name != "nt" and not (isinstance(page, File) and page.executable)
    new = {name for name in found if name not in recorded and name not in rendered}
    # Without its SKILL.md, or after an interrupted run, a skill is only incomplete.
    is_complete = page and not os.path.lexists(f"{copy.folder}/{PENDING}")
    missing = (recorded.keys() & rendered.keys()) - found.keys() if is_complete else set()
    # The loader never reads a virtual environment, so a stored one would only fill the repository.
    environments = tuple(it.removesuffix("pyvenv.cfg") for it in found if it.endswith("/pyvenv.cfg"))
    for name, file in found.items():
        if name in new and (
            name.startswith(environments) or not _belongs(name, file, copy.path(name), report)
        ):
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
    return evolve(copy, files=files, changed=changed, deleted=frozenset(missing), new=frozenset(new))


def _places(copy: Copy, own: str) -> tuple[str, str]:
    """The skill's folder, and the one that a new file of it would be kept in."""
    return f"{copy.folder}/{copy.id}", f"{own}/{EDITS}/{copy.id}/{ADDED}"


def _to_ask_git(copy: Copy, own: str) -> Iterator[str]:
    if names := {*copy.changed, *copy.deleted} - {SKILL_FILE}:
        yield from (f"{folder}/{name}" for folder in _places(copy, own) for name in (SKILL_FILE, *names))


def _without_private_files(copy: Copy, ignored: Collection[str], own: str, report: Report) -> Copy:
    """The copy without the new files that must stay private. `ignored` answers `_to_ask_git`."""
    here, kept = _places(copy, own)
    # A rule for the whole folder says nothing about one file, and git then reads no .gitignore inside it.
    telling = [folder for folder in (here, kept) if f"{folder}/{SKILL_FILE}" not in ignored]
    names = {*copy.changed, *copy.deleted} - {SKILL_FILE}
    hidden = {name for name in names for folder in telling if f"{folder}/{name}" in ignored}
    hidden |= ignored_inside(copy.files, names, here) if here not in telling else set()
    left = set()
    for name in sorted(copy.changed.keys() & names):
        path = copy.path(name)
        if name in copy.new:
            if why := why_private(copy.files[name], path, name in hidden):
                left.add(name)
                report.warn(path, None, f"not adopted: {why}", "it stays where it is")
        elif name in hidden and f"{kept}/{name}" not in ignored:
            fix = "stop ignoring it, or drop the edit with `skillgen emit --force`, which saves a copy"
            report.error(path, None, "git ignores this file, and would track the copy that adopt makes", fix)
    return evolve(
        copy,
        files={name: it for name, it in copy.files.items() if name not in left},
        changed={name: it for name, it in copy.changed.items() if name not in left},
        # A clone never had the files that git ignores.
        deleted=copy.deleted - hidden,
    )


def why_private(file: File, path: str, is_ignored: bool) -> str:
    """Why a file that the user added to a skill must not be stored. Empty if it may be."""
    if is_ignored:
        return "git ignores it"
    check_size(file.size, RESOURCE_BYTES, path)
    secret = next(secrets_in(file.read()), None)
    return f"line {secret.line} looks like {secret.kind}" if secret else ""


def ignored_inside(files: Tree, names: Collection[str], place: str) -> set[str]:
    """Those that a .gitignore of the skill itself names. Its `files` are in the folder `place`."""
    found: set[str] = set()
    for path, file in files.items():
        if names and path.rpartition("/")[2] == ".gitignore":
            folder = path.removesuffix(".gitignore")
            try:
                rules = GitIgnoreSpec.from_lines(lines_in(file))
            except ValueError as error:
                raise fault(f"{place}/{path}", None, f"it has a bad pattern: {error}", "mend it") from None
            found.update(it for it in names if it.startswith(folder) and rules.match_file(it[len(folder) :]))
    return found


def _belongs(name: str, file: object, path: str, report: Report) -> bool:
    """Whether a file that the user put into a skill's folder is part of the skill."""
    steps = name.split("/")
    if is_editor_file(steps[-1]) or any(it in JUNK or it.startswith((OWN_PREFIX, "._")) for it in steps):
        return False
    if not isinstance(file, File):
        why = "it is not a regular file"
    elif kind := secret_kind(path, file):
        why = f"it is {kind}"
    else:
        return True
    report.warn(path, None, f"not adopted: {why}", "it stays where it is")
    return False


def refuse_emptied(copy: Copy) -> None:
    """Once stored, an emptied file could not be told from a half of an edit that was lost."""
    for name, digest in copy.changed.items():
        file = copy.files[name]
        if copy.recorded(name) not in (None, digest) and is_text(file) and is_blank(file.read()):
            fix = "leave a line in it, and run this again; `skillgen emit --force` brings it back"
            raise fault(copy.path(name), 1, "the file is empty, which cannot be kept as an edit", fix)


def _refuse_markers(copy: Copy, report: Report) -> None:
    for name, file in copy.files.items():
        if name not in copy.changed or not is_text(file) or b"<<<<<<<" not in file.read():
            continue
        # The markers that `settle` wrote count even inside a code fence, where others would be an example.
        if (opening := f"{OPENS_CONFLICT}\n") in (lines := lines_in(file)):
            fix = "keep the right text, delete the <<<<<<<, ======= and >>>>>>> lines, and run this again"
            report.error(copy.path(name), lines.index(opening) + 1, "this conflict is not settled yet", fix)
        elif problem := conflict_problem(file.read(), copy.path(name)):
            report.errors.append(problem)
