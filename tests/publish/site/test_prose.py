import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgen.files.tree import File
from skillgen.publish.site.prose import Links, places_of, rendered

FILES = dict.fromkeys(["SKILL.md", "docs/my guide.md", "docs/more.md", "run.sh", "a.png"], File(b"text"))
SITE = {"demo": places_of("demo", FILES), "other": places_of("other", {})}


def html(markdown, path="SKILL.md"):
    return str(rendered(markdown, Links(SITE, "demo", path)))


def addresses(markdown, path="SKILL.md"):
    return re.findall(r' (?:href|src)="([^"]*)"', html(markdown, path))


@pytest.mark.parametrize(
    ("path", "markdown", "address"),
    [
        ("SKILL.md", "[x](./docs/more.md)", "demo--docs-more-md.html"),
        ("SKILL.md", "[x](<docs/my guide.md#First-Part>)", "demo--docs-my-guide-md.html#h-first-part"),
        ("SKILL.md", "[x](run.sh#L3-L5)", "demo--run-sh.html#L3"),
        ("SKILL.md", "[x](#usage)", "#h-usage"),
        ("SKILL.md", "[x](docs/)", "demo.html#files"),
        ("SKILL.md", "[x](../other/SKILL.md)", "other.html"),
        ("SKILL.md", "Run `${CLAUDE_SKILL_DIR}/run.sh`.", "demo--run-sh.html"),
        ("SKILL.md", "[`run.sh`](https://example.com/?a=1&b=2)", "https://example.com/?a=1&amp;b=2"),
        ("SKILL.md", "![x](a.png)", "demo--a-png.png"),
        ("docs/my guide.md", "[x](more.md)", "demo--docs-more-md.html"),
        ("docs/my guide.md", "[x](docs/more.md)", "demo--docs-more-md.html"),
        ("docs/my guide.md", "[x](../SKILL.md)", "demo.html"),
    ],
)
def test_a_link_leads_to_the_page_of_what_it_names(path, markdown, address):
    assert addresses(markdown, path) == [address]


@pytest.mark.parametrize(
    "target",
    [
        "javascript:alert(1)",
        "data:image/png;base64,AA",
        "vscode://x",
        "//example.com",
        "/etc/hosts",
        "../../x",
        "gone.md",
    ],
)
def test_any_other_link_shows_its_target_as_text(target):
    assert addresses(f"[x]({target}) ![y]({target})") == []
    assert target in html(f"[x]({target})")


def test_a_remote_image_becomes_a_link():
    assert "<img" not in html("![Build](https://example.com/badge.png)")
    assert addresses("![Build](https://example.com/badge.png)") == ["https://example.com/badge.png"]
    assert addresses("[![Build](https://example.com/badge.png)](https://example.com/ci)") == [
        "https://example.com/ci"
    ]


def test_what_markdown_usually_hides_is_shown():
    page = html("<!-- one -->\n\n[//]: # (two)\n\n```sh three\n```\n\nfour&#x200b;five")
    assert all(words in page for words in ("&lt;!-- one --&gt;", "two", "sh three", "U+200B"))


@pytest.mark.parametrize(
    "markdown",
    [
        '[x](run.sh "unseen words")',
        "[x](gone.md 'unseen words')",
        '![x](a.png "unseen words")',
        "![unseen words](a.png)",
        '![x](https://example.com/a.png "unseen words")',
        '[x][a] [y][a] ![z][a]\n\n[a]: run.sh "unseen words"',
        "| A | B |\n|---|---|\n| 1 | 2 | unseen words |\n| 3 |",
        "A | B\n---|---\n1 | 2 | | unseen words",
        "> - Item\n>   | A |\n>   |---|\n>   || unseen words |",
    ],
)
def test_titles_captions_and_surplus_cells_are_text_once(markdown):
    assert re.sub("<.*?>", "", html(markdown)).count("unseen words") == 1


def test_headings_get_githubs_anchors():
    page = html("# Set-up: `run.sh`\n\n## Usage\n\n## Usage\n\n## Схема")
    assert re.findall(r'id="h-(.*?)"', page) == ["set-up-runsh", "usage", "usage-1", "схема"]


def test_each_cell_knows_its_column():
    page = html('| A | "B" |\n|---|--:|\n| 1 |\n| 2 | 3 | 4 |\n')
    assert re.findall(r'data-column="(.*?)"', page) == ["A", "&quot;B&quot;"] * 2


PIECES = [
    "[",
    "](",
    ")",
    "![",
    "]: ",
    "<",
    ">",
    '"',
    "'",
    "`",
    "```",
    "\n",
    "\n\n",
    "# ",
    " ",
    "|a|\n|-|\n|",
    "&#34;",
]
PIECES += [
    "<script>",
    "<img src=x>",
    "onclick=x",
    "https://example.com/",
    "javascript:",
    "run.sh",
    "a.png",
    "#",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_becomes_a_script_a_handler_or_a_remote_load(markdown):
    def check(tag, attributes):
        values = dict(attributes)
        assert tag != "script"
        assert set(values) <= {
            "href",
            "rel",
            "src",
            "alt",
            "loading",
            "id",
            "class",
            "tabindex",
            "data-column",
        }
        assert values.get("src") in (None, "demo--a-png.png")
        assert values.get("href", "#").startswith(("#", "demo", "https://", "mailto:"))

    parser = HTMLParser()
    parser.handle_starttag = check
    parser.feed(html(markdown))
