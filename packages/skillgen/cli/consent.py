"""Shows a remote pack's powers, and asks for a yes."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from skillgen.cli.printing import printable, styled

if TYPE_CHECKING:
    from skillgen.model.powers import Ask, Grant

_LEGEND = "Tools run without asking; commands run when the skill loads; hooks run on the agent's events."


def asker() -> "Ask | None":
    """None when there is no terminal to ask on: what is piped in is never taken for a yes."""
    return _ask if all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)) else None


def _ask(grants: "Sequence[Grant]") -> bool:
    _print_grants(grants, "{} asks for these powers:")
    click.echo(_LEGEND, err=True)
    return click.confirm("Accept them?", err=True)


def print_accepted(grants: "Sequence[Grant]") -> None:
    _print_grants(grants, "accepted these powers of {}:")


def _print_grants(grants: "Sequence[Grant]", heading: str) -> None:
    for source in dict.fromkeys(grant.source for grant in grants):
        lines = [f"    {grant.skill}: {grant.power}" for grant in grants if grant.source == source]
        click.echo("\n".join([styled(heading.format(printable(source)), bold=True), *lines]), err=True)
