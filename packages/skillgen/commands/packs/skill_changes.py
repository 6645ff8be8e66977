"""How two builds of one project differ, skill by skill."""

from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import frozen

from skillgen.errors import slashed
from skillgen.files.tree import Tree, exact_content
from skillgen.model.output import Output
from skillgen.writer.diff import unified_diff
from skillgen.writer.plan import Change


@frozen
class SkillChange:
    action: Literal["added", "removed", "changed"]
    id: str
    pack: str
    files: tuple[str, ...]
    """Those that differ, from the skill's folder."""
    diff: str = ""


def skill_changes(old: Sequence[Output], new: Sequence[Output], with_diff: bool) -> tuple[SkillChange, ...]:
    """A change that is the same in several output folders is given once."""
    before, after = (
        {skill_id: skill.owner.name for output in outputs for skill_id, skill in output.skills.items()}
        for outputs in (old, new)
    )
    old_skills = {output.folder: output.skills for output in old}
    found = []
    for skill_id, pack in sorted((before | after).items()):
        changes: dict[tuple[object, ...], tuple[str, Change]] = {}
        for output in new:
            was, now = old_skills.get(output.folder, {}).get(skill_id), output.skills.get(skill_id)
            for key, change in _differences(was.files if was else {}, now.files if now else {}):
                changes.setdefault(key, (output.folder, change))
        if changes:
            files = tuple(sorted({change.path for _, change in changes.values()}))
            diffs = (unified_diff(it, _path(folder, skill_id, it), True) for folder, it in changes.values())
            diff = "".join(diffs) if with_diff else ""
            if skill_id in before and skill_id in after:
                found.append(SkillChange("changed", skill_id, pack, files, diff))
            else:
                found.append(
                    SkillChange("added" if skill_id in after else "removed", skill_id, pack, files, diff)
                )
    return tuple(found)


def _differences(before: Tree, after: Tree) -> Iterator[tuple[tuple[object, ...], Change]]:
    for path in sorted(before | after):
        old, new = before.get(path), after.get(path)
        if old != new and (was := exact_content(old)) != (now := exact_content(new)):
            action: Literal["create", "update", "delete"] = "update" if old else "create"
            yield (path, was, now), Change(action if new else "delete", path, new, old)


def _path(folder: str, skill_id: str, change: Change) -> str:
    return f"{slashed(folder).lstrip('/')}/{skill_id}/{change.path}"
