import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgen
from skillgen.loader.data_formats import parse_data
from tests.trees import write_tree

DOTS = "a." * 40 + "a"


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", "x = {{ {} = 1 }}", "{}"])
@pytest.mark.parametrize("step", ["a.", " 'a' . ", '"a\\"#".'])
def test_a_deep_toml_key_is_refused_before_it_is_parsed(monkeypatch, form, step):
    monkeypatch.delattr(tomllib, "loads")
    with pytest.raises(skillgen.SkillgenError, match=r"d\.toml:2: nested deeper than the limit of 32"):
        parse_data(("s = '''it's'''\n" + form.format(step * 40 + "a")).encode(), "d.toml")


@settings(max_examples=200)
@given(
    st.sampled_from(['"', "'", '"""', "'''"]),
    st.lists(st.sampled_from([DOTS, '"', "'", "\\", "\n", "#", " = "]), max_size=6).map("".join),
)
def test_dots_in_toml_text_and_comments_are_no_keys(quote, inside):
    text = f"# {DOTS}\nk = {quote}{inside}{quote}\n"
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        expected = None
    if expected and list(expected) == ["k"]:
        assert parse_data(text.encode(), "d.toml") == expected


def test_init_does_not_read_a_projects_deep_toml(cli):
    write_tree(".", {"pyproject.toml": f"{DOTS} = 1"})
    assert "pyproject.toml:1: not read: nested deeper" in cli("init").stderr


def test_what_aliases_repeat_is_checked_once():
    with pytest.raises(skillgen.SkillgenError) as raised:
        parse_data(b"a: &a\n- fixes bug #1\n- k: fixes bug #2\nb: [*a, *a, *a]", "d.yaml")
    assert [it.line for it in raised.value.problems] == [2, 3]


def test_a_pattern_of_ignore_cannot_have_any_number_of_wildcards(cli):
    write_tree("p", {"pack.yaml": "name: p\nignore: ['*a*a*a*a*a*b']"})
    assert "pack.yaml:2: ignore has more wildcards" in cli("emit", "--pack", "p", code=2).stderr
