"""Frontmatter that is not quite as it should be typed."""

import pytest

from skillgen.markdown.frontmatter import split


@pytest.mark.parametrize("start", ["---", "--- ", "\n---"])
def test_an_opening_line_that_runs_into_the_first_field_keeps_every_field(start):
    document = split(f"{start}name: ship\ndisable-model-invocation: true\n---\nGo.\n", "SKILL.md")
    assert str(document.head) == "---\nname: ship\ndisable-model-invocation: true\n---\n"
    line = start.count("\n") + 1
    assert (document.body, document.body_line, document.repairs[-1][0]) == ("Go.\n", line + 3, line)
