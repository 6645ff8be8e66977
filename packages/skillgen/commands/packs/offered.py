"""`add --list`: what a source offers. It writes nothing."""

import os
from contextlib import suppress

from attrs import evolve, frozen

from skillgen.discovery.offer import INTERNAL, is_internal, path_in_pack
from skillgen.emitter.emit import describe
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.loader.drafts import ready_made_record
from skillgen.loader.graph import PackReference
from skillgen.loader.pack import open_pack
from skillgen.loader.skills import Needs, offers_of
from skillgen.markdown.text import on_one_line
from skillgen.model.pack import Draft, Pack
from skillgen.project.config import Project
from skillgen.request import Inputs, StrPath, make_request
from skillgen.resolver.resolve import Resolver
from skillgen.run import Run, open_run
from skillgen.sources.address import read_address


@frozen
class Offered:
    id: str
    path: str
    """Its folder in the source."""
    description: str
    held_back: str = ""
    """Why only a pick by name takes it; empty for a skill that `add` takes with the whole source."""
    fault: str = ""
    """Why its page cannot be read."""
    copies: tuple[str, ...] = ()


@frozen
class Offering:
    source: str
    skills: tuple[Offered, ...]
    warnings: tuple[Problem, ...]


def list_offered(source: StrPath, *, project: StrPath = "", global_: bool = False) -> Offering:
    """The skills of a source, at its pin if the project has one."""
    with open_run(make_request({"project": project, "global_": global_})) as run:
        pasted = read_address(os.fspath(source), run.report)
        run.sources.use_login(pasted)
        skills = offered_by(pasted.source, "", run)
    return Offering(pasted.source, tuple(skills), run.warnings)


def offered_by(spec: str, base: str, run: Run) -> list[Offered]:
    """In id order, those that are held back last."""
    opened = open_pack(run.sources.locate(spec, base, None), (), (), run.report)
    if opened.is_structured:
        return _of_pack(spec, base, run)
    shelf = opened.shelf
    skills = []
    for offer in offers_of(shelf, shelf.found, Needs(list(run.folders.values()))):
        (path, *copies), draft = offer.candidate.paths, shelf.head(offer.copies.main)
        found = _offered(draft, path, _description(draft))
        skills.append(evolve(found, held_back=offer.candidate.held_back, copies=tuple(copies)))
    run.report.warnings += shelf.plugins.warnings
    return sorted(skills, key=lambda it: (it.held_back, it.id, it.path))


def _of_pack(spec: str, base: str, run: Run) -> list[Offered]:
    """With the skills of the packs that it extends, and with nothing of the project's."""
    alone = evolve(run, project=Project(""), request=evolve(run.request, inputs=Inputs()), report=Report())
    loaded = alone.load([PackReference(spec, base)])
    resolver, targets = Resolver(loaded), list(run.folders.values())
    last: dict[str, tuple[Pack, Draft]] = {
        draft.id: (pack, draft)
        for pack in loaded.packs
        for draft in pack.skills
        if draft.key not in loaded.selection.excluded
    }
    skills = []
    for skill_id, (pack, draft) in sorted(last.items()):
        resolved = next(filter(None, resolver.for_targets(skill_id, targets, Report())), None)
        path = path_in_pack(pack, draft)
        found = _offered(draft, path, describe(resolved.skill) if resolved else _description(draft))
        skills.append(evolve(found, held_back=INTERNAL if is_internal(draft.head.values) else ""))
    return sorted(skills, key=lambda it: it.held_back)


def _offered(draft: Draft, path: str, description: str) -> Offered:
    return Offered(
        draft.id, path, on_one_line(description), fault=draft.errors[0].cause if draft.errors else ""
    )


def _description(draft: Draft) -> str:
    """A template's is as it was typed."""
    if not draft.templated:
        with suppress(SkillgenError):
            return describe(ready_made_record(draft))
    typed = draft.head.values.get("description")
    return typed if isinstance(typed, str) else ""
