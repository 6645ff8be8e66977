"""What goes into a bundle, whatever its format."""

import json
import os
import re
from typing import Any

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.files.tree import File, Tree
from skillgen.files.walk import entries_of
from skillgen.loader.resources import Bounds, read_resources
from skillgen.model.names import make_id
from skillgen.model.pack import Pack
from skillgen.run import Built

LICENCE = r"(?:un)?licen[cs]es?|copying|notice"
README = "readme"


@frozen
class Contents:
    pack: Pack
    skills: list[Built]
    """In id order, the skills of extended packs included. Empty for a source archive."""
    scratch: str
    """A folder for large archives, which lasts until the bundle is written."""

    @property
    def description(self) -> str:
        return self.pack.file.description.strip() if self.pack.file else ""

    @property
    def license(self) -> str:
        return self.pack.file.license if self.pack.file else ""


def licence_files(pack: Pack, kinds: str, report: Report) -> Tree:
    """The files at the top of a pack that are named after `kinds`, such as LICENSE.txt or README.ja.md."""
    folder = pack.location.folder
    pattern = re.compile(rf"(?:{kinds})(?:[-_.][\w.-]*)?(?<!\.bak)(?<!\.orig)", re.IGNORECASE)
    entries = [
        entry
        for entry in entries_of(folder)
        # Any other folder of such a name is more likely a skill, such as readme-writer.
        if pattern.fullmatch(entry.name) and (entry.name == "LICENSES" or not entry.is_dir())
    ]
    return read_resources(folder, entries, Bounds(os.path.realpath(folder)), report)


def licences(pack: Pack, report: Report) -> Tree:
    """Those in the source's folder, and beside it where it is a repository's `skills`."""
    folder, beside = pack.location.folder, {}
    if os.path.basename(os.path.abspath(folder)) == "skills":
        above = evolve(pack.location, folder=os.path.normpath(os.path.join(folder, os.pardir)))
        beside = licence_files(Pack(above, None, None), LICENCE, report)
    return beside | licence_files(pack, LICENCE, report)


def published_licences(contents: Contents, report: Report) -> Tree:
    """The pack's own, and those of the other packs whose skills are published with it."""
    tree, used = licences(contents.pack, report), {rendered.pack for rendered in contents.skills}
    for number, pack in enumerate((it for it in contents.pack.ancestors if it in used), 1):
        # Numbered, since packs that are named after their folders may share a name.
        tree |= below(f"third-party/{number}-{make_id(pack.name) or 'pack'}", licences(pack, report))
    return tree


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def json_file(value: Any) -> File:
    return File(f"{json.dumps(value, indent=2)}\n".encode())
