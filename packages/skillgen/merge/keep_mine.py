"""Says what keeping the user's side of a clash means.

The user's lines take the place of upstream's versions of the lines that the user changed. Every other line of
upstream's stays, under its heading.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from skillgen.merge.layout import Layout, has_words, heading_levels, trimmed
from skillgen.merge.line_diff import Hunk, Lines, lines_of
from skillgen.merge.matching import ALIKE, ALIKE_NEARBY, Matching
from skillgen.merge.placed import Clash, Placed

_FEW = 3
_MOST_COMPARED = 100
"""Of a longer change, only this many lines are looked for in new words. Upstream's other lines stay."""


def over_versions(matching: Matching, hunk: Hunk, region: Hunk) -> Placed:
    """For a change of Markdown. `region` has today's lines that stand where it was made."""
    base, today = matching.base, matching.today
    was, contested = trimmed(base.lines[hunk.start : hunk.end]), range(region.start, region.end)
    near = [contested]
    if (section := matching.section(base.home_of(hunk))) is not None:
        # Upstream may have made new sections of its lines.
        near.append(range(max(section, today.start), matching.next_old_heading(section)))
    versions = _versions(matching, hunk, near, range(today.start, len(today.lines)))
    if not any(not today.lines[at].isspace() for at in versions):
        theirs = today.lines[region.start : region.end]
        return Placed(_set_beside(matching, hunk, region), Clash(was, hunk.new, theirs))
    # Lines that upstream has scattered are replaced in one section only.
    homes = Counter(today.section_of(at) for at in sorted(versions) if not today.lines[at].isspace())
    home = section if section in homes else homes.most_common(1)[0][0]
    versions = {at for at in versions if today.section_of(at) == home}
    span = range(min(versions), max(versions) + 1)
    if home in versions and not trimmed(hunk.new):
        span = range(home, today.next_heading(home))
        has_more = any(at not in versions and has_words(today.lines[at]) for at in span)
        if has_more or base.home_of(hunk) in matching.with_new_subsections:
            versions.remove(home)
    theirs = trimmed(today.lines[span.start : span.stop])
    return Placed(_in_place_of(today, versions, span, hunk.new), Clash(was, hunk.new, theirs))


def over_rivals(matching: Matching, hunk: Hunk, rivals: range) -> Placed:
    """For new lines of the user's, where upstream has added its own to the same end."""
    today, text = matching.today, trimmed(hunk.new)
    alike = (matching.rival_of(line, rivals) for line in text[:_MOST_COMPARED] if has_words(line))
    versions = {rivals.start, *(at for at in alike if at is not None)}
    versions |= {at for at in rivals if today.lines[at] in text}
    clash = Clash((), hunk.new, today.lines[rivals.start : rivals.stop])
    if rivals.start not in today.trails or len(heading_levels(text)) < 2:
        return Placed(_in_place_of(today, versions, rivals, text), clash)
    # Upstream's lines stay above the user's further sections.
    second = Layout(["\n", *text]).headings[2] - 1
    first = _in_place_of(today, versions, rivals, trimmed(text[:second]))
    return Placed(Hunk(first.start, first.end, (*first.new, "\n", *text[second:])), clash)


def in_code(matching: Matching, hunk: Hunk, top: int, region: Hunk) -> Placed:
    """For a change of other text, within the `region` that stands for the base's lines from `top` on."""
    near = range(region.start, region.end)
    if versions := {at for at in _versions(matching, hunk, [near], near) if at in near}:
        span = range(min(versions), max(versions) + 1)
        return Placed(_in_place_of(matching.today, versions, span, hunk.new))
    if hunk.start == hunk.end == top and hunk.start not in matching.unchanged:
        return Placed(Hunk(region.start, region.start, hunk.new))
    at = min(matching.next_unchanged(hunk.end), region.end)
    return Placed(Hunk(at, at, hunk.new))


def _versions(matching: Matching, hunk: Hunk, near: Sequence[range], anywhere: range) -> set[int]:
    """Today's lines that are, or that reword, the lines which the hunk changes."""
    base, own = matching.base, range(hunk.start, hunk.end)
    versions = {}
    for at in own:
        if at in matching.to or at in matching.sections:
            versions[at] = matching.to[at] if at in matching.to else matching.sections[at]
        elif at in matching.unchanged and matching.unchanged[at] not in matching.found:
            versions[at] = matching.unchanged[at]
    for at in [it for it in own if it not in versions and has_words(base.lines[it])][:_MOST_COMPARED]:
        for among, likeness in ((near, ALIKE_NEARBY), ([anywhere], ALIKE)):
            if (there := matching.version_of(at, among, likeness)) is not None:
                versions[at] = there
                break
    return {*versions.values(), *_rewritten(matching, hunk, set(versions))}


def _rewritten(matching: Matching, hunk: Hunk, known: set[int]) -> Iterable[int]:
    """A few lines in other words, just where the user's lines stood, and no more than those were."""
    base, today, spans = matching.base, matching.today, matching.spans
    first, last = (bisect_left(spans, at, key=lambda it: it[0].start) for at in (hunk.start, hunk.end))
    for old, new in spans[first:last]:
        if old.stop > hunk.end or not known.isdisjoint(old):
            continue
        is_few = _filled(today, new) <= min(_filled(base, old), _FEW)
        beside = base.filled_above(old.start), base.filled_from(old.stop)
        is_anchored = any(at in matching.to or at in matching.sections for at in beside)
        has_moved_here = any(at in matching.found and has_words(today.lines[at]) for at in new)
        if is_few and is_anchored and not has_moved_here:
            yield from new


def _filled(layout: Layout, lines: range) -> int:
    return sum(not layout.lines[at].isspace() for at in lines)


def _in_place_of(today: Layout, versions: set[int], span: range, new: Lines) -> Hunk:
    """The new lines, and then the other lines of the span, with the fences and the gaps that those had."""
    staying = {at for at in span if at not in versions and not today.lines[at].isspace()}
    for is_code, run in groupby(span, key=lambda at: bool(today.fences[at])):
        inside = list(run)
        marks = {inside[0] - 1, inside[-1]}
        if (
            is_code
            and marks <= versions
            and not today.fences[inside[-1] + 1]
            and not staying.isdisjoint(inside)
        ):
            staying |= marks
    lines = list(new)
    for at in span:
        is_gap = today.lines[at].isspace() and (at - 1 in staying or at + 1 in staying)
        if at in staying or (is_gap and lines and not lines[-1].isspace()):
            lines.append(today.lines[at])
    return Hunk(span.start, span.stop, tuple(lines))


def _set_beside(matching: Matching, hunk: Hunk, region: Hunk) -> Hunk:
    """For a change whose place is gone: it ends its section, which comes back if that is gone too."""
    base, today, text = matching.base, matching.today, trimmed(hunk.new)
    if not text:
        return Hunk(region.end, region.end, ())
    own = base.home_of(hunk)
    has_heading = bool(base.new_sections(hunk)) or hunk.start <= own < hunk.end
    if fence := base.fences[hunk.start]:
        text = [f"{fence}\n", *text, _closing(fence)]
    if (section := matching.section(own)) is not None and not has_heading:
        return today.spaced(today.last_words(section) + 1, text, True, True)
    if not has_heading:
        text = [*lines_of(base.trails[own][-1].heading), "\n", *text]
    return today.spaced(today.next_heading(region.end - 1), text, True, True)


def _closing(opening: str) -> str:
    """The line that closes a fence. It stays in the quote or the list item that the opening line starts."""
    margin, marks = re.split("(`+|~+)", opening, maxsplit=1)[:2]
    return re.sub("[^>]", " ", margin) + marks + "\n"
