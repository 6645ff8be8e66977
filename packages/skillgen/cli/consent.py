"""Shows a remote pack's powers, and asks for a yes."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from skillgen.cli.printing import print_diff, printable, styled
from skillgen.errors import SkillgenError

if TYPE_CHECKING:
    from skillgen.model.powers import Ask, Grant

_MEANINGS = {
    "hook": "hooks run on the agent's events",
    "server": "servers are started or installed for the agent",
    "plugin": "a plugin can start hooks and servers",
    "grant": "grants lift the agent's questions",
    "tool": "tools run without asking",
    "command": "commands run when the skill loads",
    "attachment": "attachments are sent to the model",
    "file": "files are named by another power",
    "script": "scripts run when the agent chooses",
}


def asker() -> "Ask | None":
    """With no terminal there is nobody to ask: what is piped in is never taken for a yes."""
    if all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        return _ask
    return _show_and_refuse if _is_given("diff") else None


def print_accepted(grants: "Sequence[Grant]") -> None:
    if _is_given("diff"):
        _print_diffs(grants)
    _print_grants(grants, "accepted these powers of {}:")


def _ask(grants: "Sequence[Grant]") -> bool:
    kinds = {grant.power.partition(" ")[0] for grant in grants}
    legend = "; ".join(meaning for kind, meaning in _MEANINGS.items() if kind in kinds)
    choices = "[y/N, or d to see the files]" if any(grant.diff for grant in grants) else "[y/N]"
    answer = "d" if _is_given("diff") else None
    while answer not in ("y", "yes", "n", "no", ""):
        if answer in ("d", "diff"):
            _print_diffs(grants)
        _print_grants(grants, "{} asks for these powers:")
        click.echo(f"{legend[:1].upper()}{legend[1:]}.", err=True)
        answer = click.prompt(f"Accept them? {choices}", "", show_default=False, err=True).strip().lower()
    return answer in ("y", "yes")


def _show_and_refuse(grants: "Sequence[Grant]") -> bool:
    from attrs import evolve

    from skillgen.trust.question import listed

    _print_diffs(grants)
    # Without their diffs, the error does not offer --diff again.
    raise SkillgenError(*listed(evolve(grant, diff="") for grant in grants))


def _is_given(flag: str) -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(flag))


def _print_diffs(grants: "Sequence[Grant]") -> None:
    """With --json they are left to stderr, so that stdout stays one document."""
    if diff := "".join(dict.fromkeys(grant.diff for grant in grants)):
        if _is_given("json"):
            click.echo(printable(diff), err=True, nl=False)
        else:
            print_diff(diff)


def _print_grants(grants: "Sequence[Grant]", heading: str) -> None:
    if not grants:
        return
    from skillgen.trust.question import by_source, skill_lines

    for source, own in by_source(grants).items():
        click.echo(styled(heading.format(printable(source)), bold=True) + skill_lines(own), err=True)
