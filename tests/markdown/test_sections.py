import pytest

from skillgen.markdown.outline import SectionFinder, append_text, label, outline


@pytest.mark.parametrize(
    ("selector", "found"),
    [
        ("X", ["A > X", "B > X"]),
        ("B > X", ["B > X"]),
        ("## a", ["A"]),
        ("x", ["B > x"]),
        ("1 > 0", ["1 > 0"]),
        ("Missing", []),
    ],
)
def test_a_selector_finds_its_sections(selector, found):
    sections = SectionFinder(outline("## A\n### X\n## B\n### X\n### x\n## 1 > 0\n"))
    assert [label(trail) for trail in sections.find(selector)] == found


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("- a\n\n", "- b", "- a\n- b\n\n"),
        ("- a\n", "1. b", "- a\n\n1. b\n"),
        ("| a |\n|---|\n", "| b |", "| a |\n|---|\n| b |\n"),
        ("Prose.", "More.", "Prose.\n\nMore.\n"),
    ],
)
def test_appended_text_continues_a_list_or_a_table_and_nothing_else(old, text, new):
    section = outline(f"## A\n{old}").children[0]
    append_text(section, text)
    assert section.text == new
