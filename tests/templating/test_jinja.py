from pathlib import Path

import pytest


def test_partials_and_macros_see_the_variables(emit):
    partials = {
        "partials/foot.md": "Bye {{ who }}.\n",
        "partials/m.j2": "{% macro hi() %}Hi {{ who }}{% endmacro %}",
    }
    emit("{% from 'm.j2' import hi %}{{ hi() }}.\n{% include 'foot.md' %}End", **partials)
    assert Path("out/a/SKILL.md").read_text().endswith("# A\n\nHi you.\nBye you.\nEnd\n")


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
        ("---\nlicense: x\nwhen: nope or who\n---\n", ':3: undefined variable "nope"'),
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


def test_a_value_that_ends_in_cr_adds_no_line(text):
    assert text("{{ who }}\nb", "a\r") == text("{# c #}{{ who }}\nb", "a\r") == "a\nb"


@pytest.mark.parametrize("damaged", ["", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"])
def test_a_damaged_partial_blocks_only_a_template_that_uses_it(emit, damaged):
    files = {"partials/x.md": damaged}
    emit("{{ who }}", **files)
    assert "p/partials/x.md:1: " in emit("{% include 'x.md' %}", code=2, **files).stderr
