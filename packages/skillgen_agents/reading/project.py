"""Finds the folders that a project's skills were emitted to."""

from pathlib import Path

from skillgen.manifest.records import MANIFEST
from skillgen.model.pack import CONFIG_FILE
from skillgen.model.targets import TARGETS
from skillgen.project.config import folders_above


def emitted_folders(start: str) -> list[str]:
    """The agents' skill folders in the project that holds `start`."""
    for folder in map(Path, folders_above(start)):
        found = [str(folder / name) for name in _names() if _holds_output(folder, name)]
        if found or (folder / CONFIG_FILE).exists():
            return found
    return []


def _names() -> list[str]:
    return list(dict.fromkeys(target.folder for target in TARGETS.values()))


def _holds_output(project: Path, name: str) -> bool:
    # A plain `skills` folder may as well be a pack's sources.
    return (project / name).is_dir() if name.startswith(".") else (project / name / MANIFEST).exists()
