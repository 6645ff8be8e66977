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


@pytest.mark.parametrize(
    ("name", "typed", "formatted"),
    [
        ("a.tsx", "return <b>{a && <i/>}</b>", "return (\n  <b>{a && (<i />)}</b>\n);"),
        ("a.js", "// it's so\nconst a = (b ?? 'c')\n", '// it\'s so\nconst a = b ?? "c";\n'),
        ("a.js", "f(x => x ? 1 : 2)", "f((x) => (x ? 1 : 2));"),
        ("a.js", "f({'a': `${b('c')}`})", 'f({ a: `${b("c")}` });'),
        ("a.js", "if (await a.b() > 0) c()", "if ((await a.b()) > 0) c();"),
        ("a.graphql", "{a(\nb: 1\nc: 2\n)}", "{ a(b: 1, c: 2) }"),
        ("a.yaml", "a:\n- b\n---\nc: 'd'\n", 'a:\n  - b\n---\nc: "d"\n'),
        ("a.md", "```md\n---\nText\n* a\n```\n", "```md\n---\n\nText\n\n- a\n```\n"),
    ],
)
def test_what_prettier_does_to_code_is_formatting(name, typed, formatted):
    assert is_only_reformatted(name, typed.encode(), formatted.encode())


@pytest.mark.parametrize(
    ("name", "typed", "edited"),
    [
        ("a.js", "a = b + c * d", "a = (b + c) * d"),
        ("a.js", "a = b * c + d", "a = b * (c + d)"),
        ("a.js", "a = await b().c", "a = (await b()).c"),
        ("a.js", "f(() => {a})", "f(() => ({a}))"),
        ("a.js", "f(g)", "f(g())"),
        ("a.js", "a = b ? c : d", "a = b ? 'c' : d"),
        ("a.js", "a = '1.50'", "a = '1.5'"),
        ("a.json", "{a: 1}", '{"a": 1}'),
        ("a.yaml", "a: 1\nb: 2\n", "a: 1\n---\nb: 2\n"),
        ("a.md", "1. a\n1. b\n", "1. a\n2. b\n"),
    ],
)
def test_punctuation_that_changes_what_code_does_is_an_edit(name, typed, edited):
    assert not is_only_reformatted(name, typed.encode(), edited.encode())


def test_an_edit_is_taken_out_of_a_formatted_text():
    typed = "# Title\n* one *word*\n\nA long\nparagraph.\n\n|a|b|\n|-|-|\n\nLast.\n"
    edited = "# Title\n\n- one _word_\n\nA long paragraph.\n\n| a | b |\n| --- | --- |\n\nLast.\n\nMine.\n"
    assert "".join(without_formatting("a.md", lines_of(typed), lines_of(edited))) == typed + "\nMine.\n"
