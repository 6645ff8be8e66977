"""Which section of today's text each old one has become. A slash stands for a line break."""

import pytest

from skillgen.merge.layout import OPENING, Layout
from skillgen.merge.line_diff import lines_of
from skillgen.merge.sections import paired_sections


def became(old, new):
    """For each old heading in turn: the number of the new one, counted from 1, or 0 if it has gone."""
    old, new = (Layout(lines_of(it.replace("/", "\n"))) for it in (old, new))
    pairs = paired_sections(old, new)
    return [new.headings.index(pairs.get(it, OPENING)) for it in old.trails]


@pytest.mark.parametrize(
    ("old", "new", "is_renamed"),
    [
        ("a/b/c", "a/b/x/y/z/w/v", True),
        ("a/b/c", "a", False),
        ("a/b/c/d/e", "a/b", True),
        ("a/b/c/d/e", "a/b/x", True),
        ("a/b/c/d/e", "a/b/x/y", False),
        ("a/b/c/d/e/f/g", "a/b/c/x/y", True),
        ("a/b", "a", True),
        ("a/b", "a/x", False),
        ("a/b/c/d", "a/b/x", False),
        ("a/Run all tests.", "a/Run the tests.", True),
        ("a/b", "x/y", False),
    ],
)
def test_a_section_is_renamed_only_if_enough_of_its_text_is_there(old, new, is_renamed):
    assert became(f"## Old/{old}", f"## New/{new}") == [int(is_renamed)]


def test_a_line_that_stands_everywhere_says_little_of_a_rename():
    others = "## A/Then:/## B/Then:/## C/Then:"
    assert became(f"## Old/Then:/a/{others}", f"## New/Then:/x/{others}") == [0, 2, 3, 4]
    assert became(f"## Old/Then:/a/{others}", f"## New/a/x/{others}") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("## Rules/a", "## House rules/x", [1]),
        ("## House rules/a", "## Rules/x", [1]),
        ("## House rules/a", "## Other rules/x", [0]),
        ("## Top/## Rules/a", "## Top/## House rules/x", [1, 2]),
        ("## Top/t/## Rules/a", "## House rules/x/## Top/t", [2, 0]),
        ("## Gone/g/## Next/n/## Top/t/## Rules/a", "## Top/t/## House rules/x", [0, 0, 1, 2]),
    ],
)
def test_a_rewritten_section_is_known_by_a_title_that_gained_or_lost_words_in_place(old, new, found):
    assert became(old, new) == found


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("## Step 1/a/## Step 2/b", "## Step 1/b/## Step 2/a", [2, 1]),
        ("## Top/### Step 1/a/### Step 2/b", "## Top/### Step 2/x/### Step 1/y", [1, 3, 2]),
        ("## Case/a/## Case/b", "## Case/x/## Case/y", [0, 0]),
        ("## Case/a/## Case/b", "## Case/b", [0, 1]),
        ("## Case/a", "## Case/x/## Case/a", [2]),
        ("## Case/a/b/c", "## Case/a/## Case/b/c", [2]),
        ("## Case/a/b/c/d/e", "## Case/a/x/y/## Case/b/c/v/w/z", [2]),
        ("## Case/## Case", "## Case/## Case", [1, 2]),
    ],
)
def test_namesakes_are_told_apart_by_their_text_and_then_by_their_numbers(old, new, found):
    assert became(old, new) == found


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("## Rules/a", "## Work/### Rules/x", [2]),
        ("## Work/### Rules/a", "## Work/## Rules/x", [1, 2]),
        ("## A/### Steps/a/## B", "## A/## B/### Steps/a", [1, 3, 2]),
        ("## A/### Steps/a/b/c/## B", "## A/## B/### Steps/a/x/y", [1, 0, 2]),
        ("## Rules/a", "## A/### Rules/x/## B/### Rules/y", [0]),
        ("## Rules/a/## Rules/b", "## A/### Rules/x/## B/### Rules/y", [0, 0]),
    ],
)
def test_a_section_takes_another_parent_only_with_its_text_or_as_the_only_one_of_its_title(old, new, found):
    assert became(old, new) == found


def test_text_that_moved_below_a_title_that_was_there_before_is_no_rename():
    assert became("## Old/a/## Case/b/## Case/c", "## Case/a/## Case/c") == [0, 0, 2]
    assert became("## Case/a/## Case/b", "## New/a/## Case/b/## Case/x") == [0, 2]


def test_the_title_stays_the_title_whatever_it_says():
    assert became("# Old/a", "# New/x") == [1]
    assert became("# Old/a", "x") == [0]
