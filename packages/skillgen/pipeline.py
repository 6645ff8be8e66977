"""Joins the stages: sources are loaded, resolved and emitted here, for every command."""

import hashlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.emitter.describe import describe, listing_cost
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Report, SkillgenError
from skillgen.limits import LISTING_CHARS
from skillgen.loader.graph import load_packs
from skillgen.model.output import Emitted, Output, Owner
from skillgen.model.pack import Pack
from skillgen.request import Request
from skillgen.resolver.resolve import Resolved, resolve
from skillgen.resolver.selection import Selection, select
from skillgen.resolver.variables import Values, settle_variables
from skillgen.sources.locate import locate


class Loaded(NamedTuple):
    packs: list[Pack]
    values: Values
    selection: Selection

    def resolve(self, report: Report) -> Iterator[Resolved]:
        return resolve(self.packs, self.values, self.selection, report)


def load(request: Request, report: Report) -> Loaded:
    """Raises if a pack is missing, since all that follows from that would be noise."""
    outputs = [os.path.realpath(folder) for folder in request.folders]
    own = Report()
    packs = load_packs(request.packs, request.project.own_pack, locate, outputs, own)
    report.errors += own.errors
    report.warnings += own.warnings
    if own.errors:
        report.raise_errors()
    values = settle_variables(packs, request.settings, report)
    selection = select(packs, request.skills, request.exclude, report)
    return Loaded(packs, values, selection._replace(partial=request.names_packs))


def build(request: Request, loaded: Loaded, report: Report) -> list[Output]:
    """What each output folder should hold. Raises with every fault of the run."""
    only = loaded.selection.only if request.narrowed else None
    owners = {folder: {pack: _owner(pack, folder) for pack in loaded.packs} for folder in request.folders}
    outputs = [
        Output(folder, target, {}, owners[folder].values(), request.is_whole, only)
        for folder, target in request.folders.items()
    ]
    listing = 0
    for skill, pack, _ in loaded.resolve(report):
        description = describe(skill)
        listing += listing_cost(skill, description)
        for output in outputs:
            try:
                files = emit_skill(skill, description, output.target, report)
            except SkillgenError as error:
                report.errors += error.problems
                continue
            owner = owners[output.folder][pack]
            output.skills[skill.id] = Emitted(owner, skill.auto_load_triggers, skill.preloaded_by, files)
    report.raise_errors()
    if listing > LISTING_CHARS:
        cause = f"the skill listing has {listing:,} characters, and agents cut it at about {LISTING_CHARS:,}"
        report.warn(None, None, cause, "see `skillgen list`, and exclude the skills that you do not need")
    return outputs + [Output(folder, target, {}, (), True) for folder, target in request.abandoned.items()]


def _owner(pack: Pack, folder: str) -> Owner:
    if pack.file and pack.file.name:
        return Owner(pack.name, "", pack.version)
    # Seen from the output folder, so that it holds in every clone and from every working directory.
    place = pack.location.identity or _path_between(
        os.path.realpath(folder), os.path.realpath(pack.location.folder)
    )
    return Owner(pack.name, hashlib.sha256(os.fsencode(place)).hexdigest()[:12], pack.version)


def _path_between(start: str, end: str) -> str:
    on_one_drive = os.path.splitdrive(start)[0] == os.path.splitdrive(end)[0]
    return (os.path.relpath(end, start) if on_one_drive else end).replace(os.sep, "/")
