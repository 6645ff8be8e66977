import pytest

import skillgen


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ 'Café & Co: 2' | slug }}", "cafe-co-2"),
        ("{{ '1.2 Use `a_b()`, né?' | anchor }}", "12-use-a_b-né"),
        ("{{ [1, 2.5] | sum }} {{ [{'n': 2}, {'n': 3}] | sum(attribute='n', start=1) }}", "3.5 6"),
        ("{{ [[1], [2, 3]] | sum(start=[]) }}", "1, 2, 3"),
        ("{{ 'one two three' | wordwrap(7) }}", "one two\nthree"),
        ("{% for k, v in ['ab', 'b', 'ac'] | groupby(0) %}{{ k }}={{ v }};{% endfor %}", "a=ab, ac;b=b;"),
        ("{% for g in ['ab'] | groupby(0) %}{{ g.grouper }}={{ g.list }}{% endfor %}", "a=ab"),
        (
            "{{ [true, none, 1, '1', 'no', 'a b', {'k': 'x, y'}] | yaml }}",
            '[true, null, 1, "1", "no", a b, {k: "x, y"}]',
        ),
        ("{% for n in range(9) %}{% if n == 2 %}{% break %}{% endif %}{{ n }}{% endfor %}", "01"),
        ("{{ 'a: b: c'.partition(': ')[2] }}", "b: c"),
    ],
)
def test_a_filter_gives(text, template, expected):
    assert text(template) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{{ ('a' * 3000000) | wordwrap(1) }}",
        "{{ ('a' ~ ' ' * 3000000 ~ 'b') | wordwrap(1) }}",
        "{{ ('a ' * 100000) | wordwrap(1, wrapstring='x' * 100000) }}",
        "{{ (['x' * 3000000] | sum(start=[])) }}",
        "{{ (['x' * 1000000] * 5) | groupby(0) }}",
        "{{ ('\x01' * 1000000) | yaml }}",
    ],
)
def test_a_filter_cannot_outgrow_the_limits(text, template):
    with pytest.raises(skillgen.SkillgenError, match="limit"):
        text(template)


@pytest.mark.parametrize("name", ["yaml", "slug", "anchor", "safe", "sum"])
def test_a_filter_hides_no_undefined_name(text, name):
    with pytest.raises(skillgen.SkillgenError, match='undefined variable "nope"'):
        text(f"{{{{ nope | {name} }}}}")
