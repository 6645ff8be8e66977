"""Names the typing and pasting mistakes that a YAML parser misreads, or reports in unhelpful words."""

import re
from collections.abc import Iterator
from typing import Any

from skillgen.errors import Problem, SkillgenError
from skillgen.yaml.quote_value import PROSE_KEYS
from skillgen.yaml.reader import Map, Plain

_HASH = re.compile(r"[ \t]+#\S")
_WRAPPED_HASH = re.compile(r"(?:[ \t]*+\n)++( ++)#[^\s#]")
_PASTED = [
    (
        r"(?m)^ *(?:- +)?(?:[\w.-]+:|-)?\u00a0",
        "a no-break space (U+00A0) stands where YAML needs a space",
        "retype it",
    ),
    (r"(?m)^[a-z][\w-]*:[^\s/]", "there is no space after the colon", "add one"),
    (
        r"(?m)^ *\{%",
        "Jinja can fill in a field's value, but cannot add or drop a field",
        'move it into a value, or set "layout: verbatim" in pack.yaml',
    ),
    (r"(?m)^```", "a Markdown code fence is not YAML", "remove the ``` lines"),
]


def explained(error: SkillgenError, text: str, path: str, first_line: int = 1) -> SkillgenError:
    """The error, led by any pasted character in `text` that is likely to be its real cause."""
    found = [(re.search(pattern, text), cause, fix) for pattern, cause, fix in _PASTED]
    hints = [
        Problem(path, first_line + text.count("\n", 0, at.start()), cause, fix)
        for at, cause, fix in found
        if at
    ]
    return SkillgenError(*hints, *error.problems)


def is_cut_at_hash(values: Map, key: str, text: str) -> bool:
    """Whether YAML took the `#12` of `key: Fixes #12` for a comment, on that line or on a wrapped one."""
    value, (_, start, end) = values[key], values.spans[key]
    if not isinstance(value, Plain):
        return False
    if _HASH.match(text, end):
        return True
    # Below any other key, an indented `#word` is more likely an entry that was commented out.
    if values.flow or not (key in PROSE_KEYS or " " in value):
        return False
    key_column = start - text.rfind("\n", 0, start) - 1
    # A line that was dropped stands just below the value's last line, or just below a key with no text.
    after_key = text.find(":", start) + 1
    wrapped = _WRAPPED_HASH.match(text, end) or (key in PROSE_KEYS and _WRAPPED_HASH.match(text, after_key))
    return bool(wrapped and len(wrapped[1]) > key_column)


def prose_cut_at_hash(values: Any, text: str, path: str) -> Iterator[Problem]:
    """After a value of one word, `#x` is taken for a comment. In prose it could be text, so it is refused."""
    for key in values.spans if isinstance(values, Map) else ():
        if is_cut_at_hash(values, key, text) and not _is_word_and_comment(values, key, text):
            fix = 'quote the whole value to keep it, or put a space after the "#" to make it a comment'
            yield Problem(path, values.line(key), f'"#" cuts the value of "{key}" short', fix)
        yield from prose_cut_at_hash(values[key], text, path)


def _is_word_and_comment(values: Map, key: str, text: str) -> bool:
    return bool(values[key] and " " not in values[key] and _HASH.match(text, values.spans[key][2]))
