"""Finds the links of a body with a CommonMark parser, so that an example in code is no link."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")
_PARAGRAPH_CHARS = 20_000
_SECTION_START = re.compile(r"(?m)^(?=#{1,6} )")
_FENCE = re.compile(r"(?m)^(?: {0,3}|[-*] |[0-9]\. )(`{3,}+|~{3,}+)([^`\n]*+)$")


def links(body: str, near: list[int]) -> Iterator[tuple[int, str]]:
    """The links in each section that holds one of the sorted positions: lines above, and target."""
    line = end = 0
    for section in _sections(body):
        start, end = end, end + len(section)
        if bisect_left(near, start) < bisect_left(near, end):
            yield from ((line + above, target) for above, target in _parsed_links(section))
        line += section.count("\n")


def _sections(body: str) -> Iterator[str]:
    """Cut at each heading outside a fence. No block goes on past one, so a section can be parsed alone."""
    parts, fence = [], ""
    for part in _SECTION_START.split(body):
        parts.append(part)
        for marks, label in _FENCE.findall(part):
            if not fence:
                fence = marks
            elif marks.startswith(fence) and not label.strip():
                fence = ""
        if not fence:
            yield "".join(parts)
            parts = []
    yield "".join(parts)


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
