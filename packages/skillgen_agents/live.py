"""Keeps a long-running host's catalogue in step with the folders that it was read from."""

import os
import time
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Self, cast

from skillgen.errors import Problem, Report
from skillgen.manifest import MANIFEST
from skillgen.model.pack import CONFIG_FILE
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import TARGETS
from skillgen.project.config import find_project, folders_above
from skillgen.project.folders import PLACES_FILE, abandoned_folders
from skillgen_agents.catalog import Catalog, Folder, SkillLoadError, absolute_folders, each_found

SkillSource = Catalog | Folder | SkillTemplate
Skills = SkillSource | Iterable[SkillSource]

_TICK_NS = 2_000_000_000
"""The coarsest that a file system keeps times. Two writes within one tick can leave the same time."""


class LiveCatalog:
    """The skills of some folders, together with others that do not change.

    `folders` is asked each time, since a project can gain or lose one. A skill with a fault raises, unless
    there is an `on_skip` to tell.
    """

    def __init__(
        self,
        folders: Callable[[], Iterable[Folder]],
        fixed: Catalog,
        on_skip: Callable[[Problem], None] | None = None,
    ) -> None:
        self._folders, self._fixed, self._on_skip = folders, fixed, on_skip
        self._seen: int | None = None
        self._told: list[Problem] = []
        self.latest = fixed
        self.current()

    @classmethod
    def of(cls, skills: Skills) -> Self:
        """From any mix of folders, catalogues and records."""
        is_one = isinstance(skills, str | Catalog) or not isinstance(skills, Iterable)
        folders: list[Folder] = []
        records, catalogs = [], []
        for item in [skills] if is_one else cast(Iterable[object], skills):
            if isinstance(item, str | os.PathLike):
                folders.append(item)
            elif isinstance(item, SkillTemplate):
                records.append(item)
            elif isinstance(item, Catalog):
                catalogs.append(item)
            else:
                cause = f"cannot load skills from a value of type {type(item).__name__}"
                fix = "give folders, a Catalog or SkillTemplate records"
                raise SkillLoadError(Problem(None, None, cause, fix))
        if records or not catalogs:
            catalogs.append(Catalog.from_records(records))
        _refuse_skills_with_no_file(tops := absolute_folders(folders))
        return cls(lambda: tops, reduce(Catalog.joined, catalogs))

    def current(self) -> Catalog:
        """Reads the folders again only if a SKILL.md or manifest was added, removed or written."""
        seen = _fingerprint(folders := absolute_folders(self._folders()))
        if seen is not None and seen == self._seen:
            return self.latest
        found = Catalog.from_paths(folders, skip_invalid=self._on_skip is not None)
        self.latest, self._seen = found.joined(self._fixed) if folders else self._fixed, seen
        if self._on_skip:
            problems = [
                *(it._replace(cause=f"left out: {it.cause}") for it in found.problems),
                *found.warnings,
            ]
            told, self._told = set(self._told), problems
            for problem in (it for it in problems if it not in told):
                self._on_skip(problem)
        return self.latest


def _refuse_skills_with_no_file(folders: list[str]) -> None:
    """An empty folder may yet get skills. One with files of its own was meant to be a skill."""
    cause, fix = (
        f"the folder has files, but no {SKILL_FILE}",
        "give a skill's folder, or one that holds skills",
    )
    problems = [
        Problem(folder, None, cause, fix)
        for folder in folders
        if not any(each_found([folder], Report())) and any(map(os.path.isfile, Path(folder).glob("[!.]*")))
    ]
    if problems:
        raise SkillLoadError(*problems)


def _fingerprint(folders: list[str]) -> int | None:
    """None if a file was written so recently that another write might not show."""
    report, now, stamps = Report(), time.time_ns(), []
    paths = [file.path for found in each_found(folders, report) for file in found.skill_files]
    parents = {path.rsplit(os.sep, 2)[0] for path in paths}
    for path in (*paths, *(os.path.join(parent, MANIFEST) for parent in sorted(parents))):
        try:
            status = os.stat(path)
        except OSError:
            continue
        if abs(now - status.st_mtime_ns) < _TICK_NS:
            return None
        stamps.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hash((*report.errors, *stamps))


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
