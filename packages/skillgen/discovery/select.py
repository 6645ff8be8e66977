"""What the name of a skill means, and which skills an entry takes.

`choose` is the one rule. For a folder with no `pack.yaml`, the loader asks it before it reads the skills. A
pack's entry covers its families and what it extends too, so `apply_choices` asks it once those are known.
"""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from attrs import evolve, frozen

from skillgen.discovery.offer import TRANSLATION, Plugins, path_in_pack
from skillgen.errors import NoSuchSkill, Report, first_few, suggest
from skillgen.files.read import by_folder
from skillgen.model.entry import USUAL_REACH, Reach
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.pack import Candidate, Choice, Draft, Location, Pack, each_changed

T = TypeVar("T")


class Chosen(NamedTuple):
    """Candidates, by their places in the list."""

    taken: dict[int, str]
    """With the id that each gets."""
    excluded: set[int]
    only_by_name: list[str]
    """The picks that take a skill which is held back, or one copy of several."""
    unasked: set[int]
    """Those that are taken only because they may be required."""


class Finder(Generic[T]):
    """Says which skills a name means. Each is given with the key by which the caller knows it."""

    def __init__(self, skills: Iterable[tuple[T, Candidate]], plugins: Plugins | None = None) -> None:
        self._skills, self._plugins = list(skills), plugins

    def with_id(self, name: str) -> list[T]:
        return self._by_id.get(name, [])

    def within(self, path: str) -> list[T]:
        """Those at or below a folder."""
        return self._by_folder.get(path, [])

    def find(self, name: str, location: Location) -> list[T]:
        """An entry's name is an id, a path, a folder above some skills, or a skill folder's own name.

        Failing those it is a plugin's name, or a pattern for any of an id, `PLUGIN:ID` and a path.
        """
        if found := self.with_id(name):
            return found
        for path in as_paths(name, location):
            if found := self._by_path.get(path) or self.within(path):
                return found
        return self._by_folder_name.get(name) or self.by_plugin.get(name) or self._matching(name, location)

    @cached_property
    def by_plugin(self) -> dict[str, list[T]]:
        return _grouped((name, key) for key, it in self._skills for name in self._plugins_of(it))

    def _plugins_of(self, skill: Candidate) -> Sequence[str]:
        return self._plugins.holding(skill.paths) if self._plugins else ()

    def _matching(self, pattern: str, location: Location) -> list[T]:
        patterns = as_paths(pattern, location) if "/" in pattern else [pattern]

        def names(it: Candidate) -> Sequence[str]:
            if ":" in pattern:
                return [f"{plugin}:{it.id}" for plugin in self._plugins_of(it)]
            return it.paths[:1] if "/" in pattern else [it.id]

        return [
            key for key, it in self._skills if any(fnmatchcase(a, b) for a in names(it) for b in patterns)
        ]

    @cached_property
    def _by_id(self) -> dict[str, list[T]]:
        return _grouped((it.id, key) for key, it in self._skills)

    @cached_property
    def _by_path(self) -> dict[str, list[T]]:
        return _grouped((path, key) for key, it in self._skills for path in it.paths)

    @cached_property
    def _by_folder(self) -> dict[str, list[T]]:
        return by_folder((it.paths[0], key) for key, it in self._skills if it.paths)

    @cached_property
    def _by_folder_name(self) -> dict[str, list[T]]:
        return _grouped((posixpath.basename(it.paths[0]), key) for key, it in self._skills if it.paths)


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for name, key in pairs:
        groups.setdefault(name, []).append(key)
    return groups


def as_paths(name: str, location: Location) -> list[str]:
    """The name as a path from the pack's folder. It may be given from the top of the whole source too."""
    path = posixpath.normpath(name.replace("\\", "/").removesuffix("SKILL.md") or ".").lstrip("/")
    inner = location.identity.rpartition("#")[2] if "#" in location.identity else ""
    if name and inner and f"{path}/".startswith(f"{inner}/"):
        return [path, path[len(inner) + 1 :] or "."]
    return [path] if name else []


def choose(
    choice: Choice,
    candidates: Sequence[Candidate],
    location: Location,
    report: Report,
    plugins: Plugins | None = None,
) -> Chosen:
    """A pick that means nothing is an error. An exclusion or a rename may outlive its skill."""
    entry, source, place = choice.entry, location.spec, (choice.path, choice.line)
    finder = Finder(enumerate(candidates), plugins)

    def suggestion(name: str) -> str:
        fix = suggest(name, (it.paths[0] if "/" in name else it.id for it in candidates), "Its skills")
        return f"{fix}. Its plugins: {first_few(list(finder.by_plugin), 30)}" if finder.by_plugin else fix

    wanted = {n for n, it in enumerate(candidates) if entry.takes_all and not it.held_back}
    only_by_name = []
    for name in entry.picks:
        found = finder.find(name, location)
        # Where a skill is retired, its name does not pass to a translation.
        translations = {n: it.paths[0] for n in found if (it := candidates[n]).held_back == TRANSLATION}
        if "/" not in name:
            found = [n for n in found if n not in translations]
        if not found:
            fix = f"to take a translation, give its path: {first_few([*translations.values()])}"
            cause = f'{source} has no skill "{name}"'
            report.errors.append(NoSuchSkill(*place, cause, fix if translations else suggestion(name)))
        # A name that means some skill on offer does not also mean those that are held back.
        found = [n for n in found if not candidates[n].held_back] or found
        wanted.update(found)
        if any(
            it.held_back or (name != it.id and len(it.paths) > 1) for it in (candidates[n] for n in found)
        ):
            only_by_name.append(name)
    excluded: set[int] = set()
    for name in entry.exclude:
        # Where there are picks, the other skills may not have been read.
        if not (found := finder.find(name, location)) and entry.takes_all:
            report.warn(*place, f'{source} has no skill "{name}" to exclude', suggestion(name))
        excluded.update(found)
    unasked = {n for n, it in enumerate(candidates) if it.may_be_required} - wanted
    taken = {n: candidates[n].id for n in sorted((wanted | unasked) - excluded)}
    for name, new_id in entry.rename.items():
        if not is_id(new_id):
            report.error(*place, f'cannot rename "{name}" to "{new_id}", which is not a valid id', ID_RULE)
        elif found := finder.find(name, location):
            taken |= {n: new_id for n in found if n in taken}
        else:
            report.warn(*place, f'{source} gives no skill "{name}" to rename', suggestion(name))
    return Chosen(taken, excluded, only_by_name, unasked)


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
    entries = [(it.entry, pack.offer.is_chosen) for pack in packs for it in pack.offer.choices]
    if all(it.is_plain or (is_chosen and it.reach == USUAL_REACH) for it, is_chosen in entries):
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
    asked: dict[str | None, set[_Part]] = {}
    takers: dict[_Part, list[tuple[Pack, Reach]]] = {}
    for pack in packs:
        view = [*inherited.get(pack.location.folder, ()), *((it, it.draft.id) for it in own[pack])]
        view = list(dict.fromkeys(view))
        if pack.location.kind == "project":
            inherited.setdefault(None, []).extend(view)
            asked.setdefault(None, set()).update(own[pack])
        firm = {*asked.get(pack.location.folder, ()), *own[pack]}
        for choice in pack.offer.choices:
            taken, dropped, unasked = (
                (view, [], set()) if pack.offer.is_chosen else _through(choice, pack, view, report)
            )
            inherited.setdefault(choice.by, []).extend(taken)
            asked.setdefault(choice.by, set()).update(firm.intersection(it for it, _ in taken) - unasked)
            for part, _ in taken if choice.by is None else ():
                takers.setdefault(part, []).append((pack, choice.entry.reach))
            excluded |= dict.fromkeys(dropped, choice)
            vetoed.update(dropped if choice.by is None else ())
    ids = _final_ids([it for it in inherited.get(None, ()) if it[0] not in vetoed], report)
    # An overlay or an override follows the skill that it is for, whichever entry renames that.
    for pack in packs:
        above = inherited.get(pack.location.folder, ())
        moved = {name: ids[part] for part, name in above if ids.get(part, name) != name}
        ids |= {it: moved[it.draft.id] for it in own[pack] if ids.get(it) == it.draft.id and ids[it] in moved}

    def narrowed(pack: Pack) -> Pack:
        new, skills = _narrowed(pack, own[pack], ids, excluded), [it for it in own[pack] if it in takers]
        offer = new.offer._replace(
            if_required=frozenset(it.draft.key for it in skills if it not in asked[None]),
            reaches={it.draft.key: _reaches(pack, takers[it]) for it in skills},
        )
        return evolve(new, offer=offer)

    return each_changed(packs, narrowed)


def _reaches(pack: Pack, takers: Sequence[tuple[Pack, Reach]]) -> frozenset[Reach]:
    """`takers` are the project's entries that take a skill of `pack`, each with the pack that it names.

    An entry's reach covers what its pack extends, unless the project has that pack in the usual places too.
    """
    listed = (it.entry.reach for it in pack.offer.choices if it.by is None)
    is_usual = USUAL_REACH in (*listed, *(reach for _, reach in takers))
    return frozenset(USUAL_REACH if is_usual and named is not pack else reach for named, reach in takers)


def _through(
    choice: Choice, pack: Pack, view: _View, report: Report
) -> tuple[_View, list[_Part], set[_Part]]:
    """What the entry takes of the view, what it excludes, and what it takes only in case it is required."""
    skills = [(part, name) for part, name in view if not part.is_overlay]
    marked = {
        name
        for part, name in view
        if "required" in part.draft.head.values and (part.is_overlay or part.draft.templated)
    }
    candidates = [
        Candidate(name, (path_in_pack(part.pack, part.draft),), may_be_required=name in marked)
        for part, name in skills
    ]
    chosen = choose(choice, candidates, pack.location, report)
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
    return taken, dropped, {skills[place][0] for place in chosen.unasked}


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
    offer = pack.offer._replace(left_out=tuple(left_out), excluded=marked, renamed=frozenset(renamed))
    return evolve(pack, skills=tuple(skills), overlays=tuple(overlays), offer=offer)


def _with_id(draft: Draft, skill_id: str) -> Draft:
    if skill_id == draft.id:
        return draft
    return draft._replace(
        id=skill_id, builds={name: it._replace(id=skill_id) for name, it in draft.builds.items()}
    )
