"""Finds the project that a folder belongs to, and reads its settings."""

import os
from typing import TYPE_CHECKING, NamedTuple

from skillgen.errors import fault
from skillgen.files.read import exists
from skillgen.model.pack import CONFIG_FILE, PROJECT_PACK, Location
from skillgen.yaml.reader import Items, Map

if TYPE_CHECKING:
    from skillgen.project.config_file import ConfigFile


class Project(NamedTuple):
    root: str
    """Empty for the current folder, so that paths joined to it stay short in messages."""
    config: "ConfigFile | None" = None
    raw: Map | None = None
    own_pack: Location | None = None

    @property
    def config_path(self) -> str:
        return os.path.join(self.root, CONFIG_FILE)

    def listed(self, key: str) -> list[tuple[str, int | None]]:
        """The items of a list in `skillgen.yaml`, each with its line."""
        if not (self.config and self.raw):
            return []
        items, raw = getattr(self.config, key), self.raw.get(key)
        lines = raw.lines if isinstance(raw, Items) else [self.raw.line(key)]
        return list(zip(items, lines, strict=False))


def find_project(start: str = "") -> Project:
    """The nearest folder at or above `start` that has `skillgen.yaml` or `.skillgen/`; else `start`."""
    if start and not os.path.isdir(start):
        raise fault(start, None, "no such folder", "give the project's folder")
    folder = os.path.abspath(start)
    while True:
        if any(exists(os.path.join(folder, name)) for name in (CONFIG_FILE, PROJECT_PACK)):
            root = folder if os.path.isabs(start) else os.path.relpath(folder)
            return _read_project("" if root == "." else root)
        if exists(misnamed := os.path.join(folder, "skillgen.yml")):
            raise fault(misnamed, None, "this file is not read", f"rename it to {CONFIG_FILE}")
        if folder == (folder := os.path.dirname(folder)):
            return Project(start)


def _read_project(root: str) -> Project:
    folder = os.path.join(root, PROJECT_PACK)
    project = Project(
        root, own_pack=Location(folder, PROJECT_PACK, "project", "project") if os.path.isdir(folder) else None
    )
    if not exists(project.config_path):
        return project
    from skillgen.project.config_file import ConfigFile
    from skillgen.yaml.schema import load

    config, raw = load(project.config_path, ConfigFile)
    return project._replace(config=config, raw=raw)
