"""Takes the first way to record an edit that the real loader and resolver render to the wanted skill."""

import re
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from skillgen.commands.adopt.as_overlay import OverlayWriter
from skillgen.commands.adopt.as_source import as_whole_skill, in_source, whole_folder
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.merge_edits import Wanted, Wishes, wanted_from
from skillgen.commands.adopt.own_file import TemplateLineError, template_line_error
from skillgen.commands.adopt.verify import Proposal, Verifier, files_for
from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.tree import same_tree
from skillgen.merge.fields import changed_fields
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import Lines
from skillgen.model.pack import TEMPLATE_SUFFIX
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.base import FOLDER
from skillgen.overlays.page import fields_of, page_of, with_page


@frozen
class Proven:
    candidate: Proposal
    skills: dict[Target, SkillTemplate | None]
    """What it renders to for each output folder."""


def choose(copies: Sequence[Copy], targets: Collection[Target], verifier: Verifier, wishes: Wishes) -> Proven:
    skill = verifier.current()
    place = next(
        (it.path() for it in copies if it.is_edited), verifier.overlay.path if verifier.overlay else None
    )
    is_foreign = any(
        SKILL_FILE in copy.changed and not (copy.recorded(SKILL_FILE) or _is_version_of(skill, copy))
        for copy in copies
    )
    if skill and not is_foreign:
        wanted = wanted_from(copies, verifier, wishes)
        candidates = _smallest_first(skill, wanted, verifier)
    else:
        wanted = whole_folder(copies)
        candidates = iter([(as_whole_skill(wanted, copies, verifier), False)])
    problems = [Problem(place, None, "no render gives this text", "move the edit into .skillgen/ by hand")]
    for candidate, is_exact in candidates:
        try:
            result, questions = verifier.with_files(candidate.files)
            if result and not questions and _gives(result, wanted, is_exact):
                skills = {it: _for_target(result, candidate, it, verifier) for it in targets}
                return Proven(_retiring_unseen(candidate, copies, wishes, verifier), skills)
        except SkillgenError as error:
            # The verifier's own files are gone by the time that the user reads this.
            problems = [
                Problem(place, None, f"cannot be adopted: {it.cause}", it.fix) for it in error.problems
            ]
    raise SkillgenError(*problems)


def _smallest_first(
    skill: SkillTemplate, wanted: Wanted, verifier: Verifier
) -> Iterator[tuple[Proposal, bool]]:
    """Each comes with whether its blank lines must be exactly as wanted. Jinja often changes those."""
    is_same = wanted.page == page_of(skill) and same_tree(wanted.resources, dict(skill.resources))
    if is_same and not verifier.is_outdated:
        yield Proposal("overlay", verifier.files), True
    if draft := verifier.definition:
        try:
            yield in_source(skill, wanted, verifier), False
            refusal = template_line_error(draft.path, None)
        except TemplateLineError as error:
            refusal = error
        # The edited lines may be an overlay's. And only an overlay can take a template's title away.
        keeps_title = with_page(skill, wanted.page, draft.path).ready_made == skill.ready_made
        if keeps_title and not verifier.drafts.overlays:
            raise refusal
    writer = OverlayWriter(skill, wanted, verifier)
    yield from ((candidate, not writer.own.draft.templated) for candidate in writer.by_section())
    if writer.refusal:
        raise writer.refusal
    yield from ((candidate, False) for candidate in writer.whole())


def _gives(result: SkillTemplate, wanted: Wanted, is_exact: bool) -> bool:
    fields, expected = fields_of(result), fields_of(with_page(result, wanted.page, str(result.path)))
    return (
        not changed_fields(fields, expected)
        and same_tree(dict(result.resources), wanted.resources)
        and _body(page_of(result), is_exact) == _body(wanted.page, is_exact)
    )


def _body(page: Lines, is_exact: bool) -> str:
    """Blank lines beside a heading change nothing, and nor do several in a row."""
    text = re.sub(r"(?m)^[ \t]+$", "", "".join(page[body_start(page) :])).strip("\n")
    text = re.sub(r"\n{3,}", "\n\n", text)
    return re.sub(r"(?m)(^#+ .*)\n\n|\n\n(?=#+ )" if is_exact else r"()\n\n", r"\1\n", text)


def _for_target(
    result: SkillTemplate, candidate: Proposal, target: Target, own: Verifier
) -> SkillTemplate | None:
    """Raises if the target refuses the skill, or if the edit would undo what a template says to its agent."""
    skill, questions = (
        (result, []) if target == own.target else own.for_target(target).with_files(candidate.files)
    )
    if questions:
        cause = f"the edit is in a part that reads differently for {target.name}, and would replace that"
        fix = f"write it in .skillgen/overlays/{own.id}.md.jinja, where it can test `target`"
        if own.overlay and own.overlay.base:
            fix += f", and delete its `based-on` line and .skillgen/{FOLDER}/{own.id}/SKILL.md.*"
        raise fault(None, None, cause, fix)
    files_for(skill, target)
    return skill


def _is_version_of(skill: SkillTemplate | None, copy: Copy) -> bool:
    """Whether a file that no manifest lists is the pack's skill. Taken whole, that would stop its updates."""
    if not skill or skill.source == "project":
        return False
    lines = {line.strip() for line in skill.content.encode().splitlines()} - {b""}
    shared = lines & {line.strip() for line in copy.files[SKILL_FILE].read().splitlines()}
    return 2 * len(shared) > len(lines)


def _retiring_unseen(
    candidate: Proposal, copies: Sequence[Copy], wishes: Wishes, verifier: Verifier
) -> Proposal:
    """Keeps a copy of each file in the user's pack that loses lines which the user did not delete."""
    foreign = tuple(f"/{name}" for copy in copies for name in copy.changed if not copy.recorded(name))
    is_all_unseen = any(wishes.names) or wishes.side == "upstream"
    retired = list(candidate.retired)
    for name, file in verifier.files.items():
        if is_all_unseen or name.removesuffix(TEMPLATE_SUFFIX).endswith(foreign):
            new = candidate.files.get(name)
            if not new or {*file.read().splitlines()} - {*new.read().splitlines()}:
                retired.append(name)
    return evolve(candidate, retired=tuple(retired))
