"""Loads packs once each, after the packs that they extend."""

import os
from collections.abc import Callable, Collection, Iterable

from attrs import evolve, frozen

from skillgen.errors import Report, SkillgenError, fault
from skillgen.loader.pack import read_pack
from skillgen.model.pack import PACK_FILE, Location, Pack

Locate = Callable[[str, str, Location | None], Location]
"""From a source string, the folder that a relative path starts from, and the extending pack."""

_DEEPEST = 100


@frozen
class PackReference:
    """A source string, and where it was written."""

    spec: str
    base: str = ""
    path: str | None = None
    line: int | None = None


def load_packs(
    references: Iterable[PackReference],
    project: Location | None,
    locate: Locate,
    outputs: Collection[str],
    report: Report,
) -> tuple[Pack, ...]:
    """All packs in resolving order. The project's own comes last, and extends all the others."""
    loaded: dict[str, Pack] = {}

    def load(reference: PackReference, trail: dict[str, Pack]) -> Pack | None:
        try:
            parent = list(trail.values())[-1].location if trail else None
            return visit(locate(reference.spec, reference.base, parent), trail)
        except SkillgenError as error:
            report.errors += (
                p if p.path else p._replace(path=reference.path, line=reference.line) for p in error.problems
            )
            return None

    def visit(location: Location, trail: dict[str, Pack]) -> Pack:
        real = os.path.realpath(location.folder)
        if real in trail:
            names = " -> ".join(pack.name for pack in [*trail.values(), trail[real]])
            raise fault(None, None, f"packs extend each other in a cycle: {names}", 'remove one "extends"')
        if len(trail) > _DEEPEST:
            raise fault(
                None, None, f"packs extend each other past the limit of {_DEEPEST} levels", "flatten them"
            )
        if real not in loaded:
            pack = read_pack(location, outputs, report)
            parents = [load(reference, {**trail, real: pack}) for reference in _extends(pack)]
            above = {ancestor for parent in parents if parent for ancestor in (*parent.ancestors, parent)}
            ancestors = tuple(other for other in loaded.values() if other in above or location is project)
            _check_name(pack, loaded.values())
            loaded[real] = evolve(pack, ancestors=ancestors)
        return loaded[real]

    for reference in references:
        load(reference, {})
    if project:
        with report.collecting():
            visit(project, {})
    return tuple(loaded.values())


def _extends(pack: Pack) -> list[PackReference]:
    if not (pack.file and pack.raw):
        return []
    folder = pack.location.folder
    return [
        PackReference(spec, folder, os.path.join(folder, PACK_FILE), pack.raw.line("extends"))
        for spec in pack.file.extends
    ]


def _check_name(pack: Pack, others: Iterable[Pack]) -> None:
    for other in others:
        if pack.file and other.file and pack.raw and pack.file.name == other.file.name != "":
            path = os.path.join(pack.location.folder, PACK_FILE)
            cause = f'two packs are named "{pack.name}": {other.location.spec} and {pack.location.spec}'
            raise fault(path, pack.raw.line("name"), cause, "use one of them, or rename one")
