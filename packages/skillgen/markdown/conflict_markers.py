"""Finds the markers that an unfinished merge leaves in a file."""

import re

from skillgen.errors import Problem, SkillgenError

ALLOW_MARKERS = "skillgen-allow-conflict-markers"
"""A file that holds this word anywhere, such as in a comment, has its markers on purpose."""

# Fences are found by their lines alone. Skills often put one straight after a tag such as <example>,
# where a CommonMark parser would see HTML and no fence.
_LINE = re.compile(
    rb"(?m)^(?:(?P<marker><{7,}+|={7,}+|>{7,}+)(?P<label> .*)?$"
    rb"|[ \t]*+(?:(?:[-*+]|[0-9]+[.)]) +)?(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*))"
)


def conflict_line(content: str | bytes) -> int | None:
    """The line on which the first conflict opens, if there is one.

    A conflict that stands whole inside one code fence is an example.
    """
    if not ("<<<<<<<" in content if isinstance(content, str) else b"<<<<<<<" in content):
        return None
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if ALLOW_MARKERS.encode() in data:
        return None
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    fence: bytes | None = None
    opening: re.Match[bytes] | None = None
    is_divided = is_example = False
    for line in _LINE.finditer(data):
        if line["fence"]:
            if not fence:
                fence = line["fence"]
            elif line["fence"].startswith(fence) and not line["info"].strip():
                fence, is_example = None, False
        elif line["marker"].startswith(b"<"):
            # SEARCH and REPLACE blocks are an edit format for models, which borrows git's look.
            is_edit_block = (line["label"] or b"").strip() == b"SEARCH"
            # The versions of a conflict can hold another conflict, with longer markers.
            is_nested = opening and len(line["marker"]) > len(opening["marker"])
            if not (is_edit_block or is_nested):
                opening, is_divided, is_example = line, False, fence is not None
        elif opening and len(line["marker"]) == len(opening["marker"]):
            if line["marker"].startswith(b"="):
                is_divided = True
            elif not is_example and (is_divided or (opening["label"] and line["label"])):
                return data.count(b"\n", 0, opening.start()) + 1
            else:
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
