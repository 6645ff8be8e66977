"""Finds the licence and README files at the top of a pack, which the loader does not read."""

import os
import re

from attrs import evolve

from skillgen.build import Built
from skillgen.errors import Report
from skillgen.files.tree import Tree
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import read_resources
from skillgen.model.names import make_id
from skillgen.model.pack import Pack
from skillgen.publish.contents import below
from skillgen.publish.withheld import unignored
from skillgen.sources.shapes import SOURCE_FOLDER

LICENCE = r"(?:un)?licen[cs]es?|copying|notice"
README = "readme"


def top_files(pack: Pack, kinds: str, report: Report) -> Tree:
    """The files at the top of a pack that are named after `kinds`, such as LICENSE.txt or README.ja.md."""
    folder = pack.location.folder
    pattern = re.compile(rf"(?:{kinds})(?:[-_.][\w.-]*)?", re.IGNORECASE)
    entries = [
        entry
        for entry in pack.location.source.entries(folder)
        # Any other folder of such a name is more likely a skill, such as readme-writer.
        if pattern.fullmatch(entry.name) and (entry.name == "LICENSES" or not entry.is_dir())
    ]
    return read_resources(folder, entries, bounds_of(pack), report)


def readmes(pack: Pack, report: Report) -> Tree:
    return unignored(pack, top_files(pack, README, report), report)


def folder_above(pack: Pack) -> str | None:
    """The root of the repository, where the source is its `skills` or `.pack` folder."""
    folder = pack.location.folder
    is_part = os.path.basename(os.path.abspath(folder)) in ("skills", SOURCE_FOLDER)
    return os.path.normpath(os.path.join(folder, os.pardir)) if is_part else None


def licences(pack: Pack, report: Report) -> Tree:
    """Those in the source's folder, and in the `folder_above` it."""
    beside = {}
    if above := folder_above(pack):
        beside = top_files(Pack(evolve(pack.location, folder=above)), LICENCE, report)
    return unignored(pack, beside | top_files(pack, LICENCE, report), report)


def licences_of_skills(own: Pack, skills: list[Built], report: Report) -> Tree:
    """The pack's own, and those of the other packs whose skills are published with it."""
    tree, used = licences(own, report), {built.pack for built in skills}
    for number, pack in enumerate((it for it in own.ancestors if it in used), 1):
        # Numbered, since packs that are named after their folders may share a name.
        tree |= below(f"third-party/{number}-{make_id(pack.name) or 'pack'}", licences(pack, report))
    return tree
