import pytest

from skillgen.markdown.formatting import is_only_reformatted, without_formatting
from skillgen.merge.line_diff import lines_of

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
        ("a.js", "if (a) return\nb(0.50, /c/)", "if (a) return;\nb(\n  0.5,\n  /c/,\n);"),
        ("a.css", "a>b,c{d:0.50 'e'}", 'a > b,\nc {\n  d: 0.5 "e";\n}\n'),
        ("a.html", "<p id='a'>b<br><script>c()</script>", '<p id="a">\n b<br />\n<script>\nc();\n</script>'),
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
        ("a.js", "f(a, b)", "f((a, b))"),
        ("a.js", "await a() || b() > 0", "(await a() || b()) > 0"),
        ("a.js", "return\n  a", "return (\n  a)"),
        ("a.js", "a = /id=.+;/", "a = /id=(.+);/"),
        ("a.js", "a.split(/,/)", "a.split(/, /)"),
        ("a.js", "f('${a}')", "f(`${a}`)"),
        ("a.js", "// v3.1", "// v3.10"),
        ("a.js", "if (a);\n  b()", "if (a)\n  b()"),
        ("a.js", "a = b\n[c].map(d)", "a = b;\n[c].map(d)"),
        ("a.jsx", "<p>Sum: <b>5</b></p>", "<p>Sum: (<b>5</b>)</p>"),
        ("a.jsx", "<p>a b</p>", "<p>a; b</p>"),
        ("a.html", "<p>login</p>", "<p>log in</p>"),
        ("a.html", "<pre>a\nb</pre>", "<pre>a\n  b</pre>"),
        ("a.css", ".a.b {}", ".a .b {}"),
        ("a.css", "a {b: c\nd: e}", "a {b: c;\nd: e}"),
        ("a.json", '{"a": 1,}', '{"a": 1}'),
        ("a.yaml", "python: 3.10", "python: '3.10'"),
        ("a.yaml", "a: 1\nb: 2\n", "b: 2\na: 1\n"),
        ("a.yaml", "a: |\n  b\n", "a: |-\n  b\n"),
        ("a.md", "It costs $1.", "It costs \\$1."),
        ("a.md", "`a b`", "`a  b`"),
        ("a.md", "    if a:\n    b()\n", "    if a:\n        b()\n"),
        ("a.md", "<example>\nif a:\nb()\n</example>\n", "<example>\nif a:\n    b()\n</example>\n"),
        ("a.json", "{a: 1}", '{"a": 1}'),
        ("a.yaml", "a: 1\nb: 2\n", "a: 1\n---\nb: 2\n"),
        ("a.md", "1. a\n1. b\n", "1. a\n2. b\n"),
    ],
)
def test_punctuation_or_space_that_changes_the_meaning_is_an_edit(name, typed, edited):
    assert not is_only_reformatted(name, typed.encode(), edited.encode())


def test_an_edit_is_taken_out_of_a_formatted_text():
    typed = "# Title\n* one *word*\n\nA long\nparagraph.\n\n|a|b|\n|-|-|\n\nLast.\n"
    edited = "# Title\n\n- one _word_\n\nA long paragraph.\n\n| a | b |\n| --- | --- |\n\nLast.\n\nMine.\n"
    assert "".join(without_formatting("a.md", lines_of(typed), lines_of(edited))) == typed + "\nMine.\n"
