"""Reads the skills that an entry takes from a pack's folder, and as little as it can of the others."""

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from attrs import evolve, frozen

from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.walk import JUNK, entries_of
from skillgen.loader.choosing import Finder, as_paths, choose
from skillgen.loader.copies import Copies
from skillgen.loader.discovery import Found
from skillgen.loader.drafts import read_skill_draft, with_resources
from skillgen.loader.repository import OnOffer, on_offer, path_in, summary
from skillgen.loader.resources import Bounds, read_resources
from skillgen.model.offer import Candidate, Choice, Offer
from skillgen.model.pack import Draft, Pack
from skillgen.model.pack_entry import EVERY
from skillgen.model.targets import Target


@frozen
class Needs:
    """What the run as a whole asks of every pack."""

    targets: Sequence[Target] = ()
    named: Collection[str] = ()
    """The ids that the project or the caller selects, or has an overlay for."""
    excluded: Collection[str] = ()
    """The project's and the caller's exclusions."""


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
            self._heads[path] = read_skill_draft(self.found[path]._replace(others=[]), self.bounds, self.pack)
        return self._heads[path]

    def meant_by(self, names: Iterable[str]) -> list[str]:
        """The paths that these picks can mean. A skill's folder is usually named after it."""
        meant: set[str] = set()
        for name in names:
            found = [path for path in self._by_folder_name.get(name, ()) if self.head(path).id == name]
            for folder in as_paths(name, self.location) if "/" in name or name == "." else ():
                found += [path for path in self.found if f"{path}/".startswith(f"{folder}/")]
            # Another name takes all the skills, to find it or to suggest one that is there.
            meant.update(found or self.found)
        return [path for path in self.found if path in meant]

    def whole(self, ids: dict[str, str], elsewhere: Collection[str] = ()) -> dict[str, Draft]:
        """The skills at these paths, each with its resources and that id.

        A root skill's resources do not include the skills at the paths `elsewhere`.
        """
        failures = self._bring(ids)
        drafts = {}
        for path, skill_id in ids.items():
            found, draft = self.found[path], self.head(path)
            if skill_id != draft.id:
                draft = read_skill_draft(found._replace(others=[], id=skill_id), self.bounds, self.pack)
            if path in failures:
                drafts[path] = evolve(draft, errors=(*draft.errors, *failures[path]))
                continue
            if self.location.root and not found.is_outside:
                own = {entry.name for entry in found.skill_files}
                found = found._replace(others=[it for it in entries_of(found.folder) if it.name not in own])
            bounds = self.bounds
            if path == ".":
                found, bounds = self._as_root_skill(found, draft, elsewhere)
            drafts[path] = with_resources(draft, found, bounds)
        return drafts

    @cached_property
    def is_repository(self) -> bool:
        """Whether the pack's folder is the top of a repository, and not one skill's own folder or archive."""
        location = self.location
        if location.root == location.folder and location.spec.startswith(("git", "ssh")):
            return True
        return any(os.path.exists(os.path.join(location.folder, name)) for name in (".git", ".github"))

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.found:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    def _bring(self, paths: Collection[str]) -> dict[str, tuple[Problem, ...]]:
        """Has the skills' files fetched. Returns the faults of each skill for which that fails."""
        failures: dict[str, tuple[Problem, ...]] = {}
        while True:
            folders = {path: self.found[path].folder for path in paths if path not in failures}
            try:
                self.location.bring(folders.values())
            except SkillgenError as error:
                # A name that this system cannot hold is one skill's fault. Any other stops the run.
                named = (
                    it for it in folders if f' "{path_in(folders[it], self.location.root)}/' in str(error)
                )
                if not ("the entry" in error.problems[0].cause and (path := next(named, None))):
                    raise
                failures[path] = error.problems
            else:
                return failures

    def _as_root_skill(self, found: Found, draft: Draft, elsewhere: Collection[str]) -> tuple[Found, Bounds]:
        others = [it for it in (self.found if self.is_repository else elsewhere) if it != "."]
        folders = {os.path.realpath(self.found[path].folder) for path in others}
        bounds = self.bounds._replace(outputs={*self.bounds.outputs, *folders})
        if not self.is_repository:
            return found, bounds
        from skillgen.loader.root_skill import own_entries

        kept = own_entries(
            found.others,
            draft.source.decode(),
            lambda entry: read_resources(found.folder, [entry], bounds, Report()),
        )
        has_skills = {path.partition("/")[0] for path in others}
        dropped = [it.name for it in found.others if it not in kept and it.name not in JUNK | has_skills]
        # Files such as .gitignore are not worth a line.
        if dropped := [name for name in dropped if name == ".github" or not name.startswith(".")]:
            more = f" and {len(dropped) - 8} more" if len(dropped) > 8 else ""
            self.notes.append(f'left out of the skill "{draft.id}": {", ".join(dropped[:8])}{more}')
        return found._replace(others=kept), bounds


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
    shunned = {path for path in shelf.found for it in folders if f"{path}/".startswith(f"{it}/")}
    heads = {path: shelf.head(path) for path in paths}
    return on_offer(heads, list(shelf.found), shelf.location.folder, needs.targets, shunned)


def take_offered(shelf: Shelf, choice: Choice, needs: Needs, report: Report, warns: bool) -> Pack:
    """For a folder with no `pack.yaml`: what the entry takes. It `warns` of what is held back."""
    entry = choice.entry
    offers = _offers_for(shelf, choice, needs)
    candidates = [offer.candidate for offer in offers]
    if entry.skills is None:
        # What the project names elsewhere, it has picked.
        offered = {it.id for it in candidates if not it.held_back}
        named = [it.id for it in candidates if it.id in needs.named and it.id not in offered]
        choice = evolve(choice, entry=evolve(entry, skills=[EVERY, *named]))
    chosen = choose(choice, finder := Finder(candidates, shelf.location), report)
    ids = {
        path: skill_id
        for place, skill_id in chosen.taken.items()
        for path in (offers[place].copies.main, *(path for _, path in offers[place].copies.builds))
    }
    drafts = shelf.whole(ids, [path for it in candidates if not it.held_back for path in it.paths] or ids)
    skills, copies, renamed = [], {}, set()
    for place, skill_id in chosen.taken.items():
        own = offers[place].copies
        skills.append(draft := evolve(drafts[own.main], builds={name: drafts[it] for name, it in own.builds}))
        if own.others:
            copies[draft.key] = tuple(shelf.found[path].folder for path in own.others)
        if skill_id != candidates[place].id:
            renamed.add(draft.key)

    notes, holds_back = list(shelf.notes), bool(shelf.notes)
    if entry.takes_all:
        passed = [it for n, it in enumerate(candidates) if n not in chosen.taken and n not in chosen.excluded]
        taken_ids = {candidates[place].id for place in chosen.taken}
        held = [it for it in passed if it.id not in taken_ids]
        spare = sum(len(it.paths) for it in passed if it.id in taken_ids)
        spare += sum(path not in drafts for place in chosen.taken for path in candidates[place].paths)
        notes += filter(None, [summary(held, spare)])
        holds_back |= bool(held)
        if warns and entry.skills is None and holds_back:
            _warn_of(notes, choice, shelf, report)
    left_out = [Candidate(it.id, (path,)) for it in candidates for path in it.paths if path not in drafts]
    left_out += _unread(shelf, {path for it in candidates for path in it.paths})
    only_by_name = frozenset(
        pick
        for pick in entry.picks
        for it in map(candidates.__getitem__, finder.picked(pick))
        if it.held_back or (pick != it.id and len(it.paths) > 1)
    )
    offer = Offer(
        is_chosen=True,
        left_out=tuple(left_out),
        copies=copies,
        renamed=frozenset(renamed),
        notes=tuple(notes),
        holds_back=holds_back,
        only_by_name=only_by_name,
    )
    return evolve(shelf.pack, skills=tuple(skills), offer=offer)


def _offers_for(shelf: Shelf, choice: Choice, needs: Needs) -> list[OnOffer]:
    """An entry can name one copy of a skill by its path, to leave out that copy or to take it."""
    entry, location = choice.entry, shelf.location
    paths = list(shelf.found) if entry.takes_all else shelf.meant_by(entry.picks)
    ids = {shelf.head(path).id for path in paths}
    by_path = [it for name in entry.exclude if name not in ids for it in as_paths(name, location)]
    apart = {path for path in paths for it in by_path if f"{path}/".startswith(f"{it}/")}
    offers = offers_of(shelf, [path for path in paths if path not in apart], needs)
    picked = {it for name in entry.picks if name not in ids for it in as_paths(name, location)}
    for place, offer in enumerate(offers):
        if path := next((it for it in offer.candidate.paths if it in picked), None):
            others = tuple(it for it in offer.candidate.paths if it != path)
            offers[place] = OnOffer(evolve(offer.candidate, paths=(path, *others)), Copies(path, others))
    return offers + [OnOffer(Candidate(shelf.head(it).id, (it,)), Copies(it)) for it in sorted(apart)]


def _unread(shelf: Shelf, read: Collection[str]) -> tuple[Candidate, ...]:
    return tuple(Candidate(posixpath.basename(path), (path,)) for path in shelf.found if path not in read)


def _warn_of(notes: Sequence[str], choice: Choice, shelf: Shelf, report: Report) -> None:
    """Until the entry has `skills`, nothing shows that its writer knows of what is left out."""
    spec = shelf.location.spec
    fix = f"`skillgen add {spec} --list` shows all; --skill takes one by name"
    if choice.path:
        fix += f'. To end this warning, give the entry skills: ["{EVERY}"], as `skillgen add` does'
    report.warnings += (Problem(choice.path, choice.line, f"{spec}: {note}", fix) for note in notes)
