"""What an author keeps to themselves, and no bundle gets: all that git ignores, and internal skills."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from attrs import evolve

from skillgen.errors import Report, fault
from skillgen.files.tree import Tree
from skillgen.model.pack import PACK_FILE, Draft, Pack
from skillgen.resolver.resolve import Loaded
from skillgen.run import Built
from skillgen.sources.locate import BUILT_IN
from skillgen.trust.ignored import ignored_by_git
from skillgen.yaml.reader import as_flag

_STOP_IGNORING = "to publish it, take it out of .gitignore, or track it with `git add --force`"
_NAMES_SHOWN = 8


def is_authored(pack: Pack) -> bool:
    """False for a fetched, installed or built-in pack, which may well lie in a folder that git ignores."""
    return not pack.location.identity and os.path.dirname(pack.location.folder) != BUILT_IN


def unignored(pack: Pack, files: Tree, report: Report) -> Tree:
    """For files of the pack that the loader does not read, such as its licence."""
    ignored = ignored_by_git(_paths(files)) if is_authored(pack) else frozenset()
    return _kept(files, ignored, pack.location.folder, report)


def without_ignored(loaded: Loaded, report: Report) -> Loaded:
    """Applied before rendering, since a template can print the text of another file."""
    ignored = ignored_by_git(path for pack in loaded.packs if is_authored(pack) for path in _inputs(pack))
    if not ignored:
        return loaded
    skills = [draft for pack in loaded.packs for draft in pack.skills if draft.path in ignored]
    for pack in loaded.packs:
        if not is_authored(pack):
            continue
        own = [os.path.join(pack.location.folder, PACK_FILE)] if pack.file else [d.path for d in pack.skills]
        if ignored.issuperset(own):
            raise fault(pack.location.folder, None, "git ignores this pack", _STOP_IGNORING)
    for draft in skills:
        if draft.id in (loaded.selection.only or ()):
            raise fault(draft.path, None, f'git ignores the skill "{draft.id}"', _STOP_IGNORING)
        report.warn(draft.path, None, f'left out the skill "{draft.id}": git ignores it', _STOP_IGNORING)
    loaded = _without_skills(loaded, {draft.key for draft in skills})
    return with_each_pack(loaded, lambda pack: _without_files(pack, ignored, report))


def without_internal(loaded: Loaded, built: Collection[Built], report: Report) -> Loaded:
    """`built` tells of marks that only rendering shows. A skill that is asked for by name stays."""
    marked = {it.skill.id for it in built if _is_internal(it.skill.fields)}
    keys = set()
    for draft in (draft for pack in loaded.packs for draft in pack.skills):
        is_marked = draft.id in marked or _is_internal(draft.head.values)
        if is_marked and draft.id not in (loaded.selection.only or ()):
            keys.add(draft.key)
            if loaded.selection.has(draft.id) and draft.key not in loaded.selection.excluded:
                cause = f'left out the skill "{draft.id}": it is marked metadata.internal'
                report.warn(draft.path, None, cause, "to publish it, remove the mark")
    return _without_skills(loaded, keys) if keys else loaded


def with_each_pack(loaded: Loaded, change: Callable[[Pack], Pack]) -> Loaded:
    """Packs are compared by identity, so all that refers to one must refer to its changed copy."""
    changed: dict[Pack, Pack] = {}
    for pack in loaded.packs:
        changed[pack] = evolve(change(pack), ancestors=tuple(changed[it] for it in pack.ancestors))
    values = {evolve(it, pack=changed[it.pack]): value for it, value in loaded.values.items()}
    return evolve(loaded, packs=tuple(changed.values()), values=values)


def _is_internal(fields: Mapping[str, Any]) -> bool:
    metadata = fields.get("metadata")
    return isinstance(metadata, dict) and bool(as_flag(str(metadata.get("internal")).lower()))


def _inputs(pack: Pack) -> Iterator[str]:
    yield os.path.join(pack.location.folder, PACK_FILE)
    yield from (path for path, _ in pack.partials.values())
    yield from _paths(pack.data.files)
    for draft in (*pack.skills, *pack.family_templates, *pack.overlays):
        yield draft.path
        yield from _paths(draft.resources)
        yield from (problem.path for problem in draft.errors if problem.path)


def _paths(files: Tree) -> Iterator[str]:
    return (file.stored_at for file in files.values() if file.stored_at)


def _without_skills(loaded: Loaded, keys: Collection[str]) -> Loaded:
    """An overlay goes with the last definition of its skill."""
    drafts = [draft for pack in loaded.packs for draft in pack.skills]
    gone = {it.id for it in drafts if it.key in keys} - {it.id for it in drafts if it.key not in keys}

    def change(pack: Pack) -> Pack:
        skills = tuple(draft for draft in pack.skills if draft.key not in keys)
        return evolve(pack, skills=skills, overlays=tuple(it for it in pack.overlays if it.id not in gone))

    return with_each_pack(loaded, change)


def _without_files(pack: Pack, ignored: frozenset[str], report: Report) -> Pack:
    def trimmed(draft: Draft) -> Draft:
        resources = _kept(draft.resources, ignored, draft.path, report)
        errors = tuple(problem for problem in draft.errors if problem.path not in ignored)
        return evolve(draft, resources=resources, errors=errors)

    for path in (*(it.path for it in pack.overlays), *(path for path, _ in pack.partials.values())):
        if path in ignored:
            report.warn(path, None, "left out: git ignores it", _STOP_IGNORING)
    files = _kept(pack.data.files, ignored, os.path.join(pack.location.folder, "data"), report)
    gone = {os.path.splitext(name)[0] for name in pack.data.files.keys() - files.keys()}
    values = {name: value for name, value in pack.data.values.items() if name not in gone}
    return evolve(
        pack,
        data=evolve(pack.data, files=files, values=values),
        skills=tuple(map(trimmed, pack.skills)),
        family_templates=tuple(map(trimmed, pack.family_templates)),
        overlays=tuple(trimmed(draft) for draft in pack.overlays if draft.path not in ignored),
        partials={name: it for name, it in pack.partials.items() if it[0] not in ignored},
    )


def _kept(files: Tree, ignored: frozenset[str], owner: str, report: Report) -> Tree:
    """One warning names all that `owner` loses."""
    if names := [name for name, file in files.items() if file.stored_at in ignored]:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        cause = f"left out what git ignores: {', '.join(names[:_NAMES_SHOWN])}{more}"
        report.warn(owner, None, cause, _STOP_IGNORING)
    return {name: file for name, file in files.items() if file.stored_at not in ignored}
