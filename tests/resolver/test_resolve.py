import pytest

import skillgen
from skillgen.build import build, reported
from skillgen.request import make_request
from skillgen.run import open_run
from tests.packs import bodies, pack
from tests.trees import read_tree, write_tree

pytestmark = pytest.mark.usefixtures("here")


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


def test_a_cycle_is_named(cli):
    pack("one", {}, "extends: [../two]"), pack("two", {}, "extends: [../one]")
    assert (
        "two/pack.yaml:2: packs extend each other in a cycle: one -> two -> one"
        in cli("list", "--pack", "one", code=2).stderr
    )


def test_when_drops_a_skill_and_uncovers_the_one_it_would_replace():
    pack("low", {"a": "low"})
    templates = {"a": "---\nwhen: db == 'pg'\n---\nhigh", "b": "---\nwhen: '{{ db }}'\n---\nb"}
    pack("high", templates, "extends: [../low]\nvars: {db: {default: pg}}")
    assert bodies("high") == {"a": "high", "b": "b"}
    assert bodies("high", vars={"db": ""}) == {"a": "low"}


def built_for_two_targets():
    with open_run(make_request({"packs": "p", "targets": ["claude", "codex"]})) as run:
        found = {}
        for built in reported(build(run.load(), run.folders), run.report):
            found.setdefault(built.skill.id, []).append(built.skill)
        run.report.raise_errors()
        return found


def test_only_a_skill_that_reads_its_target_is_resolved_for_each_folder():
    same = {"plain": "x", "named": "{{ skill.id }} {{ pack.name }}"}
    differing = {
        "a": "{{ target }}",
        "b": "{{ target }}",
        "c": "{{ skill['folder'] }}",
        "d": "{{ skill }}",
        "e": "x",
    }
    pack("p", same | differing)
    write_tree(".skillgen", {"overlays/e.md": "---\nwhen: target == 'codex'\n---\nMore."})
    found = built_for_two_targets()
    assert {key for key, (one, other) in found.items() if one is other} == same.keys()
    assert {key for key, (one, other) in found.items() if one.content != other.content} == differing.keys()


def test_a_skill_may_exist_for_one_target_only(cli):
    pack("p", {"a": "---\nwhen: target == 'codex'\n---\nx", "b": "y"})
    cli("emit", "--pack", "p", "--target", "claude,codex")
    assert list(read_tree(".claude/skills")) == ["b/SKILL.md"]
    assert list(read_tree(".agents/skills")) == ["a/SKILL.md", "b/SKILL.md"]
    assert bodies("p", targets=["claude", "codex"]) == {"a": "x", "b": "y"}


def test_a_fault_for_the_second_target_stops_the_run():
    pack("p", {"a": "{% if target == 'codex' %}{{ nope }}{% endif %}"})
    with pytest.raises(skillgen.SkillgenError, match="nope"):
        built_for_two_targets()


def test_a_conflicted_resource_is_refused_unless_an_overlay_replaces_it():
    write_tree(pack("p", {"a": "x"}), {"skills/a/notes.md": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    with pytest.raises(skillgen.SkillgenError, match=r"p/skills/a/notes\.md:1: "):
        bodies("p")
    write_tree(".skillgen", {"overlays/a/notes.md": "a\n"})
    assert bodies("p") == {"a": "x"}
