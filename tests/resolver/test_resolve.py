import pytest

import skillgen
from tests.trees import skill, write_tree

pytestmark = pytest.mark.usefixtures("here")


def pack(name, skills, more=""):
    files = {f"skills/{skill_id}/SKILL.md.jinja": text for skill_id, text in skills.items()}
    write_tree(name, {"pack.yaml": f"name: {name}\n{more}", **files})
    return name


def bodies(*packs, **options):
    return {found.id: found.content.strip() for found in skillgen.resolve(packs=packs, **options)}


def test_an_extending_pack_replaces_a_whole_skill_in_any_order():
    pack("low", {"a": "low", "b": "low"}), pack("high", {"a": "high"}, "extends: [../low]")
    assert bodies("high") == bodies("high", "low") == bodies("low", "high") == {"a": "high", "b": "low"}


def test_each_record_knows_its_source():
    write_tree(".skillgen", {"skills/mine/SKILL.md.jinja": "x"})
    found = {
        s.id: (s.source, s.source_pack_id) for s in skillgen.resolve(packs=["base", pack("web", {"a": "x"})])
    }
    assert found["api-design"] == ("core", "base")
    assert (found["a"], found["mine"]) == (("stack-pack", "web"), ("project", "project"))


def test_unrelated_packs_with_one_id_conflict_until_settled(cli):
    pack("one", {"a": "1"}), pack("two", {"a": "2"})
    message = cli("list", "--pack", "one", "--pack", "two", code=2).stderr
    assert 'two/skills/a/SKILL.md.jinja:1: packs "one" (one/skills/a/SKILL.md.jinja) and "two"' in message
    assert bodies("one", "two", exclude=["one/a"]) == {"a": "2"}
    write_tree(".skillgen", {"skills/a/SKILL.md.jinja": "ours"})
    assert bodies("one", "two") == {"a": "ours"}


def test_twins_in_one_pack_are_told_apart_by_their_folders(cli):
    write_tree("p", {"x/a/SKILL.md": skill("a", "x"), "y/a/SKILL.md": skill("a", "y")})
    assert "exclude p/x/a or p/y/a" in cli("list", "--pack", "p", code=2).stderr
    assert bodies("p", exclude=["p/x/a"]) == {"a": "y"}


def test_a_cycle_is_named(cli):
    pack("one", {}, "extends: [../two]"), pack("two", {}, "extends: [../one]")
    assert (
        "two/pack.yaml:2: packs extend each other in a cycle: one -> two -> one"
        in cli("list", "--pack", "one", code=2).stderr
    )


def test_a_required_skill_can_be_narrowed_away_but_not_excluded(cli):
    pack("p", {"a": "---\nrequired: true\n---\nx", "b": "y"})
    assert 'SKILL.md.jinja:2: "a" is required' in cli("list", "--pack", "p", "--exclude", "a", code=2).stderr
    assert bodies("p", skills=["b"]) == {"b": "y"}


def test_a_fault_in_an_unselected_skill_blocks_nothing():
    pack("p", {"good": "x", "bad": "---\nnever closed", "worse": "{{ nope }}"})
    assert bodies("p", skills=["good"]) == bodies("p", exclude=["bad", "worse"]) == {"good": "x"}


def test_when_drops_a_skill_and_uncovers_the_one_it_would_replace():
    pack("low", {"a": "low"})
    templates = {"a": "---\nwhen: db == 'pg'\n---\nhigh", "b": "---\nwhen: '{{ db }}'\n---\nb"}
    pack("high", templates, "extends: [../low]\nvars: {db: {default: pg}}")
    assert bodies("high") == {"a": "high", "b": "b"}
    assert bodies("high", vars={"db": ""}) == {"a": "low"}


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
