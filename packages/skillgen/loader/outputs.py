"""Reads a pack's outputs/ folder, which only `bundle` and `lint` need."""

from skillgen.errors import Report
from skillgen.files.tree import Tree
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import read_resources, resource_conflicts
from skillgen.model.pack import Draft, Pack

OUTPUTS = "outputs"
OUTPUT_NAMES = frozenset(["skills", "plugin"])
"""The names that only the templates there have."""


def read_outputs(pack: Pack, report: Report) -> Tree:
    """By their paths in that folder. As with a skill's files, credentials are left out and links checked."""
    if not pack.file:
        return {}
    folder, source = pack.location.folder, pack.location.source
    entries = [it for it in source.entries(folder) if it.name == OUTPUTS and source.kind(it.path) == "folder"]
    found = read_resources(folder, entries, bounds_of(pack), report)
    report.errors += resource_conflicts(found)
    return {path.removeprefix(f"{OUTPUTS}/"): file for path, file in found.items()}


def as_draft(outputs: Tree) -> Draft:
    """Templates there are rendered as the resources of a skill with no id, so `files()` lists the outputs."""
    return Draft("", "", NO_FRONTMATTER, b"", 1, True, outputs)
