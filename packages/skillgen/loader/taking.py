"""Reads the skills that an entry takes from a pack's folder, and as little as it can of the others."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import NotOffered, Report
from skillgen.loader.choosing import Chosen, Finder, as_paths, choose
from skillgen.loader.copies import Copies
from skillgen.loader.repository import OnOffer, held_back_note, on_offer
from skillgen.loader.shelf import Shelf
from skillgen.manifest import read_manifest
from skillgen.model.pack import EVERY, Candidate, Choice, Offer, Pack
from skillgen.model.targets import Target


class Needs(NamedTuple):
    """What the run as a whole asks of every pack."""

    targets: Sequence[Target] = ()
    named: Collection[str] = ()
    """The ids that the project or the caller selects, or has an overlay for."""
    excluded: Collection[str] = ()
    """The project's and the caller's exclusions."""


def take_all(shelf: Shelf) -> Pack:
    """Every skill and copy, as `lint` wants them."""
    drafts = shelf.whole({path: shelf.head(path).id for path in shelf.found}, shelf.found)
    return evolve(shelf.pack, skills=tuple(drafts.values()))


def take_picked(shelf: Shelf, picks: Sequence[str]) -> Pack:
    """For a pack with a `pack.yaml`: the skills that the picks can mean, which may be any family's."""
    families = shelf.pack.file.families if shelf.pack.file else {}
    meant = set(shelf.meant_by(picks))
    paths = [path for path in shelf.found if path in meant or posixpath.basename(path) in families]
    drafts = shelf.whole({path: shelf.head(path).id for path in paths})
    return evolve(shelf.pack, skills=tuple(drafts.values()), offer=Offer(left_out=_unread(shelf, drafts)))


def offers_of(shelf: Shelf, paths: Iterable[str], needs: Needs) -> list[OnOffer]:
    name = shelf.pack.name
    folders = [it.rstrip("/").removeprefix(f"{name}/") for it in needs.excluded if it.startswith(f"{name}/")]
    shunned = set(shelf.within(folders))
    heads = {path: shelf.head(path) for path in paths}
    return on_offer(heads, list(shelf.found), shelf.plugins, needs.targets, shunned)


def take_offered(shelf: Shelf, choice: Choice, needs: Needs, report: Report, warns: bool) -> Pack:
    """For a folder with no `pack.yaml`: what the entry takes. It `warns` of what is held back."""
    offers = _offers_for(shelf, choice, needs)
    candidates = [offer.candidate for offer in offers]
    finder, is_unaware = Finder(candidates, shelf.location), choice.entry.skills is None
    kept: list[str] = []
    if is_unaware:
        named, kept = _in_use(candidates, shelf, choice, needs)
        choice = choice._replace(entry=evolve(choice.entry, skills=[EVERY, *named, *kept]))
    chosen = choose(choice, finder, report)
    ids = {
        path: skill_id
        for place, skill_id in chosen.taken.items()
        for path in (offers[place].copies.main, *(path for _, path in offers[place].copies.builds))
    }
    drafts = shelf.whole(ids, [path for it in candidates if not it.held_back for path in it.paths] or ids)
    skills, copies, renamed = [], {}, set()
    for place, skill_id in chosen.taken.items():
        own = offers[place].copies
        draft = drafts[own.main]
        if own.builds:
            draft = evolve(draft, builds={name: drafts[it] for name, it in own.builds})
        skills.append(draft)
        if own.others:
            copies[draft.key] = tuple(shelf.found[path].folder for path in own.others)
        if skill_id != candidates[place].id:
            renamed.add(draft.key)
    held, spare = _passed_over(candidates, chosen, drafts) if choice.entry.takes_all else ([], 0)
    left_out = [
        Candidate(chosen.taken.get(place, it.id), (path,))
        for place, it in enumerate(candidates)
        for path in it.paths
        if path not in drafts
    ]
    offer = Offer(
        is_chosen=True,
        left_out=(*left_out, *_unread(shelf, {path for it in candidates for path in it.paths})),
        copies=copies,
        renamed=frozenset(renamed),
        notes=(*shelf.notes, *filter(None, [held_back_note(held, spare)])),
        holds_back=bool(held or shelf.notes),
        only_by_name=tuple(pick for pick in choice.entry.picks if _adds_to_the_offer(pick, finder)),
    )
    if warns and choice.entry.takes_all:
        report.warnings += shelf.plugins.warnings
    if warns and is_unaware:
        _warn_of(offer, kept, choice, shelf.location.spec, report)
    return evolve(shelf.pack, skills=tuple(skills), offer=offer)


def _in_use(
    candidates: Sequence[Candidate], shelf: Shelf, choice: Choice, needs: Needs
) -> tuple[list[str], list[str]]:
    """The ids that are held back, but that the project names elsewhere; and those that it has already."""
    offered = {it.id for it in candidates if not it.held_back}
    held = [it for it in dict.fromkeys(it.id for it in candidates) if it not in offered]
    held = [it for it in held if it not in choice.entry.exclude and it not in needs.excluded]
    manifests = map(read_manifest, shelf.bounds.outputs if held else ())
    has = {skill_id for it in manifests for skill_id, record in it.items() if record.pack == shelf.pack.name}
    return [it for it in held if it in needs.named], [
        it for it in held if it in has and it not in needs.named
    ]


def _passed_over(
    candidates: Sequence[Candidate], chosen: Chosen, read: Collection[str]
) -> tuple[list[Candidate], int]:
    """The skills that are held back, and the number of further copies of those that are taken."""
    taken_ids = {candidates[place].id for place in chosen.taken}
    wanted = [it for place, it in enumerate(candidates) if place not in chosen.excluded]
    held = {it.id: it for it in wanted if it.id not in taken_ids}
    return [*held.values()], sum(path not in read for it in wanted if it.id in taken_ids for path in it.paths)


def _adds_to_the_offer(pick: str, finder: Finder) -> bool:
    """Whether it takes a skill that is held back, or one copy of several."""
    found = (finder.candidates[place] for place in finder.picked(pick))
    return any(it.held_back or (pick != it.id and len(it.paths) > 1) for it in found)


def _offers_for(shelf: Shelf, choice: Choice, needs: Needs) -> list[OnOffer]:
    """An entry can name one copy of a skill by its path, to leave out that copy or to take it."""
    entry, location = choice.entry, shelf.location
    paths = list(shelf.found) if entry.takes_all else shelf.meant_by(entry.picks)
    ids = {shelf.head(path).id for path in paths}
    by_path = [it for name in entry.exclude if name not in ids for it in as_paths(name, location)]
    apart = set(shelf.within(by_path)).intersection(paths)
    offers = offers_of(shelf, [path for path in paths if path not in apart], needs)
    picked = {it for name in entry.picks if name not in ids for it in as_paths(name, location)}
    for place, offer in enumerate(offers):
        if path := next((it for it in offer.candidate.paths if it in picked), None):
            others = tuple(it for it in offer.candidate.paths if it != path)
            offers[place] = OnOffer(offer.candidate._replace(paths=(path, *others)), Copies(path, others))
    return offers + [OnOffer(Candidate(shelf.head(it).id, (it,)), Copies(it)) for it in sorted(apart)]


def _unread(shelf: Shelf, read: Collection[str]) -> tuple[Candidate, ...]:
    return tuple(Candidate(posixpath.basename(path), (path,)) for path in shelf.found if path not in read)


def _warn_of(offer: Offer, kept: Sequence[str], choice: Choice, spec: str, report: Report) -> None:
    """Until the entry has `skills`, nothing shows that its writer knows of what is held back."""
    if offer.holds_back:
        fix = f"`skillgen add {spec} --list` shows all; --skill takes one by name"
        if choice.path:
            fix += f'. To end this warning, give the entry skills: ["{EVERY}"], as `skillgen add` does'
        report.warnings += (NotOffered(choice.path, choice.line, f"{spec}: {it}", fix) for it in offer.notes)
    if kept:
        cause = f"{spec} holds back skills that stay only because they were emitted before: {', '.join(kept)}"
        fix = f"`skillgen add {spec}` saves them as picks; `skillgen remove --skill ID` drops one"
        report.warnings.append(NotOffered(choice.path, choice.line, cause, fix))
