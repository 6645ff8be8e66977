"""`list`, `targets` and `add --list`: the skills of a project, the agents, and what a source offers."""

import os
from typing import Unpack

from attrs import frozen

from skillgen.deliver import other_skills
from skillgen.emitter.emit import body_tokens, describe, listing_cost
from skillgen.entries.offered import Offered, offered_by, read_typed
from skillgen.errors import Problem, slashed
from skillgen.model.targets import OTHER_NAMES, TARGETS
from skillgen.project.folders import user_folder
from skillgen.request import Options, StrPath, make_request
from skillgen.resolver.resolve import Loaded, Resolved
from skillgen.run import Run, open_run


@frozen
class Listed:
    id: str
    title: str
    pack: str
    source: str
    description: str
    required: bool
    listing_chars: int
    """What the skill costs in every conversation."""
    body_tokens: int
    """An estimate of what it costs once loaded."""
    changed_by: tuple[str, ...]
    folders: tuple[str, ...] = ()
    """The output folders that its entry sends it to, if any entry has a `folder` or `targets`."""


@frozen
class Listing:
    skills: tuple[Listed, ...]
    warnings: tuple[Problem, ...]
    others: dict[str, int]
    """The listing cost of each other skill in the fullest output folder, such as a hand-written one."""

    @property
    def listing_chars(self) -> int:
        return sum(skill.listing_chars for skill in self.skills) + sum(self.others.values())


@frozen
class ListedTarget:
    name: str
    other_names: tuple[str, ...]
    folder: str
    user_folder: str | None
    """Where --global writes on this machine."""
    layout: str
    tested: bool
    """Whether skillgen's tests run the real agent."""


@frozen
class Offering:
    source: str
    skills: tuple[Offered, ...]
    warnings: tuple[Problem, ...]


def list_skills(**options: Unpack[Options]) -> Listing:
    with open_run(make_request(options)) as run:
        loaded = run.load()
        skills = tuple(_listed(it, loaded, run) for it in run.resolve(loaded))
        ids = [skill.id for skill in skills]
        others = [other_skills(run.output(loaded, folder, {}), ids) for folder in run.folders]
    return Listing(skills, run.warnings, max(others, key=lambda costs: sum(costs.values())))


def list_targets() -> list[ListedTarget]:
    return [
        ListedTarget(
            name,
            tuple(other for other, meant in OTHER_NAMES.items() if meant == name),
            target.folder,
            (folder := user_folder(target)) and slashed(folder),
            target.layout,
            target.is_tested,
        )
        for name, target in TARGETS.items()
    ]


def list_offered(source: StrPath, *, project: StrPath = "", global_: bool = False) -> Offering:
    """The skills of a source, at its pin if the project has one."""
    with open_run(make_request({"project": project, "global_": global_})) as run:
        pasted = read_typed(os.fspath(source), run)
        skills = offered_by(pasted.source, "", run)
    return Offering(pasted.source, tuple(skills), run.warnings)


def _listed(resolved: Resolved, loaded: Loaded, run: Run) -> Listed:
    skill, description = resolved.skill, describe(resolved.skill)
    return Listed(
        skill.id,
        skill.name,
        resolved.pack.name,
        skill.source,
        description,
        skill.required,
        listing_cost(skill, description),
        body_tokens(skill),
        tuple(dict.fromkeys(credit.pack for credit in resolved.credits())),
        tuple(
            it.path
            for it in run.folders.values()
            if it.serves is not None and loaded.selection.sends(skill.id, it)
        ),
    )
