import pytest

from skillgen.files.line_diff import lines_of
from skillgen.markdown.formatting import is_only_reformatted, without_formatting

TYPED = """\
---
description: 'Ours'
---
# Title
* one *word*
* two

|a|b|
|-|-|
|1|2|

```js
const a = {b: 'c'}
```

```python
if a:
    b()
```
"""
FORMATTED = """\
---
description: "Ours"
---

# Title

- one _word_
- two

| a   | b   |
| --- | --- |
| 1   | 2   |

```js
const a = {
  b: "c",
};
```

```python
if a:
    b()
```
"""


def test_a_formatters_changes_are_told_apart():
    assert is_only_reformatted("a.md", TYPED.encode(), FORMATTED.encode())
    assert is_only_reformatted("a.json", b'{"a":[1,2]}', b'{\n  "a": [1, 2]\n}\n')
    assert not is_only_reformatted("a.py", b"a=1", b"a = 1")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_word_", "**word**"),
        ("- two", "  - two"),
        ("| 2   |", "| 2   | 3"),
        ("    b()", "b()"),
        ('"c"', '"c "'),
        ('"Ours"', '"Ours"  # agreed'),
        ("# Title", "## Title"),
    ],
)
def test_a_small_edit_is_no_formatting(old, new):
    assert not is_only_reformatted("a.md", TYPED.encode(), FORMATTED.replace(old, new).encode())


def test_an_edit_is_taken_out_of_a_formatted_text():
    typed = "# Title\n* one *word*\n\nA long\nparagraph.\n\n|a|b|\n|-|-|\n\nLast.\n"
    edited = "# Title\n\n- one _word_\n\nA long paragraph.\n\n| a | b |\n| --- | --- |\n\nLast.\n\nMine.\n"
    assert "".join(without_formatting("a.md", lines_of(typed), lines_of(edited))) == typed + "\nMine.\n"
