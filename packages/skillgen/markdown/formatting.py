"""Tells what a formatter such as Prettier changes from what a person means."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt

from skillgen.errors import SkillgenError
from skillgen.markdown.frontmatter import split
from skillgen.markdown.scripts import LANGUAGES, script_meaning
from skillgen.markdown.text import is_markdown
from skillgen.merge.layout import Layout
from skillgen.merge.line_diff import Lines, diff
from skillgen.yaml.reader import Plain, read_yaml
from skillgen.yaml.writer import reads_as_text

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_DATA = (*LANGUAGES, "yaml", "yml")
"""What a formatter rewrites besides Markdown, in a file or in a code fence."""


def is_only_reformatted(name: str, one: bytes, other: bytes) -> bool:
    """Whether two versions of the file of that name mean the same."""
    try:
        texts = [data.decode("utf-8-sig").replace("\r\n", "\n") for data in (one, other)]
        if is_markdown(name):
            return _meaning(texts[0]) == _meaning(texts[1])
        language = name.rpartition(".")[2].lower()
        return language in _DATA and _code(language, texts[0]) == _code(language, texts[1])
    except (SkillgenError, UnicodeDecodeError, RecursionError):
        return False


def mean_the_same(name: str, one: Lines, other: Lines) -> bool:
    return is_only_reformatted(name, *("".join(it).encode(errors="surrogateescape") for it in (one, other)))


def without_formatting(name: str, original: Lines, edited: Lines) -> Lines:
    """`edited`, with each stretch that was only reformatted spelled as in `original` again."""
    if not is_markdown(name):
        return edited
    olds, news = list(_pieces(original)), list(_pieces(edited))
    keys = [[key for key, _ in pieces] for pieces in (olds, news)]
    result: list[str] = []
    position = shift = 0
    for hunk in diff(keys[0], keys[1]):
        start = hunk.start + shift
        shift += hunk.growth
        # Wrapping a paragraph anew changes all of its lines and none of its words.
        if "".join(keys[0][hunk.start : hunk.end]) != "".join(hunk.new):
            # The blank lines around a change are the user's.
            result += original[position : _below(olds, hunk.start)]
            result += edited[_below(news, start) : _top(news, start + len(hunk.new), len(edited))]
            position = _top(olds, hunk.end, len(original))
    result += original[position:]
    return result if result != edited and mean_the_same(name, result, edited) else edited


def _below(pieces: list[tuple[str, range]], count: int) -> int:
    """The line below the first `count` pieces."""
    return pieces[count - 1][1].stop if count else 0


def _top(pieces: list[tuple[str, range]], index: int, end: int) -> int:
    return pieces[index][1].start if index < len(pieces) else end


def _pieces(lines: Lines) -> Iterator[tuple[str, range]]:
    """Each line that is not blank, and each block of code that a formatter rewrites, with what it says."""
    fences, at = Layout(lines).fences, 0
    while at < len(lines):
        line, end, fence = lines[at], at + 1, fences[at] if fences[at + 1] else None
        language = re.sub(r"^[^`~]*[`~]+\s*(\w*).*", r"\1", fence or "").lower()
        if language in (*_DATA, "md", "markdown"):
            while end < len(lines) and fences[end + 1]:
                end += 1
            yield repr(_code(language, "".join(lines[at:end]))), range(at, end)
        elif fence:
            yield line.rstrip(), range(at, end)
        elif not line.isspace():
            line = re.sub(r"^(\s*)[*+](?=\s)", r"\1-", line)
            line = re.sub(r"[-*_]{3,}(?=\s*$)|-+(?=:?\s*\|)", "-", line)
            yield re.sub(r"[\s\\]", "", line).replace("_", "*").replace("'", '"'), range(at, end)
        at = end


def _meaning(text: str, is_nested: bool = False) -> object:
    head, body, _, _ = split(text, "")
    return _yaml_values(head.values, head.text), _body_meaning(body, is_nested)


def _body_meaning(body: str, is_nested: bool) -> object:
    found: list[object] = []
    for token in _PARSER.parse(body):
        if token.type == "inline":
            found.append(_PARSER.renderer.render([token], _PARSER.options, {}).split())
            found += (it.content for it in token.children or () if it.type == "code_inline")
        elif token.type == "fence":
            language = token.info.strip().partition(" ")[0].lower()
            found.append((token.info.strip(), _code(language, token.content, is_nested)))
        else:
            # Numbers count: a user who adds a step renumbers the rest, though a browser would do that too.
            found.append((token.type, token.tag, token.attrs, token.info, _code("", token.content)))
    # An agent also reads what the parser drops, such as a link's definition or a cell too many in a table.
    rest = re.sub(r"[\s\\*_+\-=#|:;,./0'\"()`~<>]+", "", body)
    # A backslash keeps Claude Code from putting an argument in the place of $1.
    return found, rest, re.findall(r"\\?\$(?:\d|ARGUMENTS)", body)


def _code(language: str, text: str, is_nested: bool = False) -> object:
    """`is_nested` says that the text is inside a Markdown example."""
    if language in LANGUAGES:
        return script_meaning(language, text)
    if language in ("yaml", "yml"):
        return [_yaml_meaning(document) for document in re.split(r"(?m)^--- *$", text) if document.strip()]
    if language in ("md", "markdown") and not is_nested:
        try:
            return _meaning(text, is_nested=True)
        except SkillgenError:  # The example opens with a rule, or with frontmatter that is only a sketch.
            return _body_meaning(text, is_nested=True)
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _yaml_meaning(text: str) -> object:
    try:
        return _yaml_values(read_yaml(text, ""), text)
    except SkillgenError:
        lines = re.sub(r"(?<=\S) +", " ", text).replace("'", '"').split("\n")
        return [line.rstrip() for line in lines if line.strip()]


def _yaml_values(values: Any, text: str) -> object:
    """The values alone would not show the comments, nor the order of the keys."""
    return _plain(values), re.findall(r"(?<!\S)#.*\S|\w+", text)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    # Quotes count where they make text of a number or a flag, such as "3.10".
    return str(value), isinstance(value, Plain) and not reads_as_text(value)
