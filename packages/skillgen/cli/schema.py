"""`schema`."""

import click

import skillgen
from skillgen.cli.printing import print_json


@click.command()
@click.argument("file", required=False, metavar="[pack.yaml|skillgen.yaml]")
def schema(file: str | None) -> None:
    """Print a JSON Schema for your editor.

    With no file, it prints both, each under its file's name.
    """
    print_json(
        skillgen.schema(file) if file else {it: skillgen.schema(it) for it in ("pack.yaml", "skillgen.yaml")}
    )
