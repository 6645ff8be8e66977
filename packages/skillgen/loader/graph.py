"""Loads packs once each, after the packs that they extend."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Report, SkillgenError, fault
from skillgen.loader.pack import Opened, open_pack, with_other_parts
from skillgen.loader.skills import Needs, take_all, take_offered, take_picked
from skillgen.model.entry import PackEntry, as_entry
from skillgen.model.pack import PACK_FILE, Choice, Location, Pack
from skillgen.yaml.reader import Map

Locate = Callable[[str, str, Location | None], Location]
"""From a source string, the folder that a relative path starts from, and the extending pack."""

Ahead = Callable[[Sequence["PackReference"], Location | None], None]
"""Is told of the packs that are loaded next, and of the pack that extends them."""

_Key = tuple[str, str]
"""A pack's real folder and, if it has no `pack.yaml`, what is chosen from it."""

_DEEPEST = 100


class PackReference(NamedTuple):
    """A source string, where it was written, and what is taken from it."""

    spec: str
    base: str = ""
    path: str | None = None
    line: int | None = None
    entry: PackEntry | None = None


def references_in(
    entries: Iterable[str | PackEntry], raw: Map, key: str, base: str, path: str
) -> list[PackReference]:
    """For the list under `key` in the file at `path`."""
    lines = getattr(raw.get(key), "lines", None) or [raw.line(key)]
    pairs = zip(map(as_entry, entries), lines, strict=False)
    return [PackReference(entry.source, base, path, line, entry) for entry, line in pairs]


def load_packs(
    references: Sequence[PackReference],
    project: Location | None,
    locate: Locate,
    outputs: Collection[str],
    report: Report,
    needs: Needs | None = None,
    unread: Collection[str] = (),
    ahead: Ahead = lambda references, parent: None,
) -> tuple[Pack, ...]:
    """All packs in resolving order. The project's own comes last, and extends all the others.

    `outputs` are the real paths that the run writes to. The files `unread` count as ignored.
    """
    graph = _Graph(locate, outputs, unread, report, needs or Needs(), ahead)
    if project:
        folders = (os.path.join(project.folder, part) for part in ("overlays", "edits"))
        names = [name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder)]
        graph.needs = graph.needs._replace(
            named={*graph.needs.named, *(it.partition(".")[0] for it in names)}
        )
    ahead(references, None)
    for reference in references:
        graph.load(reference, {})
    if project:
        with report.collecting():
            graph.visit(project, None, {})
    return graph.packs()


def load_alone(
    reference: PackReference,
    location: Location,
    outputs: Collection[str],
    needs: Needs,
    ahead: Ahead,
) -> Pack:
    """What one entry takes from the pack at `location`. `ahead` is told of those that it extends."""
    opened = open_pack(location, outputs, (), Report())
    ahead(_extends(opened.shelf.pack), opened.shelf.location)
    return _read(opened, Choice(reference.entry or PackEntry(reference.spec)), needs, Report(), False)


class _Graph:
    """A pack with a `pack.yaml` is loaded once. A folder without is loaded once for each choice from it."""

    def __init__(
        self,
        locate: Locate,
        outputs: Collection[str],
        unread: Collection[str],
        report: Report,
        needs: Needs,
        ahead: Ahead,
    ) -> None:
        self.locate, self.outputs, self.unread = locate, outputs, unread
        self.report, self.needs, self.ahead = report, needs, ahead
        self.opened: dict[str, Opened] = {}
        self.loaded: dict[_Key, Pack] = {}
        self.above: dict[_Key, set[_Key]] = {}
        self.choices: dict[_Key, list[Choice]] = {}

    def load(self, reference: PackReference, trail: dict[str, Pack]) -> _Key | None:
        parent = list(trail.values())[-1].location if trail else None
        entry = reference.entry or PackEntry(reference.spec)
        choice = Choice(entry, reference.path, reference.line, parent.folder if parent else None)
        try:
            return self.visit(self.locate(reference.spec, reference.base, parent), choice, trail)
        except SkillgenError as error:
            self.report.errors += (
                p if p.path else p._replace(path=reference.path, line=reference.line) for p in error.problems
            )
            return None

    def visit(self, location: Location, choice: Choice | None, trail: dict[str, Pack]) -> _Key:
        if (named := location.source.real(location.folder)) not in self.opened:
            self.opened[named] = open_pack(location, self.outputs, self.unread, self.report)
        opened = self.opened[named]
        real = opened.shelf.bounds.pack
        if real in trail:
            names = " -> ".join(pack.name for pack in [*trail.values(), trail[real]])
            raise fault(None, None, f"packs extend each other in a cycle: {names}", 'remove one "extends"')
        if len(trail) > _DEEPEST:
            raise fault(
                None, None, f"packs extend each other past the limit of {_DEEPEST} levels", "flatten them"
            )
        key = real, "" if opened.is_structured or not choice else repr(evolve(choice.entry, source=""))
        if not choice or choice.entry.takes_all:
            opened.report_to(self.report)
        if key not in self.loaded:
            # What a fetched pack leaves out of another is for its author to know.
            is_theirs = any(pack.location.root for pack in trail.values())
            pack = _read(opened, choice, self.needs, self.report, not is_theirs)
            self.ahead(extended := _extends(pack), pack.location)
            parents = [self.load(reference, {**trail, real: pack}) for reference in extended]
            above = {it for parent in parents if parent for it in (*self.above[parent], parent)}
            _check_name(pack, self.loaded.values())
            self.above[key] = above if choice else set(self.loaded)
            self.loaded[key] = pack
        elif opened.is_structured and self.loaded[key].offer.left_out:
            self.loaded[key] = with_other_parts(take_all(opened.shelf), opened, self.report)
        self.choices.setdefault(key, []).extend([choice] if choice else [])
        return key

    def packs(self) -> tuple[Pack, ...]:
        done: dict[_Key, Pack] = {}
        for key, pack in self.loaded.items():
            ancestors = tuple(other for it, other in done.items() if it in self.above[key])
            offer = pack.offer._replace(choices=tuple(self.choices[key]))
            done[key] = evolve(pack, ancestors=ancestors, offer=offer)
        return tuple(done.values())


def _read(opened: Opened, choice: Choice | None, needs: Needs, report: Report, warns: bool) -> Pack:
    if choice and not opened.is_structured:
        pack = take_offered(opened.shelf, choice, needs, report, warns)
    elif choice and not choice.entry.takes_all:
        pack = take_picked(opened.shelf, choice.entry.picks)
    else:
        pack = take_all(opened.shelf)
    return with_other_parts(pack, opened, report)


def _extends(pack: Pack) -> list[PackReference]:
    if not (pack.file and pack.raw):
        return []
    folder = pack.location.folder
    return references_in(pack.file.entries, pack.raw, "extends", folder, os.path.join(folder, PACK_FILE))


def _check_name(pack: Pack, others: Iterable[Pack]) -> None:
    for other in others:
        if pack.file and other.file and pack.raw and pack.file.name == other.file.name != "":
            path = pack.file_path
            cause = f'two packs are named "{pack.name}": {other.location.spec} and {pack.location.spec}'
            raise fault(path, pack.raw.line("name"), cause, "use one of them, or rename one")
