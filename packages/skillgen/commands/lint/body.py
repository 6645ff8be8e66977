"""The rules for a body's text. They read the source, so that a finding has the author's own line number."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from urllib.parse import unquote

from skillgen.commands.lint.rules import Hit
from skillgen.model.powers import Power

_PLACEHOLDER = re.compile(r"\$(?<!\\\$)[0-9](?!\w)")
_NEVER_AN_ARGUMENT = re.compile(r"\$(?<!\\\$)[0-9](?=[.,][0-9])")
_MAYBE_A_LINK = re.compile(r"\](?:\(|:)\s*+(<[^<>\n]*+|[^\s)\]]++)")
# A URL, an anchor, an absolute path, or something for the reader to fill in.
_NOT_A_FILE = re.compile(r"\A(?:[a-zA-Z][\w+.-]*:|[#/~]|www\.)|[{}<>$*\[]|\.\.\.")
_ON_LOAD = {
    "command": (
        "inline-command",
        "Claude Code runs this command when the skill loads",
        "if that is not meant, part the exclamation mark from the backticks with a space",
    ),
    "attachment": (
        "attachment",
        'Claude Code sends the file after "@" to the model when the skill loads',
        "if that is not meant, put it in backticks",
    ),
    "unclear": (
        "ambiguous-frontmatter",
        "agents read this frontmatter in different ways, so skillgen refuses the skill from a remote source",
        "quote each value, and keep it on one line",
    ),
}


def argument_placeholders(body: str, first_line: int, takes_arguments: bool) -> Iterator[Hit]:
    if found := (_NEVER_AN_ARGUMENT if takes_arguments else _PLACEHOLDER).search(body):
        yield Hit(
            "argument-placeholder",
            first_line + body.count("\n", 0, found.start()),
            f"Claude Code replaces {found[0]} with an argument when the skill is given some",
            f'write \\{found[0]} wherever it is text, or add "argument-hint" if it is an argument',
        )


def on_load(powers: Iterable[Power]) -> Iterator[tuple[str, Hit]]:
    """The first of each kind in each file, with that file's path in the skill."""
    first: dict[tuple[str, str], Power] = {}
    for power in sorted(powers, key=lambda power: power.line or 0):
        if power.kind in _ON_LOAD:
            first.setdefault((power.path, power.kind), power)
    for power in first.values():
        rule, message, fix = _ON_LOAD[power.kind]
        yield power.path, Hit(rule, power.line, message, fix)


def broken_links(body: str, first_line: int, exists: Callable[[str], bool]) -> Iterator[Hit]:
    @cache
    def is_broken(target: str) -> bool:
        path = re.split("[#?]", target := unquote(target), maxsplit=1)[0]
        return ("." in path or "/" in path) and not _NOT_A_FILE.search(target) and not exists(path)

    suspects = [it for it in _MAYBE_A_LINK.finditer(body) if is_broken(it[1].removeprefix("<"))]
    if not suspects:
        return
    # Parsing costs more than all other rules together, so it waits for a suspect.
    from skillgen.commands.lint.links import links

    broken: dict[str, int] = {}
    for line, target in links(body, [it.start() for it in suspects]):
        if is_broken(target):
            broken.setdefault(unquote(target).partition("#")[0], first_line + line)
    for target, line in broken.items():
        message = f'the link to "{target}" leads nowhere'
        yield Hit("broken-link", line, message, "add the file, or correct the link")
