"""Keeps a long-running host's catalogue in step with the folders that it was read from."""

import os
from collections.abc import Callable, Iterable

from skillgen.errors import Problem, Report
from skillgen.model.manifest import MANIFEST
from skillgen_agents.catalog import Catalog, Folder, absolute_folders
from skillgen_agents.reading.folders import each_found


class LiveCatalog:
    """The skills of some folders, together with others that do not change.

    A skill with a fault raises, unless there is an `on_skip` to tell.
    """

    def __init__(
        self, folders: Iterable[Folder], fixed: Catalog, on_skip: Callable[[Problem], None] | None = None
    ) -> None:
        self._folders = absolute_folders(folders)
        self._fixed = fixed
        self._on_skip = on_skip
        self._seen: int | None = None
        self.latest = fixed
        self.current()

    def current(self) -> Catalog:
        """Reads the folders again only if a SKILL.md or manifest was added, removed or written."""
        if self._folders and (seen := _fingerprint(self._folders)) != self._seen:
            found = Catalog.from_paths(self._folders, skip_invalid=self._on_skip is not None)
            self.latest, self._seen = found.joined(self._fixed), seen
            if self._on_skip:
                for problem in found.problems:
                    self._on_skip(problem)
        return self.latest


def _fingerprint(folders: list[str]) -> int:
    report = Report()
    paths = [file.path for found in each_found(folders, report) for file in found.skill_files]
    parents = {path.rsplit(os.sep, 2)[0] for path in paths}
    manifests = [os.path.join(parent, MANIFEST) for parent in sorted(parents)]
    return hash((*report.errors, *((path, _stamp(path)) for path in paths + manifests)))


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
