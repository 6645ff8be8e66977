"""The `pack` format: a pack's sources in one archive, which `--pack` reads."""

import os
import posixpath
import re

from skillgen.discovery.offer import pack_below
from skillgen.errors import Report, fault, slashed
from skillgen.files.read import check_size, is_within, read_text
from skillgen.files.tree import File, Stored, Tree
from skillgen.limits import ARCHIVE_BYTES, ARCHIVE_ENTRIES
from skillgen.loader.outputs import OUTPUTS
from skillgen.model.names import unportable
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.project.edit_config import with_item_replaced
from skillgen.publish.archives import tarred
from skillgen.publish.contents import Contents, below, licences, readmes
from skillgen.publish.plugin_parts import outputs_of, read_parts
from skillgen.sources.shapes import built_in_names, path_of

_CARRIED = "extends"


def source_files(pack: Pack, report: Report) -> Tree:
    """By their paths below the archive's one top folder."""
    places = _places(pack)
    tree: Tree = {}
    for member, place in places.items():
        files = sources_of(member, report)
        if rewritten := _pointed_inside(member, places):
            files[PACK_FILE] = rewritten
        tree |= below(place, files) if member is not pack else files
    return read_parts(pack, report).in_pack() | below(OUTPUTS, outputs_of(pack, report)) | tree


def source_archive(contents: Contents, report: Report) -> Tree:
    pack = contents.pack
    folder, tree = pack.location.folder, below(pack.name, contents.files)
    for path, why in unportable(tree):
        report.error(os.path.join(folder, path.partition("/")[2]), None, why, "rename it")
    check_size(sum(file.size for file in tree.values()), ARCHIVE_BYTES, folder)
    if len(tree) > ARCHIVE_ENTRIES:
        cause = f"more files than the limit of {ARCHIVE_ENTRIES:,} in one archive"
        report.error(folder, None, cause, "split the pack")
    report.raise_errors()
    return {archive_name(pack): tarred(tree, contents.scratch)}


def archive_name(pack: Pack) -> str:
    version = re.sub(r"[^\w.+-]+", "-", pack.version)
    return f"{pack.name}-{version}.tar.gz" if version else f"{pack.name}.tar.gz"


def sources_of(pack: Pack, report: Report) -> Tree:
    """What the loader read, and so nothing that it leaves out, with the licence and readme."""
    folder = pack.location.folder
    paths = [path for path, _ in pack.partials.values()]
    if pack.file:
        paths.append(os.path.join(folder, PACK_FILE))
    stored: list[File] = []
    report.errors += pack.data.errors
    skills = [it for draft in pack.skills if not draft.member for it in (draft, *draft.builds.values())]
    # A family's template stands for its members, even if only users' variables will give it any.
    for draft in (*skills, *pack.family_templates, *pack.overlays):
        report.errors += draft.errors
        report.warnings += draft.warnings
        stored += [*draft.resources.values(), *draft.old_files.values()]
        stored += draft.edit_files.values()
        # An overlay may be a folder of resources alone.
        if os.path.isfile(draft.path):
            paths.append(draft.path)
    stored += [*pack.offer.originals, *(File(Stored(path, os.path.getsize(path))) for path in paths)]
    tree = licences(pack, report) | readmes(pack, report) | below("data", dict(pack.data.files))
    for file in filter(lambda file: file.stored_at, stored):
        name = slashed(os.path.relpath(str(file.stored_at), folder))
        if name.startswith("../"):
            cause = "a skill uses this file, which lies outside the pack's folder"
            report.error(
                file.stored_at, None, cause, "bundle a folder that holds both, or use another format"
            )
        tree[name] = file
    return tree


def local_packs(pack: Pack) -> list[Pack]:
    """The pack, then each one that it extends by a path, directly or not. No consumer could fetch those."""
    found = [pack]
    for member in found:
        found += [parent for parent in dict.fromkeys(_by_path(member).values()) if parent not in found]
    return found


def _by_path(pack: Pack) -> dict[str, Pack]:
    found = {}
    for spec in pack.file.extends if pack.file else ():
        path = path_of(spec, pack.location.folder)
        pack_folder = os.path.realpath((os.path.isdir(path) and pack_below(path)) or path)
        for parent in pack.ancestors if spec not in built_in_names() else ():
            is_its_archive = parent.location.spec == spec and any(
                map(os.path.isfile, (path, path.rpartition("#")[0]))
            )
            if is_its_archive or os.path.realpath(parent.location.folder) == pack_folder:
                found[spec] = parent
    return found


def _places(pack: Pack) -> dict[Pack, str]:
    """Each local pack's folder in the archive. It keeps its name, as a pack may be named after its folder."""
    top = os.path.realpath(pack.location.folder)
    places = {}
    for number, member in enumerate(local_packs(pack)):
        real = os.path.realpath(member.location.folder)
        inside = slashed(os.path.relpath(real, top)) if is_within(real, top) else None
        places[member] = inside or f"{_CARRIED}/{number}/{member.name}"
    return places


def _pointed_inside(pack: Pack, places: dict[Pack, str]) -> File | None:
    """`pack.yaml` with its paths leading to the copies in the archive; None if they already do."""
    wanted = {spec: posixpath.relpath(places[to], places[pack]) for spec, to in _by_path(pack).items()}
    moved = {spec: path for spec, path in wanted.items() if posixpath.normpath(spec) != path}
    if not (moved and pack.file and pack.raw):
        return None
    path = pack.file_path
    if pack.raw.aliased:
        cause = '"extends" names a folder outside the pack, and cannot be rewritten beside YAML anchors'
        raise fault(path, pack.raw.line("extends"), cause, "write the anchored values out")
    text = read_text(path)
    for index, spec in enumerate(pack.file.extends):
        if spec in moved:
            inside = moved[spec] if moved[spec].startswith("../") else f"./{moved[spec]}"
            text = with_item_replaced(text, "extends", index, inside, path)
    return File(text.encode())
