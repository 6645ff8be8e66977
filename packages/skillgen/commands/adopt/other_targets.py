"""Keeps an edit that was made for one agent from undoing what a template says to another."""

from collections.abc import Iterable, Sequence

from skillgen.commands.adopt.candidates import Candidate
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import fault
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import DEFAULT_TARGET, Target


def check_one_version(edited: Copy, copies: Sequence[Copy], verifier: Verifier) -> None:
    """Edits are merged against one text, so the copies that have them must have been rendered alike."""
    for copy in copies:
        if copy.changed and verifier.for_target(copy.target).current(copy.id) != verifier.current(copy.id):
            cause = f"{edited.path()} is edited too, and the skill differs for the two agents"
            raise fault(
                copy.path(), None, cause, "make the edits in one folder; adopt takes them to the other"
            )


def for_each_target(
    result: SkillTemplate, candidate: Candidate, targets: Iterable[Target], verifier: Verifier
) -> dict[Target, SkillTemplate | None]:
    """What the candidate gives for each target. `result` is what it gives for the verifier's own."""
    skills: dict[Target, SkillTemplate | None] = {}
    before = verifier.current(result.id)
    for target in targets:
        other = verifier.for_target(target)
        skills[target] = after = (
            result if target == verifier.target else other.with_files(result.id, candidate.files)
        )
        if after:
            files_for(after, target)  # Raises if the target refuses the skill.
        if (other_before := other.current(result.id)) != before:
            ours, theirs, now = map(_lines, (before, other_before, after))
            if not (theirs - ours <= now and now.isdisjoint(ours - theirs)):
                cause = (
                    f"the edit is in a part that reads differently for {target.name}, and would replace that"
                )
                fix = f"write it in .skillgen/overlays/{result.id}.md.jinja, where it can test `target`"
                raise fault(None, None, cause, fix)
    return skills


def _lines(skill: SkillTemplate | None) -> set[tuple[str, bytes]]:
    """Each line of each file, in one layout. A skill that is left out has none."""
    files = files_for(skill, DEFAULT_TARGET) if skill else {}
    return {
        (name, line.strip())
        for name, file in files.items()
        for line in file.read().splitlines()
        if line.strip()
    }
