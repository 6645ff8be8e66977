import pytest

from skillgen.markdown.outline import label, missing_end, outline


def test_only_top_level_headings_are_sections_and_every_byte_is_kept():
    body = "Intro\n\nOne\n===\n```\n# code\n```\n> # quote\n\n### Two  ###\n- # item\n# Three"
    root = outline(body)
    assert [label(trail) for trail in root.walk()] == ["One", "One > Two", "Three"]
    assert str(root) == body


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("````md\n```\n", "````"),
        ("<!-- note\n\nmore", "-->"),
        ("<SCRIPT src=x>\n", "</SCRIPT>"),
        ("<?php\n", "?>"),
        ("<![CDATA[\n", "]]>"),
        ("<!DOCTYPE\n", ">"),
        ("```\nclosed\n```", None),
        ("<div>\na blank line ends it", None),
        ("- the list item ends it\n  ```\n", None),
    ],
)
def test_a_block_that_is_left_open_is_told_with_its_end(text, end):
    assert missing_end(text) == end
