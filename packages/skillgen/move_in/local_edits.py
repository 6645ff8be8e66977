"""Turns what the user changed in an installed skill into files for the project's `edits/`."""

import os
import tempfile
from collections.abc import Collection

from skillgen.edits.copies import ignored_inside, why_private
from skillgen.edits.merge import is_text, page_file
from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.git import ignored_by_git
from skillgen.files.secret_scan import secrets_in
from skillgen.files.tree import File, Tree, same_file, same_tree
from skillgen.loader.drafts import read_skill
from skillgen.loader.resources import is_blank, resource_conflicts
from skillgen.model.pack import EDITS, MINE, EditedFile
from skillgen.model.skill import SKILL_FILE
from skillgen.move_in.installed import Installed, Origin
from skillgen.move_in.versions import Versions, by_hand
from skillgen.writer.user_files import create_files


def edit_files(skill: Installed, origin: Origin, versions: Versions, pack: str, report: Report) -> Tree:
    """By their paths in the folder `pack`, which is the project's own."""
    if same_tree(*versions):
        return {}
    base, mine = (_as_loaded(skill, files) for files in versions)
    changed = [name for name in sorted({*base, *mine}) if not same_file(base.get(name), mine.get(name))]
    folder, files = f"{EDITS}/{skill.id}", Tree()
    ignored = _ignored(skill, mine, [name for name in changed if name in mine], os.path.join(pack, folder))
    for name in changed:
        path = f"{skill.paths[0]}/{name}"
        if name in ignored and name in base:
            cause = "you edited it, but git ignores it and would track the stored edit"
            raise fault(path, None, cause, by_hand(skill, origin))
        if name in base and name in mine:
            _check_can_be_stored(base[name], mine[name], path)
        if name not in base and (why := why_private(mine[name], path, name in ignored)):
            report.leave_out(path, why, "it stays where it is")
            continue
        stored = EditedFile(base.get(name), mine.get(name)).stored(name)
        files |= {f"{folder}/{it}": file for it, file in stored.items()}
    return files


def _check_can_be_stored(base: File, mine: File, path: str) -> None:
    """By the rules that `adopt` has for an edited file."""
    if not is_text(mine):
        return
    if is_blank(mine.read()) and not is_blank(base.read()):
        cause = "the file is empty, which cannot be kept as an edit"
        raise fault(path, 1, cause, "delete it, or leave a line in it, and run again")
    known = {it.fingerprint for it in secrets_in(base.read())}
    if secret := next((it for it in secrets_in(mine.read()) if it.fingerprint not in known), None):
        cause = f"this looks like {secret.kind}, which is not copied into files that are committed"
        raise fault(path, secret.line, cause, "take it out, and run again")


def _as_loaded(skill: Installed, files: Tree) -> Tree:
    """As a run would load them, which is the form that edits are kept in."""
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        folder = os.path.join(scratch, skill.id)
        try:
            create_files(folder, files, "", is_copy=True)
            loaded = read_skill(folder)
            if problems := resource_conflicts(loaded.resources):
                raise SkillgenError(*problems)
        except SkillgenError as error:
            at_home = (
                it._replace(path=str(it.path).replace(folder, skill.paths[0])) for it in error.problems
            )
            raise SkillgenError(*at_home) from None
        resources = {name: File(file.read(), file.executable) for name, file in loaded.resources.items()}
    return {SKILL_FILE: page_file(loaded), **resources}


def _ignored(skill: Installed, mine: Tree, names: Collection[str], store: str) -> set[str]:
    """The names that git ignores in the skill, unless it ignores all of the folder `store` too."""
    page = f"{store}/{MINE}/{SKILL_FILE}"
    found = ignored_by_git([page, *(f"{path}/{name}" for path in skill.paths for name in names)])
    if page in found:
        return set()
    ignored = {name for name in names for path in skill.paths if f"{path}/{name}" in found}
    # The skill's own rules count outside a repository too, which the project may become.
    return ignored | ignored_inside(mine, names, skill.paths[0])
