"""`add` and `remove`."""

from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.consent import asker, print_accepted
from skillgen.cli.options import exclude_option, global_option, json_option, var_option, yes_option
from skillgen.cli.printing import print_json, print_warnings, printable

if TYPE_CHECKING:
    from skillgen.commands.pack_changes import PackChanges


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@exclude_option
@var_option
@yes_option
@global_option
@json_option
def add(as_json: bool, **options: Any) -> None:
    """List a pack in skillgen.yaml, and pin it.

    \b
    SOURCE is a built-in or installed pack's name, a folder, an archive, or
      github:OWNER/REPO[@REF][#subdirectory=DIR]
      git+https://HOST/PATH[@REF], git+ssh://git@HOST/PATH[@REF]
      https://HOST/pack.tar.gz[#sha256=DIGEST]
    """
    print_changes(
        skillgen.add(ask=asker(), **options), as_json, options["yes"], options["global_"], "already listed"
    )


@click.command()
@click.argument("names", metavar="PACK...", nargs=-1, required=True)
@global_option
@json_option
def remove(names: tuple[str, ...], global_: bool, as_json: bool) -> None:
    """Take a pack out of skillgen.yaml and the lock.

    PACK is its name or its source. The next `skillgen emit` deletes its skills.
    """
    print_changes(skillgen.remove(names, global_=global_), as_json, False, global_, "nothing changed")


def print_changes(changes: "PackChanges", as_json: bool, yes: bool, global_: bool, otherwise: str) -> None:
    print_warnings(changes.warnings)
    if as_json:
        print_json(changes)
        return
    print_accepted(changes.accepted if yes else ())
    lines = [f"removed {spec}" for spec in changes.removed] + [f"added {spec}" for spec in changes.added]
    lines += (f"saved {key} in skillgen.yaml" for key in changes.settings)
    for pin in changes.pins:
        source, old, new = pin.source, pin.old, pin.new
        if new:
            lines.append(
                f"moved {source} from {old[:12]} to {new[:12]}" if old else f"pinned {source} at {new[:12]}"
            )
        elif not any(spec.partition("#")[0] == source for spec in changes.removed):
            lines.append(f"unpinned {source}")
    lines += (f"changed script {it.script} of {it.source}" for it in changes.changed_scripts)
    click.echo(printable("\n".join(lines)) or otherwise)
    if lines:
        flag = " --global" if global_ else ""
        click.echo(f"run `skillgen emit{flag}` to bring the skills up to date", err=True)
