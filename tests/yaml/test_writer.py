import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillgen.yaml.reader import read_yaml
from skillgen.yaml.writer import as_meant, entry

TEXT = st.text(max_size=12)


@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=5))
def test_an_entry_reads_back_as_the_value_that_was_written(value):
    assert yaml.safe_load(entry("key", value)) == {"key": value}


@pytest.mark.parametrize("text", ["no", "1.10", "a: b", "a #b", "a --- b"])
def test_text_that_a_client_would_misread_is_quoted(text):
    written = entry("key", text)
    assert (written.startswith('key: "'), "---" in written) == (True, False)
    assert yaml.safe_load(written) == {"key": text}


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("word", "'word'", True),
        ("[a, b]", "- a\n- b", True),
        ("{a: 1, b: 2}", "{b: 2, a: 1}", True),
        ("3.10", "'3.10'", False),
        ("3.10", "3.1", False),
        ("{a: [no]}", "{a: ['no']}", False),
    ],
)
def test_values_are_the_same_if_an_agent_reads_them_the_same(one, other, is_same):
    assert (as_meant(read_yaml(one, "")) == as_meant(read_yaml(other, ""))) == is_same
