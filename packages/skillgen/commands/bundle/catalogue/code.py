"""Highlights code with Pygments."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, _TokenType

from skillgen.commands.bundle.catalogue.text import shown
from skillgen.limits import KIB

# Longer code, and minified code, stays plain: lexers are slow, some of them very slow on long lines.
HIGHLIGHTED_CHARS = 64 * KIB
_LONGEST_LINE = 2000

# The classes of catalogue.css. The first kind that holds a token decides.
_CLASSES = [
    (Token.Comment, "c"),
    (Token.Generic.Prompt, "c"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Generic.Deleted, "k"),
    (Token.String, "s"),
    (Token.Generic.Inserted, "s"),
    (Token.Number, "n"),
    (Token.Name.Builtin, "n"),
    (Token.Name.Attribute, "n"),
    (Token.Name.Variable, "n"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Decorator, "f"),
    (Token.Name.Tag, "f"),
    (Token.Generic.Heading, "f"),
    (Token.Generic.Subheading, "f"),
]
_INTERPRETER = re.compile(r"#! ?\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_OTHER_NAMES = {"node": "javascript", "jsonc": "json"}


def highlighted(code: str, language: str) -> Markup:
    """`language` is a name or a file suffix; code in an unknown one stays plain."""
    return Markup("\n").join(_lines(code.removesuffix("\n"), language))


def numbered(code: str, language: str) -> Markup:
    """With each line in an element of its own, which a link can name as `#L12`."""
    lines = enumerate(_lines(code.removesuffix("\n"), language), 1)
    return Markup("".join(f'<span id="L{number}">{line}\n</span>' for number, line in lines))


def language_of(path: str, text: str) -> str:
    """By the file's suffix; without one, by its `#!` line or a name such as Makefile."""
    name, suffix = posixpath.splitext(posixpath.basename(path))
    interpreter = _INTERPRETER.match(text[:200])
    return suffix[1:] or (interpreter[1] if interpreter else name)


def _lines(code: str, language: str) -> list[str]:
    lines: list[list[str]] = [[]]
    for style, text in _styled(code, language):
        for index, part in enumerate(str(shown(text)).split("\n")):
            if index:
                lines.append([])
            lines[-1].append(f'<span class="{style}">{part}</span>' if style and part else part)
    return [Markup("".join(line)) for line in lines]


def _styled(code: str, language: str) -> Iterator[tuple[str, str]]:
    """Runs of text, each with its class. Together they are exactly `code`."""
    name = _lexer_names().get(language.lower())
    if name and len(code) <= HIGHLIGHTED_CHARS and max(map(len, code.split("\n"))) <= _LONGEST_LINE:
        # Lexers expect a final newline.
        tokens = _lexer(name).get_tokens_unprocessed(code + "\n")
        grouped = groupby(tokens, lambda token: _class_of(token[1]))
        runs = [(style, "".join(token[2] for token in run)) for style, run in grouped]
        runs = [run for run in runs if run[1]]
        # A reader must see what the model will, so colour is given up if a lexer drops or changes anything.
        if "".join(text for _, text in runs) == code + "\n":
            *others, (style, last) = runs
            yield from [*others, (style, last[:-1])]
            return
    yield "", code


@cache
def _class_of(kind: _TokenType) -> str:
    return next((style for parent, style in _CLASSES if kind[: len(parent)] == parent), "")


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name)


@cache
def _lexer_names() -> dict[str, str]:
    """By alias and by file suffix. Plugins are left out, so that they cannot change what is published."""
    by_alias: dict[str, str] = {}
    by_suffix: dict[str, str] = {}
    for _, aliases, patterns, _ in sorted(get_all_lexers(plugins=False)):
        if aliases:
            by_alias |= dict.fromkeys(aliases, aliases[0])
            for pattern in patterns:
                by_suffix.setdefault(pattern.removeprefix("*.").lower(), aliases[0])
    return by_suffix | by_alias | _OTHER_NAMES
