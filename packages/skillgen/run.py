"""Joins the stages: sources are loaded, resolved and emitted here, for every command."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from skillgen.emitter.describe import describe, listing_cost
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.walk import is_within
from skillgen.limits import LISTING_CHARS
from skillgen.loader.graph import load_packs
from skillgen.manifest.records import read_manifest
from skillgen.model.output import Emitted, Output, Owner
from skillgen.model.pack import Pack
from skillgen.model.targets import TARGETS
from skillgen.progress import Progress, counted
from skillgen.request import Request
from skillgen.resolver.resolve import Resolved, Resolver, resolve
from skillgen.resolver.selection import Selection, select
from skillgen.sources.session import Session
from skillgen.templating.variables import Values, settle_variables

if TYPE_CHECKING:
    from skillgen.sources.fetch import Pin
    from skillgen.sources.spec import Source
    from skillgen.trust.lockfile import Lock


class Loaded(NamedTuple):
    packs: list[Pack]
    values: Values
    selection: Selection
    sources: Session

    def resolve(self, report: Report) -> Iterator[Resolved]:
        """If it runs to its end with no fault, the cache takes what was fetched."""
        yield from resolve(self.packs, self.values, self.selection, report)
        self.sources.reword(report)
        if not report.errors:
            keep_fetched(self.sources, report)


class _Built(NamedTuple):
    """One skill: for each output folder in turn, unless there are errors."""

    emitted: tuple[Emitted, ...]
    listing: int
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...]


def load(request: Request, report: Report) -> Loaded:
    """Raises if a pack is missing, since all that follows from that would be noise."""
    outputs = [os.path.realpath(folder) for folder in request.folders]
    own, sources = Report(), _session(request, report)
    packs = load_packs(request.packs, request.project.own_pack, sources.locate, outputs, own)
    report.errors += own.errors
    report.warnings += own.warnings
    sources.reword(report)
    if own.errors:
        sources.discard()
        report.raise_errors()
    values = settle_variables(packs, request.settings, report)
    selection = select(packs, request.skills, request.exclude, report)
    return Loaded(packs, values, selection._replace(elsewhere=_elsewhere(request, packs)), sources)


def _elsewhere(request: Request, packs: list[Pack]) -> frozenset[str]:
    """With no `skillgen.yaml` to name other packs, only a manifest can tell an overlay on one from a typo."""
    overlaid = {draft.id for pack in packs if pack.location.kind == "project" for draft in pack.overlays}
    if not (request.names_packs and overlaid):
        return frozenset()
    if request.project.config:
        return frozenset(overlaid)
    names = {pack.name for pack in packs}
    folders = {*request.folders, *(os.path.join(request.project.root, it.folder) for it in TARGETS.values())}
    return frozenset(
        key for folder in folders for key, it in read_manifest(folder).items() if it.pack not in names
    )


def _session(request: Request, report: Report) -> Session:
    @cache
    def lock() -> "Lock":
        from skillgen.trust.lockfile import read_lock

        return read_lock(request.lock_path) if request.project.config else {}

    def pinned(source: "Source") -> "Pin | None":
        return lock()[source.key].pin if source.key in lock().keys() - request.unpinned else None

    return Session(pinned, report)


def keep_fetched(sources: Session, report: Report) -> None:
    """Saves what a run fetched in the cache. A cache that cannot be written only costs the next run time."""
    if unsaved := sources.unsaved():
        from skillgen.files.folder_lock import locked
        from skillgen.sources.cache import cache_folder, store

        try:
            with locked([cache_folder()], writing=True):
                for fetched in unsaved:
                    store(fetched.unpacked, fetched.cache_entry)
                    sources.saved.add(fetched.cache_entry)
        except (OSError, SkillgenError):
            cause = "cannot write to the cache, so the next run fetches again"
            report.warn(cache_folder(), None, cause, "check its permissions and the free space")


def build(
    request: Request,
    loaded: Loaded,
    report: Report,
    with_powers: list[Resolved] | None = None,
    progress: Progress | None = None,
) -> list[Output]:
    """What each output folder should hold. Raises with every fault of the run.

    A caller that may yet refuse the run passes `with_powers`, to get the skills that consent is about,
    and calls `keep_fetched` itself.
    """
    only = loaded.selection.only if request.narrowed else None
    owners = {folder: {pack: owner_of(pack, folder) for pack in loaded.packs} for folder in request.folders}
    outputs = [
        Output(folder, target, {}, owners[folder].values(), request.is_whole, only)
        for folder, target in request.folders.items()
    ]
    resolver = Resolver(loaded.packs, loaded.values, loaded.selection)
    watches_powers = with_powers is not None and bool(loaded.sources.remote)

    def build_one(skill_id: str) -> _Built:
        own, emitted = Report(), []
        if not (resolved := resolver.one(skill_id, own)):
            return _Built((), 0, tuple(own.errors), tuple(own.warnings))
        skill, pack, _ = resolved
        if watches_powers and with_powers is not None:
            from skillgen.trust.powers import powers_of

            with_powers.extend([resolved] * bool(powers_of(skill)))
        description = describe(skill)
        for output in outputs:
            try:
                files = emit_skill(skill, description, output.target, own)
            except SkillgenError as error:
                own.errors += error.problems
                continue
            emitted.append(
                Emitted(owners[output.folder][pack], skill.auto_load_triggers, skill.preloaded_by, files)
            )
        return _Built(
            tuple(emitted), listing_cost(skill, description), tuple(own.errors), tuple(own.warnings)
        )

    listing = 0
    for skill_id in counted(resolver.ids, progress):
        built = build_one(skill_id)
        report.errors += built.errors
        report.warnings += built.warnings
        listing += built.listing
        for output, emitted in zip(outputs, built.emitted, strict=False):
            output.skills[skill_id] = emitted
    loaded.sources.reword(report)
    report.raise_errors()
    if with_powers is None:
        keep_fetched(loaded.sources, report)
    if listing > LISTING_CHARS:
        cause = f"the skill listing has {listing:,} characters, and agents cut it at about {LISTING_CHARS:,}"
        report.warn(None, None, cause, "see `skillgen list`, and exclude the skills that you do not need")
    return outputs + to_sweep(request, loaded.packs)


def to_sweep(request: Request, packs: Sequence[Pack]) -> list[Output]:
    """The abandoned folders, but for any that has since become a pack's source."""
    sources = [os.path.realpath(draft.path) for pack in packs if request.abandoned for draft in pack.skills]
    return [
        Output(folder, target, {}, (), True)
        for folder, target in request.abandoned.items()
        if not any(map(partial(is_within, folder=os.path.realpath(folder)), sources))
    ]


def owner_of(pack: Pack, folder: str) -> Owner:
    if pack.file and pack.file.name:
        return Owner(pack.name, "", pack.version)
    place = pack.location.identity or os.path.realpath(pack.location.folder)
    if os.path.isabs(place):
        # Seen from the output folder, so that it holds in every clone and from every working directory.
        place = _path_between(os.path.realpath(folder), place)
    return Owner(pack.name, hashlib.sha256(os.fsencode(place)).hexdigest()[:12], pack.version)


def _path_between(start: str, end: str) -> str:
    on_one_drive = os.path.splitdrive(start)[0] == os.path.splitdrive(end)[0]
    return (os.path.relpath(end, start) if on_one_drive else end).replace(os.sep, "/")
