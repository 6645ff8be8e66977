"""`add` and `remove`."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.consent import asker, print_accepted
from skillgen.cli.options import (
    comma_separated,
    complete_target,
    exclude_option,
    global_option,
    json_option,
    var_option,
    yes_option,
)
from skillgen.cli.printing import print_json, print_warnings, printable

if TYPE_CHECKING:
    from skillgen.commands.packs.changes import PackChanges
    from skillgen.commands.packs.offered import Offering


def _skill_option(about: str) -> Callable[[Any], Any]:
    return click.option(
        "--skill", "skills", multiple=True, metavar="ID", callback=comma_separated, help=about
    )


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@_skill_option("Take only this skill, by its id or its path in the source. Repeatable.")
@click.option("--as", "name", metavar="NAME", help="Give the skill another id.")
@click.option("--list", "lists", is_flag=True, help="Show what the source offers, and write nothing.")
@exclude_option
@var_option
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="AGENT",
    callback=comma_separated,
    shell_complete=complete_target,
    help="Write skills for this agent from now on, such as claude or codex. Repeatable.",
)
@yes_option
@global_option
@json_option
def add(as_json: bool, lists: bool, **options: Any) -> None:
    """Add a pack, or some of its skills.

    Lists it in skillgen.yaml and pins it. The next `skillgen emit` writes the skills.

    \b
    SOURCE is a built-in or installed pack's name, a folder, an archive, or
      OWNER/REPO[@SKILL], or the address of a repository's web page
      github:OWNER/REPO[@REF][#subdirectory=DIR]
      git+https://HOST/PATH[@REF], git+ssh://git@HOST/PATH[@REF]
      https://HOST/pack.tar.gz[#sha256=DIGEST]
    """
    if not lists:
        changes = skillgen.add(ask=asker(), **options)
        print_changes(changes, as_json, options["yes"], options["global_"], "already listed")
        return
    if len(options["sources"]) > 1 or any(
        options[it] for it in ("skills", "name", "exclude", "vars", "targets")
    ):
        raise click.UsageError("--list takes one source, and no option that changes skillgen.yaml")
    from skillgen.commands.packs.offered import list_offered

    _print_offering(list_offered(options["sources"][0], global_=options["global_"]), as_json)


@click.command()
@click.argument("names", metavar="[PACK]...", nargs=-1)
@_skill_option("Remove only this skill. Repeatable.")
@global_option
@json_option
def remove(names: tuple[str, ...], skills: tuple[str, ...], global_: bool, as_json: bool) -> None:
    """Take a pack, or one skill, out of skillgen.yaml and the lock.

    PACK is its name or its source. The next `skillgen emit` deletes the skills.
    """
    changes = skillgen.remove(names, skills=skills, global_=global_)
    print_changes(changes, as_json, False, global_, "nothing changed")


def _print_offering(offering: "Offering", as_json: bool) -> None:
    print_warnings(offering.warnings)
    if as_json:
        print_json(offering)
        return
    # Two skills of one id can be picked only by their paths.
    count = Counter(skill.id for skill in offering.skills)
    names = [
        it.id if count[it.id] == 1 else f"./{it.path}" if it.path in count else it.path
        for it in offering.skills
    ]
    width, reason = min(max(map(len, names), default=0), 40), ""
    for name, skill in zip(names, offering.skills, strict=True):
        if skill.held_back != reason:
            reason = skill.held_back
            click.echo(f"\nnot added unless you name them with --skill ({reason}):")
        about = f"cannot be read: {skill.fault}" if skill.fault else skill.description
        about = about if len(about) <= 80 else f"{about[:77].rstrip()}..."
        click.echo(printable(f"{name:<{width}}  {about}"))


def print_changes(changes: "PackChanges", as_json: bool, yes: bool, global_: bool, otherwise: str) -> None:
    print_warnings(changes.warnings)
    if as_json:
        print_json(changes)
        return
    print_accepted(changes.accepted if yes else ())
    lines = [f"removed {spec}" for spec in changes.removed] + [f"added {spec}" for spec in changes.added]
    lines += changes.notes
    if changes.entries and not lines:
        lines.append("saved packs in skillgen.yaml")
    # For a removal, the notes name each setting that went with it.
    if changes.added or not changes.removed:
        lines += (f"saved {key} in skillgen.yaml" for key in changes.settings)
    for pin in changes.pins:
        source, old, new = pin.source, pin.old, pin.new
        if new:
            lines.append(
                f"moved {source} from {old[:12]} to {new[:12]}" if old else f"pinned {source} at {new[:12]}"
            )
        elif not any(spec.partition("#")[0] == source for spec in changes.removed):
            lines.append(f"unpinned {source}")
    click.echo(printable("\n".join(lines)) or otherwise)
    if lines:
        flag = " --global" if global_ else ""
        click.echo(f"run `skillgen emit{flag}` to bring the skills up to date", err=True)
