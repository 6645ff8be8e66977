"""What goes into a bundle, whatever its format."""

import json
from typing import Any

from attrs import frozen

from skillgen.commands.bundle.about import About
from skillgen.files.tree import File, Tree
from skillgen.model.pack import Pack
from skillgen.run import Built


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
    """What the format's `own_files` found."""
    scratch: str
    """A folder for large archives, which lasts until the bundle is written."""


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def json_file(value: Any) -> File:
    return File(f"{json.dumps(value, indent=2)}\n".encode())
