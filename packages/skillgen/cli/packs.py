"""`add`, `remove`, `update` and `outdated`."""

import shlex
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.emit import print_result
from skillgen.cli.options import (
    comma_separated,
    complete_target,
    exclude_option,
    global_option,
    json_option,
    trusted_option,
    var_option,
    yes_option,
)
from skillgen.cli.printing import (
    asker,
    count,
    print_accepted,
    print_diff,
    print_error,
    print_json,
    print_warnings,
    printable,
)
from skillgen.errors import ConflictError, SkillgenError

if TYPE_CHECKING:
    from skillgen.commands.list_ import Offering
    from skillgen.commands.update import PinStatus, Updated
    from skillgen.entries.changes import PackChanges
    from skillgen.trust.consent import Moved

_FILES_NAMED = 3
_emit_option = click.option(
    "--no-emit", "emit", flag_value=False, default=True, help="Only record the choice, and write no skill."
)


def _skill_option(about: str) -> Callable[[Any], Any]:
    return click.option(
        "--skill", "skills", multiple=True, metavar="ID", callback=comma_separated, help=about
    )


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@_skill_option("Take only this skill: an id, a path, a pattern or a plugin's name. Repeatable.")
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
@click.option("--folder", metavar="DIR", help="Write these skills below this subfolder of the project.")
@click.option(
    "--only-for",
    multiple=True,
    metavar="AGENT",
    callback=comma_separated,
    shell_complete=complete_target,
    help="Write these skills for this agent alone. Repeatable.",
)
@_emit_option
@trusted_option
@yes_option
@global_option
@json_option
def add(as_json: bool, lists: bool, **options: Any) -> None:
    """Add a pack, or some of its skills.

    Lists it in skillgen.yaml, pins it, and writes the skills. In a pack's repository, the pack extends it.

    \b
    SOURCE is a built-in or installed pack's name, a folder, an archive, or
      OWNER/REPO[@SKILL], or the address of a repository's web page
      github:OWNER/REPO[@REF][#subdirectory=DIR]
      git+https://HOST/PATH[@REF], git+ssh://git@HOST/PATH[@REF]
      https://HOST/pack.tar.gz[#sha256=DIGEST]
    """
    if not lists:
        changes = skillgen.add(ask=asker(), **options)
        _print_changes(changes, as_json, options, "already listed")
        return
    if len(options["sources"]) > 1 or any(
        options[it]
        for it in ("skills", "name", "exclude", "vars", "targets", "folder", "only_for", "trusted")
    ):
        raise click.UsageError("--list takes one source, and no option that changes skillgen.yaml")
    _print_offering(skillgen.list_offered(options["sources"][0], global_=options["global_"]), as_json)


@click.command()
@click.argument("names", metavar="[PACK]...", nargs=-1)
@_skill_option("Remove only this skill. Repeatable.")
@_emit_option
@global_option
@json_option
def remove(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Take a pack, or one skill, out of skillgen.yaml and the lock.

    PACK is its name or its source. Its generated files are deleted.
    """
    _print_changes(skillgen.remove(names, **options), as_json, options, "nothing changed")


def _print_offering(offering: "Offering", as_json: bool) -> None:
    print_warnings(offering.warnings)
    if as_json:
        print_json(offering)
        return
    # Two skills of one id can be picked only by their paths.
    uses = Counter(skill.id for skill in offering.skills)
    names = [
        it.id if uses[it.id] == 1 else f"./{it.path}" if it.path in uses else it.path
        for it in offering.skills
    ]
    width = min(max(map(len, names), default=0), 40)
    # Headings would say nothing of one plugin, or of a plugin for each skill.
    sizes = Counter(plugin for it in offering.skills if not it.held_back for plugin in it.plugins)
    is_grouped = len(sizes) > 1 and max(sizes.values()) > 1
    groups: dict[tuple[str, str], list[str]] = {}
    for name, skill in zip(names, offering.skills, strict=True):
        about = f"cannot be read: {skill.fault}" if skill.fault else skill.description
        about = about if len(about) <= 80 else f"{about[:77].rstrip()}..."
        plugins = skill.plugins if is_grouped and not skill.held_back else ()
        for plugin in plugins or [""]:
            groups.setdefault((skill.held_back, plugin), []).append(printable(f"{name:<{width}}  {about}"))
    for number, ((reason, plugin), lines) in enumerate(sorted(groups.items())):
        gap = "\n" if number else ""
        if reason:
            click.echo(f"{gap}not added unless you name them with --skill ({reason}):")
        elif plugin:
            # Where a skill has its plugin's name, the bare name means the skill.
            pick = shlex.quote(f"{plugin}:*" if plugin in uses else plugin)
            click.echo(gap + printable(f"plugin {plugin} (--skill {pick}):"))
        click.echo("\n".join(lines))


def _print_changes(changes: "PackChanges", as_json: bool, options: dict[str, Any], otherwise: str) -> None:
    print_warnings(changes.warnings)
    if as_json:
        print_json(changes)
        return
    print_accepted(changes.accepted, options.get("yes", False))
    lines = [f"removed {spec}" for spec in changes.removed] + [f"added {spec}" for spec in changes.added]
    lines += changes.notes
    lines += (
        f"added the generated folders to {name}, so that no formatter rewrites them"
        for name in changes.ignore_files
    )
    if changes.entries and not lines:
        lines.append(f"saved {changes.listing[0]} in {changes.listing[1]}")
    # For a removal, the notes name each setting that went with it.
    if changes.added or not changes.removed:
        lines += (f"saved {key} in {changes.listing[1]}" for key in changes.settings)
    removed = {spec.partition("#")[0] for spec in changes.removed}
    lines += (_pin_line(pin) for pin in changes.pins if pin.new or pin.source not in removed)
    click.echo(printable("\n".join(lines)) or otherwise)
    _print_emitted(changes, options, bool(lines))


def _pin_line(pin: "Moved", is_preview: bool = False) -> str:
    if not pin.new:
        return f"{'would unpin' if is_preview else 'unpinned'} {pin.source}"
    if not pin.old:
        return f"{'would pin' if is_preview else 'pinned'} {pin.source} at {pin.new[:12]}"
    return f"{'would move' if is_preview else 'moved'} {pin.source} from {pin.old[:12]} to {pin.new[:12]}"


def _print_emitted(changes: "PackChanges", options: dict[str, Any], is_behind: bool) -> None:
    """If something was in the way, a warning has said what to do."""
    if changes.emitted:
        print_result(changes.emitted, as_json=False)
    elif is_behind and not options["emit"]:
        flag = " --global" if options["global_"] else ""
        click.echo(f"run `skillgen emit{flag}` to bring the skills up to date", err=True)


@click.command()
@click.argument("packs", metavar="[PACK]...", nargs=-1)
@click.option("--latest", is_flag=True, help="Also move each release tag to the newest release.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--diff", is_flag=True, help="Like --dry-run, with the diff of each skill.")
@_emit_option
@click.option("--yes", "-y", is_flag=True, help="Accept the new powers of remote packs.")
@global_option
@json_option
def update(as_json: bool, **options: Any) -> None:
    """Pin remote packs to what their sources hold now.

    Lists the skills that this adds, removes and changes, and writes them.
    """
    result = skillgen.update(ask=asker(), **options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
    else:
        print_accepted(result.accepted, options["yes"])
        is_preview = options["dry_run"] or options["diff"]
        _print_update(result, is_preview)
        _print_emitted(result, options, bool(result.pins) and not (is_preview or result.conflicts))
    if result.conflicts:
        _fail(ConflictError(*result.conflicts))


@click.command()
@global_option
@json_option
def outdated(global_: bool, as_json: bool) -> None:
    """Show each pin beside the newest commit or release."""
    result = skillgen.outdated(global_=global_)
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


def _print_update(result: "Updated", is_preview: bool) -> None:
    moved = "would move" if is_preview else "moved"
    lines = [f"{moved} {old} to {new}" for old, new in result.releases.items()]
    retagged = {*result.releases, *result.releases.values()}
    pins = (pin for pin in result.pins if (pin.old and pin.new) or pin.source not in retagged)
    lines += (_pin_line(pin, is_preview) for pin in pins)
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


def _print_pins(pins: "tuple[PinStatus, ...]", flag: str) -> None:
    rows = [("SOURCE", "PINNED", "NEWEST")]
    for pin in pins:
        newest = pin.release or (pin.newest[:12] if pin.outdated else "up to date")
        note = " (the source names its own revision)" if pin.fixed and pin.outdated else ""
        if pin.chosen_by and pin.outdated:
            note = f" (chosen by the pack {printable(pin.chosen_by)})"
        rows.append((printable(pin.source), pin.pinned[:12], printable(newest) + note))
    width = max(len(source) for source, _, _ in rows)
    click.echo("\n".join(f"{source:<{width}}  {pinned:<12}  {newest}" for source, pinned, newest in rows))
    if movable := [pin for pin in pins if pin.outdated and not (pin.fixed or pin.chosen_by)]:
        latest = " --latest" if any(pin.release for pin in movable) else ""
        click.echo(f"run `skillgen update{latest}{flag}` to move the pins; --diff previews that", err=True)
