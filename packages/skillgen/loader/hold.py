"""Reads those resources that a build looks into, so that it needs no disk. All others are only streamed."""

from collections import Counter
from collections.abc import Collection

from attrs import evolve

from skillgen.loader.resources import held, measured
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, Pack, each_changed
from skillgen.model.skill import POLICY_FILE


def hold_what_builds_read(packs: tuple[Pack, ...]) -> tuple[Pack, ...]:
    """For packs whose skills have their final ids and files."""
    counts = Counter(draft.id for pack in packs for draft in (*pack.skills, *pack.overlays))
    merged: dict[str, set[str]] = {}
    for overlay in (it for pack in packs for it in pack.overlays):
        names = merged.setdefault(overlay.id, set())
        names.update(overlay.edits)
        if overlay.old_files:
            names.update(name.removesuffix(TEMPLATE_SUFFIX) for name in overlay.resources)

    def each(drafts: tuple[Draft, ...]) -> tuple[Draft, ...]:
        return tuple(_holding(it, merged.get(it.id, ()), counts[it.id] > 1) for it in drafts)

    return each_changed(packs, lambda it: evolve(it, skills=each(it.skills), overlays=each(it.overlays)))


def _holding(draft: Draft, merged: Collection[str], is_compared: bool) -> Draft:
    """`merged` names the files that are merged by line. It `is_compared` with another skill or an overlay."""
    if not (draft.resources or draft.builds or draft.old_files):
        return draft
    resources = {}
    for name, file in draft.resources.items():
        if name in merged or name == POLICY_FILE or (draft.templated and name.endswith(TEMPLATE_SUFFIX)):
            file = held(file)
        resources[name] = measured(file) if is_compared else file
    builds = {target: _holding(it, merged, is_compared) for target, it in draft.builds.items()}
    old_files = {name: measured(held(file)) for name, file in draft.old_files.items()}
    return evolve(draft, resources=resources, builds=builds, old_files=old_files)
