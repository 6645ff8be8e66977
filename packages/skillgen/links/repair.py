"""Repairs the references of every skill that a run takes, once each has its final id."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgen.files.tree import File, Stored
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import may_leave, may_name_a_skill
from skillgen.model.pack import Draft, Pack, each_changed
from skillgen.model.targets import Target
from skillgen.sources.shapes import is_beside_its_plugin

if TYPE_CHECKING:
    from skillgen.links.find import Surroundings


def carry_files(
    packs: tuple[Pack, ...], outputs: Collection[str], unread: Collection[str], targets: Sequence[Target]
) -> tuple[Pack, ...]:
    """The other arguments are as in `Inputs`."""
    has_renames = any(pack.offer.renamed for pack in packs)
    drafts = {pack: [it for it in _taken(pack) if _needs_a_look(it, pack, has_renames)] for pack in packs}
    if not any(drafts.values()):
        return packs
    from skillgen.links.beside import BesideItsPlugin
    from skillgen.links.find import Surroundings

    taken = {
        pack.location.source.real(folder): draft.id
        for pack in packs
        for draft in _taken(pack)
        for folder in (os.path.dirname(draft.path), *pack.offer.copies.get(draft.key, ()))
    }

    def with_repairs(pack: Pack) -> Pack:
        kind = BesideItsPlugin if is_beside_its_plugin(pack.location) else Surroundings
        around = kind(pack, bounds_of(pack, outputs, unread), taken, targets)
        repaired, originals = _repaired(drafts.get(pack, ()), around, has_renames)
        return evolve(
            pack,
            skills=tuple(repaired.get(draft.key, draft) for draft in pack.skills),
            offer=pack.offer._replace(originals=tuple(originals)),
        )

    return each_changed(packs, with_repairs)


def _taken(pack: Pack) -> Iterator[Draft]:
    return (draft for draft in pack.skills if draft.key not in pack.offer.excluded)


def _repairs_links(draft: Draft, pack: Pack, has_renames: bool) -> bool:
    """The project's own skills keep their links. So does a template, unless a sibling is renamed."""
    return pack.location.kind != "project" and (has_renames or _is_finished(draft, pack))


def _is_finished(draft: Draft, pack: Pack) -> bool:
    """A repository that has moved its skills into a verbatim pack still gives its users the same files."""
    return not draft.templated or (draft.verbatim and is_beside_its_plugin(pack.location))


def _needs_a_look(draft: Draft, pack: Pack, has_renames: bool) -> bool:
    """A quick look, which spares most skills the search for paths."""
    if draft.errors:
        return False
    has_links = _repairs_links(draft, pack, has_renames)
    if has_links and (draft.key in pack.offer.renamed or os.path.dirname(draft.path) == pack.location.folder):
        return True
    for build in (draft, *draft.builds.values()):
        stored = [it.data for it in build.resources.values() if isinstance(it.data, Stored)]
        if has_links and (may_leave(build.source, build.is_link) or any(it.may_leave for it in stored)):
            return True
        is_named = may_name_a_skill(build.source, os.path.dirname(build.path)) or any(
            it.held for it in stored
        )
        if is_named and pack.location.kind != "core":
            return True
    return False


def _repaired(
    drafts: Sequence[Draft], around: "Surroundings", has_renames: bool
) -> tuple[dict[str, Draft], list[File]]:
    """The new drafts by their keys, and the files that were carried or rewritten."""
    from skillgen.links.rewrite import Carrier

    carriers = {
        build.key: Carrier(
            build._replace(templated=not _is_finished(build, around.pack)),
            around,
            draft.key in around.pack.offer.renamed,
        )
        for draft in drafts
        for build in (draft, *draft.builds.values())
        if not build.errors
    }
    # All go a step at a time, since each fetch is a round trip to the server.
    running = [it.steps(_repairs_links(it.draft, around.pack, has_renames)) for it in carriers.values()]
    while running:
        steps = [(rest, paths) for rest in running if (paths := next(rest, None)) is not None]
        around.source.read_ahead(path for _, paths in steps for path in paths)
        running = [rest for rest, _ in steps]

    def result(draft: Draft) -> Draft:
        builds = {name: result(build) for name, build in draft.builds.items()}
        if draft.key not in carriers:
            return draft
        return carriers[draft.key].result()._replace(builds=builds, templated=draft.templated)

    repaired = {draft.key: result(draft) for draft in drafts}
    originals = (file for carrier in carriers.values() for file in carrier.files.originals)
    return repaired, list(dict.fromkeys(originals))
