"""The difference between two texts, by line.

Many diffs are equally short, and a merge depends on which is taken. This one makes the choices that
`git merge-file` makes, which difflib does not: Myers' search from both ends, over the lines worth matching.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

Lines = Sequence[str]

_DEAREST = 256
"""A search that costs more settles for the furthest point reached, which keeps the time linear."""
_WINDOW = 100


@frozen
class Hunk:
    """The lines from `start` up to `end` become `new`."""

    start: int
    end: int
    new: tuple[str, ...]

    @property
    def growth(self) -> int:
        """How far it moves the lines below it."""
        return len(self.new) - (self.end - self.start)


def lines_of(text: str) -> list[str]:
    """Each with a newline, even the last. `splitlines` would also split at form feeds and the like."""
    return [line + "\n" for line in re.findall(r"([^\n]*)\n", text if text[-1:] in "\n" else text + "\n")]


def patched(lines: Lines, hunks: Iterable[Hunk], start: int = 0, end: int | None = None) -> list[str]:
    """The lines from `start` up to `end`, with hunks that are in order and lie among them."""
    result: list[str] = []
    for hunk in hunks:
        result += [*lines[start : hunk.start], *hunk.new]
        start = hunk.end
    return [*result, *lines[start:end]]


def unchanged(length: int, hunks: Iterable[Hunk]) -> dict[int, int]:
    """For a text of that many lines: each line that no hunk changes, with its place in the patched text."""
    places: dict[int, int] = {}
    start = shift = 0
    for hunk in (*hunks, Hunk(length, length, ())):
        places |= {at: at + shift for at in range(start, hunk.start)}
        start, shift = hunk.end, shift + hunk.growth
    return places


def unique_lines(old: Lines, new: Lines) -> dict[int, int]:
    """Each line that stands once in both texts, with its place in the new one."""
    before, after, places = Counter(old), Counter(new), {line: at for at, line in enumerate(new)}
    return {at: places[line] for at, line in enumerate(old) if before[line] == after[line] == 1}


def diff(old: Lines, new: Lines) -> list[Hunk]:
    """In order, with at least one unchanged line between any two."""
    start, tail, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while tail < shorter - start and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    # The extra False ends the last run of changes.
    gone = [start <= at < len(old) - tail for at in range(len(old))] + [False]
    added = [start <= at < len(new) - tail for at in range(len(new))] + [False]
    olds = _worth_matching(old, new, start, len(old) - tail)
    news = _worth_matching(new, old, start, len(new) - tail)
    for x, y in _matches([old[at] for at in olds], [new[at] for at in news]):
        gone[olds[x]] = added[news[y]] = False
    _slide(old, gone, added)
    _slide(new, added, gone)
    hunks, x, y = [], 0, 0
    while x <= len(old):
        end, last = gone.index(False, x), added.index(False, y)
        if end > x or last > y:
            hunks.append(Hunk(x, end, tuple(new[y:last])))
        x, y = end + 1, last + 1
    return hunks


def _worth_matching(lines: Lines, others: Lines, start: int, end: int) -> list[int]:
    """Leaves out lines that the other text lacks, and common ones, such as blanks, that stand among those."""
    counts, many = Counter(others), min(1 << (len(lines).bit_length() + 1) // 2, 1024)

    def beside(places: range) -> tuple[int, int]:
        lacking, common = 0, 1
        for count in (counts[lines[at]] for at in places):
            if 0 < count < many:
                break
            lacking, common = lacking + (not count), common + bool(count)
        return lacking, common

    def is_stranded(at: int) -> bool:
        above = beside(range(at - 1, max(start, at - _WINDOW) - 1, -1))
        below = beside(range(at + 1, min(end, at + _WINDOW + 1))) if above[0] else (0, 0)
        return bool(below[0]) and 3 * (above[1] + below[1]) < above[0] + below[0]

    return [
        at
        for at in range(start, end)
        if (count := counts[lines[at]]) and (count < many or not is_stranded(at))
    ]


def _matches(a: Lines, b: Lines) -> Iterator[tuple[int, int]]:
    boxes = [(0, len(a), 0, len(b))]
    while boxes:
        left, right, top, bottom = boxes.pop()
        while left < right and top < bottom and a[left] == b[top]:
            yield left, top
            left, top = left + 1, top + 1
        while left < right and top < bottom and a[right - 1] == b[bottom - 1]:
            right, bottom = right - 1, bottom - 1
            yield right, bottom
        if left < right and top < bottom:
            x, y = _middle(a, b, left, right, top, bottom)
            boxes += [(left, x, top, y), (x, right, y, bottom)]


def _middle(a: Lines, b: Lines, left: int, right: int, top: int, bottom: int) -> tuple[int, int]:
    """A point on a shortest path through the box. Each front holds its x on each diagonal, x - y."""
    forward, backward = {left - top: left}, {right - bottom: right}

    def next_diagonals(front: dict[int, int]) -> range:
        high, low = max(front), min(front)
        high += 1 if high < right - top else -1
        low -= 1 if low > left - bottom else -1
        return range(high, low - 1, -2)

    for _ in range(_DEAREST):
        last, forward = forward, {}
        for d in next_diagonals(last):
            x = max(last.get(d - 1, -2) + 1, last.get(d + 1, -1))
            while x < right and x - d < bottom and a[x] == b[x - d]:
                x += 1
            forward[d] = x
            if d in backward and backward[d] <= x:
                return x, x - d
        last, backward = backward, {}
        for d in next_diagonals(last):
            x = min(
                last[d - 1] if d - 1 in last else last[d + 1], last[d + 1] - 1 if d + 1 in last else right + 1
            )
            while x > left and x - d > top and a[x - 1] == b[x - d - 1]:
                x -= 1
            backward[d] = x
            if d in forward and x <= forward[d]:
                return x, x - d
    ahead = max(((x := min(at, right, bottom + d), x - d) for d, at in forward.items()), key=sum)
    behind = min(((x := max(at, left, top + d), x - d) for d, at in backward.items()), key=sum)
    return ahead if right + bottom - sum(behind) < sum(ahead) - left - top else behind


def _slide(lines: Lines, changed: list[bool], changed_opposite: list[bool]) -> None:
    """Moves each run of changes down as far as equal lines allow, or to face a run in the other text."""
    # A run's place is the number of unchanged lines above it, which is the same in both texts.
    faced, place = set(), 0
    for is_changed in changed_opposite:
        if is_changed:
            faced.add(place)
        else:
            place += 1
    start = end = place = 0

    def up() -> bool:
        nonlocal start, end, place
        if not (start and lines[start - 1] == lines[end - 1]):
            return False
        start, end, place = start - 1, end - 1, place - 1
        changed[start], changed[end] = True, False
        while start and changed[start - 1]:
            start -= 1
        return True

    while start < len(lines):
        end, size, can_face = changed.index(False, start), 0, False
        # A run that slides into another joins it, and the two slide again as one.
        while size != end - start:
            size = end - start
            while up():
                pass
            can_face = place in faced
            while end < len(lines) and lines[start] == lines[end]:
                changed[start], changed[end] = False, True
                start, end, place = start + 1, changed.index(False, end), place + 1
                can_face |= place in faced
        while can_face and place not in faced:
            up()
        start, place = end + 1, place + 1
