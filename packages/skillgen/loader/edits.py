"""Reads a pack's `edits/` folder."""

import os
from collections.abc import Iterator, Sequence

from skillgen.errors import Problem, Report, slashed
from skillgen.files.read import JUNK
from skillgen.files.tree import File, Tree
from skillgen.loader.drafts import NO_FRONTMATTER, unportable_files
from skillgen.loader.resources import Bounds, held, is_blank, measured, read_resources, resource_conflicts
from skillgen.model.pack import ADDED, BASE, DELETED, MINE, Draft, EditedFile
from skillgen.model.skill import SKILL_FILE


def with_edits(overlays: Sequence[Draft], top: str, bounds: Bounds) -> tuple[Draft, ...]:
    """Gives each overlay the edits of its skill, from the folder `top`. An edit needs no overlay."""
    drafts = {draft.id: draft for draft in overlays}
    for entry in bounds.source.entries(top):
        if entry.name.startswith(".") or entry.name in JUNK or not entry.is_dir():
            continue
        edits, report = {}, Report()
        with report.collecting():
            files = read_resources(top, [entry], bounds, report)
            files = {name.partition("/")[2]: measured(held(file)) for name, file in files.items()}
            report.errors += unportable_files(files, entry.path)
            edits = edits_in(files, entry.path, report)
        if edits or report.errors:
            empty = Draft(entry.name, entry.path, NO_FRONTMATTER, b"", 1, False, {}, is_overlay=True)
            draft = drafts.get(entry.name, empty)
            errors, warnings = (*draft.errors, *report.errors), (*draft.warnings, *report.warnings)
            drafts[entry.name] = draft._replace(edits=edits, errors=errors, warnings=warnings)
    return tuple(drafts[skill_id] for skill_id in sorted(drafts))


def edits_in(files: Tree, folder: str, report: Report) -> dict[str, EditedFile]:
    """`files` are those of one skill's `folder` in `edits/`, such as `mine/SKILL.md`."""
    by_name: dict[str, Tree] = {}
    for path, file in files.items():
        form, _, name = path.partition("/")
        if form in (BASE, MINE, ADDED, DELETED) and name:
            by_name.setdefault(name, {})[form] = file
        else:
            fix = f"a skill's edits are in {BASE}/ and {MINE}/, {ADDED}/ or {DELETED}/"
            report.error(os.path.join(folder, path), None, "this file is not read", fix)
    edits = {}
    for name, forms in sorted(by_name.items()):
        report.errors += _faults(name, forms, slashed(folder))
        edits[name] = EditedFile(forms.get(BASE) or forms.get(DELETED), forms.get(MINE) or forms.get(ADDED))
    return edits


def _faults(name: str, forms: Tree, folder: str) -> Iterator[Problem]:
    path = f"{folder}/{min(forms)}/{name}"
    if forms.keys() in ({BASE}, {MINE}):
        missing = MINE if BASE in forms else BASE
        fix = "restore it from git, or run adopt again if that was interrupted. To undo the edit, delete this"
        yield Problem(path, None, f"the other half of this edit is missing: {folder}/{missing}/{name}", fix)
    elif len(forms) > 1 and forms.keys() != {BASE, MINE}:
        cause = f'"{name}" has more than one edit, in {" and ".join(f"{it}/" for it in sorted(forms))}'
        yield Problem(path, None, cause, "delete the one that you do not want")
    elif name == SKILL_FILE and BASE not in forms:
        fix = f"an edit of {SKILL_FILE} is in {BASE}/ and {MINE}/"
        yield Problem(path, None, f"{SKILL_FILE} cannot be added or deleted", fix)
    for form, file in forms.items():
        # A pack may have an empty file, but `adopt` stores no emptied one.
        must_have_text = name == SKILL_FILE or (form == MINE and BASE in forms and not _is_empty(forms[BASE]))
        if must_have_text and _is_empty(file):
            yield Problem(f"{folder}/{form}/{name}", 1, "the file is empty", "restore it from git")
        elif (form, name) == (BASE, SKILL_FILE) and file.read().count(b"---") == 1:
            yield Problem(f"{folder}/{form}/{name}", 1, "the file is cut short", "restore it from git")
        # Git's markers may be an example, but not those that a merge of two branches' edits has written.
        above, marker, _ = (file.in_memory or b"").partition(b"<<<<<<< yours")
        if marker and form in (MINE, ADDED) and b">>>>>>> incoming" in file.read():
            fix = "keep the right text, and delete the <<<<<<<, ======= and >>>>>>> lines"
            yield Problem(file.stored_at, above.count(b"\n") + 1, "this conflict is not settled yet", fix)
        else:
            for problem in resource_conflicts({name: file}):
                yield problem._replace(
                    fix=f"if git has just stopped here, run `skillgen emit`; or {problem.fix}"
                )


def _is_empty(file: File) -> bool:
    return file.in_memory is not None and is_blank(file.in_memory)
