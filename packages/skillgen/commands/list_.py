"""`list`: the skills, and what each costs an agent."""

from typing import Unpack

from attrs import frozen

from skillgen.commands.budget import other_skills
from skillgen.emitter.emit import body_tokens, describe, listing_cost
from skillgen.errors import Problem
from skillgen.request import Options, make_request
from skillgen.resolver.resolve import Resolved
from skillgen.run import open_run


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


@frozen
class Listing:
    skills: tuple[Listed, ...]
    warnings: tuple[Problem, ...]
    others: dict[str, int]
    """The listing cost of each other skill in the fullest output folder, such as a hand-written one."""

    @property
    def listing_chars(self) -> int:
        return sum(skill.listing_chars for skill in self.skills) + sum(self.others.values())


def list_skills(**options: Unpack[Options]) -> Listing:
    with open_run(make_request(options)) as run:
        loaded = run.load()
        skills = tuple(map(_listed, run.resolve(loaded)))
        ids = [skill.id for skill in skills]
        others = [other_skills(run.output(loaded, folder, {}), ids) for folder in run.folders]
    return Listing(skills, run.warnings, max(others, key=lambda costs: sum(costs.values())))


def _listed(resolved: Resolved) -> Listed:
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
        tuple(dict.fromkeys(credit.pack for credit in resolved.credits)),
    )
