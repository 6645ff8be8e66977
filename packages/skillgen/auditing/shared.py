"""What the projects of one audit share, so that each fetched file is checked and read only once."""

import os
from collections.abc import Collection, Iterable
from functools import cache

from skillgen.auditing.files import Digests, Examined, examine
from skillgen.errors import Report
from skillgen.files.source import Source
from skillgen.files.tree import File, Tree
from skillgen.loader.resources import held, measured
from skillgen.model.pack import Location
from skillgen.project.config import VENDOR
from skillgen.request import Request
from skillgen.run import Run
from skillgen.sources.locate import Session


class Shared:
    def __init__(self) -> None:
        self.keeper = Session(lambda key: None, Report())
        """It owns what any project fetched."""
        self._apart: list[Session] = []
        self._sources: dict[str, Source] = {}
        self._examined: dict[Digests, Examined] = {}

    def run(self, request: Request) -> Run:
        run = Run(request)
        if os.path.isdir(os.path.join(run.project.root, VENDOR)):
            # Its own copies are what counts, and another project's may lack a file that it needs.
            self._apart.append(run.sources)
            return run
        sources, locate = run.sources, run.sources.locate
        sources.arrivals, sources.by_entry = self.keeper.arrivals, self.keeper.by_entry
        sources.locate = lambda *asked: self._remembering(locate(*asked))  # type: ignore[method-assign]
        return run

    def examined(self, digests: Digests, files: Tree) -> Examined:
        if digests not in self._examined:
            self._examined[digests] = examine(files)
        return self._examined[digests]

    def close(self) -> None:
        self.keeper.save(keep_files=False)
        for sources in (self.keeper, *self._apart):
            sources.discard()

    def _remembering(self, location: Location) -> Location:
        if not location.root:
            return location
        if location.root not in self._sources:
            self._sources[location.root] = _Remembered(location.source)
        return location._replace(source=self._sources[location.root])


class _Remembered:
    """A fetched source, which cannot change, with the answers that it has given."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.entries, self.kind = cache(source.entries), cache(source.kind)
        self.is_link, self.real = cache(source.is_link), cache(source.real)
        self.folders_above, self.read_bytes = cache(source.folders_above), cache(source.read_bytes)
        self.files: dict[str, File] = {}

    def read(self, paths: Collection[str], report: Report) -> dict[str, File]:
        for path, file in self.source.read([it for it in paths if it not in self.files], report).items():
            self.files[path] = measured(held(file))
        return {path: self.files[path] for path in paths if path in self.files}

    def read_ahead(self, paths: Iterable[str]) -> None:
        self.source.read_ahead(paths)
