"""Finds the folders that a project's skills were emitted to."""

from pathlib import Path

from skillgen.manifest.records import MANIFEST
from skillgen.model.pack import CONFIG_FILE
from skillgen.model.targets import TARGETS


def emitted_folders(start: str) -> list[str]:
    """The agents' skill folders in the project that holds `start`."""
    here = Path(start)
    for folder in (here, *here.parents):
        # The same folders under the home directory hold the user's skills, not a project's.
        if folder != here and folder == Path.home():
            break
        found = [str(folder / name) for name in _names() if _holds_output(folder, name)]
        if found or (folder / CONFIG_FILE).exists() or (folder / ".git").exists():
            return found
    return []


def _names() -> list[str]:
    return list(dict.fromkeys(target.folder for target in TARGETS.values()))


def _holds_output(project: Path, name: str) -> bool:
    # A plain `skills` folder may as well be a pack's sources.
    return (project / name).is_dir() if name.startswith(".") else (project / name / MANIFEST).exists()
