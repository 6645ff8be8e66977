"""`emit`, `check` and `clean`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

import click

import skillgen
from skillgen.cli.options import json_option, locked_option, selection_options, yes_option
from skillgen.cli.printing import (
    asker,
    count,
    print_accepted,
    print_diff,
    print_error,
    print_json,
    print_warnings,
    progress_line,
    styled,
)
from skillgen.errors import SkillgenError

if TYPE_CHECKING:
    from skillgen.deliver import Result
    from skillgen.request import Options

_dry_run = click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
_MOST_NAMED = 20


@click.command()
@selection_options
@_dry_run
@click.option("--force", is_flag=True, help="Overwrite edited and foreign files, after saving a copy.")
@click.option("--watch", is_flag=True, help="Keep running, and write again whenever a source is saved.")
@locked_option
@yes_option
@json_option
def emit(
    dry_run: bool,
    force: bool,
    watch: bool,
    locked: bool,
    yes: bool,
    as_json: bool,
    **options: Unpack["Options"],
) -> None:
    """Write the skills to your agents' folders."""
    run = partial(skillgen.emit, dry_run=dry_run, force=force, locked=locked, yes=yes, ask=asker(), **options)

    def report(result: "Result") -> None:
        print_accepted(result.accepted, yes)
        print_result(result, as_json, dry_run)

    if not watch:
        report(run(progress=progress_line("skill")))
        return
    from skillgen.commands.watch import watch as on_each_save

    click.echo("watching for changes; press Ctrl+C to stop", err=True)
    last = None
    with suppress(KeyboardInterrupt):
        for outcome in on_each_save(run, options):
            if isinstance(outcome, SkillgenError):
                if outcome.problems != last:
                    print_error(outcome, as_json)
                last = outcome.problems
            else:
                # Saying nothing new also keeps a log file among the sources from causing build after build.
                if outcome.changes or last != ():
                    report(outcome)
                last = ()


@click.command()
@selection_options
@_dry_run
@json_option
def clean(as_json: bool, **options: Any) -> None:
    """Remove every generated file that is unedited."""
    result = skillgen.clean(**options)
    if result.up_to_date and not as_json:
        print_warnings(result.warnings)
        click.echo("nothing to remove")
    else:
        print_result(result, as_json, options["dry_run"])


@click.command()
@selection_options
@click.option("--exact", is_flag=True, help="Forgive nothing: neither line endings nor extra files.")
@locked_option
@json_option
@click.pass_context
def check(ctx: click.Context, /, as_json: bool, **options: Any) -> None:
    """Show how the folders differ from the packs.

    Writes nothing, and exits with 1 if there is a difference.
    """
    result = skillgen.check(progress=progress_line("skill"), **options)
    if as_json or result.up_to_date:
        print_result(result, as_json)
    else:
        print_warnings(result.warnings)
        print_diff("".join(_differences(result)))
        edited = any(it.conflict == "edited" for folder in result.folders for it in folder.changes)
        flag = " --global" if options["global_"] else ""
        fix = f"keep hand edits with `skillgen adopt{flag}`" if edited else f"run `skillgen emit{flag}`"
        click.echo(
            f"{count(len(result.changes), 'file')} out of date" + ("" if options["exact"] else f": {fix}"),
            err=True,
        )
    ctx.exit(0 if result.up_to_date else 1)


def _differences(result: "Result") -> Iterator[str]:
    """A file that is missing, or ours and no longer wanted, is only named: its text would say nothing."""
    for folder in result.folders:
        by_skill: dict[tuple[str, str], list[str]] = {}
        for change in folder.changes:
            if change.action == "update" or change.conflict:
                yield change.diff
            else:
                skill_id = change.path[len(folder.folder) + 1 :].partition("/")[0]
                state = "missing" if change.action == "create" else "no longer generated"
                by_skill.setdefault((skill_id, state), []).append(change.path)
        for (skill_id, state), paths in islice(by_skill.items(), _MOST_NAMED):
            yield (
                f"{paths[0]}: {state}\n"
                if len(paths) == 1
                else f"{folder.folder}/{skill_id}: {len(paths):,} files {state}\n"
            )
        if len(by_skill) > _MOST_NAMED:
            yield f"{folder.folder}: and files of {count(len(by_skill) - _MOST_NAMED, 'more skill')}\n"
    yield from (change.diff for change in result.index)
    if result.vendor:
        yield (
            _about_vendor(result, {"create": "missing", "update": "damaged", "delete": "no longer used"})
            + "\n"
        )


def _about_vendor(result: "Result", words: Mapping[str, str]) -> str:
    """Its files are named by their digests, which would say nothing."""
    tally = Counter(change.action for change in result.vendor)
    return ".skillgen/vendor: " + ", ".join(
        f"{count(n, 'file')} {words[action]}" for action, n in tally.items()
    )


def print_result(result: "Result", as_json: bool, dry_run: bool = False) -> None:
    print_warnings(result.warnings)
    if result.backup:
        click.echo(f"saved what was overwritten in {result.backup}", err=True)
    if as_json:
        print_json(result, up_to_date=result.up_to_date)
        return
    for folder in result.folders:
        if dry_run and folder.changes:
            click.echo("\n".join(f"would {change.action} {change.path}" for change in folder.changes))
        tally = Counter(change.action for change in folder.changes)
        done = ", ".join(
            f"{count(n, 'file')} {'to ' + action if dry_run else action + 'd'}" for action, n in tally.items()
        )
        click.echo(
            f"{styled(folder.folder, bold=True)}: {count(folder.skills, 'skill')}, {done or 'up to date'}"
        )
    for change in result.index:
        click.echo(f"{styled(change.path, bold=True)}: index {'to update' if dry_run else 'updated'}")
    if result.vendor:
        actions = (change.action for change in result.vendor)
        click.echo(_about_vendor(result, {it: f"to {it}" if dry_run else f"{it}d" for it in actions}))
