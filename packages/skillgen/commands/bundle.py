"""`bundle`: a pack as files to publish."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from skillgen.errors import Problem, Report, fault, suggest
from skillgen.files.folder_lock import locked
from skillgen.files.read import is_within
from skillgen.manifest import MANIFEST, PENDING
from skillgen.model.pack import Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target, choose_targets
from skillgen.progress import Progress
from skillgen.publish.delivery import (
    diff_of,
    plan_delivery,
    refuse_conflicts,
    refuse_new_content,
    stale,
)
from skillgen.publish.formats import FORMATS, Format
from skillgen.publish.gather import gather
from skillgen.publish.pack_archive import archive_name
from skillgen.publish.withheld import load_unignored
from skillgen.request import Options, StrPath, make_request
from skillgen.run import open_run
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import lost_exec_bits


@frozen
class Bundled:
    format: str
    path: str
    """The archive, for the `pack` format; else the output folder."""
    skills: int
    written: tuple[str, ...]
    """Paths inside the output folder, as are those of `deleted`. After a check, what a build would change."""
    deleted: tuple[str, ...]
    warnings: tuple[Problem, ...]
    diff: str = ""
    """After a check, from what is in the folder to what a build would write."""
    backup: str | None = None
    """Where the files that `force` or a merge's mending replaced were saved."""

    @property
    def up_to_date(self) -> bool:
        return not (self.written or self.deleted)


def bundle(
    pack: StrPath = ".",
    *,
    format: str,
    out: StrPath,
    vars: Mapping[str, Any] | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    target: str | None = None,
    check: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Bundled:
    """Writes one format to `out`. If that would lose work, writes nothing and raises ConflictError.

    With `check` it only compares. With `force` it replaces such work, after saving a copy.
    """
    if format not in FORMATS:
        raise fault(None, None, f'unknown format "{format}"', suggest(format, FORMATS))
    chosen = FORMATS[format]
    if chosen.holds_sources and (vars or skills or exclude):
        cause = "--var, --skill and --exclude do not apply to the pack format, which holds the whole pack"
        raise fault(None, None, cause, "change the pack itself, or let its users give these options")
    if check and force:
        raise fault(None, None, "--check writes nothing, so --force has no meaning", "give one of them")
    if target:
        chosen = evolve(chosen, target=_for_one_agent(format, target))
    # What is published must not depend on the project that the author happens to stand in.
    options = Options(packs=pack, project=None, out=out, vars=vars or {}, skills=skills, exclude=exclude)
    folder = os.path.normpath(os.path.expanduser(out))
    request = make_request(options, _not_input(folder, pack, chosen))
    with open_run(request) as run, tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        run.report.raise_errors()
        if chosen.target:
            run.folders = dict.fromkeys(run.folders, chosen.target)
        loaded = load_unignored(run, ignoring := Report())
        run.report.raise_errors()
        own = loaded.packs[-1]
        _check_apart(folder, own)
        if format == "plugin":
            _warn_of_visible_source(folder, own, run.report)
        contents, count = gather(run, loaded, ignoring, chosen, scratch)
        files = chosen.build(contents, run.report)
        run.report.raise_errors()
        diff, backup = "", None
        with locked([folder], writing=not check):
            plan = plan_delivery(folder, _name(format, own), files, chosen, scratch)
            if check:
                changes = stale(plan)
                diff = "".join(diff_of(change, folder, scratch) for change in changes)
            else:
                if chosen.holds_sources:
                    refuse_new_content(plan, archive_name(own), scratch)
                if not force:
                    refuse_conflicts(plan)
                changes, backup = plan.changes, carry_out([plan], progress)
                run.report.warnings += lost_exec_bits(plan)
        run.report.warnings += plan.warnings
    path = os.path.join(folder, archive_name(own)) if chosen.holds_sources else folder
    written = tuple(change.path for change in changes if change.new)
    deleted = tuple(change.path for change in changes if not change.new)
    return Bundled(format, path, count, written, deleted, run.warnings, diff, backup)


def _for_one_agent(format: str, name: str) -> Target:
    """The plugin's files stay as they are, but templates see this agent as their `target`."""
    if format != "plugin" or not (usual := FORMATS[format].target):
        raise fault(None, None, "--target applies only to the plugin format", "drop it")
    first, *others = choose_targets([name])
    if others:
        raise fault(None, None, "--target takes one agent", "drop it for a plugin that serves them all")
    return evolve(usual, name=first.name, also_for=())


def _warn_of_visible_source(folder: str, pack: Pack, report: Report) -> None:
    """`gh skill` takes every skills/ID/SKILL.md outside hidden folders, and so the source for a skill."""
    source, top = os.path.realpath(pack.location.folder), os.path.realpath(folder)
    is_visible = is_within(source, top) and f"{os.sep}." not in source[len(top) :]
    if is_visible and any(os.path.basename(draft.path) == SKILL_FILE for draft in pack.skills):
        cause = (
            "`gh skill` will find the source of these skills beside the built ones, and may install either"
        )
        report.warn(pack.location.folder, None, cause, f"rename this folder to {SOURCE_FOLDER}")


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
