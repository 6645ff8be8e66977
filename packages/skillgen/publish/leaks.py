"""Refuses secrets, and warns of invisible characters, in what would be published."""

from collections.abc import Iterable
from typing import NamedTuple

from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.tree import File
from skillgen.linting.leaks import invisible_characters, is_text, secrets
from skillgen.linting.rules import Hit


class UnfitError(SkillgenError):
    """The pack has lint errors or a secret."""

    exit_code = 1


class Published(NamedTuple):
    origin: str | None
    """The path of what the file is made from."""
    name: str
    file: File
    skill_id: str | None = None


def leaks_in(files: Iterable[Published], off: frozenset[str], report: Report) -> list[Problem]:
    """The secrets. Of what `off` silences, only a fingerprint allows one. `report` gets the warnings."""
    found = []
    for published in files:
        data = published.file.read()
        found += [_placed(hit, published) for hit in secrets(data, off)]
        for hit in invisible_characters(data) if is_text(published.name, data) else ():
            if off.isdisjoint([hit.rule, f"{published.skill_id}/{hit.rule}"]):
                report.warnings.append(_placed(hit, published))
    return found


def _placed(hit: Hit, published: Published) -> Problem:
    if published.file.stored_at:
        return hit.as_problem(published.file.stored_at)
    place = f"line {hit.line} of the rendered {published.name}: " if published.name else ""
    return hit._replace(line=None, message=place + hit.message).as_problem(published.origin)


def refuse_unfit(problems: list[Problem]) -> None:
    if problems:
        raise UnfitError(*dict.fromkeys(problems))
