"""`new`, `import` and `schema`."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

import skillgen
from skillgen.cli.options import exclude_option, global_option, json_option, skill_option
from skillgen.cli.printing import count, print_json, print_warnings, printable, styled
from skillgen.errors import slashed
from skillgen.files.read import is_within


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
    from skillgen.commands.new import new_pack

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
    from skillgen.commands.new import new_skill

    _print_created([new_skill(skill_id, **options)])


def _print_repository(folder: str, paths: Sequence[str]) -> None:
    """The built skills and their snapshot get a line each, since they may have thousands of files."""
    from skillgen.authoring.repository import SNAPSHOT, WORKFLOW, own_source
    from skillgen.publish.plugin import SKILLS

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


@click.command("import")
@click.argument("source", metavar="SRC", type=click.Path(readable=False))
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(readable=False), help="The new pack's folder."
)
@click.option("--name", help="The pack's name; the folder's by default.")
@click.option("--templates", is_flag=True, help="Make every skill a template, in a verbatim pack.")
@skill_option
@exclude_option
@json_option
def import_(as_json: bool, **options: Any) -> None:
    """Make a pack of existing skills.

    A skill becomes a template if that renders the same bytes, and otherwise stays as it is.
    SRC is never changed.
    """
    from skillgen.commands.import_ import import_skills

    result = import_skills(**options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    parts = [count(len(result.templates), "template"), count(len(result.ready_made), "ready-made skill")]
    place = styled(printable(slashed(result.folder)), bold=True)
    click.echo(f"{place}: {printable(', '.join([*parts, *result.licences]))}")


@click.command()
@click.argument("file", required=False, metavar="[pack.yaml|skillgen.yaml]")
def schema(file: str | None) -> None:
    """Print a JSON Schema for your editor.

    With no file, it prints both, each under its file's name.
    """
    print_json(
        skillgen.schema(file) if file else {it: skillgen.schema(it) for it in ("pack.yaml", "skillgen.yaml")}
    )
