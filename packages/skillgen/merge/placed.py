"""Changes that have found their place in today's text, and the text that they give."""

from collections.abc import Iterable, Sequence
from typing import Literal

from attrs import evolve, frozen

from skillgen.merge.line_diff import Hunk, Lines, diff, patched

Side = Literal["mine", "upstream"]
"""What stands in a text where the two sides clash."""

OPENS_CONFLICT = "<<<<<<< yours"


@frozen
class Clash:
    """The three versions of the lines in dispute, to show to the user."""

    was: Lines
    mine: Lines
    upstream: Lines


@frozen
class Placed:
    hunk: Hunk
    """In today's lines. With a clash, it is what keeping the user's version means."""
    clash: Clash | None = None
    otherwise: Hunk | None = None
    """With a clash, what remains of the change when upstream's version is kept."""


def in_order(today: Lines, changes: Iterable[Placed]) -> list[Placed]:
    """Sorted and apart. A change that lands inside another clashes, and is put after it."""
    ordered: list[Placed] = []
    for new in sorted(changes, key=lambda it: (it.hunk.start, it.hunk.end)):
        if ordered and new.hunk.start < (end := ordered[-1].hunk.end):
            clash = new.clash or Clash((), new.hunk.new, today[new.hunk.start : new.hunk.end])
            place = Hunk(end, max(end, new.hunk.end), new.hunk.new)
            new = Placed(place, clash, new.otherwise and evolve(place, new=new.otherwise.new))
        ordered.append(new)
    return ordered


def joined(today: Lines, changes: Sequence[Placed], side: Side = "mine") -> list[str]:
    """`changes` are in order."""
    hunks = (it.hunk if side == "mine" or not it.clash else it.otherwise for it in changes)
    return patched(today, filter(None, hunks))


def with_markers(mine: Lines, upstream: Lines) -> list[str]:
    """Both results of a merge as one text, with git's markers around each place where they differ."""
    hunks: list[Hunk] = []
    for hunk in diff(upstream, mine):
        # Blank lines are alike by chance, and would cut one conflict into several.
        if hunks and not "".join(between := upstream[hunks[-1].end : hunk.start]).strip():
            last = hunks.pop()
            hunk = Hunk(last.start, hunk.end, (*last.new, *between, *hunk.new))
        hunks.append(hunk)
    marked = (
        evolve(
            it,
            new=(
                f"{OPENS_CONFLICT}\n",
                *it.new,
                "=======\n",
                *upstream[it.start : it.end],
                ">>>>>>> upstream\n",
            ),
        )
        for it in hunks
    )
    return patched(upstream, marked)
