"""`bundle`."""

from typing import TYPE_CHECKING, Any

import click

from skillgen.cli.options import exclude_option, json_option, skill_option, var_option
from skillgen.cli.printing import (
    count,
    print_diff,
    print_json,
    print_warnings,
    printable,
    progress_line,
    styled,
)
from skillgen.errors import slashed

if TYPE_CHECKING:
    from skillgen.commands.bundle import Bundled


@click.command()
@click.argument("pack", default=".")
@click.option(
    "--format",
    required=True,
    type=click.Choice(["pack", "zip", "plugin", "site"]),
    help="pack: a source archive for --pack. zip: one claude.ai upload a skill. plugin: a plugin for "
    "Claude Code, Codex and Gemini CLI. site: a catalogue, with the index that `npx skills add` reads.",
)
@click.option("--out", required=True, type=click.Path(readable=False), metavar="DIR", help="Where to write.")
@skill_option
@exclude_option
@var_option
@click.option(
    "--target", metavar="NAME", help="For a plugin: what templates see as `target`; agents by default."
)
@click.option(
    "--check", is_flag=True, help="Write nothing; show a diff and exit with 1 if DIR is out of date."
)
@click.option("--force", is_flag=True, help="Overwrite edited and foreign files, after saving a copy.")
@json_option
@click.pass_context
def bundle(ctx: click.Context, /, as_json: bool, **options: Any) -> None:
    """Build a pack into files that you can publish.

    PACK is the current folder by default. A pack with lint errors or a secret is refused.
    """
    from skillgen.commands import bundle as api

    result = api.bundle(progress=progress_line("writing"), **options)
    print_warnings(result.warnings)
    is_stale = options["check"] and not result.up_to_date
    if result.backup:
        click.echo(f"saved what was overwritten in {printable(slashed(result.backup))}", err=True)
    if as_json:
        print_json(result, up_to_date=result.up_to_date)
    elif is_stale:
        print_diff(result.diff)
        files = count(len(result.written + result.deleted), "file")
        click.echo(f"{files} out of date: run this command without --check", err=True)
    else:
        _print_summary(result)
    ctx.exit(1 if is_stale else 0)


def _print_summary(result: "Bundled") -> None:
    changes = {"written": result.written, "deleted": result.deleted}
    done = ", ".join(f"{count(len(paths), 'file')} {verb}" for verb, paths in changes.items() if paths)
    place = styled(printable(slashed(result.path)), bold=True)
    click.echo(f"{place}: {count(result.skills, 'skill')}, {done or 'up to date'}")
