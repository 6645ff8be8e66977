"""`adopt`."""

from typing import TYPE_CHECKING, Any

import click

from skillgen.cli.consent import asker, print_accepted
from skillgen.cli.options import complete_skill, json_option, locked_option, selection_options, yes_option
from skillgen.cli.printing import print_json, print_warnings, printable, styled

if TYPE_CHECKING:
    from skillgen.commands.adopt.command import Adopted

_HOW = {
    "overlay": "in an overlay",
    "override": "as a whole skill, which no longer follows its pack",
    "source": "in the project's own skill",
}


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_skill)
@click.option("--section", "sections", multiple=True, metavar="HEADING", help="A section that you edited.")
@click.option("--field", "fields", multiple=True, metavar="KEY", help="A frontmatter field that you edited.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file of the skill that you edited.")
@selection_options
@click.option("--dry-run", is_flag=True, help="Show what would be recorded, and write nothing.")
@locked_option
@yes_option
@json_option
def adopt(as_json: bool, **options: Any) -> None:
    """Keep hand edits, as overlays in .skillgen/.

    Takes every edited skill unless you give ids. --section, --field and --file are repeatable, and are
    needed only when adopt asks for them.
    """
    from skillgen.cli.emit import print_result
    from skillgen.commands.adopt.command import adopt as run
    from skillgen.commands.result import Result

    result = run(ask=asker(), **options)
    print_accepted(result.accepted if options["yes"] else ())
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    for skill in result.skills:
        click.echo(printable(_diffs(skill)) if options["dry_run"] else _summary(skill))
    if not result.skills:
        click.echo("nothing to adopt")
    print_result(Result(result.folders, (), result.backup), as_json=False)


def _summary(skill: "Adopted") -> str:
    if not skill.changes:
        return f"{styled(skill.id, bold=True)}: the project already has this edit"
    lines = [f"{styled(skill.id, bold=True)}: kept {_HOW[skill.how]}"]
    lines += (f"  {change.action}d {printable(change.path)}" for change in skill.changes)
    return "\n".join([*lines, *(f"  set aside in {printable(path)}" for path in skill.kept_aside)])


def _diffs(skill: "Adopted") -> str:
    diffs = "".join(change.diff for change in skill.changes)
    return f"{skill.id}: would be kept {_HOW[skill.how]}\n{diffs}".rstrip("\n")
