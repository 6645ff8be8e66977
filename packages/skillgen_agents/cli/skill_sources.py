"""Where `search` and `serve` get their skills from."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from skillgen.cli.options import Command
from skillgen.cli.printing import print_warnings
from skillgen.errors import Problem, fault

if TYPE_CHECKING:
    from skillgen_agents.live import LiveCatalog


def skill_sources(command: Command) -> Command:
    """Adds the `folders` and `packs` parameters."""
    about = "Take skills from this pack, resolved in memory. Repeatable."
    command = click.option("--pack", "packs", multiple=True, metavar="SOURCE", help=about)(command)
    return click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path())(command)


def open_skills(folders: Sequence[str], packs: Sequence[str]) -> "LiveCatalog":
    """One broken skill is a warning here, so that it hides no other."""
    from skillgen_agents.catalog import Catalog
    from skillgen_agents.live import LiveCatalog
    from skillgen_agents.reading.project import emitted_folders

    fixed, start = Catalog.from_packs(packs) if packs else Catalog.from_records([]), os.getcwd()
    skills = LiveCatalog(lambda: folders if folders or packs else emitted_folders(start), fixed, _warn)
    if not skills.latest:
        cause = f"no skills in {', '.join([*folders, *packs]) or 'this project'}"
        raise fault(None, None, cause, "run `skillgen emit`, or give a folder of skills or --pack")
    return skills


def _warn(problem: Problem) -> None:
    print_warnings([problem])
