"""Reads a version from the ways that projects write one: pins, ranges and lists."""

import re

from skillgen.model.version import Version

_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//).*")
_SPACE_AFTER_OPERATOR = re.compile(r"(?<=[<>=~^!])\s+")
_BETWEEN_WORDS = re.compile(r"""[\s,|"'()\[\]]+""")
# `<4` and `!=3.9` set no floor. A commit, a date or an environment's name is no version.
_FLOOR = re.compile(
    r"""
    (?:npm:.+@)? [>=~^]* (?:(?:c?python|pypy|node|go)[-@]?)? v?
    ([0-9]{1,9} (?:\.[0-9]{1,9}){0,2})
    (?: \.[x*] | \.?(?:[-+/<;]|$) | (?:a|b|beta|rc|\.dev)[0-9]*t?$ | t$ )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def lowest_version(text: str) -> str | None:
    """The lowest version that the text allows; None for `lts/*`, `latest` or `*`, which name none."""
    words = _BETWEEN_WORDS.split(_SPACE_AFTER_OPERATOR.sub("", _COMMENT.sub("", text)))
    floors = [Version(match[1]) for word in words if (match := _FLOOR.match(word))]
    # Experimental builds are numbered 0.0.0, and are newer than any release.
    lowest = min((floor for floor in floors if floor != "0"), default=None)
    return None if lowest is None else str(lowest)
