"""The surroundings of a pack in `.pack/`, whose author writes paths for the skills as they are built."""

import os

from skillgen.discovery.offer import path_in
from skillgen.files.read import is_within
from skillgen.links.find import Surroundings


class BesideItsPlugin(Surroundings):
    """What `.pack/` lacks is looked for in the plugin around it, as a path from `skills/ID` finds it."""

    def _path_from(self, folder: str, typed: str) -> str | None:
        path, pack = super()._path_from(folder, typed), self.bounds.pack
        if path and is_within(path, pack) and not self.real_path(path, True):
            beside = super()._path_from(os.path.dirname(pack), path_in(path, pack))
            if beside and self.exists(beside):
                return beside
        return path

    def _real_path(self, path: str, or_template: bool) -> str | None:
        """A template stands for the file that is built from it."""
        return super()._real_path(path, True)
