import pytest

from skillgen.errors import SkillgenError
from skillgen.yaml.reader import is_null, read_yaml


def test_scalars_stay_as_typed_and_entries_know_their_lines():
    values = read_yaml("version: 1.10\nflag: no\nlist:\n  - 010\nnone: ~\ntext: '~'\n", "a.yaml", 2)
    assert (values["version"], values["flag"], values["list"]) == ("1.10", "no", ["010"])
    assert (is_null(values["none"]), is_null(values["text"])) == (True, False)
    assert (values.line("list"), values["list"].lines) == (4, [5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2\n", ':2: the key "a" is given twice'),
        ("a: 1\n---\nb: 2\n", ":2: a second YAML document"),
        ("a:\n\t- b\n", ":2: not valid YAML.*a tab"),
        ("a: " + "[" * 40 + "]" * 40, ":1: nested deeper than the limit"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(SkillgenError, match=message):
        read_yaml(text, "a.yaml")
