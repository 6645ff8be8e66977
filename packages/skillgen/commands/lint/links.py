"""Finds the links of a body with a CommonMark parser, so that an example in code is no link."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from skillgen.markdown.fences import fence_around, fences

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")
_PARAGRAPH_CHARS = 20_000
_SECTION_START = re.compile(r"(?m)^(?=#{1,6} )")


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
