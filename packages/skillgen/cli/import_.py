"""`import`."""

from typing import Any

import click

from skillgen.cli.options import exclude_option, json_option, skill_option
from skillgen.cli.printing import count, print_json, print_warnings, printable, styled
from skillgen.errors import slashed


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
    from skillgen.commands.import_.command import import_skills

    result = import_skills(**options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    parts = [count(len(result.templates), "template"), count(len(result.ready_made), "ready-made skill")]
    place = styled(printable(slashed(result.folder)), bold=True)
    click.echo(f"{place}: {printable(', '.join([*parts, *result.licences]))}")
