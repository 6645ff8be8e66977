"""`init`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.options import global_option, json_option, trusted_option, var_option, yes_option
from skillgen.cli.printing import asker, count, print_accepted, print_json, print_warnings, printable, styled
from skillgen.errors import slashed

if TYPE_CHECKING:
    from skillgen.commands.init import Setup


@click.command()
@click.argument("folder", default="", metavar="[DIR]")
@click.option("--pack", "packs", multiple=True, metavar="SOURCE", help="Add this pack too. Repeatable.")
@click.option(
    "--target", "targets", multiple=True, metavar="AGENT", help="Use this agent instead. Repeatable."
)
@click.option(
    "--no-built-in", "built_in", flag_value=False, default=True, help="List only the packs of --pack."
)
@var_option
@click.option("--index", is_flag=True, help="Keep an index of the skills in AGENTS.md or CLAUDE.md.")
@click.option(
    "--import", "import_", is_flag=True, help="Take over the skills of `npx skills` and `gh skill`."
)
@click.option("--dry-run", is_flag=True, help="Print the file, and write nothing.")
@trusted_option
@yes_option
@global_option
@json_option
@click.pass_context
def init(ctx: click.Context, /, as_json: bool, **options: Any) -> None:
    """Detect the stack and agents, and write skillgen.yaml."""
    setup = skillgen.init(ask=asker(), **options)
    print_accepted(setup.accepted, options["yes"])
    print_warnings(setup.warnings)
    flag = " --global" if options["global_"] else ""
    left = [it for it in setup.existing if it.origin and it.id not in setup.imported.ids]
    if as_json:
        print_json(setup)
    elif options["dry_run"]:
        click.echo(setup.text, nl=False)
        for line in (*_existing(setup), *map(printable, setup.notes)):
            click.echo(line, err=True)
    else:
        lines = [*_choices(setup), *_existing(setup), *map(printable, setup.notes)]
        lines += (
            f"added the generated folders to {name}, so that no formatter rewrites them"
            for name in setup.ignore_files
        )
        if setup.imported.backup:
            lines.append(f"saved the other installer's files in {setup.imported.backup}")
        if left and not options["import_"]:
            lines.append(
                f"to take over {count(len(left), 'installed skill')}, run `skillgen init --import{flag}`"
            )
        if setup.index and not options["index"]:
            lines.append(
                f"to list the skills in {', '.join(setup.index)}, uncomment `index` in skillgen.yaml"
            )
        if setup.text or setup.imported.ids:
            where = " in that folder" if options["folder"] not in ("", ".") else ""
            lines.append(f"wrote {slashed(setup.path)}; next, run `skillgen emit{flag}`{where}")
        else:
            lines.append("no skill was imported")
        click.echo("\n".join(lines))
    ctx.exit(1 if left and options["import_"] and not options["dry_run"] else 0)


def _choices(setup: "Setup") -> Iterator[str]:
    for kind, choices in (("pack", setup.packs), ("target", setup.targets), ("var", setup.vars)):
        for choice in choices:
            value = '""' if choice.value == "" else choice.value
            what = choice.name if value is None else f"{choice.name} = {value}"
            yield _row(kind, f"{what} in {choice.folder}/" if choice.folder else what, choice.why)


def _existing(setup: "Setup") -> Iterator[str]:
    for skill in setup.existing:
        about = f"already in {skill.paths[0]}; left as it is"
        if skill.origin:
            about = f"{skill.origin.installer} installed it from {skill.origin.source}"
        if skill.id in setup.imported.ids:
            about += "; imported, with your edits" if skill.id in setup.imported.edited else "; imported"
        yield _row("skill", skill.id, about)


def _row(kind: str, what: str, why: str) -> str:
    return f"{kind:6} {styled(printable(what), bold=True)}  ({printable(why)})"
