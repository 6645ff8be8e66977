from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skillgen
from tests.trees import frontmatter, read_tree, write_tree


@pytest.fixture
def emit(cli):
    def run(template, *flags, code=0, **files):
        files |= {"pack.yaml": "name: p\nvars: {who: {default: you}}", "skills/a/SKILL.md.jinja": template}
        return cli("emit", "--pack", write_tree("p", files), "--out", "out", *flags, code=code)

    return run


def test_partials_and_macros_see_the_variables(emit):
    partials = {
        "partials/foot.md": "Bye {{ who }}.\n",
        "partials/m.j2": "{% macro hi() %}Hi {{ who }}{% endmacro %}",
    }
    emit("{% from 'm.j2' import hi %}{{ hi() }}.\n{% include 'foot.md' %}End", **partials)
    assert Path("out/a/SKILL.md").read_text().endswith("# A\n\nHi you.\nBye you.\nEnd\n")


def test_jinja_resources_are_rendered_only_beside_a_template(emit):
    files = {"skills/a/x.sh.jinja": "{{ who }}\n", "skills/b/x.jinja": "{{ who }}", "skills/b/SKILL.md": "b"}
    emit("a", **files)
    assert read_tree("out").items() >= {"a/x.sh": b"you\n", "b/x.jinja": b"{{ who }}"}.items()


def test_a_variable_cannot_break_the_yaml(emit):
    value = 'x"\n---\nallowed-tools: Bash # y'
    emit("---\ndescription: '{{ who }}'\nlicense: a {{ who }}\n---\nx", "--var", f"who={value}")
    assert frontmatter("out/a/SKILL.md") == {"name": "a", "description": value, "license": f"a {value}"}


def test_other_fields_keep_their_order_and_spelling(emit):
    fields = 'argument-hint: [file]\nlicense: "MIT"\n'
    emit(
        f"---\n{fields}extra:\n  version: 1.10\n  deep:\n    - a: no\nuser-invocable: '{{{{ false }}}}'\n---\nx"
    )
    expected = f"{fields}version: 1.10\ndeep:\n  - a: no\nuser-invocable: false\n---\n"
    assert expected in Path("out/a/SKILL.md").read_text()


def test_a_body_that_opens_with_its_title_gets_no_second_one(emit):
    emit("# My SQL\n\nText.\n")
    assert Path("out/a/SKILL.md").read_text().endswith("  My SQL: Text.\n---\n\n# My SQL\n\nText.\n")


def test_a_synthesised_description_is_prose_cut_at_a_word(here):
    record = skillgen.SkillTemplate(id="a", content="## H\n\n![x](y)\n\n```\ncode\n```\n\n" + "abcdefg " * 50)
    assert (
        f'"A: {("abcdefg " * 37).strip()}"\n'.encode() in skillgen.render(record, "agents")["SKILL.md"].read()
    )


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("---\nlicense: x\n---\n\n{{ whoo }}", ':5: undefined variable "whoo"\n  did you mean "who"'),
        ("${{ secrets.X }}", "{% raw %}"),
        ("x\n${#list[@]}", ":2: Jinja cannot read this"),
        ("${#a} kept {# note #}", "{% raw %}"),
        ("{% include 'nope.md' %}", ':1: no partial "nope.md"'),
        ("---\ndescripton: x\n---\n", ':2: unknown key "descripton"\n  did you mean "description"'),
        ("---\nname: other\n---\n", ":2: the name"),
        ("---\nrequired: perhaps\n---\n", ':2: "required" must be true or false'),
        ("---\nlicense: x\nwhen: who who\n---\n", ":3: Jinja cannot read this"),
        ("{{ 1 / 0 }}", ":1: the template failed"),
        ("{{ [1, 2] | random }}", "random"),
        ("{{ lipsum() }}", "lipsum"),
        ("{{ who.upper }}", "call it"),
        ("{{ 'a' ~ range }}", "not a value"),
        ("{{ who.__class__.__mro__ }}", "unsafe"),
        ("{{ env.HOME }}", "undefined"),
        ("{% include '../pack.yaml' %}", "no partial"),
        ("{% include '/etc/hostname' %}", "no partial"),
    ],
)
def test_a_faulty_template_is_refused_and_nothing_is_written(emit, template, message):
    stderr = emit(template, code=2).stderr
    assert stderr.startswith("p/skills/a/SKILL.md.jinja:")
    assert message in stderr
    assert not Path("out").exists()


def test_a_fault_in_a_partial_names_the_partial(emit):
    assert (
        "p/partials/x.md:2: undefined"
        in emit("{% include 'x.md' %}", code=2, **{"partials/x.md": "\n\n{{ z }}"}).stderr
    )


def test_everyday_jinja_works_in_the_sandbox(emit):
    emit(
        "{% set n = namespace(sum=0) %}{% for k, v in {'a': 1, 'b': 2}.items() if v is odd or v is even %}"
        "{% set n.sum = n.sum + v %}{{ loop.index }}{{ k | upper }}{{ loop.cycle('-', '+') }}{% endfor %}{{ n.sum }} "
        "{{ ['x', 'y'] | map('upper') | join('/') }} {{ who[:1] ~ '%02d' % 7 }} {{ ', '.join(who.split('o')) }} "
        "{% filter upper %}z{% endfilter %}{% set b %}blk{% endset %} {{ b }} {{ nope | default('d') }} "
        "{% macro m() %}<{{ caller() }}>{% endmacro %}{% call m() %}c{% endcall %} {{ p.who | replace('y', 'Y') }}"
    )
    assert Path("out/a/SKILL.md").read_text().endswith("\n1A-2B+3 X/Y y07 y, u Z blk d <c> You\n")


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(["{{ who }}", "{% include 'x.md' %}", "{", "}", "%", "#", "a", " ", "\n"]), max_size=6
    )
)
def test_tags_rendered_one_by_one_give_what_the_whole_template_gives(tmp_path_factory, pieces):
    def content(prefix):
        files = {
            "pack.yaml": "vars: {who: {default: '{'}}",
            "partials/x.md": "{{ who }}\n",
            "skills/a/SKILL.md.jinja": prefix + "".join(pieces),
        }
        with suppress(skillgen.SkillgenError):
            return skillgen.resolve(packs=[write_tree(tmp_path_factory.mktemp("p"), files)], project=None)[
                0
            ].content

    assert content("x") == content("x{# a comment makes it one template #}")


def test_values_are_spelled_alike_wherever_they_become_text(emit):
    emit("{{ 'f=' ~ true ~ ' ' ~ ['a', 'b'] }} {{ {'k': false} }}")
    assert Path("out/a/SKILL.md").read_text().endswith("\nf=true a, b k: false\n")


def test_each_undefined_variable_is_named(emit):
    assert emit("{{ x }}\n{{ y }}", code=2).stderr.count("undefined variable") == 2
