"""`skillgen search` and `skillgen serve`."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from skillgen.cli.options import Command, json_option
from skillgen.cli.printing import print_json, print_warnings, printable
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
    from skillgen_agents.live import LiveCatalog, emitted_folders

    fixed, start = Catalog.from_packs(packs) if packs else Catalog.from_records([]), os.getcwd()
    skills = LiveCatalog(lambda: folders if folders or packs else emitted_folders(start), fixed, _warn)
    if not skills.latest:
        cause = f"no skills in {', '.join([*folders, *packs]) or 'this project'}"
        raise fault(None, None, cause, "run `skillgen emit`, or give a folder of skills or --pack")
    return skills


def _warn(problem: Problem) -> None:
    print_warnings([problem])


@click.command()
@click.argument("query")
@skill_sources
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="Most results.")
@json_option
def search(query: str, folders: tuple[str, ...], packs: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find skills for a task, as a model would.

    Searches the project's emitted skills, unless given folders or packs. Quote a query of several words.
    """
    from skillgen_agents.replies import summary

    if strays := [word for word in folders if word.isalnum() and not os.path.exists(word)]:
        fix = f'if it is part of the query, use quotes: skillgen search "{" ".join([query, *strays])}"'
        raise fault(strays[0], None, "not a folder", fix)
    found = open_skills(folders, packs).latest.search(query, limit)
    if as_json:
        keys = ("name", "description", "triggers", "source", "path")
        print_json({"skills": [{key: getattr(entry, key) for key in keys} for entry in found]})
    elif not found:
        click.echo("No skill matches.", err=True)
    else:
        width = max(len(entry.name) for entry in found)
        for entry in found:
            click.echo(f"{entry.name:{width}}  {printable(summary(entry, 100))}")


@click.command()
@skill_sources
def serve(folders: tuple[str, ...], packs: tuple[str, ...]) -> None:
    """Offer skills to an MCP client over stdio.

    Serves the project's emitted skills, unless given folders or packs.
    """
    from skillgen_agents.mcp_server import build_server, serve_stdio

    skills = open_skills(folders, packs)
    click.echo(f"Serving skills over MCP on stdio: {len(skills.latest.offered):,} on offer.", err=True)
    serve_stdio(build_server(skills.current))
