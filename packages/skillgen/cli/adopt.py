"""`adopt`, `settle` and `diff`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.emit import print_result
from skillgen.cli.options import complete_skill, json_option, locked_option, selection_options, yes_option
from skillgen.cli.printing import asker, print_accepted, print_json, print_warnings, printable, styled

if TYPE_CHECKING:
    from skillgen.commands.adopt import Adopted, Adoption

_HOW = {
    "edit": "as an edit",
    "override": "as a whole skill, which no longer follows its pack",
    "source": "in its source",
}


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_skill)
@selection_options
@click.option("--dry-run", is_flag=True, help="Show what would be recorded, and write nothing.")
@locked_option
@yes_option
@json_option
def adopt(as_json: bool, **options: Any) -> None:
    """Keep hand edits, in .skillgen/.

    Takes every edited skill unless you give ids.
    """
    hint = "" if options["ids"] else "\n  if all that you did to a skill was to add a file, give its id"
    _print(skillgen.adopt(ask=asker(), **options), as_json, options, f"nothing to adopt{hint}")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_skill)
@click.option("--mine", is_flag=True, help="Keep your text wherever the two conflict.")
@click.option("--upstream", "--theirs", is_flag=True, help="Take upstream's text there.")
@click.option("--edit", is_flag=True, help="Put both into the generated file, between git's markers.")
@selection_options
@click.option("--dry-run", is_flag=True, help="Show what would be recorded, and write nothing.")
@locked_option
@yes_option
@json_option
def settle(mine: bool, upstream: bool, edit: bool, as_json: bool, **options: Any) -> None:
    """End conflicts between your edits and upstream.

    Takes every skill that has one unless you give ids. Both sides' other changes are kept.
    """
    if [mine, upstream, edit].count(True) != 1:
        raise click.UsageError(
            "Give one of --mine, --upstream and --edit. `skillgen check` shows the conflicts."
        )
    result = skillgen.settle(
        keep="mine" if mine else "upstream" if upstream else "markers", ask=asker(), **options
    )
    _print(result, as_json, options | {"upstream": upstream}, "nothing to settle")
    if as_json or not result.to_edit:
        return
    if sys.stdin.isatty():
        for path in result.to_edit:
            click.edit(filename=path)
        options["ids"] = [skill.id for skill in result.skills]
        _print(skillgen.adopt(ask=asker(), **options), as_json, options, "your text is kept")
    else:
        adopt_command = "skillgen adopt --global" if options["global_"] else "skillgen adopt"
        click.echo(
            printable(f"edit the conflicts in {', '.join(result.to_edit)}, then run `{adopt_command}`")
        )


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_skill)
@selection_options
@json_option
def diff(as_json: bool, **options: Any) -> None:
    """Show what your adopted edits change.

    Compares each skill with what its pack gives today. For edits that are not adopted yet, run check.
    """
    result = skillgen.diff(**options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
    elif result.changes:
        click.echo(printable("".join(change.diff for change in result.changes).rstrip("\n")))


def _print(result: "Adoption", as_json: bool, options: dict[str, Any], if_nothing: str) -> None:
    from skillgen.deliver import Result

    print_accepted(result.accepted, options["yes"])
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    for skill in result.skills:
        click.echo(printable(_diffs(skill)) if options["dry_run"] else _summary(skill, options))
    if not result.skills:
        click.echo(if_nothing)
    print_result(Result(result.folders, (), result.backup, index=result.index), as_json=False)


def _summary(skill: "Adopted", options: dict[str, Any]) -> str:
    if not skill.changes:
        why = "the project has this edit already, or only the order or spelling of fields changed"
        if skill.bases:
            why = "its edit is now made to today's text"
        if options.get("upstream"):
            why = "upstream's text is taken"
        return f"{styled(skill.id, bold=True)}: {why}"
    lines = [f"{styled(skill.id, bold=True)}: {_outcome(skill)}"]
    lines += (f"  {change.action}d {printable(change.path)}" for change in skill.changes)
    return "\n".join(
        [*lines, *(f"  what it replaced is saved as {printable(path)}" for path in skill.kept_aside)]
    )


def _outcome(skill: "Adopted") -> str:
    only_deletes = {change.action for change in skill.changes} == {"delete"}
    return "no longer edited" if only_deletes and skill.how == "edit" else f"kept {_HOW[skill.how]}"


def _diffs(skill: "Adopted") -> str:
    diffs = "".join(change.diff for change in skill.changes)
    return f"{skill.id}: would be {_outcome(skill)}\n{diffs}".rstrip("\n")
