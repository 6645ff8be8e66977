"""Puts both sides of each conflict into a generated file, for the user to merge and adopt."""

import os
from collections.abc import Sequence

from attrs import evolve

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.merge_edits import Wishes, wanted_from
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import fault
from skillgen.files.tree import File, Tree, same_file
from skillgen.merge.placed import with_markers
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.base import is_text, lines_in, with_lines
from skillgen.overlays.page import with_page
from skillgen.trust.powers import find_powers, powers_of
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import look_at, plan_edits


def both_sides(copies: Sequence[Copy], verifier: Verifier, wishes: Wishes) -> list[SkillTemplate]:
    """The skill with the user's side of every conflict, and with upstream's."""
    skill = verifier.current()
    assert skill
    sides = [wanted_from(copies, verifier, evolve(wishes, side=side)) for side in ("mine", "upstream")]
    return [evolve(with_page(skill, it.page, skill.id), resources=it.resources) for it in sides]


def check_no_new_powers(mine: SkillTemplate, theirs: SkillTemplate) -> None:
    """Consent never saw the lines of upstream's that the user's replaced, so their powers need it now."""
    scripts = (
        it.path
        for it in find_powers(theirs)
        if it.file and not same_file(it.file, mine.resources.get(it.path))
    )
    if new := {*powers_of(theirs)} - {*powers_of(mine)} | {f"script {path}" for path in scripts}:
        cause = f"upstream's side of {mine.id} adds or changes powers: {', '.join(sorted(new))}"
        raise fault(None, None, cause, "read it with `skillgen check`, and accept it with --yes")


def marked_files(mine: SkillTemplate, theirs: SkillTemplate, folder: str, target: Target) -> Tree:
    """By their full paths."""
    ours, others, marked = files_for(mine, target), files_for(theirs, target), {}
    for name in (it for it in ours | others if not same_file(ours.get(it), others.get(it))):
        one, other, path = ours.get(name), others.get(name), f"{folder}/{mine.id}/{name}"
        if not (one and is_text(one) and (not other or is_text(other))):
            cause = "this conflict is over a whole file"
            raise fault(path, None, cause, "settle it with --mine or --upstream")
        marked[path] = with_lines(one, with_markers(lines_in(one), lines_in(other or File(b""))))
    return marked


def write_markers(files: Tree) -> None:
    for path, file in files.items():
        folder, name = os.path.split(path)
        carry_out([plan_edits(folder, {name: file}, look_at(folder, [name]))])
