"""Repairs the references of every skill that a run takes, once each has its final id."""

import os
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from skillgen.files.tree import File
from skillgen.loader.pack import bounds_of
from skillgen.model.pack import Draft, Pack

_CLAUDE = "claude"


def carry_files(
    packs: tuple[Pack, ...], outputs: Collection[str] = (), unread: Collection[str] = ()
) -> tuple[Pack, ...]:
    """`outputs` and `unread` are as for `load_packs`."""
    has_renames = any(pack.offer.renamed for pack in packs)
    drafts = {
        pack: [
            draft
            for draft in _taken(pack)
            if pack.location.kind != "project" and not draft.errors and (has_renames or not draft.templated)
        ]
        for pack in packs
    }
    if not any(drafts.values()):
        return packs
    taken = {
        os.path.realpath(folder): draft.id
        for pack in packs
        for draft in _taken(pack)
        for folder in (os.path.dirname(draft.path), *pack.offer.copies.get(draft.key, ()))
    }
    new: dict[Pack, Pack] = {}
    for pack in packs:
        repaired, originals = _repaired(pack, drafts[pack], taken, outputs, unread)
        new[pack] = evolve(
            pack,
            skills=tuple(repaired.get(draft.key, draft) for draft in pack.skills),
            offer=evolve(pack.offer, originals=tuple(originals)),
            ancestors=tuple(new[ancestor] for ancestor in pack.ancestors),
        )
    return tuple(new.values())


def _taken(pack: Pack) -> Iterator[Draft]:
    return (draft for draft in pack.skills if draft.key not in pack.offer.excluded)


def _repaired(
    pack: Pack,
    drafts: Sequence[Draft],
    taken: dict[str, str],
    outputs: Collection[str],
    unread: Collection[str],
) -> tuple[dict[str, Draft], list[File]]:
    from skillgen.loader.carrier import Carrier
    from skillgen.loader.surroundings import Surroundings

    around = Surroundings(pack, bounds_of(pack, outputs, unread), taken)
    carriers = {
        build.key: Carrier(build, around, draft.key in pack.offer.renamed)
        for draft in drafts
        for build in (draft, *draft.builds.values())
        if not build.errors
    }
    # All go a step at a time, since each fetch is a round trip to the server.
    running = [(carrier, carrier.steps()) for carrier in carriers.values()]
    while running:
        steps = [
            (carrier, rest, paths) for carrier, rest in running if (paths := next(rest, None)) is not None
        ]
        around.bring(path for _, _, paths in steps for path in paths)
        around.forget_listings()
        running = [(carrier, rest) for carrier, rest, _ in steps]

    def result(draft: Draft, target: str) -> Draft:
        return carriers[draft.key].result(target == _CLAUDE) if draft.key in carriers else draft

    repaired = {}
    for draft in drafts:
        main = result(draft, "")
        builds = {name: result(build, name) for name, build in draft.builds.items()}
        if _CLAUDE not in builds and carriers[draft.key].page != carriers[draft.key].page_for_claude:
            builds[_CLAUDE] = evolve(result(draft, _CLAUDE), builds={})
        repaired[draft.key] = evolve(main, builds=builds) if builds else main
    return repaired, [file for carrier in carriers.values() for file in carrier.originals if file.stored_at]
