"""`update`."""

import click

import skillgen
from skillgen.cli.consent import asker
from skillgen.cli.options import global_option, json_option, yes_option
from skillgen.cli.packs import print_changes


@click.command()
@click.argument("names", metavar="[PACK]...", nargs=-1)
@yes_option
@global_option
@json_option
def update(names: tuple[str, ...], yes: bool, global_: bool, as_json: bool) -> None:
    """Pin remote packs to what their sources hold now."""
    print_changes(
        skillgen.update(names, yes=yes, ask=asker(), global_=global_),
        as_json,
        yes,
        global_,
        "every pin is up to date",
    )
