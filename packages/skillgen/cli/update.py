"""`update` and `outdated`."""

from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.consent import asker, print_accepted
from skillgen.cli.options import global_option, json_option
from skillgen.cli.printing import count, print_diff, print_error, print_json, print_warnings, printable
from skillgen.errors import ConflictError, SkillgenError

if TYPE_CHECKING:
    from skillgen.commands.packs.outdated import PinStatus
    from skillgen.commands.packs.update import Updated

_FILES_NAMED = 3


@click.command()
@click.argument("packs", metavar="[PACK]...", nargs=-1)
@click.option("--latest", is_flag=True, help="Also move each release tag to the newest release.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--diff", is_flag=True, help="Like --dry-run, with the diff of each skill.")
@click.option("--yes", "-y", is_flag=True, help="Accept the new powers of remote packs.")
@global_option
@json_option
def update(as_json: bool, **options: Any) -> None:
    """Pin remote packs to what their sources hold now.

    Lists the skills that this adds, removes and changes. The next `skillgen emit` writes them.
    """
    result = skillgen.update(ask=asker(), **options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
    else:
        print_accepted(result.accepted if options["yes"] else ())
        _print_update(
            result, options["dry_run"] or options["diff"], " --global" if options["global_"] else ""
        )
    if result.conflicts:
        _fail(ConflictError(*result.conflicts))


@click.command()
@global_option
@json_option
def outdated(global_: bool, as_json: bool) -> None:
    """Show each pin beside the newest commit or release."""
    from skillgen.commands.packs.outdated import outdated

    result = outdated(global_=global_)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
    elif result.pins:
        _print_pins(result.pins, " --global" if global_ else "")
    elif not result.errors:
        click.echo("nothing is pinned")
    if result.errors:
        _fail(SkillgenError(*result.errors))


def _fail(error: SkillgenError) -> None:
    """After a result was printed, which with --json holds the problems too."""
    print_error(error, as_json=False)
    raise click.exceptions.Exit(error.exit_code)


def _print_update(result: "Updated", is_preview: bool, flag: str) -> None:
    moved, pinned, unpinned = (
        ("would move", "would pin", "would unpin") if is_preview else ("moved", "pinned", "unpinned")
    )
    lines = [f"{moved} {old} to {new}" for old, new in result.releases.items()]
    retagged = {*result.releases, *result.releases.values()}
    for pin in result.pins:
        if pin.old and pin.new:
            lines.append(f"{moved} {pin.source} from {pin.old[:12]} to {pin.new[:12]}")
        elif pin.source not in retagged:
            lines.append(
                f"{pinned} {pin.source} at {pin.new[:12]}" if pin.new else f"{unpinned} {pin.source}"
            )
    if not lines:
        click.echo("every pin is up to date")
        return
    for skill in sorted(result.skills, key=lambda it: it.action):
        files = (
            ", ".join(skill.files) if len(skill.files) <= _FILES_NAMED else count(len(skill.files), "file")
        )
        lines.append(f"  {skill.action:<7} {skill.id}" + (f" ({files})" if skill.action == "changed" else ""))
    lines += result.notes
    click.echo(printable("\n".join(lines)))
    if diff := "".join(skill.diff for skill in result.skills):
        print_diff(diff)
    if not (is_preview or result.conflicts):
        click.echo(f"run `skillgen emit{flag}` to bring the skills up to date", err=True)


def _print_pins(pins: "tuple[PinStatus, ...]", flag: str) -> None:
    rows = [("SOURCE", "PINNED", "NEWEST")]
    for pin in pins:
        newest = pin.release or (pin.newest[:12] if pin.outdated else "up to date")
        note = " (the source names its own revision)" if pin.fixed and pin.outdated else ""
        rows.append((printable(pin.source), pin.pinned[:12], printable(newest) + note))
    width = max(len(source) for source, _, _ in rows)
    click.echo("\n".join(f"{source:<{width}}  {pinned:<12}  {newest}" for source, pinned, newest in rows))
    if any(pin.outdated and not pin.fixed for pin in pins):
        latest = " --latest" if any(pin.release for pin in pins) else ""
        click.echo(f"run `skillgen update{latest}{flag}` to move the pins; --diff previews that", err=True)
