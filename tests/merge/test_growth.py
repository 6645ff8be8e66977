"""Twice the lines take about twice the work, which is counted in calls."""

import cProfile

import pytest

from skillgen.merge.placed import joined
from skillgen.merge.three_way import merge


def rewritten(size):
    """The user added a line below each, and upstream replaced them all."""
    base = [f"line {at}\n" for at in range(size)]
    return base, [it for at, line in enumerate(base) for it in (line, f"mine {at}\n")], ["Gone.\n"]


def cut_into_sections(size):
    base, mine, _ = rewritten(size)
    return base, mine, [f"## Part {at}\n" for at in range(size)]


def among_blanks(size):
    base = ["Top.\n", *["\n"] * size, "End.\n"]
    mine = ["Top.\n", *(it for at in range(size) for it in ("\n", f"mine {at}\n")), "End.\n"]
    return base, mine, ["New.\n", *base]


def calls(texts, kind):
    with cProfile.Profile() as profile:
        merge(*texts, kind)
    return sum(it.callcount for it in profile.getstats())


@pytest.mark.parametrize(
    ("shape", "kind"), [(rewritten, "text"), (cut_into_sections, "markdown"), (among_blanks, "markdown")]
)
def test_the_work_grows_with_the_text(shape, kind):
    assert calls(shape(1200), kind) < 2.3 * calls(shape(600), kind)


def test_many_clashes_in_one_stretch_do_not_each_hold_all_of_it():
    base = [f"line {at}\n" for at in range(1200)]
    mine = [f"mine {at}\n" if at % 2 else line for at, line in enumerate(base)]
    today = [f"something else, {at * 7919:x}\n" for at in range(1200)]
    changes = merge(base, mine, today, "markdown")
    assert all(it.clash for it in changes)
    assert sum(len(it.clash.upstream) for it in changes) <= len(today)
    assert joined(today, changes, "upstream") == today
    assert {*joined(today, changes)} >= {*today, *mine[1::2]}
