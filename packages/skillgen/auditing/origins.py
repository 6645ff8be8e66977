"""Where each skill in a project's folders came from."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from skillgen.errors import Report, SkillgenError
from skillgen.loader.graph import load_packs
from skillgen.loader.licences import licence_of
from skillgen.manifest import read_manifest
from skillgen.model.output import Output
from skillgen.model.pack import Location, Pack
from skillgen.move_in.installed import installed_skills
from skillgen.project.config import Project
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run, owner_of
from skillgen.sources.spec import remote_sources


class Origin(NamedTuple):
    pack: str | None = None
    source: str | None = None
    commit: str | None = None
    license: str | None = None
    """What its source gives it."""
    edited_by: tuple[str, ...] = ()


def of_built(run: Run, loaded: Loaded, output: Output) -> dict[str, Origin]:
    packs = [(owner_of(pack, output.folder), pack) for pack in loaded.packs]
    drafts = {(owner, draft.id): (pack, draft) for owner, pack in packs for draft in pack.skills}
    editors: dict[str, list[str]] = {}
    for pack in loaded.packs:
        for overlay in (it for it in pack.overlays if it.key not in loaded.selection.excluded):
            editors.setdefault(overlay.id, []).append(pack.name)
    of_packs = {pack: _of_pack(run, pack) for pack in loaded.packs}
    origins = {}
    for skill_id, skill in output.skills.items():
        pack, draft = drafts[skill.owner, skill_id]
        licence = licence_of(pack, draft).name or None
        origins[skill_id] = of_packs[pack]._replace(
            license=licence, edited_by=tuple(editors.get(skill_id, ()))
        )
    return origins


def _of_pack(run: Run, pack: Pack) -> Origin:
    for key in run.sources.keys_of(pack.location):
        return Origin(pack.name, key, run.sources.remote[key].pin.revision)
    return Origin(pack.name, pack.location.spec)


def packs_at_hand(run: Run) -> dict[Pack, Origin]:
    """For a project that does not build: the packs that do load, and a stand-in for each other pin."""
    found: dict[Pack, Origin] = {}
    with suppress(SkillgenError):
        specs = [*run.lock, *(spec for spec, _ in run.project.listed("packs"))]
        for source in (it for it in remote_sources(specs) if it.key in run.lock):
            place = Location(
                "", source.spec, source.name, identity=f"{source.identity}#{source.subdirectory}"
            )
            found[Pack(place)] = Origin(source.name, source.key, run.lock[source.key].pin.revision)
    with suppress(SkillgenError):
        inputs = run.inputs
        packs = load_packs(inputs.references, inputs.own_pack, run.sources.locate, inputs.not_input, Report())
        found |= {pack: _of_pack(run, pack) for pack in packs}
    return found


def of_recorded(folder: str, packs: Mapping[Pack, Origin]) -> dict[str, Origin]:
    """What the folder's manifest says."""
    known = {owner_of(pack, folder)[:2]: origin for pack, origin in packs.items()}
    return {
        skill_id: known.get((record.pack, record.source), Origin(record.pack))
        for skill_id, record in read_manifest(folder).items()
    }


def of_installed(root: str, report: Report) -> dict[str, Origin]:
    """What other installers recorded, by the skill's name."""
    skills = installed_skills(Project(root), report)
    return {it.id: Origin(source=it.origin.source) for it in skills if it.origin}
