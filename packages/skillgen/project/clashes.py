"""Finds what would stop `emit` among the skills of a source, and a rename or an exclusion for each."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from skillgen.discovery.offer import is_internal, path_in, path_in_pack
from skillgen.errors import IdClash, Problem, Report, first_few, slashed
from skillgen.files.read import is_within
from skillgen.files.tree import File, stored_file
from skillgen.manifest import generated_ids
from skillgen.model.entry import PackEntry
from skillgen.model.names import DEVICE_NAMES, has_other_script, is_id, make_id
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, Resolver, SkillDrafts
from skillgen.sources.shapes import is_remote
from skillgen.yaml.reader import as_flag

_RESERVED = DEVICE_NAMES | {"synced"}
"""Windows cannot hold a folder named like a device, and Claude Code keeps `synced` for itself."""
_SAYS_NOTHING = ("skills", "skill", "agent", "plugins", "plugin")


@frozen
class Adjustment:
    """One change to an entry. With no `new_id`, the skill is excluded."""

    draft: Draft
    name: str
    new_id: str
    why: str

    def applied_to(self, entry: PackEntry) -> PackEntry:
        if self.new_id:
            return evolve(entry, rename={**entry.rename, self.name: self.new_id})
        rename = {name: it for name, it in entry.rename.items() if name != self.name}
        return evolve(entry, exclude=[*entry.exclude, self.name], rename=rename)

    def __str__(self) -> str:
        done = f"renamed {self.name} to {self.new_id}" if self.new_id else f"excluded {self.name}"
        return f"{done}: {self.why}"


class Newcomers:
    """The skills that one entry of the project takes. `drafts` are those of the pack that it names."""

    def __init__(
        self, entry: PackEntry, pack: Pack, loaded: Loaded, root: str, folders: Mapping[str, Target]
    ) -> None:
        self.entry, self.pack, self.loaded = entry, pack, loaded
        self.root, self.folders = root, folders
        self.drafts = self._taken_from(pack)
        # A skill that the user named is never excluded: its fault is the answer.
        named = {entry.rename.get(pick, pick) for pick in entry.picks}
        self._unasked = [it for it in self.drafts if entry.takes_all and it.id not in named]
        self.internal = {it.id for it in pack.skills if is_internal(it.head.values)}
        self.ids = {draft.id for other in loaded.packs for draft in other.skills}
        copies = {path_in(it, pack.location.folder) for its in pack.offer.copies.values() for it in its}
        self._count = Counter(it.id for it in pack.offer.left_out if it.paths[0] not in copies)
        self._count.update(draft.id for draft in pack.skills)

    def _taken_from(self, pack: Pack) -> list[Draft]:
        selection = self.loaded.selection
        return [it for it in pack.skills if it.key not in selection.excluded and selection.has(it.id)]

    def for_internal(self) -> list[Adjustment]:
        """Excludes what a pack's author marked as internal. With no `pack.yaml`, it is held back already.

        The project's own packs give all their skills, and a skill that the project has already stays.
        """
        root, folder = map(os.path.realpath, (self.root, self.pack.location.folder))
        if self.pack.offer.is_chosen or (is_within(folder, root) and not self.pack.location.identity):
            return []
        marked = [it for it in self._unasked if it.id in self.internal]
        had = {skill_id for it in self.folders if marked for skill_id in generated_ids(it)}
        return [
            Adjustment(it, self._name_of(it), "", "it is marked metadata.internal")
            for it in marked
            if it.id not in had and not as_flag(it.head.values.get("required"))
        ]

    def for_ids(self) -> list[Adjustment]:
        """Renames each skill whose id cannot be used."""
        steps = []
        for draft in (it for it in self.pack.skills if it.key not in self.loaded.selection.excluded):
            folder = os.path.basename(os.path.abspath(os.path.dirname(draft.path)))
            is_named = draft.key in self.pack.offer.renamed or draft.head.values.get("name") == draft.id
            if draft.id in _RESERVED:
                new_id, why = f"{_prefix(self.pack.name)}-{draft.id}", "that id is reserved"
            elif not is_id(draft.id) or (not is_named and has_other_script(folder)):
                digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]
                new_id = f"{(make_id(folder) or _prefix(self.pack.name))[:50]}-{digest}"
                why = "an id has only Latin letters and digits"
            else:
                continue
            if not draft.templated:
                name = self._name_of(draft) if draft.id in (folder, *_RESERVED) else self.path_of(draft)
                steps.append(Adjustment(draft, name, self._unused(new_id), why))
        return steps

    def for_faults(self, problems: Sequence[Problem] = ()) -> list[Adjustment]:
        """Excludes each skill that cannot be read, and each ready-made one that some problem is about.

        A template that does not render may only lack a variable, which is the user's to give.
        """
        steps = []
        for draft in self._unasked:
            builds = (draft, *draft.builds.values())
            faults = [problem for build in builds for problem in build.errors]
            if problems and not draft.templated:
                paths = _paths_of_files(draft)
                faults += (problem for problem in problems if problem.path in paths)
            if faults:
                steps.append(Adjustment(draft, self._name_of(draft), "", str(faults[0])))
        # With nothing left, the faults themselves are what the user needs to see.
        return steps if len(steps) < len(self.drafts) else []

    def for_clashes(self, gone: Collection[str]) -> list[Adjustment]:
        """Renames each skill whose id is another's. A second copy with the same page is excluded."""
        steps = []
        pages: set[tuple[str, bytes]] = set()
        clashes = list(self.clashes(self.drafts, gone)) if self.entry.takes_all else []
        counts, seen = Counter(it.id for it, _ in clashes), set()
        versions = Counter(skill_id for skill_id, _ in {(it.id, it.source) for it, _ in clashes})
        for draft, why in clashes:
            if (draft.id, draft.source) in pages:
                steps.append(
                    Adjustment(draft, self.path_of(draft), "", f'it is a further copy of "{draft.id}"')
                )
            elif versions[draft.id] > 1:
                folder = self._telling_folder(draft)
                # Where no folder tells them apart, the first keeps the id and the others get numbers.
                if folder or draft.id in seen:
                    steps.append(
                        Adjustment(draft, self.path_of(draft), self._unused(f"{folder}-{draft.id}"), why)
                    )
            elif counts[draft.id] == 1:
                new_id = self._unused(f"{_prefix(self.pack.name)}-{draft.id}")
                steps.append(Adjustment(draft, self._name_of(draft), new_id, why))
            pages.add((draft.id, draft.source))
            seen.add(draft.id)
        return steps

    def for_extended_clashes(self, gone: Collection[str], settled: Collection[Pack]) -> list[Adjustment]:
        """Renames each skill of an extended pack whose id is another's, unless that pack is `settled`."""
        if not self.entry.takes_all:
            return []
        # One rename covers a skill and those that override it, so only the last of them counts.
        packs = (*self.pack.ancestors, self.pack)
        last = {draft.id: (pack, draft) for pack in packs for draft in self._taken_from(pack)}
        drafts = [draft for pack, draft in last.values() if pack is not self.pack and pack not in settled]
        old_names = {new_id: name for name, new_id in self.entry.rename.items()}
        steps = []
        for draft, why in self.clashes(drafts, gone):
            new_id = self._unused(f"{_prefix(last[draft.id][0].name)}-{draft.id}")
            steps.append(Adjustment(draft, old_names.get(draft.id, draft.id), new_id, why))
        return steps

    def clashes(
        self, drafts: Sequence[Draft], gone: Collection[str] = (), with_folders: bool = True
    ) -> Iterator[tuple[Draft, str]]:
        """Each skill whose id is taken, by another pack's skill or by a folder of the user's, and why.

        The drafts whose keys are in `gone` are about to be renamed or excluded, and so clash with nothing.
        """
        resolver, targets = Resolver(self.loaded), list(self.folders.values())
        generated = {folder: generated_ids(folder) for folder in self.folders if with_folders}
        for draft in (it for it in drafts if it.key not in gone):
            definitions = [it for it in resolver.drafts_of(draft.id).definitions if it[1].key not in gone]
            rivals = [
                pack
                for pack, it in definitions
                if it is not draft
                and (pack is self.pack or not (pack.sees(self.pack) or self.pack.sees(pack)))
            ]
            if rivals:
                report = Report()
                for target in targets:
                    resolver.merge(SkillDrafts(definitions), target, report)
                if any(isinstance(problem, IdClash) for problem in report.errors):
                    owner = "its source" if rivals[0] is self.pack else f'the pack "{rivals[0].name}"'
                    yield draft, f"{owner} has another skill of that id"
                    continue
            for folder, ids in generated.items():
                is_new_there = draft.id not in ids and self.loaded.selection.sends(
                    draft.key, self.folders[folder]
                )
                if is_new_there and _is_another(os.path.join(folder, draft.id, SKILL_FILE), draft):
                    yield draft, f"{slashed(folder)}/{draft.id} is a skill that skillgen did not write"
                    break

    def _name_of(self, draft: Draft) -> str:
        """What means this skill alone in the entry: its id in the source if that does, or else its path."""
        if draft.key in self.pack.offer.renamed:
            return next(name for name, new_id in self.entry.rename.items() if new_id == draft.id)
        return draft.id if self._count[draft.id] <= 1 else self.path_of(draft)

    def path_of(self, draft: Draft) -> str:
        path = path_in_pack(self.pack, draft)
        # A name is read as an id before it is read as a path.
        is_an_id = path in self.ids or path in self.entry.rename
        return draft.id if draft.member else f"./{path}" if is_an_id else path

    def _telling_folder(self, draft: Draft) -> str:
        """The nearest folder above a skill that is not above the others of its id, if there is one."""
        others = [self.path_of(it).split("/") for it in self.drafts if it.id == draft.id and it is not draft]
        own = (
            it for it in reversed(self.path_of(draft).split("/")) if all(it not in path for path in others)
        )
        ids = (it for it in map(make_id, own) if it not in ("", draft.id, *_SAYS_NOTHING))
        return next(ids, "")

    def _unused(self, wanted: str) -> str:
        new_id, number = make_id(wanted), 1
        while new_id in self.ids or any(os.path.lexists(os.path.join(it, new_id)) for it in self.folders):
            number += 1
            new_id = make_id(f"{wanted[:58]}-{number}")
        self.ids.add(new_id)
        return new_id


def adjustments(entries: Sequence[Newcomers], others: Sequence[Pack]) -> list[list[Adjustment]]:
    """For each entry. A skill gets one at most, and of two new sources with one id, the first keeps it.

    `others` are the packs of the project's other entries. What those give keeps its ids.
    """
    found: list[list[Adjustment]] = [[] for _ in entries]
    gone: set[str] = set()

    def note(place: int, steps: Iterable[Adjustment]) -> None:
        found[place] += (it for it in steps if it.draft.key not in gone)
        gone.update(it.draft.key for it in found[place])

    for place, them in enumerate(entries):
        them.ids = entries[0].ids
        for kind in (them.for_internal, them.for_ids, them.for_faults):
            note(place, kind())
    settled = {it for pack in others for it in (pack, *pack.ancestors)} | {them.pack for them in entries}
    for place, them in reversed(list(enumerate(entries))):
        note(place, them.for_clashes(gone))
        note(place, them.for_extended_clashes(gone, settled))
    return found


def _paths_of_files(draft: Draft) -> set[str]:
    """Where a problem about the skill may point: its files in each agent's build, taken or not."""
    paths: set[str | None] = set()
    for build in (draft, *draft.builds.values()):
        paths.add(build.path)
        paths.update(file.stored_at for file in build.resources.values())
        paths.update(problem.path for problem in build.errors)
    return {path for path in paths if path is not None}


def _prefix(pack_name: str) -> str:
    """`acme-agent-skills` gives `acme`."""
    words = [word for word in make_id(pack_name).split("-") if word not in ("", *_SAYS_NOTHING)]
    return "-".join(words)[:24].rstrip("-") or "skill"


def _is_another(page: str, draft: Draft) -> bool:
    if not os.path.isfile(page):
        return False
    digest = stored_file(page, os.stat(page)).digest()
    return all(File(build.source).digest() != digest for build in (draft, *draft.builds.values()))


def refuse_clashing_picks(picked: Sequence[Newcomers]) -> None:
    """The user asked for these by name, so another name is the user's to choose."""
    report = Report()
    for them in picked:
        for draft, why in them.clashes(them.drafts, with_folders=False):
            paths = [them.path_of(it) for it in them.drafts if it.id == draft.id]
            if len(paths) > 1:
                fix = f"give the path of one, with --as if you take both: {', '.join(paths)}"
                asked = next((old for old, new in them.entry.rename.items() if new == draft.id), draft.id)
                report.error(None, None, f'"{asked}" could mean several skills', fix)
            else:
                report.error(
                    None, None, f'cannot add "{draft.id}": {why}', "give it another id with --as NAME"
                )
    report.raise_errors()


def ways_past(
    problems: Sequence[Problem], new: Loaded, old: Loaded | None, config_path: str
) -> list[Problem]:
    """For a build that stops an update. The user cannot mend a source's files, but can exclude a skill."""
    return [
        Problem(
            config_path,
            None,
            f"no pin has moved, because of {first_few(names)}",
            f"to move on, add `exclude: [{', '.join(names)}]` to the entry that gives {source}",
        )
        for source, names in _to_exclude(problems, new, old).items()
    ]


def _to_exclude(problems: Sequence[Problem], loaded: Loaded, old: Loaded | None) -> dict[str, list[str]]:
    """The fetched skills that are at fault, by source. Of those that clash, one stays: any old one."""
    had = {_place_of(pack, draft) for pack in (old.packs if old else ()) for draft in pack.skills}
    skills = [(pack, draft) for pack in loaded.packs for draft in pack.skills]
    fetched = [(pack, draft) for pack, draft in skills if is_remote(pack.location.spec)]
    clashing = {problem.path for problem in problems if isinstance(problem, IdClash)}
    broken = {problem.path for problem in problems if not isinstance(problem, IdClash)}
    at_fault = [(pack, draft) for pack, draft in fetched if broken & _paths_of_files(draft)]
    for skill_id in {draft.id for _, draft in skills if draft.path in clashing}:
        rivals = [(pack, draft) for pack, draft in fetched if draft.id == skill_id]
        new = [it for it in rivals if _place_of(*it) not in had]
        if len(new) == sum(draft.id == skill_id for _, draft in skills):
            new.remove(min(new, key=lambda it: _unlikeliness(path_in_pack(*it))))
        at_fault += new or [(pack, draft) for pack, draft in rivals if draft.path in clashing]
    count = Counter((pack, draft.id) for pack, draft in fetched)
    names: dict[str, set[str]] = {}
    for pack, draft in at_fault:
        # An exclusion names a skill as its source does.
        has_own_id = count[pack, draft.id] == 1 and draft.key not in pack.offer.renamed
        name = draft.id if has_own_id else f"./{path_in_pack(pack, draft)}"
        names.setdefault(pack.location.spec, set()).add(name)
    return {source: sorted(names[source]) for source in sorted(names)}


def _place_of(pack: Pack, draft: Draft) -> tuple[str, str]:
    """The same for a skill at the old pin and at the new."""
    return pack.location.identity, path_in_pack(pack, draft)


def _unlikeliness(path: str) -> tuple[bool, int]:
    """An archived or derived copy tends to lie outside `skills`, or to have the longer path."""
    return "skills" not in path.split("/"), len(path)
