"""One run: it takes its turn, joins the stages, and cleans up. Every command goes through it."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from attrs import evolve, frozen

from skillgen.discovery.select import apply_choices
from skillgen.emitter.emit import describe, emit_skill, listing_cost
from skillgen.emitter.fields import ignored_limits, limiting_fields
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.folder_lock import locked
from skillgen.files.read import is_within
from skillgen.files.tree import Tree
from skillgen.links.repair import carry_files
from skillgen.loader.graph import PackReference, load_packs
from skillgen.loader.skills import Needs
from skillgen.manifest import generated_ids, read_manifest
from skillgen.model.output import Emitted, Output, Owner
from skillgen.model.pack import Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import DEFAULT_TARGET, Target
from skillgen.progress import Progress, counted
from skillgen.project.config import Project, unread_in_home
from skillgen.project.empty_overlays import check_empty, set_aside_empty
from skillgen.project.folders import possible_folders
from skillgen.request import Request
from skillgen.resolver.families import expand_families
from skillgen.resolver.resolve import Loaded, Resolved, Resolver
from skillgen.resolver.selection import select
from skillgen.sources.locate import Session
from skillgen.templating.variables import settle_variables

if TYPE_CHECKING:
    from skillgen.trust.attribution import Attribution
    from skillgen.trust.lockfile import Lock

Access = Literal["look", "compare", "write", "configure"]
"""What a run does, and so whom it waits for: it only looks at packs, compares or writes the output folders,
or changes `skillgen.yaml` and the lock."""


class Built(NamedTuple):
    """One skill, for one output folder."""

    folder: str
    skill: SkillTemplate
    pack: Pack
    description: str
    files: Tree
    """Empty if the target refuses the skill, which the run's report then says."""


@frozen
class Run:
    request: Request
    project: Project
    folders: dict[str, Target]
    abandoned: dict[str, Target]
    """Folders that hold generated files, though none of the project's targets uses them any more."""
    lock: "Callable[[], Lock]"
    """Gives `skillgen.lock`, which is read once, when it is first needed."""
    sources: Session
    report: Report

    @property
    def is_whole(self) -> bool:
        """Whether it renders all that the project asks for, so that any other generated skill is stale."""
        return bool(self.project.config) and not (self.request.inputs.packs or self.request.scope.skills)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.sources.reworded(self.report.warnings)

    def load(
        self,
        references: Sequence[PackReference] | None = None,
        unread: Collection[str] = (),
    ) -> Loaded:
        """Reads the packs. Raises if one is missing, since all that follows from that would be noise.

        The files `unread` are left out, as if their packs ignored them.

        """
        inputs, not_input = self.request.inputs, self.request.destinations.not_input
        outputs = [os.path.realpath(it) for it in (self.folders if not_input is None else not_input)]
        own_pack = self.project.own_pack if self.project.has_own_pack else None
        references = inputs.references(self.project) if references is None else references
        errors_before = len(self.report.errors)
        skills, exclude = self.request.scope.named(self.project, bool(inputs.packs))
        named, excluded = {it.name for it in skills}, [it.name for it in exclude]
        needs = Needs(list(self.folders.values()), named, excluded)
        packs = load_packs(references, own_pack, self.sources.locate, outputs, self.report, needs, unread)
        if len(self.report.errors) > errors_before:
            self.report.raise_errors()
        packs = expand_families(packs, inputs.settings(self.project), self.report)
        packs = carry_files(apply_choices(packs, self.report), outputs, unread)
        packs, empty_overlays = set_aside_empty(packs)
        values = settle_variables(packs, inputs.settings(self.project), self.report)
        selection = select(packs, skills, exclude, self.report)
        ignored = selection.ignored_overlays | self._skills_of_unloaded_packs(packs)
        loaded = Loaded(packs, values, evolve(selection, ignored_overlays=ignored))
        check_empty(empty_overlays, loaded, self.folders, self.report)
        return loaded

    def resolve(self, loaded: Loaded) -> Iterator[Resolved]:
        """Each selected skill once, for the first folder that gets it. Raises last, with every fault."""
        yield from Resolver(loaded).all(list(self.folders.values()), self.report)
        self.report.raise_errors()

    def skills(self, loaded: Loaded, progress: Progress | None = None) -> Iterator[Built]:
        """Each selected skill for each output folder, in id order. Faults go to the report."""
        resolver, report, targets = Resolver(loaded), self.report, list(self.folders.values())
        for skill_id in counted(resolver.ids, progress):
            versions = resolver.for_targets(skill_id, targets, report)
            for (folder, target), resolved in zip(self.folders.items(), versions, strict=True):
                if resolved:
                    description, files = describe(resolved.skill), {}
                    try:
                        files = emit_skill(resolved.skill, description, target, report)
                    except SkillgenError as error:
                        report.errors += error.problems
                    yield Built(folder, resolved.skill, resolved.pack, description, files)

    def build(self, loaded: Loaded, progress: Progress | None = None) -> list[Output]:
        """What each output folder should hold. Raises with every fault of the run."""
        owners = {folder: {pack: owner_of(pack, folder) for pack in loaded.packs} for folder in self.folders}
        skills: dict[str, dict[str, Emitted]] = {folder: {} for folder in self.folders}
        limited: dict[str, dict[str, list[str]]] = {folder: {} for folder in self.folders}
        attribution = self._attribution(loaded)
        for built in self.skills(loaded, progress):
            skill, folder = built.skill, built.folder
            for key in limiting_fields(skill):
                limited[folder].setdefault(key, []).append(skill.id)
            skills[folder][skill.id] = Emitted(
                owners[folder][built.pack],
                skill.auto_load_triggers,
                skill.preloaded_by,
                built.files,
                built.description,
                listing_cost(skill, built.description),
                attribution.powers(skill, built.pack, self.folders[folder]) if attribution else None,
            )
        self.report.raise_errors()
        for folder, target in self.folders.items():
            self.report.warnings += ignored_limits(target, limited[folder])
        outputs = [self.output(loaded, folder, skills[folder]) for folder in self.folders]
        stale = self.to_sweep(loaded.packs) if self.is_whole else {}
        return outputs + [Output(folder, target, {}, (), True) for folder, target in stale.items()]

    def output(self, loaded: Loaded, folder: str, skills: dict[str, Emitted]) -> Output:
        pinned = {
            pack for pack in loaded.packs if self.project.config and self.sources.keys_of(pack.location)
        }
        owners = [owner_of(pack, folder)._replace(is_pinned=pack in pinned) for pack in loaded.packs]
        only = loaded.selection.only if self.request.scope.skills else None
        return Output(folder, self.folders[folder], skills, owners, self.is_whole, only)

    def to_sweep(self, packs: Sequence[Pack]) -> dict[str, Target]:
        """The abandoned folders, but for any that has since become a pack's source."""
        sources = [os.path.realpath(draft.path) for pack in packs if self.abandoned for draft in pack.skills]
        return {
            folder: target
            for folder, target in self.abandoned.items()
            if not any(map(partial(is_within, folder=os.path.realpath(folder)), sources))
        }

    def _attribution(self, loaded: Loaded) -> "Attribution | None":
        if not self.sources.remote:
            return None
        from skillgen.trust.attribution import Attribution

        holders = {pack: self.sources.keys_of(pack.location) for pack in loaded.packs}
        root = None if self.project.is_personal else self.project.root
        return Attribution(loaded, holders, self.request.inputs.settings(self.project), root)

    def _skills_of_unloaded_packs(self, packs: Sequence[Pack]) -> frozenset[str]:
        """With `--pack`, the project may have overlays for skills of the packs that were left out."""
        overlaid = {draft.id for pack in packs if pack.location.kind == "project" for draft in pack.overlays}
        if not (self.request.inputs.packs and overlaid):
            return frozenset()
        if self.project.config:
            return frozenset(overlaid)
        # With no skillgen.yaml to name those packs, only a manifest can tell such an overlay from a typo.
        names = {pack.name for pack in packs}
        manifests = map(read_manifest, {*self.folders, *possible_folders(self.project)})
        return frozenset(key for it in manifests for key, record in it.items() if record.pack not in names)


@contextmanager
def open_run(request: Request, access: Access = "look", keep_files: bool = False) -> Iterator[Run]:
    """The cache takes what was fetched only if the block succeeds.

    With `keep_files`, fetched files stay until the process ends, for a result that points to them.
    """
    with _in_turn(request, access) as run:
        try:
            yield run
        except BaseException as error:
            run.sources.discard()
            if isinstance(error, SkillgenError):
                raise type(error)(*run.sources.reworded(error.problems)) from None
            raise
        if not run.report.errors:
            run.sources.save(keep_files)
        if not keep_files:
            run.sources.discard()


@contextmanager
def _in_turn(request: Request, access: Access) -> Iterator[Run]:
    """Waits for other runs before any pack is read, so that it never writes from inputs that they changed."""
    while True:
        run = _prepared(request)
        folders = [*run.folders, *run.abandoned] if access in ("compare", "write") else []
        if access == "configure" or (folders and (run.project.config or run.project.has_own_pack)):
            folders.append(run.project.root)
        with locked(folders, writing=access in ("write", "configure")):
            if not folders or request.inputs.project() == run.project:
                yield run
                return


def _prepared(request: Request) -> Run:
    project, report = request.inputs.project(), Report()
    # If a target is mistyped, the run goes on for the default one, so that it finds the other faults too.
    folders = {os.path.join(project.root, DEFAULT_TARGET.folder): DEFAULT_TARGET}
    with report.collecting():
        folders = request.destinations.folders(project)
    if project.is_empty and any(map(generated_ids, possible_folders(project))):
        project.check_not_empty()
    if project.is_personal and project.root:
        report.warnings += unread_in_home(project)

    @cache
    def lock() -> "Lock":
        from skillgen.trust.lockfile import read_lock

        return read_lock(project.lock_path) if project.config else {}

    sources = Session(lambda key: lock()[key].pin if key in lock() else None, report)
    abandoned = request.destinations.abandoned(project, folders)
    return Run(request, project, folders, abandoned, lock, sources, report)


def owner_of(pack: Pack, folder: str) -> Owner:
    if pack.file and pack.file.name:
        return Owner(pack.name, "", pack.version)
    place = pack.location.identity or os.path.realpath(pack.location.folder)
    if os.path.isabs(place):
        # Seen from the output folder, so that it holds in every clone and from every working directory.
        start = os.path.realpath(folder)
        if os.path.splitdrive(start)[0] == os.path.splitdrive(place)[0]:
            place = os.path.relpath(place, start)
        place = place.replace(os.sep, "/")
    return Owner(pack.name, hashlib.sha256(os.fsencode(place)).hexdigest()[:12], pack.version)
