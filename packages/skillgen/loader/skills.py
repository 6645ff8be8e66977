"""Reads the skills that an entry takes from a pack's folder, and as little as it can of the others."""

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import evolve

from skillgen.discovery.find import Found
from skillgen.discovery.offer import (
    GUIDE,
    TRANSLATION,
    UPKEEP,
    Copies,
    OnOffer,
    Plugins,
    held_back_note,
    may_hold_manifest,
    on_offer,
    path_in,
)
from skillgen.discovery.select import Chosen, Finder, as_paths, choose
from skillgen.errors import NotOffered, Problem, Report, first_few
from skillgen.files.read import JUNK
from skillgen.files.tree import File
from skillgen.loader.drafts import read_skill_draft, with_resources
from skillgen.loader.resources import Bounds, read_resources
from skillgen.manifest import read_manifest
from skillgen.model.entry import EVERY
from skillgen.model.pack import TEMPLATE_SUFFIX, Candidate, Choice, Draft, Offer, Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target


class Shelf:
    """The skills that were found in one pack, by their paths from its folder. Each is read on demand."""

    def __init__(self, pack: Pack, found: Iterable[Found], bounds: Bounds) -> None:
        self.pack, self.location, self.bounds = pack, pack.location, bounds
        self.found = {path_in(it.folder, pack.location.folder): it for it in found}
        self.notes: list[str] = []
        self._heads: dict[str, Draft] = {}

    def head(self, path: str) -> Draft:
        """The skill without its resources."""
        if path not in self._heads:
            self._heads[path] = self._read(self.found[path])
        return self._heads[path]

    def heads(self, paths: Collection[str]) -> dict[str, Draft]:
        unread = (path for path in paths if path not in self._heads)
        self.bounds.source.read_ahead(self.found[path].skill_files[0].path for path in unread)
        return {path: self.head(path) for path in paths}

    def may_be_meant(self, names: Collection[str]) -> list[str]:
        """The paths of the skills to read for these picks. A skill's folder is usually named after it."""
        named = {name: self._by_folder.with_id(name) for name in names}
        paths = (name for name in names if "/" in name or name == ".")
        below = {name: self.within(as_paths(name, self.location)) for name in paths}
        heads = self.heads([path for its in (*named.values(), *below.values()) for path in its])
        meant: set[str] = set()
        for name in names:
            found = [path for path in named[name] if heads[path].id == name] + below.get(name, [])
            # Another name takes all the skills, to find it or to suggest one that is there.
            meant.update(found or self.found)
        return [path for path in self.found if path in meant]

    def within(self, folders: Iterable[str]) -> list[str]:
        """The paths of the skills at or below these folders."""
        return [path for folder in folders for path in self._by_folder.within(folder)]

    def whole(self, ids: dict[str, str], elsewhere: Collection[str] = ()) -> dict[str, Draft]:
        """The skills at these paths, each with its resources and that id.

        A root skill's resources do not include the skills at the paths `elsewhere`.
        """
        self.bounds.source.read_ahead(self.found[path].folder for path in ids)
        drafts, self.notes = {}, []
        for path, skill_id in ids.items():
            found, draft = self.found[path], self.head(path)
            if skill_id != draft.id:
                draft = self._read(found._replace(id=skill_id))
            bounds = self.bounds
            if path == ".":
                found, bounds = self._as_root_skill(found, draft, elsewhere)
            drafts[path] = with_resources(draft, found, bounds)
        return drafts

    @cached_property
    def plugins(self) -> Plugins:
        bare = {
            path
            for path, it in self.found.items()
            if not (it.is_outside or (it.others and may_hold_manifest(it.others)))
        }
        return Plugins(self.location.folder, self.bounds.source, bare)

    @cached_property
    def is_repository(self) -> bool:
        """Whether the pack's folder is the top of a repository, and not one skill's own folder or archive."""
        location = self.location
        if location.root == location.folder and location.spec.startswith(("git", "ssh")):
            return True
        marks = (os.path.join(location.folder, name) for name in (".git", ".github"))
        return any(location.source.kind(path) != "nothing" for path in marks)

    @cached_property
    def _by_folder(self) -> Finder[str]:
        return Finder((it.paths[0], it) for it in _unread(self, ()))

    def _read(self, found: Found) -> Draft:
        alone = found._replace(others=[]) if found.others else found
        return read_skill_draft(alone, self.bounds, self.pack)

    def _as_root_skill(self, found: Found, draft: Draft, elsewhere: Collection[str]) -> tuple[Found, Bounds]:
        others = [it for it in (self.found if self.is_repository else elsewhere) if it != "."]
        folders = {self.bounds.source.real(self.found[path].folder) for path in others}
        bounds = self.bounds._replace(outputs={*self.bounds.outputs, *folders})
        if not self.is_repository:
            return found, bounds
        from skillgen.loader.root_skill import own_entries

        kept = own_entries(
            found.others,
            draft.source.decode(),
            lambda entry: read_resources(found.folder, [entry], bounds, Report()),
            bounds.source,
        )
        has_skills = {path.partition("/")[0] for path in others}
        dropped = [it.name for it in found.others if it not in kept and it.name not in JUNK | has_skills]
        # Files such as .gitignore are not worth a line.
        if dropped := [name for name in dropped if name == ".github" or not name.startswith(".")]:
            self.notes.append(f'left out of the skill "{draft.id}": {first_few(dropped, 8)}')
        return found._replace(others=kept), bounds


class Needs(NamedTuple):
    """What the run as a whole asks of every pack."""

    targets: Sequence[Target] = ()
    named: Collection[str] = ()
    """The ids that the project or the caller selects, or has an overlay for."""
    excluded: Collection[str] = ()
    """The project's and the caller's exclusions."""


def take_all(shelf: Shelf) -> Pack:
    """Every skill and copy, as `lint` wants them."""
    drafts = shelf.whole({path: it.id for path, it in shelf.heads(shelf.found).items()}, shelf.found)
    return evolve(shelf.pack, skills=tuple(drafts.values()))


def take_picked(shelf: Shelf, picks: Sequence[str]) -> Pack:
    """For a pack with a `pack.yaml`: the skills that the picks can mean, which may be any family's.

    Those that may be required come too: a template can say so, and so can an overlay of the pack's.
    """
    families = shelf.pack.file.families if shelf.pack.file else {}
    meant = set(shelf.may_be_meant(picks))
    templates = [path for path, it in shelf.found.items() if it.skill_files[0].path.endswith(TEMPLATE_SUFFIX)]
    meant.update(path for path, it in shelf.heads(templates).items() if "required" in it.head.values)
    overlays, source = os.path.join(shelf.location.folder, "overlays"), shelf.bounds.source
    overlaid = (
        {it.name.partition(".")[0] for it in source.entries(overlays)}
        if source.kind(overlays) == "folder"
        else ()
    )
    meant.update(path for path in shelf.found if posixpath.basename(path) in overlaid)
    paths = [path for path in shelf.found if path in meant or posixpath.basename(path) in families]
    drafts = shelf.whole({path: it.id for path, it in shelf.heads(paths).items()})
    return evolve(shelf.pack, skills=tuple(drafts.values()), offer=Offer(left_out=_unread(shelf, drafts)))


def offers_of(shelf: Shelf, paths: Collection[str], needs: Needs) -> list[OnOffer]:
    name = shelf.pack.name
    folders = [it.rstrip("/").removeprefix(f"{name}/") for it in needs.excluded if it.startswith(f"{name}/")]
    shunned = set(shelf.within(folders))
    return on_offer(shelf.heads(paths), list(shelf.found), shelf.plugins, needs.targets, shunned)


def take_offered(shelf: Shelf, choice: Choice, needs: Needs, report: Report, warns: bool) -> Pack:
    """For a folder with no `pack.yaml`: what the entry takes. It `warns` of what is held back."""
    offers = _offers_for(shelf, choice, needs)
    candidates = [offer.candidate for offer in offers]
    kept: list[str] = []
    if choice.entry.takes_all:
        named, kept = _in_use(candidates, shelf, choice, needs)
        picks = [EVERY, *choice.entry.picks, *named, *kept]
        choice = choice._replace(entry=evolve(choice.entry, skills=picks))
    chosen = choose(choice, candidates, shelf.location, report, shelf.plugins)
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
            draft = draft._replace(builds={name: drafts[it] for name, it in own.builds})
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
        only_by_name=tuple(chosen.only_by_name),
    )
    if warns and choice.entry.takes_all:
        report.warnings += shelf.plugins.warnings
        _warn_of(offer, chosen.taken.values(), kept, choice, shelf.location.spec, report)
    return evolve(shelf.pack, skills=tuple(skills), offer=offer)


def _in_use(
    candidates: Sequence[Candidate], shelf: Shelf, choice: Choice, needs: Needs
) -> tuple[list[str], list[str]]:
    """Picks for what is held back, but that the project names elsewhere; and for what it has already.

    An entry with "*" has accepted what its release held back, which did not include guides and upkeep.
    """
    entry, offered = choice.entry, {it.id for it in candidates if not it.held_back}
    settled = {*offered, *entry.picks, *entry.exclude, *needs.excluded}
    held = [it for it in candidates if it.id not in settled and settled.isdisjoint(it.paths)]
    held = [it for it in held if entry.skills is None or it.held_back in (GUIDE, UPKEEP, TRANSLATION)]
    manifests = map(read_manifest, shelf.bounds.outputs if held else ())
    records = {it.skill: it for its in manifests for it in its.values() if it.pack == shelf.pack.name}
    named, kept = {}, {}
    for it in held:
        record = records.get(entry.rename.get(it.id, it.id))
        if it.held_back == TRANSLATION:
            # It stays only if it is the very text that the project has, and not the original's successor.
            page = record and record.files.get(SKILL_FILE)
            if page and page.sha256 == File(shelf.head(it.paths[0]).source).digest():
                kept[it.id] = it.paths[0]
        elif it.id in needs.named:
            named[it.id] = it.id
        elif record:
            kept[it.id] = it.id
    return [*named.values()], [*kept.values()]


def _passed_over(
    candidates: Sequence[Candidate], chosen: Chosen, read: Collection[str]
) -> tuple[list[Candidate], int]:
    """The skills that are held back, and the number of further copies of those that are taken."""
    taken_ids = {candidates[place].id for place in chosen.taken}
    wanted = [it for place, it in enumerate(candidates) if place not in chosen.excluded]
    held = {it.id: it for it in wanted if it.id not in taken_ids}
    return [*held.values()], sum(path not in read for it in wanted if it.id in taken_ids for path in it.paths)


def _offers_for(shelf: Shelf, choice: Choice, needs: Needs) -> list[OnOffer]:
    """An entry can name one copy of a skill by its path, to leave out that copy or to take it."""
    entry, location = choice.entry, shelf.location
    paths = list(shelf.found) if entry.takes_all else shelf.may_be_meant(entry.picks)
    ids = {it.id for it in shelf.heads(paths).values()}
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
    """Until a skill is read, its folder's name stands for its id."""
    return tuple(Candidate(posixpath.basename(path), (path,)) for path in shelf.found if path not in read)


def _warn_of(
    offer: Offer, taken: Collection[str], kept: Sequence[str], choice: Choice, spec: str, report: Report
) -> None:
    if offer.holds_back:
        fix = f"`skillgen add {spec} --list` shows all; --skill takes one by name"
        report.warnings += (
            NotOffered(choice.path, choice.line, f"{spec}: {it}", fix).about(taken) for it in offer.notes
        )
    if kept:
        cause = f"{spec} holds back skills that stay only because they were emitted before: {', '.join(kept)}"
        fix = f"`skillgen add {spec}` saves them as picks; `skillgen remove --skill ID` drops one"
        # A listed entry can be put right, so that is asked for on every run.
        report.warnings.append((Problem if choice.path else NotOffered)(choice.path, choice.line, cause, fix))
