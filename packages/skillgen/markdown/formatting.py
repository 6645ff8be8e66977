"""Tells what a formatter such as Prettier changes from what a person means."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt

from skillgen.errors import SkillgenError
from skillgen.files.line_diff import Lines, diff
from skillgen.markdown.frontmatter import split
from skillgen.markdown.layout import Layout
from skillgen.markdown.text import is_markdown
from skillgen.yaml.reader import read_yaml

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SCRIPTS = ("js", "mjs", "cjs", "jsx", "javascript", "ts", "tsx", "typescript", "json", "jsonc", "json5")
_REFORMATTED = (*_SCRIPTS, "css", "scss", "less", "graphql", "html", "vue")
"""Languages in which spaces, the kind of quote and closing punctuation are a formatter's to choose."""
# A trailing comma, the slash of <br/>, the parentheses of `(x) =>`, and the last zeros of 0.50.
_OPTIONAL = r",(?=[)\]}]|/[/*])|/(?=>)|\((\w+)\)(?==>)|(\.\d+?)0+\b"
_STRING = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""


def is_only_reformatted(name: str, one: bytes, other: bytes) -> bool:
    """Whether two versions of the file of that name mean the same."""
    try:
        texts = [data.decode("utf-8-sig").replace("\r\n", "\n") for data in (one, other)]
        if is_markdown(name):
            return bool(_meaning(texts[0]) == _meaning(texts[1]))
        language = name.rpartition(".")[2].lower()
        return language in (*_REFORMATTED, "yaml", "yml") and _code(language, texts[0]) == _code(
            language, texts[1]
        )
    except (SkillgenError, UnicodeDecodeError, RecursionError):
        return False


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
    encoded = ("".join(lines).encode(errors="surrogateescape") for lines in (result, edited))
    return result if result != edited and is_only_reformatted(name, *encoded) else edited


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
        if language in (*_REFORMATTED, "yaml", "yml", "md", "markdown"):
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


def _meaning(text: str, depth: int = 0) -> Any:
    head, body, _, _ = split(text, "")
    found: list[Any] = [_plain(head.values), re.findall(r"(?<!\S)#.*\w", head.text)]
    for token in _PARSER.parse(body):
        if token.type == "inline":
            found.append(" ".join(_PARSER.renderer.render([token], _PARSER.options, {}).split()))
        elif token.type == "fence":
            language = token.info.strip().partition(" ")[0].lower()
            found.append((token.info.strip(), _code(language, token.content, depth)))
        else:
            # Numbers count: a user who adds a step renumbers the rest, though a browser would do that too.
            found.append((token.type, token.tag, token.attrs, token.info, token.content.split()))
    # An agent also reads what the parser drops, such as a link's definition or a cell too many in a table.
    return found, re.sub(r"[\s\\*_+\-=#|:;,./0'\"()`~<>]+", "", body)


def _code(language: str, text: str, depth: int = 0) -> Any:
    try:
        if language in ("yaml", "yml"):
            return _plain(read_yaml(text, "")), [it.strip() for it in re.findall(r"(?<!\S)#.*", text)]
        if language in ("md", "markdown") and not depth:
            return _meaning(text, 1)
    except SkillgenError:
        pass
    if language in ("yaml", "yml"):
        return re.sub(r"(?<=\S) +", " ", text).replace("'", '"').split("\n")
    if language not in _REFORMATTED:
        return [line.rstrip() for line in text.rstrip().split("\n")]
    parts = re.split(_STRING, text)
    parts[::2] = (re.sub(r"[\s;]+", "", code) for code in parts[::2])
    parts[::2] = (re.sub(_OPTIONAL, r"\1\2", code) for code in parts[::2])
    parts[1::2] = (re.sub(r"\\(['\"])", r"\1", string[1:-1]) for string in parts[1::2])
    return parts


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else str(value).strip()
