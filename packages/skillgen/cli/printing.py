"""How results and problems reach the user. click drops the colour when the stream is not a terminal."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import click

from skillgen.errors import Problem, SkillgenError

_PATH_KEYS = ("path", "paths", "folder", "user_folder", "backup")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **style)


def printable(text: str) -> str:
    """Text from a pack, with the control characters that could command a terminal spelled out."""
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
