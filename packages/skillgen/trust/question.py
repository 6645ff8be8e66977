"""Puts the powers that need consent into words: one line for each skill."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from skillgen.errors import Problem
from skillgen.model.powers import Grant

_SCRIPTS_NAMED = 3


def by_source(grants: Iterable[Grant]) -> dict[str, list[Grant]]:
    found: dict[str, list[Grant]] = {}
    for grant in grants:
        found.setdefault(grant.source, []).append(grant)
    return found


def skill_lines(grants: Iterable[Grant]) -> str:
    """Each line is indented, and has a line break before it."""
    skills = groupby(sorted(grants, key=lambda grant: grant.skill), lambda grant: grant.skill)
    return "".join(f"\n    {skill}: {'; '.join(_phrases(list(own)))}" for skill, own in skills)


def listed(grants: Iterable[Grant]) -> Iterator[Problem]:
    """One problem a source."""
    for source, own in by_source(grants).items():
        fix = "if you trust it with them, accept them with --yes"
        if any(grant.diff for grant in own):
            fix += "; --diff shows the files"
        yield Problem(source, None, f"it asks for powers that you have not accepted:{skill_lines(own)}", fix)


def _phrases(grants: Sequence[Grant]) -> Iterator[str]:
    """Only new scripts are ever counted instead of named: they are many, and none runs by itself."""
    scripts = [grant for grant in grants if grant.power.startswith("script ") and not grant.changed]
    counted = set(scripts) if len(scripts) > _SCRIPTS_NAMED else set()
    for grant in grants:
        if grant not in counted:
            yield f"changed {grant.power}" if grant.changed else grant.power
    if counted:
        paths = (grant.power.removeprefix("script ") for grant in scripts)
        places = dict.fromkeys("".join(path.partition("/")[:2]) for path in paths)
        yield f"{len(scripts)} scripts ({', '.join(places)})"
