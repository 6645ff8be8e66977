"""What a source offers, and which of the project's packs a name on the command line means."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from attrs import evolve, frozen

from skillgen.discovery.offer import INTERNAL, is_internal, path_in_pack
from skillgen.emitter.emit import describe
from skillgen.entries.changes import listed_sources
from skillgen.errors import Report, SkillgenError, suggest
from skillgen.load import load
from skillgen.loader.drafts import ready_made_record
from skillgen.loader.graph import PackReference
from skillgen.loader.pack import open_pack
from skillgen.loader.skills import Needs, offers_of
from skillgen.markdown.text import on_one_line
from skillgen.model.pack import Draft, Pack
from skillgen.project.listed_packs import identity_of, shown
from skillgen.resolver.resolve import Resolver
from skillgen.run import Run
from skillgen.sources.address import Pasted, read_address, source_meant
from skillgen.sources.shapes import is_remote, path_of
from skillgen.sources.spec import parse_remote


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
    plugins: tuple[str, ...] = ()
    """Those of the source's marketplace that have it. Each name is a pick."""


def read_typed(text: str, run: Run) -> Pasted:
    """Reading an address may ask its server, so the policies come first. Its login then serves the run."""
    if meant := source_meant(text):
        run.sources.admit(meant)
    pasted = read_address(text, run.report)
    run.sources.use_login(pasted)
    return pasted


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
        plugins = shelf.plugins.holding(offer.candidate.paths)
        skills.append(
            evolve(found, held_back=offer.candidate.held_back, copies=tuple(copies), plugins=plugins)
        )
    run.report.warnings += shelf.plugins.warnings
    return sorted(skills, key=lambda it: (it.held_back, it.id, it.path))


def _of_pack(spec: str, base: str, run: Run) -> list[Offered]:
    """With the skills of the packs that it extends, and with nothing of the project's."""
    loaded = load(run.alone(PackReference(spec, base)), run.sources, Report())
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


class _Glance(NamedTuple):
    """What is known of a pack before any of its skills is read."""

    name: str
    skill_folders: frozenset[str] = frozenset()


def places_of(names: Sequence[str], run: Run, for_a_skill: str) -> set[int]:
    """The places under `packs` of those that `names` mean. Packs are opened only if no source matches.

    `for_a_skill` is the command to suggest where a name is a skill's, with `{skill}` or `{pack}` in it.
    """
    project, report = run.project, Report()
    specs, listing = listed_sources(project), project.listing
    line = project.raw.line("packs") if project.raw and not project.is_pack else None

    @cache
    def packs() -> list[_Glance]:
        return [_glance_at(spec, run) for spec in specs]

    places: set[int] = set()
    for name in names:
        found = [n for n, spec in enumerate(specs) if name == spec or shown(name) == shown(spec)]
        if not found:
            meant = identity_of(_as_source(name), "")
            found = [n for n, spec in enumerate(specs) if identity_of(spec, listing.base) == meant]
        found = found or [n for n, pack in enumerate(packs()) if pack.name == name]
        if not found:
            known = [pack.name or shown(spec) for pack, spec in zip(packs(), specs, strict=True)]
            fix = suggest(name, known, "Its packs")
            if holder := next((pack.name for pack in packs() if name in pack.skill_folders), None):
                command = project.command(for_a_skill.format(skill=name, pack=holder))
                fix = f"that is a skill of the pack {holder}: run `{command}`"
            report.error(listing.path, line, f'it lists no pack "{shown(name)}"', fix)
        elif len(spellings := dict.fromkeys(shown(specs[n]) for n in found)) > 1:
            fix = f"give its source: {' or '.join(spellings)}"
            report.error(listing.path, line, f'"{shown(name)}" could mean several packs', fix)
        places.update(found)
    report.raise_errors()
    return places


def _as_source(name: str) -> str:
    with suppress(SkillgenError):
        return read_address(name, Report(), may_ask=False).source
    return name


def _glance_at(spec: str, run: Run) -> _Glance:
    """A pack that cannot be read goes by the name that its source suggests."""
    root = run.project.listing.base
    with suppress(SkillgenError):
        shelf = open_pack(run.sources.locate(spec, root, None), (), (), Report()).shelf
        return _Glance(shelf.pack.name, frozenset(map(posixpath.basename, shelf.found)))
    with suppress(SkillgenError):
        if is_remote(spec):
            return _Glance(parse_remote(spec).name)
        return _Glance(os.path.basename(path_of(shown(spec), root)))
    return _Glance("")
