"""The rules for a body's text. They read the source, so that a finding has the author's own line number."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from skillgen.linting.rules import Hit
from skillgen.markdown.text import fence_around, fences
from skillgen.model.output import Power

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

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")
_PARAGRAPH_CHARS = 20_000
_SECTION_START = re.compile(r"(?m)^(?=#{1,6} )")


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

    broken: dict[str, int] = {}
    for line, target in links(body, [it.start() for it in suspects]):
        if is_broken(target):
            broken.setdefault(unquote(target).partition("#")[0], first_line + line)
    for target, line in broken.items():
        message = f'the link to "{target}" leads nowhere'
        yield Hit("broken-link", line, message, "add the file, or correct the link")


def links(body: str, near: list[int]) -> Iterator[tuple[int, str]]:
    """The links in each section that holds one of the sorted positions: lines above, and target."""
    line, code = 0, fences(body)
    # No block goes on past a heading, so a section can be parsed alone.
    cuts = [it.start() for it in _SECTION_START.finditer(body) if not fence_around(code, it.start())]
    for start, end in pairwise([0, *cuts, len(body)]):
        if bisect_left(near, start) < bisect_left(near, end):
            yield from ((line + above, target) for above, target in _parsed_links(body[start:end]))
        line += body.count("\n", start, end)


def _parsed_links(text: str) -> Iterator[tuple[int, str]]:
    environment: dict[str, Any] = {}
    for block in _BLOCKS.parse(text, environment):
        if block.type != "inline" or not block.map or "](" not in block.content:
            continue
        content, line, position = block.content[:_PARAGRAPH_CHARS], block.map[0], 0
        for token in _INLINE.parseInline(content)[0].children or ():
            if target := str(token.attrs.get("href") or token.attrs.get("src") or ""):
                found = max(content.find(unquote(target), position), position)
                line, position = line + content.count("\n", position, found), found
                yield line, target
    for label, definition in environment.get("references", {}).items():
        if not label.startswith("^"):  # A footnote.
            yield definition["map"][0], definition["href"]
