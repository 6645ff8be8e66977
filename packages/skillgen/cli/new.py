"""`new pack` and `new skill`."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

from skillgen.cli.options import global_option
from skillgen.cli.printing import count, print_warnings, printable
from skillgen.errors import slashed
from skillgen.files.walk import is_within


@click.group()
def new() -> None:
    """Start a pack or a skill."""


@new.command()
@click.argument("folder", metavar="DIR", type=click.Path(readable=False))
@click.option("--name", help="The pack's name; the folder's by default.")
@click.option("--extends", multiple=True, metavar="SOURCE", help="A pack to build on. Repeatable.")
@click.option(
    "--repo",
    is_flag=True,
    help="Lay DIR out as a repository to publish from: the pack in .pack/, a built plugin, a test and CI.",
)
def pack(folder: str, **options: Any) -> None:
    """Create a pack with one example skill."""
    from skillgen.commands.new.command import new_pack

    paths = new_pack(folder, warn=print_warnings, **options)
    if options["repo"]:
        _print_repository(os.path.expanduser(folder), paths)
    else:
        _print_created(paths)


@new.command()
@click.argument("skill_id", metavar="ID")
@click.option("--pack", metavar="DIR", type=click.Path(readable=False), help="The pack to put it in.")
@click.option("--description", metavar="TEXT", help="What it does, and when to load it.")
@global_option
def skill(skill_id: str, **options: Any) -> None:
    """Create a skill's template.

    It goes into the pack that you are in, or else into the project's .skillgen/.
    """
    from skillgen.commands.new.command import new_skill

    _print_created([new_skill(skill_id, **options)])


def _print_repository(folder: str, paths: Sequence[str]) -> None:
    """The built skills and their snapshot get a line each, since they may have thousands of files."""
    from skillgen.commands.bundle.plugin import SKILLS
    from skillgen.commands.new.scaffold_repository import SNAPSHOT, WORKFLOW, own_source

    *built, workflow = (os.path.normpath(os.path.join(folder, it)) for it in (SKILLS, SNAPSHOT, WORKFLOW))
    _print_created(path for path in paths if not any(is_within(path, it) for it in built))
    for top in built:
        if files := sum(is_within(path, top) for path in paths):
            click.echo(f"built {_shown(top)}: {count(files, 'file')}")
    if workflow in paths and not own_source():
        click.echo(f"to do: tell CI where to get skillgen, with SKILLGEN_SOURCE in {_shown(workflow)}")


def _print_created(paths: Iterable[str]) -> None:
    for path in paths:
        click.echo(f"created {_shown(path)}")


def _shown(path: str) -> str:
    return printable(slashed(path))
