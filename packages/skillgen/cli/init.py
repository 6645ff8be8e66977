"""`init`."""

from typing import Any

import click

from skillgen.cli.options import global_option, json_option
from skillgen.cli.printing import print_json, print_warnings, printable, styled


@click.command()
@click.argument("folder", default="", metavar="[DIR]")
@click.option(
    "--pack", "packs", multiple=True, metavar="PACK", help="Add a built-in or local pack. Repeatable."
)
@click.option(
    "--target", "targets", multiple=True, metavar="AGENT", help="Use this agent instead. Repeatable."
)
@click.option("--dry-run", is_flag=True, help="Print the file, and write nothing.")
@global_option
@json_option
def init(as_json: bool, **options: Any) -> None:
    """Detect the stack and agents, and write skillgen.yaml."""
    from skillgen.commands.init import init as run

    setup = run(**options)
    print_warnings(setup.warnings)
    if as_json:
        print_json(setup)
    elif options["dry_run"]:
        click.echo(setup.text, nl=False)
    else:
        for kind, choices in (("pack", setup.packs), ("target", setup.targets), ("var", setup.vars)):
            for choice in choices:
                what = choice.name if choice.value is None else f"{choice.name} = {choice.value}"
                click.echo(f"{kind:6} {styled(printable(what), bold=True)}  ({printable(choice.why)})")
        flag = " --global" if options["global_"] else ""
        click.echo(f"wrote {setup.path}; next, run `skillgen emit{flag}`")
