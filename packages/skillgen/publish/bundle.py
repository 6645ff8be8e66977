"""Builds a bundle and writes its folder, in which some files may be replaced and others never."""

import os
import tempfile
from collections.abc import Sequence

from attrs import frozen

from skillgen.errors import ConflictError, Problem, Report, fault, first_few, slashed
from skillgen.files import tree as tree_module
from skillgen.files.folder_lock import locked
from skillgen.files.read import exists, is_within
from skillgen.files.tree import File, Tree, exact_content
from skillgen.manifest import MANIFEST, PENDING, dump_manifest
from skillgen.model.output import Progress
from skillgen.model.pack import Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.publish.archives import unpacked
from skillgen.publish.formats import Format
from skillgen.publish.gather import gather
from skillgen.publish.in_place import AuthorsFiles, refuse_missing_skills, warn_of_same_version
from skillgen.publish.pack_archive import archive_name
from skillgen.publish.third_party import Republished, check_pinned, republished, warn_of_private_changes
from skillgen.publish.withheld import load_unignored
from skillgen.request import Options, make_request
from skillgen.run import open_run
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.writer.apply import carry_out
from skillgen.writer.diff import unified_diff
from skillgen.writer.disk import Disk
from skillgen.writer.generated import lost_exec_bits, plan_bundle
from skillgen.writer.plan import Change, Plan, conflicts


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
    third_party: tuple[Republished, ...] = ()
    """The skills in it that come from other people's sources."""

    @property
    def up_to_date(self) -> bool:
        return not (self.written or self.deleted)


def make_bundle(
    options: Options,
    chosen: Format,
    folder: str,
    check: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Bundled:
    """`options` name one pack, and may choose among its skills and set its variables."""
    # What is published must not depend on the project that the author happens to stand in.
    request = make_request(options | {"project": None, "out": folder})
    request = request._replace(not_input=_not_input(folder, request.packs, chosen))
    with open_run(request) as run, tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        run.report.raise_errors()
        if chosen.target:
            run.folders = dict.fromkeys(run.folders, chosen.target)
        loaded = load_unignored(run, ignoring := Report())
        run.report.raise_errors()
        own = loaded.packs[-1]
        _check_apart(folder, own)
        check_pinned(own, run)
        warn_of_private_changes(own, run)
        if chosen.name == "plugin":
            _warn_of_visible_source(folder, own, run.report)
        contents, built = gather(run, loaded, ignoring, chosen, scratch)
        third_party = republished(contents.pack, built, chosen.holds_sources, run)
        files = chosen.build(contents, run.report)
        if chosen.name == "plugin":
            refuse_missing_skills(folder, files, run.report)
        run.report.raise_errors()
        diff, backup = "", None
        with locked([folder], writing=not check):
            plan = _planned(folder, _name_in_manifest(chosen, own), files, chosen, scratch)
            if chosen.name == "plugin":
                warn_of_same_version(plan, files, run.report)
            if check:
                changes = _stale(plan)
                diff = "".join(_diff_of(change, folder, scratch) for change in changes)
            else:
                if chosen.holds_sources:
                    _refuse_new_content(plan, archive_name(own), scratch)
                if not force:
                    _refuse_conflicts(plan)
                changes, backup = plan.changes, carry_out([plan], progress)
                run.report.warnings += lost_exec_bits(plan)
        run.report.warnings += plan.warnings
    path = os.path.join(folder, archive_name(own)) if chosen.holds_sources else folder
    written = tuple(change.path for change in changes if change.new)
    deleted = tuple(change.path for change in changes if not change.new)
    return Bundled(chosen.name, path, len(built), written, deleted, run.warnings, diff, backup, third_party)


def _warn_of_visible_source(folder: str, pack: Pack, report: Report) -> None:
    """`gh skill` takes every skills/ID/SKILL.md outside hidden folders, and so the source for a skill."""
    source, top = os.path.realpath(pack.location.folder), os.path.realpath(folder)
    is_visible = is_within(source, top) and f"{os.sep}." not in source[len(top) :]
    if is_visible and any(os.path.basename(draft.path) == SKILL_FILE for draft in pack.skills):
        cause = (
            "`gh skill` will find the source of these skills beside the built ones, and may install either"
        )
        report.warn(pack.location.folder, None, cause, f"rename this folder to {SOURCE_FOLDER}")


def _not_input(folder: str, packs: Sequence[str], chosen: Format) -> tuple[str, ...]:
    """The output folder; or, with `--out .` at or above the pack, only what the format makes in it."""
    sources = (os.path.realpath(os.path.expanduser(it)) for it in packs)
    if any(os.path.isdir(it) and is_within(it, os.path.realpath(folder)) for it in sources):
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


def _name_in_manifest(chosen: Format, pack: Pack) -> str:
    """A run replaces the bundle of the same name. Older archives stay, as users have pinned them."""
    return {"pack": archive_name(pack), "zip": f"zip of {pack.name}"}.get(chosen.name, chosen.name)


def _planned(folder: str, name: str, tree: Tree, chosen: Format, scratch: str) -> Plan:
    """`name` is the bundle's, in the folder's manifest."""
    tree = _without_the_authors_own(folder, tree)
    plan = plan_bundle(folder, name, tree)
    same = {it.path: it.old for it in plan.changes if it.old and _may_stay(it, chosen, scratch)}
    return plan_bundle(folder, name, tree | same) if same else plan


def _refuse_new_content(plan: Plan, archive: str, scratch: str) -> None:
    """Users pin a source archive by its digest, so not even `force` replaces one."""
    for change in plan.changes:
        if change.path != archive or not change.old:
            continue
        members = _changed_members(change, scratch)
        # Without a conflict, one that cannot be unpacked is the empty file that a crash leaves.
        if members or change.conflict:
            which = f" ({first_few([it.path for it in members])})" if members else ""
            cause = f"this archive exists with other content{which}, and users may have pinned its digest"
            fix = (
                "give the pack a new version in pack.yaml; or, if it was never published, delete the archive"
            )
            raise ConflictError(Problem(f"{plan.folder}/{archive}", None, cause, fix))


def _refuse_conflicts(plan: Plan) -> None:
    """A generated file that a merge in git has changed is no conflict: it is built again."""
    problems = []
    for change, problem in conflicts(plan, "the bundle"):
        if not _is_left_by_a_merge(change, plan):
            keep = "make the edit in the pack" if change.conflict == "edited" else "move it"
            problems.append(problem._replace(fix=f"{keep}, or drop it with --force, which saves a copy"))
    if problems:
        raise ConflictError(*dict.fromkeys(problems))


def _stale(plan: Plan) -> list[Change]:
    """What `--check` reports: the plan's changes or, failing those, what it would mend in the manifest."""
    changes = [change for change in plan.changes if not _is_gits_line_endings(change)]
    ownership, manifest = plan.ownership, Disk(plan.folder).look(MANIFEST)
    if changes or not ownership:
        return changes
    if ownership.rivals or ownership.damage or [*ownership.records.in_order()] != [*plan.records.in_order()]:
        old = manifest if isinstance(manifest, File) else None
        return [Change("update" if old else "create", MANIFEST, dump_manifest(plan.records), old)]
    return []


def _diff_of(change: Change, folder: str, scratch: str) -> str:
    """Of an archive, the diff of the files in it."""
    path = change.path if folder == os.curdir else f"{slashed(folder)}/{change.path}"
    if members := _changed_members(change, scratch):
        return "".join(unified_diff(it, f"{path}/{it.path}", exact=True) for it in members)
    return unified_diff(change, path, exact=_is_served(change.path))


def _without_the_authors_own(folder: str, tree: Tree) -> Tree:
    """The licence at the root of a repository is its author's, and is never recorded."""
    theirs = AuthorsFiles(folder)

    def is_there(name: str, file: File) -> bool:
        source = file.stored_at if name in theirs.at_top else None
        return bool(source and os.path.realpath(source) == os.path.realpath(os.path.join(folder, name)))

    return {name: file for name, file in tree.items() if not is_there(name, file)}


def _may_stay(change: Change, chosen: Format, scratch: str) -> bool:
    """Whether the old file means the same as the new one, though their bytes differ."""
    if change.conflict or not (change.old and change.new) or _is_served(change.path):
        return False
    if chosen.is_as_good(change.path, change.old, change.new):
        return True
    # Another build of zlib gives other bytes for the same files, which is no reason to replace an archive.
    return _changed_members(change, scratch) == []


def _is_left_by_a_merge(change: Change, plan: Plan) -> bool:
    assert plan.ownership
    versions = plan.ownership.rivals.get(change.path, ())
    if change.conflict == "unmerged":
        return bool(versions) or change.path in plan.ownership.records.bundled
    # Both branches rebuilt the file, and git joined the two without a conflict. An interrupted run also
    # leaves two records of a file, and then this would be someone's edit.
    return bool(change.old) and len(versions) > 1 and not exists(os.path.join(plan.folder, PENDING))


def _is_served(path: str) -> bool:
    """Whether a site's index holds the digest of the file's exact bytes."""
    return path.startswith(".well-known/")


def _is_gits_line_endings(change: Change) -> bool:
    old, new = change.old, change.new
    if not (old and new) or _is_served(change.path):
        return False
    return old.digest() == new.digest() and (old.executable == new.executable or tree_module.IS_WINDOWS)


def _changed_members(change: Change, scratch: str) -> list[Change] | None:
    """None unless the change replaces an archive that we wrote."""
    if change.conflict or not (change.old and change.new):
        return None
    # An archive among the pack's own files may be anything, and is never unpacked.
    if change.new.stored_at and not is_within(change.new.stored_at, scratch):
        return None
    old, new = (unpacked(change.path, file, scratch) for file in (change.old, change.new))
    if old is None or new is None:
        return None
    return [
        Change("update", name, new.get(name), old.get(name))
        for name in sorted(old.keys() | new.keys())
        if exact_content(old.get(name)) != exact_content(new.get(name))
    ]
