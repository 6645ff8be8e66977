"""Repairs the references of every skill that a run takes, once each has its final id."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgen.files.tree import File, Stored
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import may_leave
from skillgen.model.pack import Draft, Pack, each_changed

if TYPE_CHECKING:
    from skillgen.links.find import Surroundings

_CLAUDE = "claude"


def carry_files(
    packs: tuple[Pack, ...], outputs: Collection[str], unread: Collection[str]
) -> tuple[Pack, ...]:
    """The other arguments are as in `Run.load`. The project's own skills stay as written."""
    has_renames = any(pack.offer.renamed for pack in packs)
    drafts = {
        pack: [it for it in _taken(pack) if (has_renames or not it.templated) and _needs_a_look(it, pack)]
        for pack in packs
        if pack.location.kind != "project"
    }
    if not any(drafts.values()):
        return packs
    from skillgen.links.find import Surroundings

    taken = {
        pack.location.source.real(folder): draft.id
        for pack in packs
        for draft in _taken(pack)
        for folder in (os.path.dirname(draft.path), *pack.offer.copies.get(draft.key, ()))
    }

    def with_repairs(pack: Pack) -> Pack:
        around = Surroundings(pack, bounds_of(pack, outputs, unread), taken)
        repaired, originals = _repaired(drafts.get(pack, ()), around)
        return evolve(
            pack,
            skills=tuple(repaired.get(draft.key, draft) for draft in pack.skills),
            offer=pack.offer._replace(originals=tuple(originals)),
        )

    return each_changed(packs, with_repairs)


def _taken(pack: Pack) -> Iterator[Draft]:
    return (draft for draft in pack.skills if draft.key not in pack.offer.excluded)


def _needs_a_look(draft: Draft, pack: Pack) -> bool:
    if draft.errors:
        return False
    if draft.key in pack.offer.renamed or os.path.dirname(draft.path) == pack.location.folder:
        return True
    return any(map(_may_leave, (draft, *draft.builds.values())))


def _may_leave(draft: Draft) -> bool:
    """A quick look, which spares most skills the search for references."""
    if may_leave(draft.source, draft.is_link):
        return True
    return any(isinstance(it.data, Stored) and it.data.may_leave for it in draft.resources.values())


def _repaired(drafts: Sequence[Draft], around: "Surroundings") -> tuple[dict[str, Draft], list[File]]:
    """The new drafts by their keys, and the files that were carried or rewritten."""
    from skillgen.links.rewrite import Carrier

    carriers = {
        build.key: Carrier(build, around, draft.key in around.pack.offer.renamed)
        for draft in drafts
        for build in (draft, *draft.builds.values())
        if not build.errors
    }
    # All go a step at a time, since each fetch is a round trip to the server.
    running = [carrier.steps() for carrier in carriers.values()]
    while running:
        steps = [(rest, paths) for rest in running if (paths := next(rest, None)) is not None]
        around.source.read_ahead(path for _, paths in steps for path in paths)
        running = [rest for rest, _ in steps]

    def result(draft: Draft, target: str) -> Draft:
        return carriers[draft.key].result(target == _CLAUDE) if draft.key in carriers else draft

    repaired = {}
    for draft in drafts:
        builds = {name: result(build, name) for name, build in draft.builds.items()}
        if _CLAUDE not in builds and carriers[draft.key].page != carriers[draft.key].page_for_claude:
            builds[_CLAUDE] = result(draft, _CLAUDE)._replace(builds={})
        repaired[draft.key] = result(draft, "")._replace(builds=builds)
    originals = (file for carrier in carriers.values() for file in carrier.files.originals)
    return repaired, list(dict.fromkeys(originals))
