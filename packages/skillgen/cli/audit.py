"""`skillgen audit`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

import skillgen
from skillgen.cli.options import json_option
from skillgen.cli.printing import count, print_json, print_table, printable, progress_line, styled

if TYPE_CHECKING:
    from skillgen.auditing.results import AuditedProject, AuditedSkill

_HEADER = ("SKILL", "STATE", "SOURCE", "COMMIT", "LICENCE", "POWERS")
_LICENCE_CHARS = 30


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(readable=False), metavar="[DIR]...")
@click.option(
    "--policy",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE",
    help="A policy that must hold too. Repeatable.",
)
@json_option
@click.pass_context
def audit(ctx: click.Context, folders: tuple[str, ...], policy: tuple[str, ...], as_json: bool) -> None:
    """List each skill's source, licence and powers, and check the policy.

    It looks at every project at or below each DIR, and changes none. Exits with 1 for a breach of policy,
    drift or invisible characters, and with 2 if something could not be read.
    """
    result = skillgen.audit(folders or ".", policy=policy, progress=progress_line("auditing"))
    if as_json:
        print_json(result, passed=result.passed)
    else:
        tally = Counter(error=len(result.errors))
        for project in result.projects:
            tally += _print_project(project)
        for problem in result.errors:
            click.echo(f"{styled('error:', fg='red')} {printable(str(problem))}")
        skills = sum(len(it.skills) for it in result.projects)
        found = ", ".join(f"{kind} {number:,}" for kind, number in tally.items() if kind != "warning")
        verdict = "passed" if result.passed else f"failed ({found})"
        click.echo(f"{count(len(result.projects), 'project')}, {count(skills, 'skill')}: {verdict}")
    ctx.exit(0 if result.passed else 1 if result.is_complete else 2)


def _print_project(project: "AuditedProject") -> Counter[str]:
    """Returns how many findings of each kind it has."""
    if project.skills:
        print_table(_HEADER, [_row(it) for it in project.skills], "<<<<<<")
    else:
        click.echo(printable(f"{project.path}: no skills"))
    findings = {
        "warning": project.warnings,
        "breach": project.breaches,
        "drift": project.drift,
        "invisible": project.invisible,
        "error": project.errors,
    }
    for kind, problems in findings.items():
        label = styled(f"{kind}:", fg="yellow" if kind == "warning" else "red")
        for problem in problems:
            click.echo(f"{label} {printable(str(problem))}")
    click.echo()
    return Counter({kind: len(problems) for kind, problems in findings.items()})


def _row(skill: "AuditedSkill") -> list[str]:
    """`--json` has the whole of each power and licence."""
    kinds = Counter(power.partition(" ")[0] for power in skill.powers)
    licence = skill.license or ""
    cells = [
        skill.path,
        skill.state,
        skill.source or (skill.pack and f"the pack {skill.pack}"),
        skill.commit and skill.commit[:12],
        licence if len(licence) <= _LICENCE_CHARS else f"{licence[: _LICENCE_CHARS - 3]}...",
        ", ".join(count(number, kind) for kind, number in kinds.items()),
    ]
    # A folder's name must not pass for another row.
    return [(it or "-").replace("\n", "\\n") for it in cells]
