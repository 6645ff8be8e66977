"""A three-way merge of sequences. Unlike git's, it accepts changes that touch but do not overlap."""

import re
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)
Settle = Callable[[list[T], list[T], list[T]], list[T] | None]
"""Decides a stretch that both sides changed, given its base, mine and theirs; None leaves the conflict."""


class _Hunk(NamedTuple, Generic[T]):
    start: int
    end: int
    new: list[T]
    is_mine: bool


def lines_of(text: str) -> list[str]:
    """`splitlines` would also split at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def merge_text(base: str, mine: str, theirs: str) -> str | None:
    merged = merge(lines_of(base), lines_of(mine), lines_of(theirs), _same_words)
    if merged is None or any(not line.endswith("\n") for line in merged[:-1]):
        return None
    return "".join(merged)


def merge(
    base: Sequence[T],
    mine: Sequence[T],
    theirs: Sequence[T],
    settle: Settle[T] | None = None,
    mine_first: bool = False,
) -> list[T] | None:
    """None if both sides changed one stretch differently. Insertions at one place are both kept."""
    hunks = _without_repeats(_hunks(base, mine, True), _hunks(base, theirs, False))
    groups: list[list[_Hunk[T]]] = []
    end = 0
    for hunk in sorted(hunks, key=lambda h: (h.start, h.end, h.is_mine != mine_first)):
        if hunk.start >= end:
            groups.append([])
        groups[-1].append(hunk)
        end = max(end, hunk.end)
    merged: list[T] = []
    position = 0
    for group in groups:
        start, end = group[0].start, max(hunk.end for hunk in group)
        ours, others = (_applied(base, start, end, group, side) for side in (True, False))
        result: list[T] | None = ours if group[0].is_mine else others
        if len(group) > 1 and ours != others:
            result = settle(list(base[start:end]), ours, others) if settle else None
        if result is None:
            return None
        merged += [*base[position:start], *result]
        position = end
    return [*merged, *base[position:]]


def _hunks(base: Sequence[T], new: Sequence[T], is_mine: bool) -> list[_Hunk[T]]:
    # With the shared start set aside, an append is seen as one even if it repeats earlier lines.
    shared = next((i for i, (a, b) in enumerate(zip(base, new, strict=False)) if a != b), None)
    shared = min(len(base), len(new)) if shared is None else shared
    return [
        _Hunk(shared + start, shared + end, list(new[shared + first : shared + last]), is_mine)
        for kind, start, end, first, last in SequenceMatcher(None, base[shared:], new[shared:]).get_opcodes()
        if kind != "equal"
    ]


def _without_repeats(mine: list[_Hunk[T]], theirs: list[_Hunk[T]]) -> list[_Hunk[T]]:
    """Drops an insertion that the other side's change at that place already holds."""
    mine = _not_held(mine, theirs)
    return mine + _not_held(theirs, mine)


def _not_held(hunks: list[_Hunk[T]], others: list[_Hunk[T]]) -> list[_Hunk[T]]:
    touching = {place: other for other in others for place in range(other.start, other.end + 1)}
    return [
        hunk
        for hunk in hunks
        if not (hunk.start == hunk.end and hunk.start in touching and _holds(touching[hunk.start], hunk))
    ]


def _holds(outer: _Hunk[T], inner: _Hunk[T]) -> bool:
    whole, part = _words(outer.new), _words(inner.new)
    starts = (index for index, item in enumerate(whole) if part and item == part[0])
    return outer.new == inner.new or any(whole[start : start + len(part)] == part for start in starts)


def _words(items: Sequence[T]) -> list[T]:
    return [item for item in items if not (isinstance(item, str) and item.isspace())]


def _same_words(base: list[str], mine: list[str], theirs: list[str]) -> list[str] | None:
    return mine if _words(mine) == _words(theirs) else None


def _applied(base: Sequence[T], start: int, end: int, group: list[_Hunk[T]], is_mine: bool) -> list[T]:
    result: list[T] = []
    for hunk in group:
        if hunk.is_mine == is_mine:
            result += [*base[start : hunk.start], *hunk.new]
            start = hunk.end
    return [*result, *base[start:end]]
