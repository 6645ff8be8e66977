"""The rules for a body's text. They read the source, so that a finding has the author's own line number."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from urllib.parse import unquote

from skillgen.commands.lint.rules import Hit

_PLACEHOLDER = re.compile(r"\$(?<!\\\$)[0-9](?!\w)")
_NEVER_AN_ARGUMENT = re.compile(r"\$(?<!\\\$)[0-9](?=[.,][0-9])")
_INLINE_COMMAND = re.compile(r"!(?<!\S!)`[^`\n]+`")
_MAYBE_A_LINK = re.compile(r"\](?:\(|:)\s*+(<[^<>\n]*+|[^\s)\]]++)")
# A URL, an anchor, an absolute path, or something for the reader to fill in.
_NOT_A_FILE = re.compile(r"\A(?:[a-zA-Z][\w+.-]*:|[#/~]|www\.)|[{}<>$*\[]|\.\.\.")


def placeholders(body: str, first_line: int, takes_arguments: bool) -> Iterator[Hit]:
    if found := (_NEVER_AN_ARGUMENT if takes_arguments else _PLACEHOLDER).search(body):
        yield Hit(
            "argument-placeholder",
            first_line + body.count("\n", 0, found.start()),
            f"Claude Code replaces {found[0]} with an argument when the skill is given some",
            f'write \\{found[0]} wherever it is text, or add "argument-hint" if it is an argument',
        )


def inline_commands(body: str, first_line: int) -> Iterator[Hit]:
    if found := _INLINE_COMMAND.search(body):
        line = first_line + body.count("\n", 0, found.start())
        message = "Claude Code runs a backticked command after an exclamation mark when the skill loads"
        yield Hit("inline-command", line, message, "if that is not meant, put a space after the mark")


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
