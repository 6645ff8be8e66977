"""Finds the markers that an unfinished merge leaves in a file."""

import re

from skillgen.errors import Problem, SkillgenError
from skillgen.markdown.text import fence_around, fences

ALLOW_MARKERS = "skillgen-allow-conflict-markers"
"""A file that holds this word anywhere, such as in a comment, has its markers on purpose."""

_MARKER = r"(?m)^(?P<marker><{7,}+|={7,}+|>{7,}+)(?P<label> .*)?$"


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
    opening: re.Match[str] | None = None
    is_divided = False
    for line in re.finditer(_MARKER, text):
        if line["marker"].startswith("<"):
            # SEARCH and REPLACE blocks are an edit format for models, which borrows git's look.
            is_edit_block = (line["label"] or "").strip() == "SEARCH"
            # The versions of a conflict can hold another conflict, with longer markers.
            is_nested = opening and len(line["marker"]) > len(opening["marker"])
            if not (is_edit_block or is_nested):
                opening, is_divided = line, False
        elif opening and len(line["marker"]) == len(opening["marker"]):
            if line["marker"].startswith("="):
                is_divided = True
                continue
            is_example = line.start() in (fence_around(code, opening.start()) or ())
            if not is_example and (is_divided or (opening["label"] and line["label"])):
                return text.count("\n", 0, opening.start()) + 1
            opening = None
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
