import pytest
from markupsafe import Markup

from skillgen.publish.site.code import shown


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("a\u200bb", "aU+200Bb"),
        ("if \u202eadmin", "if U+202Eadmin"),
        ("a\x1b[2Jb\u2028", "aU+001B[2JbU+2028"),
        ("Hi" + "".join(chr(0xE0000 + ord(letter)) for letter in "<obey>"), "Hihidden text: <obey>"),
    ],
)
def test_invisible_characters_are_replaced_by_a_mark(text, seen):
    assert Markup(shown(text)).striptags() == seen
    assert "<mark " in shown(text)


@pytest.mark.parametrize("text", ["👩\u200d💻", "می\u200cخواهم", "tab\tand\nline"])
def test_joiners_that_a_script_needs_are_left_alone(text):
    assert shown(text) == text
