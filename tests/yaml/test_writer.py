import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillgen.yaml.writer import entry

TEXT = st.text(max_size=12)


@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=5))
def test_an_entry_reads_back_as_the_value_that_was_written(value):
    assert yaml.safe_load(entry("key", value)) == {"key": value}


@pytest.mark.parametrize("text", ["no", "1.10", "a: b", "a #b", "a --- b"])
def test_text_that_a_client_would_misread_is_quoted(text):
    written = entry("key", text)
    assert (written.startswith('key: "'), "---" in written) == (True, False)
    assert yaml.safe_load(written) == {"key": text}
