"""`diff`: what the project's edits change in the skills of its packs."""

from collections.abc import Iterable
from typing import Unpack

from attrs import frozen

from skillgen.deliver import FileChange
from skillgen.edits.scope import as_emitted, skill_ids
from skillgen.edits.standing import Standing, files_of, homes_of
from skillgen.errors import Problem, fault, suggest
from skillgen.files.tree import Tree, same_file
from skillgen.request import Options, as_list, make_request
from skillgen.run import open_run
from skillgen.writer.diff import unified_diff
from skillgen.writer.plan import Change


@frozen
class Differences:
    changes: tuple[FileChange, ...]
    """Each path is the skill's id and the file's path in it. Each diff goes from upstream's file to ours."""
    warnings: tuple[Problem, ...]


def diff(ids: str | Iterable[str] = (), **options: Unpack[Options]) -> Differences:
    """Compares these skills, or all, with what they would be today without the adopted edits."""
    changes: list[FileChange] = []
    with open_run(make_request(options)) as run:
        run.report.changed = set()
        loaded = as_emitted(run)
        homes, names = homes_of(loaded, run.project), skill_ids(as_list(ids), run.folders)
        for name in (it for it in names if it not in homes.resolver.ids):
            raise fault(None, None, f'unknown skill "{name}"', suggest(name, homes.resolver.ids, "Skills"))
        for skill_id in sorted(homes.edited_ids().intersection(names or homes.resolver.ids)):
            standing = Standing(homes, skill_id)
            for target in run.folders.values():
                if upstream := standing.upstream(target):
                    changes += _changes(skill_id, files_of(upstream), standing.files(target))
                    run.report.warnings += standing.conflicts(target)
                    break
    return Differences(tuple(changes), run.warnings)


def _changes(skill_id: str, upstream: Tree, ours: Tree) -> Iterable[FileChange]:
    for name in sorted(upstream | ours):
        old, new, path = upstream.get(name), ours.get(name), f"{skill_id}/{name}"
        if not same_file(old, new):
            change = Change(("update" if old else "create") if new else "delete", path, new, old)
            text = unified_diff(change, path, bits=("made executable", "made not executable"))
            yield FileChange(change.action, path, None, text)
