"""Finds the links of a body with a CommonMark parser, so that an example in code is no link."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")


def links(body: str) -> Iterator[tuple[int, str]]:
    """The target of each link, picture and link definition, with the number of lines above it."""
    environment: dict[str, Any] = {}
    for block in _BLOCKS.parse(body, environment):
        if block.type != "inline" or not block.map or "](" not in block.content:
            continue
        line, position = block.map[0], 0
        for token in _INLINE.parseInline(block.content)[0].children or ():
            if target := str(token.attrs.get("href") or token.attrs.get("src") or ""):
                found = max(block.content.find(unquote(target), position, position + 10_000), position)
                line, position = line + block.content.count("\n", position, found), found
                yield line, target
    for label, definition in environment.get("references", {}).items():
        if not label.startswith("^"):  # A footnote.
            yield definition["map"][0], definition["href"]
