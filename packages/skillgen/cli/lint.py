"""`lint`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from skillgen.cli.options import comma_separated, global_option, json_option, var_option
from skillgen.cli.printing import count, print_json, printable, styled

if TYPE_CHECKING:
    from skillgen.commands.lint import Finding

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


@click.command()
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option(
    "--ignore",
    multiple=True,
    callback=comma_separated,
    metavar="[SKILL/]RULE",
    help="Silence a rule. Repeatable.",
)
@var_option
@global_option
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@json_option
@click.pass_context
def lint(
    ctx: click.Context,
    path: str,
    ignore: tuple[str, ...],
    vars: dict[str, str],
    global_: bool,
    strict: bool,
    form: str,
    as_json: bool,
) -> None:
    """Find what would break or mislead an agent.

    PATH is a pack or a folder of skills. Exits with 1 if there is an error.
    """
    from skillgen.commands.lint import lint

    as_json = ctx.meta["json"] = as_json or form == "json"
    result = lint(path, ignore=ignore, vars=vars, global_=global_)
    tally = Counter[str](finding.severity for finding in result.findings)
    if as_json:
        print_json({"skills": result.skills, "findings": result.findings, "silenced": len(result.silenced)})
    else:
        spell = _annotation if form == "github" else _text
        counts = [count(tally[severity], severity) for severity in _COLOURS if tally[severity]]
        summary = f"{count(result.skills, 'skill')}: {', '.join(counts) or 'no findings'}"
        summary += f" ({len(result.silenced):,} silenced)" if result.silenced else ""
        click.echo("\n".join([*map(spell, _folded(result.findings)), summary]))
    ctx.exit(1 if tally["error"] or (strict and tally["warning"]) else 0)


def _folded(findings: Sequence["Finding"]) -> Iterator["Finding"]:
    """For reading: a note that many skills share is shown once, and so are the broken links of a file."""
    from attrs import evolve

    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(_group_of(finding), []).append(finding)
    for first, *others in groups.values():
        more = f" (and {count(len(others), 'more skill' if first.severity == 'note' else 'more link')})"
        yield evolve(first, message=first.message + more) if others else first


def _group_of(finding: "Finding") -> object:
    if finding.severity == "note":
        return finding.rule, finding.message
    return (finding.rule, finding.path) if finding.rule == "broken-link" else finding


def _text(finding: "Finding") -> str:
    place = printable(finding.path + (f":{finding.line}" if finding.line else ""))
    rest = printable(f"{finding.message} [{finding.rule}]" + (f"\n  {finding.fix}" if finding.fix else ""))
    return f"{place}: {styled(finding.severity, fg=_COLOURS[finding.severity])}: {rest}"


def _annotation(finding: "Finding") -> str:
    level = "notice" if finding.severity == "note" else finding.severity
    file = finding.path.translate(_IN_PROPERTY)
    line = f",line={finding.line}" if finding.line else ""
    message = f"{finding.message}\n{finding.fix}".rstrip().translate(_IN_MESSAGE)
    return printable(f"::{level} file={file}{line},title={finding.rule}::{message}")
