"""Generated files that the project's ignore rules would drop from a commit."""

from collections.abc import Collection, Iterable, Iterator

from skillgen.errors import Remark, SkillgenError, first_few
from skillgen.files.git import ignored_by_git
from skillgen.model.output import Output
from skillgen.model.skill import SKILL_FILE


def dropped_from_commits(outputs: Iterable[Output], ids: Collection[str] | None = None) -> Iterator[Remark]:
    """Of the skills `ids`, or of all. One whose SKILL.md is ignored too is not meant to be committed."""
    paths = {
        (output.folder, skill_id): [*(f"{skill_id}/{name}" for name in skill.files), *skill.notices]
        for output in outputs
        for skill_id, skill in output.skills.items()
        if (ids is None or skill_id in ids) and (len(skill.files) > 1 or skill.notices)
    }
    try:
        ignored = ignored_by_git({f"{folder}/{it}" for (folder, _), its in paths.items() for it in its})
    except SkillgenError:  # The skills work here, whether or not git does.
        return
    by_folder: dict[str, dict[str, list[str]]] = {}
    for (folder, skill_id), its in paths.items() if ignored else ():
        dropped = [it for it in its if f"{folder}/{it}" in ignored]
        if dropped and f"{skill_id}/{SKILL_FILE}" not in dropped:
            by_folder.setdefault(folder, {})[skill_id] = dropped
    for folder, by_skill in by_folder.items():
        names = list(dict.fromkeys(it for its in by_skill.values() for it in its))
        cause = f"git ignores generated files, so other clones will lack them: {first_few(names, 3)}"
        fix = "commit them with `git add --force`; `git check-ignore -v` names the rule to narrow"
        yield Remark(folder, None, cause, fix).about(by_skill)
