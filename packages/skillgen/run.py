"""One run: it takes its turn, joins the stages, and cleans up. Every command goes through it."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

from skillgen.build import build
from skillgen.emitter.emit import listing_cost
from skillgen.emitter.frontmatter import ignored_limits, limiting_fields
from skillgen.errors import Problem, Report, SkillgenError, due
from skillgen.files.folder_lock import locked
from skillgen.files.read import is_within
from skillgen.files.tree import Tree
from skillgen.load import Inputs, load
from skillgen.loader.graph import PackReference
from skillgen.manifest import generated_ids
from skillgen.model.entry import PackEntry, as_entry
from skillgen.model.output import Emitted, Output, Owner, Progress
from skillgen.model.pack import Location, Pack
from skillgen.model.targets import DEFAULT_TARGET, Target
from skillgen.project.config import VENDOR, Project, unread_in_home
from skillgen.project.folders import abandoned_folders, possible_folders
from skillgen.request import Request
from skillgen.resolver.resolve import Loaded, Resolved, Resolver
from skillgen.sources.locate import Session
from skillgen.sources.shapes import SOURCE_FOLDER, is_remote
from skillgen.sources.traffic import Traffic

if TYPE_CHECKING:
    from skillgen.sources.fetch import Pin
    from skillgen.trust.attribution import Attribution, Trust
    from skillgen.trust.lockfile import Lock
    from skillgen.trust.policy import Policy

Access = Literal["look", "compare", "write", "configure"]
"""What a run does, and so whom it waits for: it only looks at packs, compares or writes the output folders,
or changes `skillgen.yaml` and the lock."""


class Run:
    """To try something, call `load` or `build` with other values and a report of your own."""

    def __init__(self, request: Request) -> None:
        self.request, self.report = request, Report()
        self.sources = Session(self._pin, self.report, self._pins_in)
        self.use(request.project())
        self.sources.vendor = _vendor_of(self.project, request.packs)
        self._has_lock = self.project.names_its_packs
        if self.project.is_empty and any(map(generated_ids, possible_folders(self.project))):
            self.project.check_not_empty()
        if self.project.is_personal and self.project.root:
            self.report.warnings += unread_in_home(self.project)

    def use(self, project: Project) -> None:
        """A command that changes `skillgen.yaml` goes on with the project as it will be."""
        self.project, self.sources.is_personal = project, project.is_personal
        # If a target is mistyped, the run goes on for the default one, so that it finds the other faults too.
        self.folders = {os.path.join(project.root, DEFAULT_TARGET.folder): DEFAULT_TARGET}
        with self.report.collecting():
            self.folders = self.request.folders(project)
        self.abandoned = {} if self.request.chooses_folders else abandoned_folders(project, self.folders)
        """Folders that hold generated files, though none of the project's targets uses them any more."""
        self.policies: Callable[[], Sequence[Policy]] = tuple
        trusts = any(as_entry(entry).trusted for entry, _ in project.listed("entries"))
        if trusts or project.published is not None or "policy" in (project.raw or ()):
            from skillgen.project.policies import Policies

            self.policies = Policies(project, self.sources)
        self.sources.policies = self.policies

    @cached_property
    def lock(self) -> "Lock":
        """`skillgen.lock` as the run found it."""
        from skillgen.trust.lockfile import read_lock

        return read_lock(self.project.lock_path) if self._has_lock else {}

    @property
    def is_whole(self) -> bool:
        """Whether it renders all that the project asks for, so that any other generated skill is stale."""
        return self.project.names_its_packs and not (self.request.packs or self.request.skills)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.sources.reworded(due(self.report.warnings, self.report.changed))

    @property
    def inputs(self) -> Inputs:
        inputs, idle = self.request.inputs(self.project, self.folders), self.idle_entries
        return inputs._replace(references=[it for it in inputs.references if it.entry not in idle])

    @property
    def idle_entries(self) -> list[PackEntry]:
        """Remote entries that take no skill, in a project that has no other use for a pack. None is fetched.

        Its own pack may use their partials, and its variables and exclusions may name what they hold.
        With `vendor` it is about to have a pack of its own, since the copies are kept there.
        """
        config = self.project.config
        if not config or config.vars or config.exclude or config.vendor or self.project.has_own_pack:
            return []
        entries = map(as_entry, config.entries)
        return [it for it in entries if it.skills == [] and not it.trusted and is_remote(it.source)]

    @property
    def idle_keys(self) -> set[str]:
        """Those of the `idle_entries`. The lock keeps their pins, and needs none."""
        from skillgen.sources.spec import parse_remote

        return {parse_remote(it.source).key for it in self.idle_entries}

    def alone(self, reference: PackReference) -> Inputs:
        """One source, with nothing of the project's."""
        return Inputs([reference], list(self.folders.values()), list(map(os.path.realpath, self.folders)))

    def load(self) -> Loaded:
        return load(self.inputs, self.sources, self.report)

    def resolve(self, loaded: Loaded) -> Iterator[Resolved]:
        """Each selected skill once, for the first folder that gets it. Raises last, with every fault."""
        yield from Resolver(loaded).all(list(self.folders.values()), self.report)
        self.report.raise_errors()

    def build(
        self, loaded: Loaded, progress: Progress | None = None, report: Report | None = None
    ) -> list[Output]:
        """What each output folder should hold. Raises with every fault in `report`, by default the run's."""
        report = report or self.report
        owners = {folder: {pack: owner_of(pack, folder) for pack in loaded.packs} for folder in self.folders}
        skills: dict[str, dict[str, Emitted]] = {folder: {} for folder in self.folders}
        attribution, notices = self._attribution(loaded), _notices(loaded)
        for outcome in build(loaded, self.folders, progress):
            # Only whoever owns an edit can settle its conflict. For anyone else it is a warning.
            conflicts = tuple(it for it in outcome.conflicts if self.project.owns(it.pack))
            report.errors += outcome.faults
            report.warnings += (
                *outcome.warnings,
                *(it.problem for it in outcome.conflicts if it not in conflicts),
            )
            for folder, skill, pack, description, files in outcome.built:
                skills[folder][skill.id] = Emitted(
                    owners[folder][pack],
                    skill.auto_load_triggers,
                    skill.preloaded_by,
                    files,
                    description,
                    listing_cost(skill, description),
                    attribution.powers(skill, pack, self.folders[folder]) if attribution else None,
                    limiting_fields(skill),
                    conflicts,
                    notices.get(skill.id, {}),
                )
        report.raise_errors()
        outputs = [self.output(loaded, folder, skills[folder]) for folder in self.folders]
        for output in outputs:
            report.warnings += ignored_limits(output)
        stale = self.to_sweep(loaded.packs) if self.is_whole else {}
        return outputs + [Output(folder, target, {}, (), True) for folder, target in stale.items()]

    def output(self, loaded: Loaded, folder: str, skills: dict[str, Emitted]) -> Output:
        pinned = {
            pack
            for pack in loaded.packs
            if self.project.names_its_packs and self.sources.keys_of(pack.location)
        }
        owners = [owner_of(pack, folder)._replace(is_pinned=pack in pinned) for pack in loaded.packs]
        only = loaded.selection.only if self.request.skills else None
        return Output(folder, self.folders[folder], skills, owners, self.is_whole, only)

    def holding_folders(self, writing: bool) -> AbstractContextManager[None]:
        """Waits for the output folders. A run holds its project first, so no two wait for each other."""
        folders = set(map(os.path.realpath, (*self.folders, *self.abandoned)))
        if self.project.has_files:
            folders.discard(os.path.realpath(self.project.root))
        return locked(folders, writing)

    def to_sweep(self, packs: Sequence[Pack]) -> dict[str, Target]:
        """The abandoned folders, but for any that has since become a pack's source."""
        sources = [os.path.realpath(draft.path) for pack in packs if self.abandoned for draft in pack.skills]
        return {
            folder: target
            for folder, target in self.abandoned.items()
            if not any(map(partial(is_within, folder=os.path.realpath(folder)), sources))
        }

    def _pin(self, key: str) -> "Pin | None":
        return self.lock[key].pin if key in self.lock else None

    def _pins_in(self, location: Location) -> "dict[str, Pin]":
        """In a pack's own repository, its lock is the project's, which `update` moves."""
        from skillgen.trust.pack_lock import lock_of, lock_path_of

        is_own = os.path.realpath(lock_path_of(location)) == os.path.realpath(self.project.lock_path)
        return {} if is_own and self._has_lock else {key: it.pin for key, it in lock_of(location).items()}

    def _attribution(self, loaded: Loaded) -> "Attribution | Trust | None":
        if not self.sources.remote:
            return None
        from skillgen.trust.attribution import Attribution, Trust

        holders = {pack: self.sources.keys_of(pack.location) for pack in loaded.packs}
        root = None if self.project.is_personal else self.project.root
        whole = Attribution(loaded, holders, settings := self.request.settings(self.project), root)
        return Trust(whole, loaded, settings) if any(pack.is_trusted for pack in loaded.packs) else whole


@contextmanager
def open_run(request: Request, access: Access = "look", keep_files: bool = False) -> Iterator[Run]:
    """The cache takes what was fetched only if the block succeeds.

    With `keep_files`, fetched files stay until the process ends, for a result that points to them.
    """
    with _in_turn(request, access) as run:
        try:
            with Traffic(run.project.root):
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
        run, writing = Run(request), access in ("write", "configure")
        with ExitStack() as held:
            if access == "configure" or (access != "look" and run.project.has_files):
                held.enter_context(locked([run.project.root], writing))
            if access in ("compare", "write"):
                held.enter_context(run.holding_folders(writing))
            if access == "look" or request.project() == run.project:
                yield run
                return


def _vendor_of(project: Project, packs: Sequence[str]) -> str:
    """`lint` and `bundle` read one pack and no project, and use the copies in that pack's repository."""
    if project.config:
        return os.path.join(project.root, VENDOR)
    if len(packs) != 1 or not os.path.isdir(packs[0]):
        return ""
    above, name = os.path.split(folder := os.path.abspath(packs[0]))
    return os.path.join(above if name == SOURCE_FOLDER else folder, VENDOR)


def _notices(loaded: Loaded) -> dict[str, Tree]:
    if not any(pack.location.identity for pack in loaded.packs):
        return {}
    from skillgen.loader.licences import notices_of

    return notices_of(loaded.packs)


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
