"""Words for a clash: where it is, and the text of each side."""

from collections.abc import Iterator, Sequence
from functools import cache

from skillgen.files.line_diff import Lines
from skillgen.markdown.layout import Layout
from skillgen.markdown.sections import label
from skillgen.overlays.merging.fields import field_ranges
from skillgen.overlays.merging.placed import Placed
from skillgen.overlays.merging.three_way import kind_of

_MOST_LINES = 20


def clashes_in(today: Lines, changes: Sequence[Placed], name: str) -> Iterator[tuple[str, str]]:
    """For each clash in the file of that name: a cause, and the texts to print below it."""
    layout = cache(lambda: Layout(today))
    for change in changes:
        if not (clash := change.clash):
            continue
        at, place = change.hunk.start, f"line {change.hunk.start + 1} of {name}"
        if kind_of(name) == "page" and at < layout().start:
            *_, key = field_ranges(["---", *(clash.was or clash.mine), "---"])
            place = f'the field "{key}"'
        elif kind_of(name) == "page" and change.hunk.end > at:
            trail = layout().trail_of(at)
            below_title = trail[1:] if trail and trail[0].level == 1 else trail
            place = f'"{label(below_title)}"' if below_title else "the opening text"
        cause = f"you and upstream both changed {place}"
        if change.hunk.end == at and at >= (layout().start if kind_of(name) == "page" else 0):
            cause = f"upstream moved, rewrote or removed the text around your edit of {name}"
        sides = {"it was": clash.was, "yours": clash.mine, "upstream's": clash.upstream}
        shown = (f"{who}:{_quoted(lines)}" for who, lines in sides.items() if lines or who != "it was")
        yield cause, "\n  ".join(shown)


def _quoted(lines: Lines) -> str:
    shown = "".join(lines).strip("\n").split("\n")
    if not any(shown):
        return " nothing"
    more = f"\n    and {len(shown) - _MOST_LINES} more lines" if len(shown) > _MOST_LINES else ""
    return "".join(f"\n    | {line}".rstrip() for line in shown[:_MOST_LINES]) + more
