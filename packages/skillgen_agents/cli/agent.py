"""`skillgen agent`: check an agent file, or run it for one turn."""

from typing import TYPE_CHECKING

import click

from skillgen.cli.options import json_option
from skillgen.cli.printing import print_json, print_warnings, printable
from skillgen.errors import slashed

if TYPE_CHECKING:
    from skillgen_agents.agent.plan import Plan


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
    import logging
    import sys
    from contextlib import redirect_stdout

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
    from skillgen_agents.agent.reader import read_spec
    from skillgen_agents.agent.validation import validate

    plan = validate(read_spec(file))
    print_warnings(plan.warnings)
    return plan
