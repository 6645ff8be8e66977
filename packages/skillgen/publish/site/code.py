"""An author's text and code as HTML that shows all of it, and does nothing else."""

import posixpath
import re
from functools import cache, lru_cache
from html import escape

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, _TokenType

from skillgen.files.invisible import invisible_runs, label
from skillgen.limits import KIB

# Control characters and line separators, which a browser draws as nothing or as a space.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]+")

# Longer code, and minified code, stays plain: lexers are slow, some of them very slow on long lines.
HIGHLIGHTED_CHARS = 64 * KIB
_LONGEST_LINE = 2000
# Many skills may carry one file. Its pages are made one after another, so few results need be kept.
RECENT_FILES = 4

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
_COLOURED = re.compile(rb'<span class="[a-z]">(.*?)</span>')
_INTERPRETER = re.compile(r"#! ?\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_OTHER_NAMES = {"node": "javascript", "jsonc": "json"}


def shown(text: str) -> str:
    """For the content of an element, not an attribute. A mark takes the place of each invisible run."""
    if text.isascii() and not _CONTROLS.search(text):
        return escape(text, quote=False)
    parts, position = [], 0
    for run in sorted([*invisible_runs(text), *_CONTROLS.finditer(text)], key=re.Match.span):
        if run.end() > position:
            start = max(run.start(), position)
            parts += [escape(text[position:start], quote=False), _mark(text[start : run.end()])]
            position = run.end()
    return "".join([*parts, escape(text[position:], quote=False)])


def _mark(run: str) -> str:
    return f'<mark title="Invisible in the file, but read by a model">{escape(label(run))}</mark>'


# A pack with a skill for each framework repeats most of its samples.
@lru_cache(4096)
def highlighted(code: str, language: str) -> Markup:
    """`language` is a name or a file suffix; code in an unknown one stays plain."""
    return Markup(_html(code.removesuffix("\n"), language))


@lru_cache(RECENT_FILES)
def numbered(code: str, language: str) -> Markup:
    """With each line in an element of its own, which a link can name as `#L12`."""
    lines = enumerate(_html(code.removesuffix("\n"), language).split("\n"), 1)
    return Markup("".join(f'<span id="L{number}">{line}\n</span>' for number, line in lines))


def language_of(path: str, text: str) -> str:
    """By the file's suffix; without one, by its `#!` line or a name such as Makefile."""
    name, suffix = posixpath.splitext(posixpath.basename(path))
    interpreter = _INTERPRETER.match(text[:200])
    return suffix[1:] or (interpreter[1] if interpreter else name)


def without_colours(page: bytes) -> bytes:
    """A page as it would be if no code were highlighted."""
    return _COLOURED.sub(rb"\1", page)


def _html(code: str, language: str) -> str:
    """No element runs past the end of a line."""
    name = _lexer_names().get(language.lower())
    if not name or len(code) > HIGHLIGHTED_CHARS or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return shown(code)
    runs: list[tuple[str, list[str]]] = [("", [])]
    # Lexers expect a final newline.
    for _, kind, text in _lexer(name).get_tokens_unprocessed(code + "\n"):
        if (style := _class_of(kind)) != runs[-1][0]:
            runs.append((style, []))
        runs[-1][1].append(text)
    texts = ["".join(tokens) for _, tokens in runs]
    # A reader must see what the model will, so colour is given up if a lexer drops or changes anything.
    if "".join(texts) != code + "\n":
        return shown(code)
    return "".join(_coloured(shown(text), style) for text, (style, _) in zip(texts, runs, strict=True))[:-1]


def _coloured(html: str, style: str) -> str:
    if not style:
        return html
    return "\n".join([line and f'<span class="{style}">{line}</span>' for line in html.split("\n")])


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
