"""Takes the prose and the quoted strings out of a template. What is left, its shape, is compiled only once.

Compiling costs about a hundred times what rendering does, and many blocks differ in nothing but that text.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from skillgen.model.pack import TAG
from skillgen.templating.budget import TOKENS, too_many_tokens

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_STRINGS = re.compile(rf"(?:{_STRING})(?:\s*+(?:{_STRING}))*+", re.DOTALL)
"""Jinja joins strings that follow each other, as Python does."""
_TOKEN = re.compile(
    r"\{%[-+]?\s*raw\s*(?:-%\}\s*+|%\})(?P<raw>.*?)\{%(?P<end_of_raw>[-+]?)\s*endraw\s*[-+]?%\}"
    r"|(?P<comment>\{#.*?#\})"
    r"|\{\{(?:[^'\"{}]++|" + _STRING + r")*+\}\}"
    r"|\{%[-+]?\s*(?!raw\b|autoescape\b)(?P<word>\w++)(?:[^'\"{}%]++|%(?!\})|" + _STRING + r")*+%\}",
    re.DOTALL,
)
_SIGNS = re.compile(r"\A(\{%)- | -(%\})\Z")
_KEPT_SHAPES = 512
# The statements that leave no name behind them, and how each changes the depth of nesting.
_DEPTHS = {"": 0, "include": 0, "elif": 0, "else": 0, "if": 1, "for": 1, "endif": -1, "endfor": -1}


class Tag(NamedTuple):
    text: str
    word: str
    """The first word of a statement; empty for `{{ }}`."""
    start: int
    """Where it stands in the source."""


class Part(NamedTuple):
    """Jinja that can be rendered by itself."""

    shape: str
    """The tags, each starting a line. A number stands for each entry of `prose`, and a quoted number for each
    entry of `strings`."""
    prose: tuple[str, ...] | None = None
    """None if `shape` is the source as it was typed."""
    strings: tuple[str, ...] = ()
    tags: Sequence[Tag] = ()

    @property
    def code(self) -> tuple[str, tuple[str, ...]]:
        """Parts with equal code differ at most in their prose."""
        return self.shape, self.strings

    def value_of(self, constant: Any) -> Any:
        """What a constant in the parsed shape stands for."""
        return self.strings[int(constant)] if self.strings and isinstance(constant, str) else constant

    def line_in(self, source: str, line_in_shape: int) -> int:
        if not self.tags:
            return line_in_shape
        first_line = 2
        for tag in self.tags:
            last_line = first_line + tag.text.count("\n")
            if line_in_shape <= last_line or tag is self.tags[-1]:
                break
            first_line = last_line + 1
        return source.count("\n", 0, tag.start) + 1 + max(min(line_in_shape, last_line) - first_line, 0)


def cut(source: str, whole: bool) -> list[str | Part]:
    """Plain text and parts, in order. Unless `whole`, blocks that cannot affect each other stand apart."""
    if not (found := _tags_and_prose(source)):
        return [Part(source)]
    tags, prose = found
    blocks = None if whole else _top_level_blocks(tags)
    try:
        if blocks is None:
            return [_part(tags, prose)]
        pieces: list[str | Part] = [prose[0]]
        for start, end in blocks:
            pieces += _part(tags[start:end], ["", *prose[start + 1 : end], ""]), prose[end]
        return pieces
    except UnicodeDecodeError:
        # A string has a faulty escape, which Jinja will report with its line.
        return [Part(source)]


def _tags_and_prose(source: str) -> tuple[list[Tag], list[str]] | None:
    """There is prose before, between and after the tags. Raw text is prose, and comments are dropped.

    None where it takes Jinja's own lexer to tell, as for braces inside a tag, or a tag that is not closed.
    """
    tags: list[Tag] = []
    prose: list[list[str]] = [[]]
    position, strips_next = 0, False
    while opening := TAG.search(source, position):
        if not (token := _TOKEN.match(source, opening.start())):
            return None
        typed, text = token[0], source[position : token.start()]
        text = text.lstrip() if strips_next else text
        prose[-1].append(text.rstrip() if typed[2] == "-" else text)
        if token["raw"] is not None:
            prose[-1].append(token["raw"].rstrip() if token["end_of_raw"] == "-" else token["raw"])
        elif not token["comment"]:
            tags.append(Tag(typed, token["word"] or "", token.start()))
            prose.append([])
            # Each part is compiled alone, so the compiler never sees the total. A tag has 3 tokens or more.
            if 3 * len(tags) > TOKENS:
                raise too_many_tokens()
        position, strips_next = token.end(), typed[3:-2].endswith("-")
    prose[-1].append(source[position:].lstrip() if strips_next else source[position:])
    return tags, list(map("".join, prose))


def _top_level_blocks(tags: Sequence[Tag]) -> list[tuple[int, int]] | None:
    """Their ranges in `tags`. None if one may set a name for another, or if they do not nest properly."""
    blocks, start, depth = [], 0, 0
    for end, tag in enumerate(tags, 1):
        if tag.word not in _DEPTHS or (depth := depth + _DEPTHS[tag.word]) < 0:
            return None
        if not depth:
            blocks.append((start, end))
            start = end
    return None if depth else blocks


def _part(tags: Sequence[Tag], prose: Sequence[str]) -> Part:
    shape, strings = _shape_and_strings(tuple([tag.text for tag in tags]), tuple(map(bool, prose)))
    return Part(shape, tuple(prose), strings, tags)


@lru_cache(_KEPT_SHAPES)
def _shape_and_strings(tags: tuple[str, ...], has_prose: tuple[bool, ...]) -> tuple[str, tuple[str, ...]]:
    strings: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        strings.append("".join(map(_value_of, re.findall(_STRING, found[0], re.DOTALL))))
        return f'"{len(strings) - 1}"' + "\n" * found[0].count("\n")

    lines = [f"{number}\n" if is_there else "\n" for number, is_there in enumerate(has_prose)]
    # The prose is stripped already, so `{%- if x %}` can have the shape of `{% if x %}`.
    plain = [_SIGNS.sub(r"\1 \2", tag) for tag in tags]
    shape = "".join(line + tag for line, tag in zip(lines, [*plain, ""], strict=True))
    return _STRINGS.sub(numbered, shape), tuple(strings)


def _value_of(quoted: str) -> str:
    """Jinja reads escapes as Python does."""
    return quoted[1:-1].encode("ascii", "backslashreplace").decode("unicode-escape")
