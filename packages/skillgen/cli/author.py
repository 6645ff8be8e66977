"""The commands for authors: `new`, `import`, `lint`, `bundle` and `schema`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

import skillgen
from skillgen.cli.options import (
    comma_separated,
    exclude_option,
    global_option,
    json_option,
    skill_option,
    var_option,
)
from skillgen.cli.printing import (
    count,
    print_diff,
    print_json,
    print_warnings,
    printable,
    progress_line,
    styled,
)
from skillgen.errors import slashed
from skillgen.files.read import is_within

if TYPE_CHECKING:
    from skillgen.linting.rules import Finding
    from skillgen.publish.bundle import Bundled

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


@click.group()
def new() -> None:
    """Start a pack or a skill."""


@new.command()
@click.argument("folder", metavar="DIR", type=click.Path(readable=False))
@click.option("--name", help="The pack's name; the folder's by default.")
@click.option("--extends", multiple=True, metavar="SOURCE", help="A pack to build on. Repeatable.")
@click.option(
    "--repo",
    is_flag=True,
    help="Lay DIR out as a repository to publish from: the pack in .pack/, a built plugin, a test and CI.",
)
def pack(folder: str, **options: Any) -> None:
    """Create a pack with one example skill."""
    paths = skillgen.new_pack(folder, warn=print_warnings, **options)
    if options["repo"]:
        _print_repository(os.path.expanduser(folder), paths)
    else:
        _print_created(paths)


@new.command()
@click.argument("skill_id", metavar="ID")
@click.option("--pack", metavar="DIR", type=click.Path(readable=False), help="The pack to put it in.")
@click.option("--description", metavar="TEXT", help="What it does, and when to load it.")
@global_option
def skill(skill_id: str, **options: Any) -> None:
    """Create a skill's template and, in a pack, a list of prompts to test it with.

    It goes into the pack that you are in, or else into the project's .skillgen/.
    """
    from skillgen.commands.new import start_skill

    _print_created(start_skill(skill_id, **options))


def _print_repository(folder: str, paths: Sequence[str]) -> None:
    """The built skills and their snapshot get a line each, since they may have thousands of files."""
    from skillgen.authoring.repository import SNAPSHOT, WORKFLOW, own_source
    from skillgen.publish.plugin import SKILLS

    *built, workflow = (os.path.normpath(os.path.join(folder, it)) for it in (SKILLS, SNAPSHOT, WORKFLOW))
    _print_created(path for path in paths if not any(is_within(path, it) for it in built))
    for top in built:
        if files := sum(is_within(path, top) for path in paths):
            click.echo(f"built {_shown(top)}: {count(files, 'file')}")
    if workflow in paths and not own_source():
        click.echo(f"to do: tell CI where to get skillgen, with SKILLGEN_SOURCE in {_shown(workflow)}")


def _print_created(paths: Iterable[str]) -> None:
    for path in paths:
        click.echo(f"created {_shown(path)}")


def _shown(path: str) -> str:
    return printable(slashed(path))


@click.command("import")
@click.argument("source", metavar="SRC", type=click.Path(readable=False))
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(readable=False), help="The new pack's folder."
)
@click.option("--name", help="The pack's name; by default that in plugin.json, or else the folder's.")
@click.option("--templates", is_flag=True, help="Make every skill a template, in a verbatim pack.")
@skill_option
@exclude_option
@json_option
def import_(as_json: bool, **options: Any) -> None:
    """Make a pack of existing skills.

    A skill becomes a template if that renders the same bytes, and otherwise stays as it is.
    SRC is never changed.
    """
    result = skillgen.import_skills(**options)
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
        return
    parts = [count(len(result.templates), "template"), count(len(result.ready_made), "ready-made skill")]
    place = styled(_shown(result.folder), bold=True)
    click.echo(f"{place}: {printable(', '.join([*parts, *result.licences]))}")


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
    as_json = ctx.meta["json"] = as_json or form == "json"
    result = skillgen.lint(path, ignore=ignore, vars=vars, global_=global_)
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


@click.command()
@click.argument("pack", default=".")
@click.option(
    "--format",
    required=True,
    type=click.Choice(["pack", "zip", "plugin", "site", "evals"]),
    help="pack: a source archive for --pack. zip: one claude.ai upload a skill. plugin: a plugin for "
    "Claude Code, Codex and Gemini CLI. site: a catalogue, with the index that `npx skills add` reads. "
    "evals: the plugin with your trigger tests, for `claude plugin eval`.",
)
@click.option("--out", required=True, type=click.Path(readable=False), metavar="DIR", help="Where to write.")
@skill_option
@exclude_option
@var_option
@click.option(
    "--target", metavar="NAME", help="For a plugin: what templates see as `target`; agents by default."
)
@click.option(
    "--check", is_flag=True, help="Write nothing; show a diff and exit with 1 if DIR is out of date."
)
@click.option("--force", is_flag=True, help="Overwrite edited and foreign files, after saving a copy.")
@json_option
@click.pass_context
def bundle(ctx: click.Context, /, as_json: bool, **options: Any) -> None:
    """Build a pack into files that you can publish.

    PACK is the current folder by default. A pack with lint errors or a secret is refused.
    """
    result = skillgen.bundle(progress=progress_line("writing"), **options)
    print_warnings(result.warnings)
    is_stale = options["check"] and not result.up_to_date
    if result.backup:
        click.echo(f"saved what was overwritten in {_shown(result.backup)}", err=True)
    if as_json:
        print_json(result, up_to_date=result.up_to_date)
    elif is_stale:
        print_diff(result.diff)
        files = count(len(result.written + result.deleted), "file")
        click.echo(f"{files} out of date: run this command without --check", err=True)
    else:
        _print_bundled(result)
    ctx.exit(1 if is_stale else 0)


def _print_bundled(result: "Bundled") -> None:
    changes = {"written": result.written, "deleted": result.deleted}
    done = ", ".join(f"{count(len(paths), 'file')} {verb}" for verb, paths in changes.items() if paths)
    place = styled(_shown(result.path), bold=True)
    click.echo(f"{place}: {count(result.skills, 'skill')}, {done or 'up to date'}")
    by_terms: dict[tuple[str, str], list[str]] = {}
    for skill in result.third_party:
        by_terms.setdefault((skill.source, skill.license or "no licence"), []).append(skill.id)
    for (source, licence), ids in by_terms.items():
        click.echo(printable(f"  from {source} ({licence}): {', '.join(ids)}"))


@click.command()
@click.argument("file", required=False, metavar="[pack.yaml|skillgen.yaml]")
def schema(file: str | None) -> None:
    """Print a JSON Schema for your editor.

    With no file, it prints both, each under its file's name.
    """
    print_json(
        skillgen.schema(file) if file else {it: skillgen.schema(it) for it in ("pack.yaml", "skillgen.yaml")}
    )
