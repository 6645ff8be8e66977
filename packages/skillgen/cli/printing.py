"""How results, problems and questions reach the user. click drops the colour off a terminal."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from skillgen.errors import Problem, SkillgenError, first_few

if TYPE_CHECKING:
    from skillgen.model.output import Ask, Grant

_PATH_KEYS = ("path", "paths", "folder", "user_folder", "backup")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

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


def styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **style)


def printable(text: str) -> str:
    """Text from a pack, with what a reader cannot see and what could command a terminal spelled out."""
    if not text.isascii():
        from skillgen.files.invisible import spelled_out

        text = spelled_out(text)
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(value: Any, **more: Any) -> None:
    """`more` are further keys, for a record or a mapping."""
    import json

    import cattrs

    converter = cattrs.Converter()
    converter.register_unstructure_hook(Problem, Problem._asdict)
    plain = converter.unstructure(value)
    if os.sep != "/":
        plain = _with_slashes(plain)
    click.echo(json.dumps(more | plain if more else plain, indent=2))


def _with_slashes(value: Any, key: str = "") -> Any:
    """A program that reads our JSON gets the same paths on every system."""
    if isinstance(value, dict):
        return {name: _with_slashes(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_slashes(item, key) for item in value]
    return value.replace(os.sep, "/") if isinstance(value, str) and key in _PATH_KEYS else value


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], alignments: str) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    pattern = "  ".join(
        f"{{:{alignment}{width}}}" for alignment, width in zip(alignments, widths, strict=True)
    )
    click.echo(styled(pattern.format(*header).rstrip(), bold=True))
    click.echo(printable("\n".join(pattern.format(*row).rstrip() for row in rows)))


def print_diff(diff: str) -> None:
    lines = printable(diff).split("\n")[:-1]
    click.echo("\n".join(styled(line, fg=_DIFF_COLOURS.get(line[:1])) for line in lines))


def print_warnings(warnings: Iterable[Problem]) -> None:
    if lines := [f"{styled('warning:', fg='yellow')} {printable(str(warning))}" for warning in warnings]:
        click.echo("\n".join(lines), err=True)


def print_error(error: SkillgenError, as_json: bool) -> None:
    click.echo(printable(str(error)), err=True)
    if as_json:
        print_json({"errors": error.problems})


def progress_line(label: str) -> Callable[[int, int], None] | None:
    """A counter on the terminal, which appears only once a job has taken half a second."""
    if not sys.stderr.isatty():
        return None
    due, shown = time.monotonic() + 0.5, False

    def show(done: int, total: int) -> None:
        nonlocal due, shown
        if done == total and shown:
            click.echo("\r\x1b[K", err=True, nl=False)
        elif done < total and time.monotonic() > due:
            due, shown = time.monotonic() + 0.1, True
            click.echo(f"\r{label} {done:,} of {total:,}", err=True, nl=False)

    return show


def fetching_line() -> Callable[[Sequence[str]], None] | None:
    """A line on the terminal that names the sources that are being waited for."""
    if not (sys.stderr and sys.stderr.isatty()):
        return None
    last = ""

    def show(sources: Sequence[str]) -> None:
        nonlocal last
        line = printable(f"fetching {first_few(sources, 2)}") if sources else ""
        if line != last:
            last, width = line, os.get_terminal_size(sys.stderr.fileno()).columns or 80
            click.echo(f"\r\x1b[K{line[: width - 1]}", err=True, nl=False)

    return show


def asker() -> "Ask | None":
    """With no terminal there is nobody to ask: what is piped in is never taken for a yes."""
    if all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        return _ask
    return _show_and_refuse if _is_given("diff") else None


def print_accepted(grants: "Sequence[Grant]", yes: bool) -> None:
    """Without --yes, the user has been shown all but those of trusted packs."""
    grants = [it for it in grants if yes or it.trusted]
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

    from skillgen.trust.consent import listed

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
    from skillgen.trust.consent import by_source, skill_lines

    for source, own in by_source(grants).items():
        click.echo(
            styled(heading.format(printable(source)), bold=True) + printable(skill_lines(own)), err=True
        )
