"""Lets the search for skills see each SKILL.md of a repository that has not been fetched yet."""

import os
from collections.abc import Iterable
from typing import NamedTuple, cast

from skillgen.files.read import entries_of
from skillgen.model.skill import SKILL_FILE


class Unfetched(NamedTuple):
    """Stands in for the `os.DirEntry` of such a SKILL.md, or of a folder on the way to one."""

    name: str
    path: str
    is_folder: bool

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return self.is_folder

    def is_symlink(self) -> bool:
        return False


def names_to_come(skill_folders: Iterable[str]) -> dict[str, dict[str, bool]]:
    """For these folders and all above them: the names that each will get, and whether those are folders."""
    found = {folder: {SKILL_FILE: False} for folder in skill_folders}
    for folder in list(found):
        above, name = os.path.split(folder)
        while name and name not in found.setdefault(above, {}):
            found[above][name] = True
            above, name = os.path.split(above)
    return found


def entries_with(folder: str, to_come: dict[str, bool]) -> list[os.DirEntry[str]]:
    """What the folder holds, if it is on disk yet, and the names that are to come."""
    entries = {entry.name: entry for entry in entries_of(folder)} if os.path.isdir(folder) else {}
    for name in to_come.keys() - entries.keys():
        entries[name] = cast("os.DirEntry[str]", Unfetched(name, os.path.join(folder, name), to_come[name]))
    return [entries[name] for name in sorted(entries)]
