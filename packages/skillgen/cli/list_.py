"""`list`, `show`, `explain` and `targets`."""

import os
import sys
from typing import Any

import click

import skillgen
from skillgen.cli.options import complete_skill, json_option, selection_options
from skillgen.cli.printing import count, print_json, print_table, print_warnings, printable, styled
from skillgen.errors import slashed
from skillgen.limits import LISTING_CHARS

_BAR = 30


@click.command("list")
@selection_options
@json_option
def list_(as_json: bool, **options: Any) -> None:
    """List the skills, with their context cost."""
    listing = skillgen.list_skills(**options)
    print_warnings(listing.warnings)
    used = listing.listing_chars
    if as_json:
        print_json(listing, listing_chars=used, listing_budget=LISTING_CHARS)
        return
    rows = [
        (
            skill.id,
            " + ".join(dict.fromkeys([skill.pack, *skill.changed_by])),
            f"{skill.listing_chars:,} chars",
            f"~{skill.body_tokens:,} tokens",
            ", ".join(skill.folders),
        )
        for skill in listing.skills
    ]
    where = "WHERE" if any(skill.folders for skill in listing.skills) else ""
    print_table(("SKILL", "PACK", "IN THE LISTING", "WHEN LOADED", where), rows, "<<>><")
    filled = min(round(_BAR * used / LISTING_CHARS), _BAR)
    bar = styled("█" * filled, fg="red" if used > LISTING_CHARS else "green") + "░" * (_BAR - filled)
    share = f"{used:,} of {LISTING_CHARS:,} listing characters ({used / LISTING_CHARS:.0%})"
    others = f" and {count(len(listing.others), 'other')} in the folder" if listing.others else ""
    click.echo(f"\n{count(len(rows), 'skill')}{others}  {bar}  {share}")


@click.command()
@click.argument("skill_id", metavar="ID", shell_complete=complete_skill)
@selection_options
@json_option
def explain(skill_id: str, as_json: bool, **options: Any) -> None:
    """Show where each part of a skill came from."""
    explanation = skillgen.explain(skill_id, **options)
    print_warnings(explanation.warnings)
    if as_json:
        print_json(explanation)
        return
    from skillgen.sources.shapes import BUILT_IN

    # The place where skillgen is installed would fill most of each line, so it is given once.
    paths = [slashed(it.path.replace(BUILT_IN + os.sep, "BUILT-IN/", 1)) for it in explanation.parts]
    rows = [
        (part.kind, part.name or "(body)", part.action, part.pack, path)
        for part, path in zip(explanation.parts, paths, strict=True)
    ]
    print_table(("PART", "NAME", "HOW", "PACK", "FILE"), rows, "<<<<<")
    if any(path.startswith("BUILT-IN/") for path in paths):
        click.echo(f"\nBUILT-IN is {slashed(BUILT_IN)}")


@click.command()
@click.argument("skill_id", metavar="ID", shell_complete=complete_skill)
@click.option("--file", "path", default="SKILL.md", metavar="PATH", help="Print another file of the skill.")
@selection_options
def show(skill_id: str, path: str, **options: Any) -> None:
    """Print a skill as an agent would get it."""
    shown = skillgen.show(skill_id, **options)
    print_warnings(shown.warnings)
    data = shown.read(path)
    # A pipe gets the exact bytes. A terminal must not be commanded by a pack's text.
    click.echo(printable(data.decode(errors="replace")) if sys.stdout.isatty() else data, nl=False)


@click.command()
@json_option
def targets(as_json: bool) -> None:
    """List the agents that skills can be written for."""
    found = skillgen.list_targets()
    if as_json:
        print_json({"targets": found})
        return
    home = slashed(os.path.expanduser("~")) + "/"
    rows = [
        (", ".join([it.name, *it.other_names]), it.folder, (it.user_folder or "-").replace(home, "~/", 1))
        for it in found
    ]
    print_table(("TARGET", "IN A PROJECT", "WITH --global"), rows, "<<<")
