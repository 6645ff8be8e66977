"""Finds the folders that a project's skills were emitted to."""

import os

from skillgen.manifest.records import MANIFEST
from skillgen.model.pack import CONFIG_FILE
from skillgen.model.targets import TARGETS
from skillgen.project.config import find_project, folders_above
from skillgen.project.folders import abandoned_folders
from skillgen.project.places import PLACES_FILE


def emitted_folders(start: str) -> list[str]:
    """The agents' skill folders in the project that holds `start`."""
    names = dict.fromkeys(target.folder for target in TARGETS.values())
    for root in folders_above(start):
        found = [os.path.join(root, name) for name in names if _holds_output(root, name)]
        if os.path.exists(os.path.join(root, PLACES_FILE)):
            # Any other folder with generated skills is one that `skillgen.yaml` gives to a target.
            found += abandoned_folders(find_project(root), in_use=found)
        if found or os.path.exists(os.path.join(root, CONFIG_FILE)):
            return found
    return []


def _holds_output(root: str, name: str) -> bool:
    # A plain `skills` folder may as well be a pack's sources.
    folder = os.path.join(root, name)
    return os.path.isdir(folder) if name.startswith(".") else os.path.exists(os.path.join(folder, MANIFEST))
