"""What goes into a bundle, whatever its format."""

import json
import os
import re
from typing import Any

from attrs import evolve, frozen

from skillgen.commands.bundle.about import About
from skillgen.commands.bundle.withheld import unignored
from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.files.walk import entries_of
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import read_resources
from skillgen.model.names import make_id
from skillgen.model.pack import Pack
from skillgen.run import Built

LICENCE = r"(?:un)?licen[cs]es?|copying|notice"
README = "readme"
SOURCE_FOLDER = ".pack"
"""Where a repository that also holds the built plugin keeps its pack."""


@frozen
class Contents:
    """All of it is fit to publish: nothing here is ignored by git, internal, or holds a secret."""

    pack: Pack
    about: About
    skills: list[Built]
    """In id order, the skills of extended packs included. Empty for a source archive."""
    licences: Tree
    """Those of the skills' packs."""
    files: Tree
    """What the format's own `gather` found."""
    scratch: str
    """A folder for large archives, which lasts until the bundle is written."""


def licence_files(pack: Pack, kinds: str, report: Report) -> Tree:
    """The files at the top of a pack that are named after `kinds`, such as LICENSE.txt or README.ja.md."""
    folder = pack.location.folder
    pattern = re.compile(rf"(?:{kinds})(?:[-_.][\w.-]*)?", re.IGNORECASE)
    entries = [
        entry
        for entry in entries_of(folder)
        # Any other folder of such a name is more likely a skill, such as readme-writer.
        if pattern.fullmatch(entry.name) and (entry.name == "LICENSES" or not entry.is_dir())
    ]
    return read_resources(folder, entries, bounds_of(pack), report)


def folder_above(pack: Pack) -> str | None:
    """The root of the repository, where the source is its `skills` or `.pack` folder."""
    folder = pack.location.folder
    is_part = os.path.basename(os.path.abspath(folder)) in ("skills", SOURCE_FOLDER)
    return os.path.normpath(os.path.join(folder, os.pardir)) if is_part else None


def licences(pack: Pack, report: Report) -> Tree:
    """Those in the source's folder, and in the `folder_above` it."""
    beside = {}
    if above := folder_above(pack):
        beside = licence_files(Pack(evolve(pack.location, folder=above)), LICENCE, report)
    return unignored(pack, beside | licence_files(pack, LICENCE, report), report)


def licences_of_skills(own: Pack, skills: list[Built], report: Report) -> Tree:
    """The pack's own, and those of the other packs whose skills are published with it."""
    tree, used = licences(own, report), {built.pack for built in skills}
    for number, pack in enumerate((it for it in own.ancestors if it in used), 1):
        # Numbered, since packs that are named after their folders may share a name.
        tree |= below(f"third-party/{number}-{make_id(pack.name) or 'pack'}", licences(pack, report))
    return tree


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def json_file(value: Any) -> File:
    return File(f"{json.dumps(value, indent=2)}\n".encode())
