"""Reads the markers that an unfinished merge leaves in a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.errors import Problem, SkillgenError
from skillgen.markdown.text import fence_around, fences

ALLOW_MARKERS = "skillgen-allow-conflict-markers"
"""A file that holds this word anywhere, such as in a comment, has its markers on purpose."""

_MARKER = r"(?m)^(?P<marker><{7,}+|\|{7,}+|={7,}+|>{7,}+)(?P<label> [^\r\n]*)?\r?$\n?"


class _Conflict(NamedTuple):
    """The marker lines of one conflict. Somebody may have deleted any but the first."""

    opening: re.Match[str]
    inner: list[re.Match[str]]
    """The `|||||||` above the ancestor's lines, which only the diff3 styles have, and the `=======`."""
    closing: re.Match[str] | None


def _conflicts(text: str) -> Iterator[_Conflict]:
    current: _Conflict | None = None
    for line in re.finditer(_MARKER, text):
        # The versions of a conflict can hold another conflict, with longer markers.
        longer_by = len(line["marker"]) - len(current.opening["marker"]) if current else 0
        if line["marker"].startswith("<"):
            # SEARCH and REPLACE blocks are an edit format for models, which borrows git's look.
            if longer_by <= 0 and (line["label"] or "").strip() != "SEARCH":
                if current:
                    yield current
                current = _Conflict(line, [], None)
        elif current and longer_by == 0:
            if line["marker"].startswith(">"):
                yield current._replace(closing=line)
                current = None
            else:
                current.inner.append(line)
    if current:
        yield current


def conflict_sides(data: bytes) -> tuple[bytes, bytes] | None:
    """Our and their version of a file with conflict markers, in any of git's styles.

    None if there is no conflict, or if a marker is missing or doubled so that the cut would be a guess.
    Both sides hold the changes that git merged cleanly, and git has given a newline to a last line that had
    none. Conflicts in code fences are cut too, since git leaves them wherever lines differ.
    """
    # Latin-1 gives one character for each byte, so positions agree.
    text = data.decode("latin-1")
    ours, theirs, done = [], [], 0
    for opening, inner, closing in _conflicts(text):
        if not closing or [line["marker"][0] for line in inner] not in (["="], ["|", "="]):
            return None
        shared = data[done : opening.start()]
        ours += [shared, data[opening.end() : inner[0].start()]]
        theirs += [shared, data[inner[-1].end() : closing.start()]]
        done = closing.end()
    return (b"".join([*ours, data[done:]]), b"".join([*theirs, data[done:]])) if done else None


def marker_line(text: str) -> int | None:
    """The first line that opens a conflict, closed or not. For a format that has no place for examples."""
    first = next(_conflicts(text), None)
    return first and text.count("\n", 0, first.opening.start()) + 1


def conflict_line(content: str | bytes) -> int | None:
    """The line on which the first conflict opens, if there is one.

    A conflict that stands whole inside one code fence is an example.
    """
    if not ("<<<<<<<" in content if isinstance(content, str) else b"<<<<<<<" in content):
        return None
    text = content if isinstance(content, str) else content.decode(errors="replace")
    if ALLOW_MARKERS in text:
        return None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    code = fences(text)
    for opening, inner, closing in _conflicts(text):
        if not closing or closing.start() in (fence_around(code, opening.start()) or ()):
            continue
        is_divided = any(line["marker"].startswith("=") for line in inner)
        if is_divided or (opening["label"] and closing["label"]):
            return text.count("\n", 0, opening.start()) + 1
    return None


def conflict_problem(content: str | bytes, path: str) -> Problem | None:
    """`content` is the whole of the file at `path`."""
    if not (line := conflict_line(content)):
        return None
    fix = (
        "keep the right text and delete the <<<<<<<, ======= and >>>>>>> lines. "
        f"If they are an example, put them in a code fence, or write {ALLOW_MARKERS} in a comment"
    )
    return Problem(path, line, "git conflict markers: a merge was left unfinished", fix)


def refuse_conflict(content: str | bytes, path: str) -> None:
    if problem := conflict_problem(content, path):
        raise SkillgenError(problem)
