"""What the skills of a folder cost in the listing that an agent always shows its model."""

import os
from collections.abc import Iterable
from contextlib import suppress

from skillgen.emitter.emit import describe, listing_cost
from skillgen.errors import Report, SkillgenError, slashed
from skillgen.files.read import entries_of
from skillgen.limits import LISTING_CHARS
from skillgen.loader.drafts import read_skill
from skillgen.manifest import read_manifest
from skillgen.model.output import Output


def other_skills(output: Output, rendered: Iterable[str]) -> dict[str, int]:
    """The cost of each skill that the run neither renders nor prunes: hand-written ones, and other tools'."""
    if not os.path.isdir(output.folder):
        return {}
    names = {entry.name for entry in entries_of(output.folder) if entry.is_dir()}.difference(rendered)
    records = read_manifest(output.folder) if names else {}
    costs = {}
    for name in sorted(names):
        if not (name in records and output.covers(name, records[name].pack, records[name].source)):
            # An agent lists neither a folder with no SKILL.md nor one that it cannot read.
            with suppress(SkillgenError):
                skill = read_skill(os.path.join(output.folder, name), with_resources=False)
                costs[name] = listing_cost(skill, describe(skill))
    return costs


def warn_if_over_budget(outputs: Iterable[Output], report: Report) -> None:
    for output in outputs:
        others = sum(other_skills(output, output.skills).values()) if output.skills else 0
        used = others + sum(skill.listing_chars for skill in output.skills.values())
        if used > LISTING_CHARS:
            cause = f"the skill listing has {used:,} characters, and agents cut it at about {LISTING_CHARS:,}"
            if others:
                cause += f"; {others:,} of them are from other skills in {slashed(output.folder)}"
            report.warn(None, None, cause, "see `skillgen list`, and exclude the skills that you do not need")
