"""The step after loading: each overlay of an earlier `adopt` becomes edits, in memory."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from attrs import evolve

from skillgen.build import build
from skillgen.errors import Report, SkillgenError
from skillgen.files.tree import File, same_file, stored_file
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.migrate.overlay import (
    PAGE,
    bases_of,
    converted,
    in_steps,
    read_base_page,
    stale_parts,
    without_based_on,
)
from skillgen.model.pack import Draft, Pack, each_changed
from skillgen.model.skill import SKILL_FILE, SkillTemplate, Spelling
from skillgen.model.targets import DEFAULT_TARGET, Target
from skillgen.overlays.combine import stands_in_line
from skillgen.overlays.page import page_of, with_page
from skillgen.resolver.resolve import Loaded, Resolved, Resolver
from skillgen.templating.render import Renderer

FindBase = Callable[[Draft, Renderer, Resolved], SkillTemplate]
"""Gives the skill that an overlay's fingerprints were taken of, or else the one below the overlay."""


def migrated(loaded: Loaded, folders: Sequence[str], targets: Sequence[Target], report: Report) -> Loaded:
    """`folders` hold the skills as they were last generated."""
    drafts, empty = {}, []
    for pack in loaded.packs:
        for draft in (it for it in pack.overlays if it.may_be_old):
            if _is_empty(draft, pack):
                empty.append(draft)
                files = {os.path.basename(draft.path): File(b"")}
                draft = draft._replace(errors=(), old_files={**draft.old_files, **files})
            drafts[draft.path] = without_based_on(draft)._replace(in_steps=in_steps)
    loaded = as_edits(_with_overlays(loaded, drafts))
    for draft in (it for it in empty if loaded.selection.has(it.id)):
        if _has_lost_nothing(draft.id, loaded, folders, targets):
            report.warn(draft.path, None, "this overlay is empty", "delete it")
        else:
            report.errors += draft.errors
    return loaded


def as_edits(loaded: Loaded, find_base: FindBase | None = None) -> Loaded:
    """Converts once and for all where that is possible. Any other overlay keeps its `in_steps`.

    So does a faulty one, since its faults count only once its skill is resolved.
    """
    resolver, drafts = Resolver(loaded), {}
    for pack in loaded.packs:
        # What Jinja or `when` gives may change with every variable and target, which no stored file can do.
        for old in (it for it in pack.overlays if it.in_steps and not it.templated):
            if not (old.errors or "when" in old.head.values):
                with suppress(SkillgenError):
                    drafts[old.path] = _converted(old, pack, resolver, find_base)
    return _with_overlays(loaded, drafts)


def _with_overlays(loaded: Loaded, by_path: Mapping[str, Draft]) -> Loaded:
    def changed(pack: Pack) -> Pack:
        return evolve(pack, overlays=tuple(by_path.get(it.path, it) for it in pack.overlays))

    packs = dict(zip(loaded.packs, each_changed(loaded.packs, changed), strict=True))
    values = {key._replace(pack=packs[key.pack]): value for key, value in loaded.values.items()}
    return loaded._replace(packs=tuple(packs.values()), values=values)


def _converted(old: Draft, pack: Pack, resolver: Resolver, find_base: FindBase | None) -> Draft:
    renderer = Renderer(pack, resolver.engines)
    if not (below := _below(old, pack, resolver)):
        return old
    skill = find_base(old, renderer, below) if find_base else below.skill
    if stale_parts(old, skill):
        return old
    new = converted(old, renderer, skill, below.credits())
    # A rewrite that was stopped has left both forms of one edit. Different edits of a file stay apart.
    if all(same_file(new.edits[name].mine, old.edits[name].mine) for name in new.edits.keys() & old.edits):
        return new._replace(edits={**new.edits, **old.edits})
    return old


def _below(old: Draft, pack: Pack, resolver: Resolver) -> Resolved | None:
    """The skill as the overlay finds it. None if this run does not merge the overlay by its base."""
    drafts = resolver.drafts_of(old.id)
    if not drafts.definitions:
        is_gone = PAGE in bases_of(old) and old.id not in resolver.selection.ignored_overlays
        return Resolved(_skill_in_base(old), pack) if is_gone else None
    overlays = [(Renderer(owner, resolver.engines), it) for owner, it in drafts.overlays]
    at = [owner for owner, _ in drafts.overlays].index(pack)
    below = resolver.merge(drafts._replace(overlays=drafts.overlays[:at]), DEFAULT_TARGET, Report())
    return below if below and stands_in_line(at, overlays, [below.pack]) else None


def _skill_in_base(old: Draft) -> SkillTemplate:
    """Stands in for a skill that upstream has removed or renamed. Only a template's page has our layout."""
    page, _ = read_base_page(old)
    template = with_page(SkillTemplate(id=old.id), page, old.path)
    if page_of(template) == page:
        return template
    return with_page(evolve(template, spelling=Spelling(NO_FRONTMATTER, b"")), page, old.path)


def _is_empty(draft: Draft, pack: Pack) -> bool:
    """Release 0.1.0 left a project such a file once its last edit was undone."""
    is_own_file = pack.location.kind == "project" and os.path.isfile(draft.path)
    return is_own_file and len(draft.errors) == 1 and not os.path.getsize(draft.path)


def _has_lost_nothing(
    skill_id: str, loaded: Loaded, folders: Sequence[str], targets: Sequence[Target]
) -> bool:
    """A crash leaves an empty file too. The generated skill then has the edit, and may be its only copy."""
    alone = loaded._replace(selection=loaded.selection._replace(only=frozenset([skill_id])))
    outcomes = build(alone, {str(place): target for place, target in enumerate(targets)})
    pages = {it.files[SKILL_FILE].digest() for outcome in outcomes for it in outcome.built if it.files}
    paths = filter(os.path.isfile, (os.path.join(it, skill_id, SKILL_FILE) for it in folders))
    generated = {stored_file(path, os.stat(path)).digest() for path in paths}
    # A skill that is left out loses nothing, and the run itself reports one that has a fault.
    return not pages or (bool(generated) and generated <= pages)
