"""`bundle`: a pack as files to publish."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import frozen

from skillgen.commands.bundle.checks import refuse_lint_errors, refuse_secrets
from skillgen.commands.bundle.contents import Contents
from skillgen.commands.bundle.formats import FORMATS, Format
from skillgen.commands.bundle.source import archive_name
from skillgen.commands.lint.load import Subject, with_stand_ins
from skillgen.errors import ConflictError, Problem, fault, suggest
from skillgen.files.folder_lock import locked
from skillgen.files.tree import Tree
from skillgen.files.walk import is_within
from skillgen.manifest.records import MANIFEST, PENDING
from skillgen.model.pack import Pack
from skillgen.progress import Progress
from skillgen.request import Options, StrPath, make_request
from skillgen.run import open_run
from skillgen.writer.apply import carry_out
from skillgen.writer.bundles import plan_bundle
from skillgen.writer.conflicts import conflicts
from skillgen.writer.plan import Plan


@frozen
class Bundled:
    format: str
    path: str
    """The archive, for the `pack` format; else the output folder."""
    skills: int
    written: tuple[str, ...]
    """Paths inside the output folder, as are those of `deleted`."""
    deleted: tuple[str, ...]
    warnings: tuple[Problem, ...]


def bundle(
    pack: StrPath = ".",
    *,
    format: str,
    out: StrPath,
    vars: Mapping[str, Any] | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    progress: Progress | None = None,
) -> Bundled:
    """Writes one format to `out`. If that would lose work, writes nothing and raises ConflictError."""
    if format not in FORMATS:
        raise fault(None, None, f'unknown format "{format}"', suggest(format, FORMATS))
    chosen = FORMATS[format]
    if not chosen.target and (vars or skills or exclude):
        cause = "--var, --skill and --exclude do not apply to the pack format, which holds the whole pack"
        raise fault(None, None, cause, "change the pack itself, or let its users give these options")
    # What is published must not depend on the project that the author happens to stand in.
    options = Options(packs=pack, project=None, out=out, targets=chosen.target or ())
    options |= Options(vars=vars or {}, skills=skills, exclude=exclude)
    folder = os.path.normpath(os.path.expanduser(out))
    request = make_request(options, _not_input(folder, pack, chosen))
    with open_run(request) as run, tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        run.report.raise_errors()
        loaded = run.load()
        run.report.raise_errors()
        subject = loaded.packs[-1]
        _check_apart(folder, subject)
        # An archive may leave a variable to its users.
        built = list(run.skills(loaded if chosen.target else with_stand_ins(loaded)))
        refuse_lint_errors(Subject(subject, [it.skill for it in built]), loaded.selection, run.report)
        run.report.raise_errors()
        if not (built if chosen.target else any(it.skills for it in loaded.packs)):
            raise fault(subject.location.folder, None, "there is no skill to bundle", "add or select one")
        contents = Contents(subject, built if chosen.target else [], scratch)
        refuse_secrets(contents, as_sources=not chosen.target)
        tree = chosen.build(contents, run.report)
        run.report.raise_errors()
        plan = _deliver(folder, _name(format, subject), tree, progress)
        run.report.warnings += plan.warnings
    path = folder if chosen.target else os.path.join(folder, archive_name(subject))
    written = tuple(change.path for change in plan.changes if change.new)
    deleted = tuple(change.path for change in plan.changes if not change.new)
    return Bundled(format, path, len(built), written, deleted, run.warnings)


def _deliver(folder: str, name: str, tree: Tree, progress: Progress | None) -> Plan:
    with locked([folder], writing=True):
        plan = plan_bundle(folder, name, tree)
        fix = "move or delete it, or bundle into another folder"
        if problems := {problem._replace(fix=fix): None for _, problem in conflicts(plan, "the bundle")}:
            raise ConflictError(*problems)
        carry_out([plan], progress)
    return plan


def _not_input(folder: str, pack: StrPath, chosen: Format) -> tuple[str, ...]:
    """The output folder; or, with `--out .` at or above the pack, only what the format makes in it."""
    source = os.path.expanduser(pack)
    if os.path.isdir(source) and is_within(os.path.realpath(source), os.path.realpath(folder)):
        return tuple(os.path.join(folder, name) for name in chosen.folders)
    return (folder,)


def _check_apart(folder: str, pack: Pack) -> None:
    """Our manifest would hide a skill's own files in the folder from every later run."""
    if not os.path.isdir(folder) or not (names := os.listdir(folder)) or {MANIFEST, PENDING} & {*names}:
        return
    real = os.path.realpath(folder)
    for draft in pack.skills if is_within(real, os.path.realpath(pack.location.folder)) else ():
        if is_within(real, os.path.realpath(os.path.dirname(draft.path))):
            cause = f'this output folder holds files of the skill "{draft.id}"'
            raise fault(folder, None, cause, "write to a new folder, such as --out dist")


def _name(format: str, pack: Pack) -> str:
    """A run replaces the bundle of the same name. Older archives stay, as users have pinned them."""
    return {"pack": archive_name(pack), "zip": f"zip of {pack.name}"}.get(format, format)
