import pytest

from tests.packs import bodies, pack
from tests.trees import write_tree

pytestmark = pytest.mark.usefixtures("here")


def test_the_flag_beats_the_project_which_beats_an_extending_pack():
    pack("low", {"a": "{{ v }}"}, "vars: {v: {default: default}}")
    pack("high", {}, "extends: [../low]\nvars: {low.v: pack}")
    assert (bodies("low"), bodies("high")) == ({"a": "default"}, {"a": "pack"})
    write_tree(".", {"skillgen.yaml": "packs: [./high]\nvars: {v: project}"})
    assert (bodies(), bodies(vars={"low.v": "flag"})) == ({"a": "project"}, {"a": "flag"})


def test_a_variable_belongs_to_its_pack(cli):
    pack("one", {"a": "{{ v }}"}, "vars: {v: {default: x}}")
    pack("two-b", {"b": "{{ v }}"}, "vars: {v: {default: y}}")
    pack("top", {"c": "{{ one.v }}{{ two_b.v }}"}, "extends: [../one, ../two-b]")
    assert bodies("top", vars={"two-b.v": "z"}) == {"a": "x", "b": "z", "c": "xz"}
    assert "write one.v or two-b.v" in cli("list", "--pack", "top", "--var", "v=1", code=2).stderr


def test_unrelated_packs_cannot_set_one_variable_differently(cli):
    pack("low", {"a": "{{ v }}"}, "vars: {v: {default: x}}")
    both = [pack(name, {}, f"extends: [../low]\nvars: {{v: {name}}}") for name in ("one", "two")]
    assert "set low.v differently" in cli("list", "--pack", "one", "--pack", "two", code=2).stderr
    assert bodies(*both, vars={"v": "ours"}) == {"a": "ours"}


@pytest.mark.parametrize(
    ("declared", "given", "rendered"),
    [
        ("{default: 1.10}", None, "1.10 yes"),
        ("{default: no}", None, "no yes"),
        ("{default: 2026-01-05}", None, "2026-01-05 yes"),
        ("{default: true}", "false", "false no"),
        ("{type: boolean, default: 'no'}", None, "false no"),
        ("{type: integer}", "0", "0 no"),
        ("{default: [a]}", "x, y", "x, y yes"),
        ("{default: a, choices: [a, b]}", "b", "b yes"),
        ("{default: a}", "{{ 7*7 }}", "{{ 7*7 }} yes"),
    ],
)
def test_values_keep_their_type_and_spelling(declared, given, rendered):
    pack("p", {"a": "{{ v }} {{ 'yes' if v else 'no' }}"}, f"vars:\n  v: {declared}")
    assert bodies("p", vars={} if given is None else {"v": given}) == {"a": rendered}


@pytest.mark.parametrize(
    ("declared", "flags", "message"),
    [
        ("{type: integer, default: x}", [], 'pack.yaml:3: p.v must be a whole number, not "x"'),
        ("{default: true}", ["--var", "v=maybe"], "must be true or false"),
        ("{default: aaa, choices: [aaa, bbb]}", ["--var", "v=bb"], 'did you mean "bbb"'),
        ("{help: Needed}", [], "SKILL.md.jinja:1: the variable p.v has no value"),
        ("{defualt: x}", [], 'pack.yaml:3: unknown key "defualt"\n  did you mean "default"'),
        ("{type: str}", [], 'did you mean "string"'),
        ("plain", [], "write v: {default: ...}"),
    ],
)
def test_unknown_missing_and_mistyped_values_are_errors(cli, declared, flags, message):
    pack("p", {"a": "{{ v }}"}, f"vars:\n  v: {declared}")
    assert message in cli("list", "--pack", "p", *flags, code=2).stderr


def test_a_pack_above_two_rivals_settles_their_variable():
    pack("low", {"a": "{{ v }}"}, "vars: {v: {default: x}}")
    for name in ("one", "two"):
        pack(name, {}, f"extends: [../low]\nvars: {{v: {name}}}")
    assert bodies(pack("top", {}, "extends: [../one, ../two]\nvars: {v: top}")) == {"a": "top"}
