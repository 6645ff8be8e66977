"""Reads `allowed-tools`, however it is spelled."""

import re
from collections.abc import Iterable
from functools import lru_cache

# A space before "(" stays inside the tool: splitting "Bash (git:*)" would grant all of Bash.
_PIECES = re.compile(r"[ \t]*+\(|\)|[^\s,()]+|\s+|,")


def split_tools(value: str | Iterable[str]) -> tuple[str, ...]:
    """Splits at commas and spaces, except inside parentheses."""
    return _split((value,) if isinstance(value, str) else tuple(value))


# Most skills of a pack grant the same few tools.
@lru_cache(maxsize=256)
def _split(texts: tuple[str, ...]) -> tuple[str, ...]:
    tools = []
    # YAML has already cut `[Bash(a, b)]` at its comma.
    joined = ", ".join(texts)
    for text in [joined] if joined.count("(") == joined.count(")") else texts:
        depth = start = 0
        for piece in _PIECES.finditer(text):
            last = piece[0][-1]
            if last in "()":
                depth = depth + 1 if last == "(" else max(depth - 1, 0)
            elif not depth and (last == "," or last.isspace()):
                tools.append(text[start : piece.start()])
                start = piece.end()
        tools.append(text[start:])
    return tuple(filter(None, map(str.strip, tools)))
