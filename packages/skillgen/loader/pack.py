"""Reads one pack's folder."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache

from attrs import evolve

from skillgen.errors import Report, fault
from skillgen.files.read import exists, read_bytes
from skillgen.files.tree import Tree
from skillgen.files.walk import entries_of, is_within
from skillgen.loader.damage import refuse_damaged
from skillgen.loader.data import read_data
from skillgen.loader.discovery import Found, find_skills
from skillgen.loader.drafts import read_overlay_draft, read_skill_draft, unportable_files
from skillgen.loader.misplaced import check_places
from skillgen.loader.resources import Bounds, checked_target, read_resources
from skillgen.manifest.records import read_manifest
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.pack import PACK_FILE, PARTS, Draft, Location, Pack


def read_pack(location: Location, outputs: Collection[str], report: Report) -> Pack:
    """`outputs` are the real paths that this run writes to. What the pack extends is not loaded here."""
    folder = location.folder
    bounds = Bounds(os.path.realpath(folder), outputs)
    pack = _described(location, bounds)
    structured = pack.file is not None or location.kind == "project"
    top = _part(folder, "skills", bounds) if structured else folder
    for output in outputs:
        sources = [os.path.join(bounds.pack, name) for name in PARTS if structured]
        if is_within(bounds.pack, output) or any(is_within(output, source) for source in sources):
            raise _holds_sources(output, pack)
    if top:
        pack = evolve(pack, skills=tuple(_read_skills(top, pack, bounds, report)))
    if len(pack.skills) == 1 and os.path.dirname(pack.skills[0].path) == folder:
        inner = [name for name in pack.skills[0].resources if fnmatchcase(name, "skills/*/SKILL.md")]
        if inner:
            cause = f"this makes the whole folder one skill, with {inner[0]} among its resources"
            report.warn(
                pack.skills[0].path, None, cause, "for the skills below it, give their folder as the pack"
            )
    if structured:
        pack = evolve(pack, overlays=tuple(_read_overlays(folder, bounds, report)))
    if structured or any(draft.templated for draft in pack.skills):
        files = _files_of(_part(folder, "partials", bounds), bounds, report)
        paths = {name: str(file.stored_at) for name, file in files.items()}
        pack = evolve(pack, partials={name: (path, read_bytes(path)) for name, path in paths.items()})
        pack = evolve(pack, data=read_data(folder, bounds))
    if structured:
        check_places(pack, top, bounds.pack, report)
    elif not pack.skills:
        fix = f"a pack has a {PACK_FILE}, or folders that each hold a SKILL.md"
        raise fault(folder, None, "no skills were found in this folder", fix)
    return pack


def _described(location: Location, bounds: Bounds) -> Pack:
    path = _part(location.folder, PACK_FILE, bounds)
    if not path:
        if os.path.exists(misnamed := os.path.join(location.folder, "pack.yml")):
            raise fault(misnamed, None, "this file is not read", f"rename it to {PACK_FILE}")
        return Pack(location)
    from skillgen.model.pack_file import PackFile
    from skillgen.yaml.schema import load

    refuse_damaged(read_bytes(path), path, "write a name or a comment in it")
    file, raw = load(path, PackFile)
    if file.name and not is_id(file.name):
        raise fault(path, raw.line("name"), f'"{file.name}" is not a valid pack name', ID_RULE)
    return Pack(location, file, raw)


def _part(folder: str, name: str, bounds: Bounds) -> str | None:
    path = os.path.join(folder, name)
    if os.path.islink(path):
        checked_target(path, bounds)
    return path if exists(path) else None


def _holds_sources(output: str, pack: Pack) -> Exception:
    cause = f'this output folder holds sources of the pack "{pack.name}"'
    return fault(output, None, cause, "write somewhere else with --out, or choose another --target")


def _read_skills(top: str, pack: Pack, bounds: Bounds, report: Report) -> list[Draft]:
    inner_outputs = [output for output in bounds.outputs if is_within(output, bounds.pack)]
    own: list[Found] = []
    published: list[Found] = []
    crowded = None
    for found in find_skills(top, report, bounds.pack):
        real = os.path.realpath(found.folder) if inner_outputs else ""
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
        manifest_in = cache(read_manifest)
        for found in published:
            entry = manifest_in(os.path.dirname(found.folder)).get(os.path.basename(found.folder))
            if entry and entry.pack != pack.name and not _is_hidden(found.folder, top):
                own.append(found)
    if crowded and not own:
        raise _holds_sources(crowded, pack)
    return [read_skill_draft(found, bounds, pack) for found in own]


def _is_hidden(folder: str, top: str) -> bool:
    return folder[len(top) :].lstrip(os.sep).startswith(".")


def _files_of(folder: str | None, bounds: Bounds, report: Report) -> Tree:
    return read_resources(folder, entries_of(folder), bounds, report) if folder else {}


def _read_overlays(pack_folder: str, bounds: Bounds, report: Report) -> list[Draft]:
    top = _part(pack_folder, "overlays", bounds)
    files: dict[str, str] = {}
    folders: dict[str, str] = {}
    for entry in entries_of(top) if top else []:
        name = entry.name
        skill_id, dot, suffix = name.partition(".")
        if name.startswith((".", "#")) or name.endswith("~") or name in ("README.md", "Thumbs.db"):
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
        own, resources = Report(), {}
        with own.collecting():
            resources = _files_of(folders.get(skill_id), bounds, own)
            own.errors += unportable_files(resources, folders.get(skill_id, ""))
        path = files.get(skill_id) or folders[skill_id]
        drafts.append(read_overlay_draft(skill_id, path, skill_id in files, resources, own))
    return drafts
