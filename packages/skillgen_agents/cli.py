"""`skillgen search`, `serve` and `agent`. Each imports its work when it runs, to keep `--help` quick."""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from skillgen.cli.options import Command, json_option
from skillgen.cli.printing import print_json, print_warnings, printable
from skillgen.errors import Problem, fault, slashed

if TYPE_CHECKING:
    from skillgen_agents.agent.spec import Plan
    from skillgen_agents.live import LiveCatalog


def skill_sources(command: Command) -> Command:
    """Adds the `folders` and `packs` parameters."""
    about = "Take skills from this pack, resolved in memory. Repeatable."
    command = click.option("--pack", "packs", multiple=True, metavar="SOURCE", help=about)(command)
    return click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path())(command)


def open_skills(folders: Sequence[str], packs: Sequence[str]) -> "LiveCatalog":
    """One broken skill is a warning here, so that it hides no other."""
    from skillgen_agents.catalog import Catalog
    from skillgen_agents.live import LiveCatalog, emitted_folders

    fixed, start = Catalog.from_packs(packs) if packs else Catalog.from_records([]), os.getcwd()
    skills = LiveCatalog(lambda: folders if folders or packs else emitted_folders(start), fixed, _warn)
    if not skills.latest:
        cause = f"no skills in {', '.join([*folders, *packs]) or 'this project'}"
        raise fault(None, None, cause, "run `skillgen emit`, or give a folder of skills or --pack")
    return skills


def _warn(problem: Problem) -> None:
    print_warnings([problem])


@click.command()
@click.argument("query")
@skill_sources
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="Most results.")
@json_option
def search(query: str, folders: tuple[str, ...], packs: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find skills for a task, as a model would.

    Searches the project's emitted skills, unless given folders or packs. Quote a query of several words.
    """
    from skillgen_agents.loader import summary

    if strays := [word for word in folders if word.isalnum() and not os.path.exists(word)]:
        fix = f'if it is part of the query, use quotes: skillgen search "{" ".join([query, *strays])}"'
        raise fault(strays[0], None, "not a folder", fix)
    found = open_skills(folders, packs).latest.search(query, limit)
    if as_json:
        keys = ("name", "description", "triggers", "source", "path")
        print_json({"skills": [{key: getattr(entry, key) for key in keys} for entry in found]})
    elif not found:
        click.echo("No skill matches.", err=True)
    else:
        width = max(len(entry.name) for entry in found)
        for entry in found:
            click.echo(f"{entry.name:{width}}  {printable(summary(entry, 100))}")


@click.command()
@skill_sources
def serve(folders: tuple[str, ...], packs: tuple[str, ...]) -> None:
    """Offer skills to an MCP client over stdio.

    Serves the project's emitted skills, unless given folders or packs.
    """
    from skillgen_agents.mcp_server import build_server, serve_stdio

    skills = open_skills(folders, packs)
    click.echo(f"Serving skills over MCP on stdio: {len(skills.latest.offered):,} on offer.", err=True)
    serve_stdio(build_server(skills.current))


@click.group()
def agent() -> None:
    """Check or run an agent that has skills as tools."""


@agent.command()
@click.argument("file")
@json_option
def check(file: str, as_json: bool) -> None:
    """Validate an agent file and its skills. Needs no SDK and runs none of its code."""
    plan = _plan(file)
    spec = plan.spec
    skills = {skill.name: list(skill.allowed_tools) for skill in plan.skills}
    if as_json:
        result = {
            "name": spec.name,
            "backend": spec.backend,
            "model": spec.model,
            "tools": [tool.name for tool in spec.tools],
            "skills": skills,
            "claude_skills": plan.claude.folders,
            "subagents": plan.claude.preloads,
            "warnings": plan.warnings,
        }
        print_json(result)
        return
    click.echo(printable(f"{spec.name} is valid: {spec.backend}, {spec.model or 'default model'}"))
    for tool in spec.tools:
        if tool.name in skills:
            click.echo(f"  skill {tool.name}, with {', '.join(skills[tool.name]) or 'no tools'}")
        else:
            click.echo(f"  function {tool.name}")
    for name, folder in plan.claude.folders.items():
        click.echo(f"  Claude skill {name}, from {slashed(folder)}")
    for name, preloads in plan.claude.preloads.items():
        click.echo(f"  sub-agent {name}, preloading {', '.join(preloads) or 'nothing'}")


@agent.command()
@click.argument("file")
@click.argument("prompt")
@click.option("--model", metavar="NAME", help="Use this model instead of the file's.")
@click.option("--verbose", is_flag=True, help="Show the SDK's log.")
def run(file: str, prompt: str, model: str | None, verbose: bool) -> None:
    """Send the agent one prompt and print its answer."""
    from skillgen_agents.agent.build import run_turn

    if not prompt.strip():
        raise click.BadParameter("it is empty", param_hint="PROMPT")
    plan = _plan(file)
    # SDKs log a traceback for each failure that they also raise, and warn of their experimental features.
    logging.basicConfig(level=logging.INFO, handlers=None if verbose else [logging.NullHandler()])
    logging.captureWarnings(True)
    # What a function prints is not part of the answer.
    with redirect_stdout(sys.stderr):
        answer = run_turn(plan, prompt, model)
    click.echo(printable(answer))


def _plan(file: str) -> "Plan":
    from skillgen_agents.agent.load import read_spec, validate

    plan = validate(read_spec(file))
    print_warnings(plan.warnings)
    return plan
