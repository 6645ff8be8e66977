import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgen
from tests.packs import bodies, pack
from tests.trees import write_tree

PROSE = st.sampled_from(["", " ", "\n", " a\n\n", "\tb} ", "7\n", "%} }}", "é\u00a0", "{ x", "'", '"'])
SIGN = st.sampled_from(["", "-", "+"])
DASH = st.sampled_from(["", "-"])


def statement(words):
    return st.builds(lambda left, right: f"{{%{left} {words} {right}%}}", SIGN, DASH)


def in_turn(*parts):
    return st.tuples(*parts).map("".join)


EXPRESSIONS = st.sampled_from(
    [
        *("who", "{'a': {'b': 1}}.a.b", "5 % 3", "who\n| upper"),
        *("'}}'", '"%} \\" {{"', "'1'", "''", "'a' \"b\"\n'c'", "'é\\n\\u00e9\\\\'", "'a\nb' ~ '\\\n0'"),
        *("who['upper']()", "who | replace('o', \"'\")", "'x' if who is eq 'you' else 'y'"),
    ]
)
LEAVES = st.one_of(
    PROSE,
    st.builds(lambda left, it, right: f"{{{{{left} {it} {right}}}}}", SIGN, EXPRESSIONS, DASH),
    st.builds(lambda left, right: f"{{#{left} {{{{ no\n {right}#}}", DASH, DASH),
    in_turn(statement("raw"), PROSE, st.just("{{ x }}{% if %}"), PROSE, statement("endraw")),
    statement("set who = 'me'"),
)


def blocks(inner):
    body = st.lists(inner, max_size=3).map("".join)
    return st.one_of(
        in_turn(statement("if who == 'you'"), body, statement("else"), body, statement("endif")),
        in_turn(statement("for n in range(2)"), body, statement("endfor")),
        in_turn(statement("filter upper"), body, statement("endfilter")),
        in_turn(statement("set kept"), body, statement("endset"), st.just("{{ kept }}")),
    )


@settings(max_examples=200)
@given(st.lists(st.recursive(LEAVES, blocks, max_leaves=6), max_size=6).map("".join))
def test_a_template_gives_what_plain_jinja_gives(tmp_path_factory, source):
    source = f"<{source}>"
    files = {"pack.yaml": "vars: {who: {default: you}}", "skills/a/SKILL.md.jinja": "A"}
    folder = write_tree(tmp_path_factory.mktemp("p"), files | {"skills/a/out.txt.jinja": source})
    expected = jinja2.Environment(keep_trailing_newline=True).from_string(source).render(who="you")
    assert skillgen.render_tree(packs=folder, project=None)["a/out.txt"].read().decode() == expected


@pytest.mark.parametrize("fault", ["{{ 'a\nb' }}{{ nope }}", "{{\n'\\xZZ' }}"])
def test_a_fault_in_or_after_a_string_has_its_line(cli, fault):
    assert (
        "SKILL.md.jinja:3: "
        in cli("emit", "--pack", pack("p", {"a": f"A\n{{% if 1 %}}{fault}{{% endif %}}"}), code=2).stderr
    )


def test_a_string_keeps_its_value_in_a_macro_a_block_and_a_partial(here):
    partials = {
        "partials/page.md": "<{% block text %}{% endblock %}{{ 'page' }}>",
        "partials/box.md": "{% macro box(edge='|') %}{{ edge }}{{ caller('inner') }}{% endmacro %}",
    }
    write_tree("p", partials)
    template = (
        "{% extends 'page.md' %}{% block text %}{% from 'box.md' import box %}"
        "{% call(word) box() %}{{ word ~ '!' }}{% endcall %}{% endblock %}"
    )
    assert bodies(pack("p", {"a": template})) == {"a": "<|inner!page>"}


@pytest.mark.parametrize("start", ["", "{% set x = 1 %}", "{{ {'a': 1}.a }}"])
def test_a_fault_has_the_line_of_its_own_file(cli, start):
    tail = "{% if true %}\n{# a\nb #}{{ 1 +\n1 }}\n{% raw %}\n{% endraw %}{{ nope }}\n{% endif %}"
    said = cli("emit", "--pack", pack("p", {"a": start + tail, "b": f"{start}B\n\n\n{tail}"}), code=2).stderr
    assert "a/SKILL.md.jinja:6: undefined" in said
    assert "b/SKILL.md.jinja:9: undefined" in said
