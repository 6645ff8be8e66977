"""`bundle`."""

from typing import Any

import click

from skillgen.cli.options import exclude_option, json_option, skill_option, var_option
from skillgen.cli.printing import count, print_json, print_warnings, printable, progress_line, styled


@click.command()
@click.argument("pack", default=".")
@click.option(
    "--format",
    required=True,
    type=click.Choice(["pack", "zip", "plugin", "site"]),
    help="pack: a source archive for --pack. zip: one claude.ai upload a skill. plugin: a Claude plugin "
    "and marketplace. site: a catalogue, with the index that `npx skills add` reads.",
)
@click.option("--out", required=True, type=click.Path(readable=False), metavar="DIR", help="Where to write.")
@skill_option
@exclude_option
@var_option
@json_option
def bundle(as_json: bool, **options: Any) -> None:
    """Build a pack into files that you can publish.

    PACK is the current folder by default. A pack with lint errors or a secret is refused.
    """
    from skillgen.commands.bundle import command as api

    result = api.bundle(progress=progress_line("writing"), **options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    changes = {"written": result.written, "deleted": result.deleted}
    done = ", ".join(f"{count(len(paths), 'file')} {verb}" for verb, paths in changes.items() if paths)
    place = styled(printable(result.path), bold=True)
    click.echo(f"{place}: {count(result.skills, 'skill')}, {done or 'up to date'}")
