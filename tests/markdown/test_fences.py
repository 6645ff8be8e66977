import random
import re

import pytest
from markdown_it import MarkdownIt

from skillgen.markdown.text import fence_around, fences

PARSER = MarkdownIt("commonmark", {"html": False}).disable("inline")
MARGINS = [
    *[""] * 8,
    " ",
    "  ",
    "  ",
    "   ",
    "    ",
    "\t",
    "> ",
    ">",
    "- ",
    "* ",
    "-   ",
    "1. ",
    "2) ",
    "10. ",
]
TEXTS = [
    *("```", "```", "```", "````", "~~~", "~~~~", "```sh", "``` ", "```a`", "~~~ `a`", "``", "a ```"),
    *("", "", "", "", "text", "text", "# Title", "#no", "---", "===", "* * *", "-", "1.", "<example>"),
]


def by_line(text):
    return [
        (text.count("\n", 0, fence.start), len(text[: fence.stop].splitlines())) for fence in fences(text)
    ]


def by_parser(text):
    return [tuple(token.map) for token in PARSER.parse(text) if token.type == "fence"]


def random_text(chance):
    lines = (
        "".join(chance.choices(MARGINS, k=chance.randint(0, 3))) + chance.choice(TEXTS)
        for _ in range(chance.randint(1, 12))
    )
    # The parser lets a quote go on at any indentation, where the specification allows three spaces.
    return "".join(line + "\n" for line in lines if not re.search(r" {4}>", line.expandtabs(4)))


def test_fences_are_where_a_commonmark_parser_finds_them():
    chance = random.Random(1)
    for _ in range(3000):
        text = random_text(chance)
        assert by_line(text) == by_line(text.replace("\n", "\r\n")) == by_parser(text), text


@pytest.mark.parametrize(
    ("text", "is_inside"),
    [
        ("<example>\n```\n@\n```\n", True),
        ("```\n@", True),
        ("```\n```\n@", False),
        ("````md\n```\n@\n```\n````\n", True),
        ("```md\n- a\n    ```\n@\n```\n", True),
        ("1. a\n   - b\n\n     ```\n     @\n     ```\n", True),
        ("1. a\n   ```\n\n@\n", False),
        ("> ```\n> @\n", True),
        ("> ```\n    > @\n", False),
    ],
)
def test_a_position_is_inside_a_fence_or_not(text, is_inside):
    assert bool(fence_around(fences(text), text.index("@"))) == is_inside


def test_the_end_of_a_text_is_inside_a_fence_that_is_left_open():
    assert fence_around(fences("```\na\n"), 6)
    assert not fence_around(fences("```\na\n```"), 9)


def test_lists_that_nest_without_end_are_read_in_one_pass():
    text = "- " * 50_000 + "a\n" + "\n" * 2000 + "  ```\n"
    assert by_line(text) == [(2001, 2002)]
