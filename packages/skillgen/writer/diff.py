"""A change as a unified diff, from what is on disk to what would be written."""

import difflib
import io

from skillgen.files.tree import IS_WINDOWS, File, looks_like_text
from skillgen.limits import TEXT_BYTES
from skillgen.writer.plan import Change

# difflib is quadratic at worst, so a longer run of changed lines is shown as replaced whole.
_COMPARED_LINES = 5000
_CONTEXT = 3
_BITS = ("the exec bit is missing", "it should not be executable")


def unified_diff(change: Change, path: str, exact: bool = False, bits: tuple[str, str] = _BITS) -> str:
    """`bits` are the words for a file that gains its exec bit, and for one that loses it."""
    old, new = change.old, change.new
    if change.obstacle:
        return f"{path}: a {change.obstacle.kind}, {change.obstacle.path}, is in the way\n"
    mode = ""
    if old and new and old.executable != new.executable and not IS_WINDOWS:
        mode = f"{path}: {bits[0] if new.executable else bits[1]}\n"
        if old.digest(exact) == new.digest(exact):
            return mode
    before, after = _lines(old, exact), _lines(new, exact)
    names = f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null"
    if before is None or after is None:
        return f"{mode}Binary files {names[0]} and {names[1]} differ\n"
    marked = (
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in _hunks(before, after)
    )
    return f"{mode}--- {names[0]}\n+++ {names[1]}\n{''.join(marked)}"


def _hunks(before: list[str], after: list[str]) -> list[str]:
    if min(len(before), len(after)) <= _COMPARED_LINES:
        return list(difflib.unified_diff(before, after))[2:]
    head, tail = _shared(before, after), _shared(before[::-1], after[::-1])
    tail = min(tail, min(len(before), len(after)) - head)
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    above, below = before[max(head - _CONTEXT, 0) : head], before[len(before) - tail :][:_CONTEXT]
    start, around = head - len(above) + 1, len(above) + len(below)
    parts = zip(" -+ ", (above, old, new, below), strict=True)
    header = f"@@ -{start},{len(old) + around} +{start},{len(new) + around} @@\n"
    return [header, *(sign + line for sign, lines in parts for line in lines)]


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _lines(file: File | None, exact: bool) -> list[str] | None:
    if not file:
        return []
    if file.size > TEXT_BYTES or not looks_like_text(data := file.read()):
        return None
    text = data.decode(errors="replace")
    return io.StringIO(text if exact else text.replace("\r\n", "\n"), newline="\n").readlines()
