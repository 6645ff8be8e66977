"""`new pack` and `new skill`."""

import os
from typing import Any

import click

from skillgen.cli.options import global_option
from skillgen.cli.printing import printable
from skillgen.errors import slashed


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

    paths = new_pack(folder, **options)
    for path in paths:
        click.echo(f"created {_shown(path)}")
    if options["repo"]:
        from skillgen.commands.new.scaffold_repository import WORKFLOW, own_source

        workflow = os.path.normpath(os.path.join(os.path.expanduser(folder), WORKFLOW))
        if workflow in paths and not own_source():
            click.echo(f"to do: tell CI where to get skillgen, with SKILLGEN_SOURCE in {_shown(workflow)}")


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

    click.echo(f"created {_shown(new_skill(skill_id, **options))}")


def _shown(path: str) -> str:
    return printable(slashed(path))
