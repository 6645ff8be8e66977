"""From loaded packs to each skill's files. Pure: the result depends on no disk, clock or network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from skillgen.emitter.emit import describe, emit_skill, is_read_by_codex
from skillgen.errors import Problem, Remark, Report, first_few
from skillgen.files.read import is_within
from skillgen.files.tree import Tree
from skillgen.model.output import Progress, counted
from skillgen.model.pack import EditConflict, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, Resolver


class Built(NamedTuple):
    """One skill, for one output folder."""

    folder: str
    skill: SkillTemplate
    pack: Pack
    description: str
    files: Tree
    """Empty if the target refuses the skill."""


class Outcome(NamedTuple):
    """What became of one skill."""

    id: str
    built: Sequence[Built]
    """For each folder that gets it."""
    faults: Sequence[Problem]
    warnings: Sequence[Problem]
    conflicts: Sequence[EditConflict]
    """Where an edit and upstream disagree. The skill is built with the edit's side."""


class Unsettled(Problem):
    """An edit conflicts with upstream."""


def build(
    loaded: Loaded, folders: Mapping[str, Target], progress: Progress | None = None
) -> Iterator[Outcome]:
    """Each selected skill in id order, one at a time so that a caller can keep just what it needs."""
    resolver, targets = Resolver(loaded), list(folders.values())
    for skill_id in counted(resolver.ids, progress):
        report, built = Report(), []
        versions = resolver.for_targets(skill_id, targets, report)
        for (folder, target), resolved in zip(folders.items(), versions, strict=True):
            if resolved:
                description, files = describe(resolved.skill), {}
                with report.collecting():
                    files = emit_skill(resolved.skill, description, target, report)
                report.warnings += _nested_skills(resolved.skill, target)
                built.append(Built(folder, resolved.skill, resolved.pack, description, files))
        conflicts = dict.fromkeys(it for resolved in versions if resolved for it in resolved.conflicts)
        warnings = [_standing(it, skill_id, loaded.packs) for it in report.warnings]
        yield Outcome(skill_id, built, report.errors, warnings, tuple(conflicts))


def _nested_skills(skill: SkillTemplate, target: Target) -> Iterator[Remark]:
    """Codex looks for a SKILL.md at any depth, except in hidden folders."""
    pages = [name for name in skill.resources if name.endswith(f"/{SKILL_FILE}") and "/." not in f"/{name}"]
    if pages and is_read_by_codex(target):
        cause = f"Codex will list each {SKILL_FILE} inside it as a skill of its own: {first_few(pages, 3)}"
        fix = f"if it needs none, delete them from its folder and run `skillgen adopt {skill.id}`"
        yield Remark(skill.path, None, cause, fix)


def has_fetched(pack: Pack, path: str | None) -> bool:
    """Whether the file came with a pack from a repository, an archive or a site."""
    location = pack.location
    return bool(path and location.identity and is_within(path, location.root or location.folder))


def _standing(warning: Problem, skill_id: str, packs: Iterable[Pack]) -> Problem:
    """Whatever is amiss in a fetched file is a remark, since the user cannot put it right."""
    if isinstance(warning, Remark):
        return warning.about([skill_id])
    is_fetched = any(has_fetched(pack, warning.path) for pack in packs)
    return Remark(*warning).about([skill_id]) if is_fetched else warning


def reported(outcomes: Iterable[Outcome], report: Report, must_be_settled: bool = False) -> Iterator[Built]:
    """For a caller that settles nothing: faults go to the report as errors, and conflicts as warnings.

    If they `must_be_settled`, those of a pack on this machine are errors.
    """
    for outcome in outcomes:
        report.errors += outcome.faults
        report.warnings += outcome.warnings
        for _, pack, _, problem in outcome.conflicts:
            if must_be_settled and not pack.location.identity:
                fix = f"{problem.fix}\n  end it with `skillgen settle`".lstrip()
                report.errors.append(Unsettled(*problem._replace(fix=fix)))
            else:
                report.warnings.append(problem)
        yield from outcome.built
