from html import unescape
from re import sub

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgen.publish.site.code import HIGHLIGHTED_CHARS, highlighted, language_of, numbered


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("scripts/run.py", "import os"),
        ("RUN.SH", "echo 'hi'"),
        ("ci.yml", "key: 'value'"),
        ("bin/tool", "#!/usr/bin/env python3\nimport os"),
        ("bin/tool", "#!/usr/bin/env -S node\nconst a = 1"),
        ("Dockerfile", "FROM debian"),
    ],
)
def test_a_files_language_is_known_by_its_suffix_first_line_or_name(path, text):
    assert '<span class="' in numbered(text, language_of(path, text))


@pytest.mark.parametrize(
    ("code", "language"),
    [("import os", "no-such"), ("import os\n" * HIGHLIGHTED_CHARS, "py"), ("1 + " * 1000, "js")],
    ids=["unknown", "long", "minified"],
)
def test_some_code_stays_plain(code, language):
    assert highlighted(code, language) == code.removesuffix("\n")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text("ab1 \t\n<>&'\"`$#/*{}:-\\é"),
    st.sampled_from(["python", "bash", "console", "html", "yaml", "json", "md", "raw", "robotframework", ""]),
)
def test_highlighting_never_changes_the_text(code, language):
    text = sub(r'<span class="\w">|</span>', "", str(highlighted(code, language)))
    assert "<" not in text
    assert unescape(text) == code.removesuffix("\n")
