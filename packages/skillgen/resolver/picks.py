"""Applies the entries that name packs with a `pack.yaml`. An entry covers what its pack extends too."""

from collections.abc import Sequence

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.loader.choosing import Finder, choose
from skillgen.loader.repository import path_in_pack
from skillgen.model.pack import Candidate, Choice, Draft, Pack, each_changed


@frozen(eq=False)
class _Part:
    """A skill or an overlay of some pack."""

    pack: Pack
    draft: Draft
    is_overlay: bool


_View = list[tuple[_Part, str]]
"""What one pack gives those that name it, each part with its id there."""


def apply_choices(packs: tuple[Pack, ...], report: Report) -> tuple[Pack, ...]:
    """A skill stays if any entry that leads to it takes it, unless one of the project's own excludes it."""
    if all(pack.offer.is_chosen or it.entry.is_plain for pack in packs for it in pack.offer.choices):
        return packs
    own = {
        pack: [
            *(_Part(pack, it, False) for it in pack.skills),
            *(_Part(pack, it, True) for it in pack.overlays),
        ]
        for pack in packs
    }
    inherited: dict[str | None, _View] = {}
    excluded: dict[_Part, Choice] = {}
    vetoed: set[_Part] = set()
    for pack in packs:
        view = [*inherited.get(pack.location.folder, ()), *((it, it.draft.id) for it in own[pack])]
        view = list(dict.fromkeys(view))
        if pack.location.kind == "project":
            inherited.setdefault(None, []).extend(view)
        for choice in pack.offer.choices:
            taken, dropped = (view, []) if pack.offer.is_chosen else _through(choice, pack, view, report)
            inherited.setdefault(choice.by, []).extend(taken)
            excluded |= dict.fromkeys(dropped, choice)
            vetoed.update(dropped if choice.by is None else ())
    ids = _final_ids([it for it in inherited.get(None, ()) if it[0] not in vetoed], report)
    # An overlay or an override follows the skill that it is for, whichever entry renames that.
    for pack in packs:
        above = inherited.get(pack.location.folder, ())
        moved = {name: ids[part] for part, name in above if ids.get(part, name) != name}
        ids |= {it: moved[it.draft.id] for it in own[pack] if ids.get(it) == it.draft.id and ids[it] in moved}
    return each_changed(packs, lambda pack: _narrowed(pack, own[pack], ids, excluded))


def _through(choice: Choice, pack: Pack, view: _View, report: Report) -> tuple[_View, list[_Part]]:
    """What the entry takes of the view, and what it excludes."""
    skills = [(part, name) for part, name in view if not part.is_overlay]
    candidates = [Candidate(name, (path_in_pack(part.pack, part.draft),)) for part, name in skills]
    chosen = choose(choice, Finder(candidates, pack.location), report)
    taken = [(skills[place][0], name) for place, name in chosen.taken.items()]
    dropped = [skills[place][0] for place in chosen.excluded]
    new_ids = {skills[place][1]: name for place, name in chosen.taken.items()}
    known, gone = {name for _, name in skills}, {skills[place][1] for place in chosen.excluded}
    for part, name in view:
        if not part.is_overlay:
            continue
        # One that has no skill stays, for the resolver to report.
        if name in new_ids or (
            name not in known and choice.entry.takes_all and not _was_left_out(name, pack)
        ):
            taken.append((part, new_ids.get(name, name)))
        elif name in gone:
            dropped.append(part)
    return taken, dropped


def _was_left_out(skill_id: str, pack: Pack) -> bool:
    return any(it.id == skill_id for above in pack.ancestors for it in above.offer.left_out)


def _final_ids(view: _View, report: Report) -> dict[_Part, str]:
    ids: dict[_Part, str] = {}
    for part, name in view:
        if ids.get(part, part.draft.id) == part.draft.id:
            ids[part] = name
        elif name not in (part.draft.id, ids[part]) and not part.is_overlay:
            cause = f'"{part.draft.id}" is renamed to both "{ids[part]}" and "{name}"'
            report.error(part.draft.path, None, cause, "give it the same new id in both entries")
    return ids


def _narrowed(
    pack: Pack, parts: Sequence[_Part], ids: dict[_Part, str], excluded: dict[_Part, Choice]
) -> Pack:
    skills: list[Draft] = []
    overlays: list[Draft] = []
    left_out, marked, renamed = list(pack.offer.left_out), {}, set(pack.offer.renamed)
    for part in parts:
        draft = part.draft
        if part in ids or part in excluded:
            (overlays if part.is_overlay else skills).append(_with_id(draft, ids.get(part, draft.id)))
            if part not in ids:
                marked[draft.key] = excluded[part]
            elif ids[part] != draft.id:
                renamed.add(draft.key)
        elif not part.is_overlay:
            left_out.append(Candidate(draft.id, (path_in_pack(part.pack, draft),)))
    offer = evolve(pack.offer, left_out=tuple(left_out), excluded=marked, renamed=frozenset(renamed))
    return evolve(pack, skills=tuple(skills), overlays=tuple(overlays), offer=offer)


def _with_id(draft: Draft, skill_id: str) -> Draft:
    if skill_id == draft.id:
        return draft
    return evolve(
        draft, id=skill_id, builds={name: evolve(it, id=skill_id) for name, it in draft.builds.items()}
    )
