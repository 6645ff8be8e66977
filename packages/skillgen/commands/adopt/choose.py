"""Finds the smallest record of a skill's edits that a fresh render proves right."""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from skillgen.commands.adopt.blocks import alike
from skillgen.commands.adopt.candidates import Candidate, overlays, own_template
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.merge_edits import wanted_from_edits, wanted_whole
from skillgen.commands.adopt.originals import Originals
from skillgen.commands.adopt.other_targets import check_one_version, for_each_target
from skillgen.commands.adopt.override import Unseen, overrides
from skillgen.commands.adopt.parsed_skill import WantedSkill, body_of, fields_of, same_value
from skillgen.commands.adopt.source_text import TemplateLineError
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import Verifier
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.tree import same_tree
from skillgen.model.pack import TEMPLATE_SUFFIX
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target


@frozen
class Choice:
    candidate: Candidate
    skills: dict[Target, SkillTemplate | None]
    """What it renders to for each output folder."""


def choose(
    copies: Sequence[Copy],
    targets: Collection[Target],
    originals: Originals,
    names: UserChoices,
    verifier: Verifier,
    report: Report,
) -> Choice:
    skill_id = copies[0].id
    edited = next((copy for copy in copies if copy.changed), copies[0])
    verifier = verifier.for_target(edited.target)
    skill = verifier.current(skill_id)
    check_one_version(edited, copies, verifier)
    is_foreign = any(
        SKILL_FILE in copy.changed and not (copy.recorded(SKILL_FILE) or _is_version_of(skill, copy))
        for copy in copies
    )
    if skill and not is_foreign:
        wanted, unseen = wanted_from_edits(skill, copies, originals, names, report), Unseen.of(skill)
        candidates = _smallest_first(skill, wanted, verifier)
    else:
        entry = next((copy.entry for copy in copies if copy.entry), None)
        unseen = Unseen.of(skill) if skill else Unseen(entry.triggers, entry.roles) if entry else Unseen()
        wanted = wanted_whole(copies, originals)
        candidates = overrides(skill_id, wanted, unseen, verifier, is_foreign)
    place = edited.path()
    problems = [Problem(place, None, "no render gives this text", "move the edit into .skillgen/ by hand")]
    for candidate in candidates:
        try:
            result = verifier.with_files(skill_id, candidate.files)
            if result and _gives(result, wanted, unseen):
                skills = for_each_target(result, candidate, targets, verifier)
                return Choice(_sparing_own(candidate, copies, names, verifier), skills)
        except SkillgenError as error:
            # The verifier's own files are gone by the time that the user reads this.
            problems = [Problem(place, None, f"cannot be adopted: {p.cause}", p.fix) for p in error.problems]
    raise SkillgenError(*problems)


def _is_version_of(skill: SkillTemplate | None, copy: Copy) -> bool:
    """Output that lost its manifest is not the user's own: taken whole, it would undo upstream's work."""
    if not skill or skill.source == "project":
        return False
    lines = {line.strip() for line in skill.content.encode().splitlines()} - {b""}
    shared = lines & {line.strip() for line in copy.files[SKILL_FILE].read().splitlines()}
    return 2 * len(shared) > len(lines)


def _sparing_own(
    candidate: Candidate, copies: Sequence[Copy], names: UserChoices, verifier: Verifier
) -> Candidate:
    """An edit that was not made on top of the project's own text may replace some that it never saw."""
    own = verifier.own_files([draft for drafts in verifier.own(copies[0].id) for draft in drafts])
    foreign = tuple(f"/{name}" for copy in copies for name in copy.changed if not copy.recorded(name))
    unseen = [
        name
        for name, file in own.items()
        if (any(names) or name.removesuffix(TEMPLATE_SUFFIX).endswith(foreign))
        and name in candidate.files
        and not {*file.read().splitlines()} <= {*candidate.files[name].read().splitlines()}
    ]
    return evolve(candidate, retired=(*candidate.retired, *unseen))


def _smallest_first(skill: SkillTemplate, wanted: WantedSkill, verifier: Verifier) -> Iterator[Candidate]:
    own_skills, own_overlays = verifier.own(skill.id)
    whole = overrides(skill.id, wanted, Unseen.of(skill), verifier)
    try:
        if own_skills and not own_skills[0].templated:
            yield next(whole)
        elif own_skills and not own_overlays:
            yield from own_template(skill, wanted, verifier)
        yield from overlays(skill, wanted, verifier)
    except TemplateLineError:
        raise
    except SkillgenError:
        pass  # The whole skill can still be kept.
    yield from whole


def _gives(result: SkillTemplate, wanted: WantedSkill, unseen: Unseen) -> bool:
    fields = fields_of(result)
    # A ready-made skill is given a description if it has none, and may name its own triggers and roles.
    keys = (fields | wanted.fields).keys() - (
        {"description"} - wanted.fields.keys() if result.ready_made else set()
    )
    return (
        all(same_value(key, fields.get(key), wanted.fields.get(key)) for key in keys)
        and all(got == kept or not kept for got, kept in zip(Unseen.of(result), unseen, strict=True))
        and same_tree(dict(result.resources), wanted.resources)
        and alike(body_of(result), wanted.body)
    )
