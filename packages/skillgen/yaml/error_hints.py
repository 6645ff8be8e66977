"""Names the slips in typed or pasted YAML that its parser misreads, or reports in words that help nobody."""

import re
from collections.abc import Iterator
from typing import Any

from skillgen.errors import Problem, SkillgenError
from skillgen.yaml.reader import Map, Plain

_HASH = re.compile(r"[ \t]+#\S")
_PASTED = [
    (
        r"(?m)^ *(?:[\w.-]+:|-)?\u00a0",
        "a no-break space (U+00A0) stands where YAML needs a space",
        "retype it",
    ),
    (r"(?m)^[a-z][\w-]*:[^\s/]", "there is no space after the colon", "add one"),
    (
        r"(?m)^ *\{%",
        "Jinja can fill in a field's value, but cannot add or drop a field",
        "move it into a value",
    ),
    (r"(?m)^```", "a Markdown code fence is not YAML", "remove the ``` lines"),
]


def explained(error: SkillgenError, text: str, path: str, first_line: int = 1) -> SkillgenError:
    """The error, led by any pasted character in `text` that is likely to be its real cause."""
    found = [(re.search(pattern, text), cause, fix) for pattern, cause, fix in _PASTED]
    slips = [
        Problem(path, first_line + text.count("\n", 0, at.start()), cause, fix)
        for at, cause, fix in found
        if at
    ]
    return SkillgenError(*slips, *error.problems)


def is_cut_at_hash(values: Map, key: str, text: str) -> bool:
    """Whether YAML took the `#12` of `key: Fixes #12` for a comment."""
    end = values.spans[key][2]
    return isinstance(values[key], Plain) and bool(_HASH.match(text, end))


def prose_cut_at_hash(values: Any, text: str, path: str) -> Iterator[Problem]:
    """After one word, `#x` is a comment. After several, or none, it could be either."""
    for key in values.spans if isinstance(values, Map) else ():
        if is_cut_at_hash(values, key, text) and (" " in values[key] or not values[key]):
            fix = 'quote the whole value to keep it, or put a space after the "#" to make it a comment'
            yield Problem(path, values.line(key), f'"#" cuts the value of "{key}" short', fix)
        yield from prose_cut_at_hash(values[key], text, path)
