"""Remembers the folders and index files that only `skillgen.yaml` names, so that a dropped one is pruned.

The agents' usual places need no record, so most projects have no such file.
"""

import os
from typing import NamedTuple

from skillgen.files.read import exists, read_text
from skillgen.files.tree import File
from skillgen.project.config import Project

PLACES_FILE = ".skillgen-places"
INDEX = "index"
_HEADER = "# Written by skillgen, to clean up what leaves skillgen.yaml. Commit it.\n"


class Place(NamedTuple):
    kind: str
    """A target's name, or INDEX."""
    path: str
    """As `skillgen.yaml` gives it."""


def read_places(project: Project) -> set[Place]:
    """Any other line is no place, so both sides of a git conflict are read."""
    if not (project.config and exists(path := os.path.join(project.root, PLACES_FILE))):
        return set()
    lines = (line.strip().partition(": ") for line in read_text(path).split("\n"))
    return {Place(kind, name) for kind, _, name in lines if name and name.isprintable() and " " not in kind}


def dump_places(places: set[Place]) -> File | None:
    lines = [f"{place.kind}: {place.path}\n" for place in sorted(places)]
    return File("".join([_HEADER, *lines]).encode()) if lines else None
