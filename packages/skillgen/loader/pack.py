"""Reads one pack's folder."""

import os
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from attrs import evolve

from skillgen.discovery.find import Found, find_skills, is_skill
from skillgen.discovery.offer import is_sample, only_pack, path_in
from skillgen.errors import NotRead, Problem, Report, SkillgenError, fault, first_few
from skillgen.files import tree
from skillgen.files.read import decode, is_within
from skillgen.files.source import Entry
from skillgen.files.tree import File, Stored, Tree
from skillgen.loader.drafts import read_overlay_draft, unportable_files
from skillgen.loader.resources import (
    Bounds,
    checked_target,
    read_folder,
    read_resources,
    refuse_damaged,
)
from skillgen.loader.skills import Shelf, take_all
from skillgen.manifest import MANIFEST, read_manifest
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.pack import EDITS, PACK_FILE, PARTS, Draft, Location, Pack
from skillgen.model.skill import SKILL_FILE

_MOVE = "a pack with a pack.yaml keeps each skill in skills/<id>/"


class Opened(NamedTuple):
    """A pack whose skills have been found, and not yet read."""

    shelf: Shelf
    top: str | None
    """The folder that holds its skills."""
    noted: Report
    """What the search found wrong outside the skills. It is nothing to one who picks some by name."""

    def report_to(self, report: Report) -> None:
        # In someone else's repository, a bad link outside every skill is nothing that the user could mend.
        if not self.shelf.location.root:
            report.errors += self.noted.errors
        report.warnings += self.noted.warnings

    @property
    def is_structured(self) -> bool:
        return _is_structured(self.shelf.pack)


def read_pack(location: Location, outputs: Collection[str], report: Report) -> Pack:
    """With every skill that its folder holds. What the pack extends is not loaded here.

    `outputs` are the real paths that this run writes to.
    """
    opened = open_pack(location, outputs, (), report, may_be_below=False)
    opened.report_to(report)
    return with_other_parts(take_all(opened.shelf), opened, report)


def open_pack(
    location: Location,
    outputs: Collection[str],
    unread: Collection[str],
    report: Report,
    may_be_below: bool = True,
) -> Opened:
    """If the folder has no `pack.yaml`, the pack `may_be_below` it. `unread` is as for `bounds_of`."""
    pack = _described(location, bounds_of(Pack(location)))
    bounds, structured = bounds_of(pack, outputs, unread), _is_structured(pack)
    top = _part(location.folder, "skills", bounds) if structured else location.folder
    # A folder of a repository that is one skill is the same skill as it is in the whole repository.
    below_root = not structured and bounds.boundary == bounds.pack
    packs: list[str] = []
    noted, found = Report(), []
    if top:
        search = find_skills(
            top,
            noted,
            bounds.boundary,
            below_root=below_root,
            packs=packs,
            ignores=bounds.ignores,
            source=location.source,
        )
        found = list(search)
    if may_be_below and not structured and (folder := only_pack(packs, location.folder, location.source)):
        opened = open_pack(_moved_to(folder, location), outputs, unread, report)
        _warn_of_skills_beside(opened.shelf, found, location, opened.noted)
        return opened
    for output in outputs:
        sources = [os.path.join(bounds.pack, name) for name in PARTS if structured]
        if is_within(bounds.pack, output) or any(is_within(output, source) for source in sources):
            raise _holds_sources(output, pack)
    found = _own_skills(found, top or "", pack, bounds)
    if not (structured or found):
        fix = f"a pack has a {PACK_FILE}, or folders that each hold a SKILL.md"
        report.warnings += noted.warnings
        raise SkillgenError(
            *noted.errors, Problem(location.folder, None, "no skills were found in this folder", fix)
        )
    return Opened(Shelf(pack, found, bounds), top, noted)


def with_other_parts(pack: Pack, opened: Opened, report: Report) -> Pack:
    """Adds the overlays, edits, partials and data to a pack that has its skills."""
    folder, bounds = pack.location.folder, opened.shelf.bounds
    if opened.is_structured:
        pack = evolve(pack, overlays=tuple(_read_overlays(folder, bounds, report)))
        if edits := _part(folder, EDITS, bounds):
            from skillgen.loader.edits import with_edits

            pack = evolve(pack, overlays=with_edits(pack.overlays, edits, bounds))
    if opened.is_structured or any(draft.templated for draft in pack.skills):
        from skillgen.loader.data import read_data

        bounds.source.read_ahead(os.path.join(folder, name) for name in ("partials", "data"))
        files = _files_of(_part(folder, "partials", bounds), bounds, report)
        paths = {name: str(file.stored_at) for name, file in files.items()}
        pack = evolve(
            pack, partials={name: (path, bounds.source.read_bytes(path)) for name, path in paths.items()}
        )
        pack = evolve(pack, data=read_data(pack, bounds))
    if opened.is_structured:
        check_places(pack, opened.top, bounds, report)
    return pack


def top_files(pack: Pack, is_wanted: Callable[[str], bool], report: Report) -> Tree:
    """Files at the top of a pack that loading passes over, such as its licence, chosen by their names."""
    folder = pack.location.folder
    entries = [
        entry
        for entry in pack.location.source.entries(folder)
        # Any other folder of such a name is more likely a skill, such as readme-writer.
        if is_wanted(entry.name) and (entry.name == "LICENSES" or not entry.is_dir())
    ]
    return read_resources(folder, entries, bounds_of(pack), report)


def bounds_of(pack: Pack, outputs: Collection[str] = (), unread: Collection[str] = ()) -> Bounds:
    """What any reader of the pack may read. The files `unread` are left out as if `ignore` named them."""
    location, source = pack.location, pack.location.source
    bounds = Bounds(
        source.real(location.folder), outputs, location.root and source.real(location.root), source
    )
    if tree.IS_WINDOWS:
        from skillgen.sources.as_committed import restorer

        bounds = bounds._replace(restore=restorer(location))
    if not (unread or (pack.file and pack.file.ignore)):
        return bounds
    from skillgen.loader.ignore import ignored_by

    return bounds._replace(ignores=ignored_by(pack, bounds.pack, unread))


def _is_structured(pack: Pack) -> bool:
    return pack.file is not None or pack.location.kind == "project"


def _moved_to(folder: str, location: Location) -> Location:
    """The pack keeps the source's name. The identity of a fetched one ends in its folder."""
    identity = location.identity
    if "#" in identity:
        inner = path_in(folder, location.folder).replace("#", "%23")
        identity += inner if identity.endswith("#") else f"/{inner}"
    return location._replace(folder=folder, identity=identity)


def _warn_of_skills_beside(shelf: Shelf, found: Sequence[Found], location: Location, report: Report) -> None:
    """Skills that stand beside the pack, and that it did not build, must not vanish without a word."""
    own = {os.path.basename(path) for path in shelf.found}
    beside = [
        path
        for it in found
        if not (it.generated or it.folder.startswith(shelf.location.folder + os.sep))
        if os.path.basename(path := path_in(it.folder, location.folder)) not in own
        if not (path.startswith(".") or is_sample(path))
    ]
    if beside:
        inner = path_in(shelf.location.folder, location.folder)
        cause = f"only the pack in {inner}/ is read, and not {first_few(beside)}"
        report.warn(location.folder, None, cause, "for those, name their folder as another source")


def _described(location: Location, bounds: Bounds) -> Pack:
    path = _part(location.folder, PACK_FILE, bounds)
    if not path:
        if bounds.source.kind(misnamed := os.path.join(location.folder, "pack.yml")) != "nothing":
            raise fault(misnamed, None, "this file is not read", f"rename it to {PACK_FILE}")
        return Pack(location)
    from skillgen.model.pack_file import PackFile
    from skillgen.yaml.schema import read_settings, structure_file

    refuse_damaged(data := bounds.source.read_bytes(path), path, "write a name or a comment in it")
    raw = read_settings(text := decode(data, path), path)
    file = structure_file(raw, PackFile, text, path)
    if file.name and not is_id(file.name):
        raise fault(path, raw.line("name"), f'"{file.name}" is not a valid pack name', ID_RULE)
    return Pack(location, file, raw)


def _part(folder: str, name: str, bounds: Bounds) -> str | None:
    path = os.path.join(folder, name)
    if bounds.source.is_link(path):
        checked_target(path, bounds)
    return None if bounds.source.kind(path) == "nothing" else path


def _holds_sources(output: str, pack: Pack) -> Exception:
    cause = f'this output folder holds sources of the pack "{pack.name}"'
    return fault(output, None, cause, "write somewhere else with --out, or choose another --target")


def _own_skills(skills: Sequence[Found], top: str, pack: Pack, bounds: Bounds) -> list[Found]:
    """Less those that skillgen wrote, and those in the run's output folders."""
    inner_outputs = [output for output in bounds.outputs if is_within(output, bounds.pack)]
    own: list[Found] = []
    published: list[Found] = []
    crowded = None
    for found in skills:
        real = bounds.source.real(found.folder) if inner_outputs else ""
        output = next((output for output in inner_outputs if is_within(real, output)), None)
        if output and not found.generated:
            # Skills that someone keeps in an agent's folder are that agent's, not the pack's.
            if not _is_hidden(output, bounds.pack):
                raise _holds_sources(output, pack)
            crowded = output
        elif not found.generated:
            own.append(found)
        elif not output:
            published.append(found)
    # A repository with no skills but those for its own agents is publishing what skillgen wrote in it.
    if not own:
        own = published
    elif all(_is_hidden(found.folder, top) for found in own):
        manifest_in = cache(lambda folder: read_manifest(folder, MANIFEST, bounds.source))
        for found in published:
            entry = manifest_in(os.path.dirname(found.folder)).get(os.path.basename(found.folder))
            if entry and entry.pack != pack.name and not _is_hidden(found.folder, top):
                own.append(found)
    if crowded and not own:
        raise _holds_sources(crowded, pack)
    return own


def _is_hidden(folder: str, top: str) -> bool:
    return folder[len(top) :].lstrip(os.sep).startswith(".")


def _files_of(folder: str | None, bounds: Bounds, report: Report) -> Tree:
    return read_folder(folder, bounds, report) if folder else {}


def _read_overlays(pack_folder: str, bounds: Bounds, report: Report) -> list[Draft]:
    top = _part(pack_folder, "overlays", bounds)
    if not top:
        return []
    files: dict[str, str] = {}
    folders: dict[str, str] = {}
    for entry in bounds.source.entries(top):
        name = entry.name
        skill_id, dot, suffix = name.partition(".")
        if name.startswith((".", "#")) or name.endswith("~") or name in ("README.md", "Thumbs.db"):
            continue
        if bounds.ignores and bounds.ignores(os.path.join(bounds.pack, "overlays", name), entry.is_dir()):
            continue
        if entry.is_symlink():
            checked_target(entry.path, bounds)
        if entry.is_dir():
            folders[name] = entry.path
        elif (dot + suffix).lower() not in (".md", ".md.jinja"):
            report.error(entry.path, None, "not an overlay", "name it <skill id>.md or <skill id>.md.jinja")
        elif files.setdefault(skill_id, entry.path) != entry.path:
            report.error(entry.path, None, f"{files[skill_id]} changes the same skill", "keep one of the two")
    drafts = []
    for skill_id in sorted({*files, *folders}):
        own, resources, old_files = Report(), {}, {}
        with own.collecting():
            resources = _files_of(folders.get(skill_id), bounds, own)
            own.errors += unportable_files(resources, folders.get(skill_id, ""))
            old_files = _old_files(top, skill_id, resources, bounds, own)
        if not (skill_id in files or resources or own.errors or own.warnings):
            continue  # The folder has nothing to read.
        path = files.get(skill_id) or folders[skill_id]
        draft = read_overlay_draft(skill_id, path, skill_id in files, resources, own, bounds.source)
        drafts.append(draft._replace(old_files=old_files))
    return drafts


def _old_files(top: str, skill_id: str, resources: Tree, bounds: Bounds, report: Report) -> Tree:
    """Only `migrate` knows what these mean, but it cannot read a pack."""
    bases = _part(top, ".base", bounds)
    found = _files_of(bases and _part(bases, skill_id, bounds), bounds, report)
    files = {f".base/{skill_id}/{name}": file for name, file in found.items()}
    for folder, _, name in (f"{skill_id}/{it}".rpartition("/") for it in resources):
        mark = f"{folder}/.skillgen-{name}.needs-base"
        if bounds.source.kind(path := os.path.join(top, mark)) == "file":
            files[mark] = File(Stored(path, 0, held=b""))
    return files


def check_places(pack: Pack, skills: str | None, bounds: Bounds, report: Report) -> None:
    """For a pack with a `pack.yaml`, or the project's own. `skills` is its folder of that name."""
    folder = pack.location.folder
    is_empty = not (pack.skills or pack.overlays or pack.partials or pack.offer.left_out)
    if is_empty and pack.file and not pack.file.extends:
        found = find_skills(folder, Report(), bounds.boundary, ignores=bounds.ignores, source=bounds.source)
        if stray := next((it for it in found if not it.generated), None):
            report.error(stray.folder, None, "this skill is not read", _MOVE)
    for entry in _not_ignored(folder, bounds):
        name = entry.name
        is_misspelt = name in ("skill", "overlay", "partial") and entry.is_dir()
        if is_misspelt and bounds.source.kind(os.path.join(folder, f"{name}s")) == "nothing":
            report.error(entry.path, None, "this folder is not read", f"rename it to {name}s")
        elif name not in PARTS and (name == SKILL_FILE or is_skill(entry.path, bounds.source)):
            report.warnings.append(NotRead(entry.path, None, "this skill is not read", _MOVE))
    for entry in _not_ignored(skills, bounds) if skills else ():
        if entry.name.endswith((".md", ".md.jinja")) and is_id(entry.name.partition(".")[0]):
            fix = "a skill is a folder: skills/<id>/SKILL.md"
            report.warnings.append(NotRead(entry.path, None, "this file is not read", fix))


def _not_ignored(folder: str, bounds: Bounds) -> list[Entry]:
    real, ignores, entries = bounds.source.real(folder), bounds.ignores, bounds.source.entries(folder)
    return [it for it in entries if not (ignores and ignores(os.path.join(real, it.name), it.is_dir()))]
