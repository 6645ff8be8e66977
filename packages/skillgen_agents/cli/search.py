"""`skillgen search`."""

import os

import click

from skillgen.cli.options import json_option
from skillgen.cli.printing import print_json, printable
from skillgen.errors import fault
from skillgen_agents.cli.skill_sources import open_skills, skill_sources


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
