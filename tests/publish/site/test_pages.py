import re
from typing import get_args
from urllib.parse import unquote

import pytest

from skillgen.commands.bundle import bundle
from skillgen.model.output import PowerKind
from skillgen.publish.site.pages import SHOWN_BYTES
from tests.trees import ROOT, read_tree, skill, write_tree

PACK = "name: team\nversion: 1.0.0\n"


@pytest.fixture
def site(here):
    def build(files):
        bundle(write_tree(here / "pack", {"pack.yaml": PACK, **files}), format="site", out="www")
        return {path: data.decode(errors="replace") for path, data in read_tree("www").items()}

    return build


def test_no_field_or_file_name_becomes_markup(site):
    tag = "<u onclick=x>"
    pages = site(
        {
            "pack.yaml": f"{PACK}description: {tag}\nlicense: {tag}\nauthor: {tag}\n",
            "skills/odd/SKILL.md": skill(
                "odd", f"!`{tag}`\n", f'Say "{tag}"', f"allowed-tools: Bash({tag})\n"
            ),
            "skills/odd/a&amp;'b.html": tag,
        }
    )
    shown = [text for path, text in pages.items() if path.endswith(".html")]
    assert len(shown) == 3
    assert all("&lt;u onclick=x&gt;" in text and "<u " not in text for text in shown)
    assert "a&amp;amp;" in pages["catalogue/odd.html"]


def test_every_link_of_a_built_in_packs_site_leads_to_one_of_its_files(here):
    bundle("python", format="site", out="www")
    pages = list((here / "www").rglob("*.html"))
    assert len(pages) > 20
    for page in pages:
        for address in re.findall(
            r' (?:href|src)="(?!https:|data:)([^"#]+)', page.read_text(encoding="utf-8")
        ):
            assert (page.parent / unquote(address)).is_file(), (page, address)


@pytest.mark.parametrize("name", ["guide.md", "run.py"])
def test_a_byte_order_mark_and_crlf_change_nothing_but_the_size(site, name):
    text = "---\ntitle: A\n---\n# Guide\n\nimport os"
    saved = [text.encode(), b"\xef\xbb\xbf" + f"{text}\n".replace("\n", "\r\n").encode()]
    address = f"catalogue/demo--{name.replace('.', '-')}.html"
    pages = [
        site({"skills/demo/SKILL.md": skill("demo"), f"skills/demo/{name}": data})[address] for data in saved
    ]
    assert len({re.sub(r"\d+ B", "", page) for page in pages}) == 1


def test_a_reference_with_broken_frontmatter_or_encoding_is_still_shown(site):
    pages = site({"skills/demo/SKILL.md": skill("demo"), "skills/demo/a.md": b"---\nNever closed, caf\xe9\n"})
    assert "<p>Never closed, caf\ufffd</p>" in pages["catalogue/demo--a-md.html"]


def test_a_long_file_is_cut_and_its_page_says_so(site):
    text = "A line of the log.\n" * (SHOWN_BYTES // 19 + 1) + "The end."
    page = site({"skills/demo/SKILL.md": skill("demo"), "skills/demo/a.txt": text})[
        "catalogue/demo--a-txt.html"
    ]
    assert "only the start of the file" in page
    assert "The end." not in page


def test_a_file_with_invisible_characters_has_a_warning(site):
    pages = site({"skills/demo/SKILL.md": skill("demo", "<mark >\n"), "skills/demo/a.sh": "rm\u200b -r\n"})
    assert "has invisible characters" in pages["catalogue/demo--a-sh.html"]
    assert "has invisible characters" not in pages["catalogue/demo.html"]


@pytest.mark.parametrize("lines", [0, SHOWN_BYTES // 8], ids=["shown", "past the cut"])
def test_a_skills_page_and_card_warn_of_hidden_text_in_any_of_its_files(site, lines):
    pages = site(
        {
            "skills/demo/SKILL.md": skill("demo"),
            "skills/demo/a.txt": "A long line.\n" * lines + "Hello\U000e0068\U000e0069\n",
            "skills/clean/SKILL.md": skill("clean", "\U0001f469\u200d\U0001f4bb\n"),
            "skills/clean/a.bin": b"\0" + "\u200b".encode(),
        }
    )
    assert "has hidden text" in pages["catalogue/demo.html"]
    assert f'href="demo--a-txt.html#L{lines + 1}"' in pages["catalogue/demo.html"]
    assert "hidden text" not in pages["catalogue/clean.html"]
    assert pages["index.html"].count("hidden text") == 1


def test_a_nul_byte_does_not_hide_a_page_or_its_hidden_text(site):
    pages = site({"skills/demo/SKILL.md": skill("demo"), "skills/demo/a.md": "\0Hello\U000e0068\U000e0069\n"})
    assert "has hidden text" in pages["catalogue/demo.html"]
    assert "hidden text: hi" in pages["catalogue/demo--a-md.html"]


def test_each_copy_of_a_file_links_within_its_own_skill(site):
    names = ("one", "two")
    pages = site(
        {f"skills/{name}/SKILL.md": skill(name) for name in names}
        | {f"skills/{name}/a.md": "# Top\n\n[Back](SKILL.md)\n" for name in names}
    )
    for name in names:
        assert f'id="h-top">Top</h2>\n<p><a href="{name}.html">Back' in pages[f"catalogue/{name}--a-md.html"]


def test_a_licence_is_never_served_as_a_page(site):
    pages = site({"skills/demo/SKILL.md": skill("demo"), "LICENSE.html": "<script></script>"})
    assert [path for path in pages if "LICENSE" in path] == ["catalogue/LICENSE.html.txt"]


def test_a_manual_skill_costs_nothing_until_it_is_run(site):
    pages = site(
        {"skills/demo/SKILL.md": skill("demo", "word " * 987, more="disable-model-invocation: true\n")}
    )
    assert "Nothing until you run it by name" in pages["catalogue/demo.html"]
    assert "about 1,200 tokens when used" in pages["index.html"]
    assert "every conversation" not in pages["index.html"]


def test_the_footer_links_to_the_author_and_the_repository(site):
    about = "author: {name: Ops, url: 'https://example.com/ops'}\nrepository: https://example.com/team\n"
    front = site({"pack.yaml": PACK + about, "skills/demo/SKILL.md": skill("demo")})["index.html"]
    assert re.findall(r'href="(https:.*?)"', front) == ["https://example.com/ops", "https://example.com/team"]


def test_each_power_links_to_the_line_that_gives_it(site):
    text = skill("demo", "Today is\n!`date`\n", more="allowed-tools: Read\n")
    page = site({"skills/demo/SKILL.md": text, "skills/demo/run.sh": "date\n"})["catalogue/demo.html"]
    lines = text.splitlines()
    assert f'<a href="demo.html#L{lines.index("!`date`") + 1}"><code>date</code>' in page
    assert f'<a href="demo.html#L{lines.index("allowed-tools: Read") + 1}"><code>Read</code>' in page
    assert page.count('<a href="demo--run-sh.html"><code>run.sh</code>') == 2


def test_every_kind_of_power_has_plain_words():
    parts = (ROOT / "packages/skillgen/publish/site/parts.html.jinja").read_text(encoding="utf-8")
    assert tuple(re.findall(r'(?m)^  "(\w+)": \(', parts)) == get_args(PowerKind)
