"""Merges frontmatter field by field, since lines merged blindly could give one key twice."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.markdown.frontmatter import split
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import Hunk, Lines, diff, lines_of, patched
from skillgen.merge.placed import Clash, Placed
from skillgen.model.skill import ATTRIBUTES, FLAG_KEYS, split_tools, text_list
from skillgen.yaml.reader import comments_in, is_null
from skillgen.yaml.writer import as_meant, entry

TOOLS = "allowed-tools"
_KEY = re.compile(r"""(?![\s#]|- )["']?(.+?)["']?[ \t]*:\s""")
_CLASH: Any = object()


def field_ranges(page: Lines) -> dict[str, range]:
    """The lines of each field, with the comments below it. Those above the first field have the key ""."""
    end = max(body_start(page) - 1, 1)
    starts = [("", 1), *((key[1], at) for at in range(1, end) if (key := _KEY.match(page[at])))]
    stops = [*(at for _, at in starts[1:]), end]
    return {key: range(at, stop) for (key, at), stop in zip(starts, stops, strict=True)}


def place_fields(base: Lines, mine: Lines, today: Lines) -> Iterator[Placed]:
    places, my_places = field_ranges(today), field_ranges(mine)
    bases, mines, theirs = (_texts(page) for page in (base, mine, today))
    end = 1
    for key in my_places | bases:
        # A new field goes below the one that the user put it below.
        place = places.get(key, range(end, end))
        end = place.stop
        was, wanted, now = (side.get(key, []) for side in (bases, mines, theirs))
        if was == wanted or (_value(key, was), _comments(was)) == (_value(key, wanted), _comments(wanted)):
            continue
        if (merged := _merged(key, was, wanted, now)) is None:
            kept = _with_comments(_keeping_mine(key, was, wanted, now), was, wanted, now)
            yield Placed(Hunk(place.start, place.stop, tuple(kept)), Clash(was, wanted, now))
        else:
            for it in diff(now, _with_comments(merged, was, wanted, now)):
                yield Placed(Hunk(place.start + it.start, place.start + it.end, it.new))


def comparable(key: str, value: Any) -> Any:
    """A field's value, without what depends on how it is spelled for a target. None if it has none."""
    if is_null(value):
        return None
    if key == TOOLS:
        return frozenset(_tools(value)) or None
    if key == "description" and isinstance(value, str):
        return " ".join(value.split())
    return value if key in ("name", *ATTRIBUTES, *FLAG_KEYS) else as_meant(value)


def changed_fields(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [it for it in before | after if comparable(it, before.get(it)) != comparable(it, after.get(it))]


def _texts(page: Lines) -> dict[str, Lines]:
    return {key: page[place.start : place.stop] for key, place in field_ranges(page).items()}


def _comments(lines: Lines) -> list[str]:
    return comments_in("".join(lines))


def _with_comments(merged: Lines, was: Lines, mine: Lines, now: Lines) -> Lines:
    """A merge by value leaves comments out. Each that neither side removed goes below the field."""
    old, own, theirs = map(_comments, (was, mine, now))
    kept = set(_comments(merged))
    removed = set(old) - set(own).intersection(theirs)
    lost = (it for it in dict.fromkeys([*theirs, *own]) if it not in removed and it not in kept)
    return [*merged, *(f"{it}\n" for it in lost)]


def _read(lines: Lines) -> Any:
    values = split("".join(["---\n", *lines, "---\n"]), "").head.values
    return next(iter(values.values()), None)


def _value(key: str, lines: Lines) -> Any:
    try:
        return comparable(key, _read(lines))
    except SkillgenError:
        # Such as an alias, which has a value only beside the other fields.
        return "".join(lines)


def _tools(value: Any) -> tuple[str, ...]:
    if isinstance(value, tuple):
        return value
    return () if is_null(value) else split_tools(text_list(TOOLS, value, "", None))


def _merged(key: str, was: Lines, mine: Lines, now: Lines) -> Lines | None:
    if _value(key, now) == _value(key, mine) and was != now:
        return now
    hunks = sorted([*diff(was, mine), *diff(was, now)], key=lambda it: it.start)
    if was and all(one.end < other.start for one, other in pairwise(hunks)):
        lines = patched(was, hunks)
        if _value(key, lines) != "".join(lines):
            return lines
    if _value(key, now) == _value(key, was):
        return mine
    try:
        value = _merged_value(key, *map(_read, (was, mine, now)))
    except SkillgenError:
        return None
    if value is _CLASH:
        return None
    return lines_of(entry(key, value)) if value else []


def _keeping_mine(key: str, was: Lines, mine: Lines, now: Lines) -> Lines:
    """The user's field. A mapping or a list also has what upstream did to its other entries."""
    try:
        values = [_read(it) for it in (was, mine, now)]
    except SkillgenError:
        return mine
    value = _merged_value(key, values[0], values[1], values[2], mine_wins=True)
    return mine if value == values[1] else lines_of(entry(key, value))


def _merged_value(key: str, was: Any, mine: Any, now: Any, mine_wins: bool = False) -> Any:
    """Tools merge as a set, and a mapping key by key."""
    if key == TOOLS:
        was, mine, now = map(_tools, (was, mine, now))
        removed, added = {*was} - {*mine}, {*mine} - {*was}
        kept = [tool for tool in now if tool not in removed]
        return ", ".join(dict.fromkeys([*kept, *(tool for tool in mine if tool in added)]))
    if mine in (was, now):
        return now
    if was == now:
        return mine
    if mine_wins and isinstance(mine, list) and isinstance(now, list) and isinstance(was or [], list):
        kept = [it for it in mine if it in now or it not in (was or [])]
        return [*kept, *(it for it in now if it not in mine and it not in (was or []))]
    if not (isinstance(mine, dict) and isinstance(now, dict) and isinstance(was or {}, dict)):
        return mine if mine_wins else _CLASH
    merged = {
        it: _merged_value("", (was or {}).get(it), mine.get(it), now.get(it), mine_wins) for it in now | mine
    }
    if any(value is _CLASH for value in merged.values()):
        return _CLASH
    return {name: value for name, value in merged.items() if value is not None}
