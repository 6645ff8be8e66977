from pathlib import Path

import pytest

import skillgen
from tests.packs import bodies, pack
from tests.trees import write_tree

pytestmark = pytest.mark.usefixtures("here")


ALL = "{{ target }} {{ skill.id }} {{ skill.folder }} {{ pack.name }} {{ pack.version }}"


@pytest.mark.parametrize(
    "template",
    [
        ALL,
        "{# whole #}" + ALL,
        "{% include 'all.md' %}",
        "{% include 'all.md' without context %}",
        "{% from 'macros.j2' import all %}{{ all() }}",
        "{% import 'macros.j2' as m %}{{ m.text }}",
    ],
)
def test_each_skill_and_folder_gets_its_own_values(cli, template):
    pack("p", {"a": template, "b": template}, "version: 1.2.0")
    macros = "{% macro all() %}" + ALL + "{% endmacro %}{% set text = all() %}"
    write_tree("p/partials", {"all.md": ALL, "macros.j2": macros})
    cli("emit", "--pack", "p", "--target", "claude,codex")
    for target, folder in (("claude", ".claude/skills"), ("codex", ".agents/skills")):
        for name in "ab":
            text = Path(folder, name, "SKILL.md").read_text()
            assert text.endswith(f"\n{target} {name} {folder}/{name} p 1.2.0\n")


def test_the_names_reach_frontmatter_resources_and_overlays():
    pack("low", {"a": "---\ndescription: For {{ target }}\n---\n{{ pack.name }}"})
    write_tree("low", {"skills/a/run.sh.jinja": "{{ skill.folder }}"})
    overlay = "---\nwhen: skill.id == 'a'\n---\n{{ pack.name }}"
    write_tree(pack("high", {}, "extends: [../low]"), {"overlays/a.md.jinja": overlay})
    (found,) = skillgen.resolve(packs=["high"], targets=["codex"])
    assert (found.description, found.content.split()) == ("For codex", ["low", "high"])
    assert found.resources["run.sh"].read() == b".agents/skills/a"


def test_a_variable_hides_a_name_in_its_pack_and_in_those_that_extend_it():
    pack("low", {"a": "{{ target }}"}, "vars: {target: {default: wasm}}")
    pack("high", {"b": "{{ target }}"}, "extends: [../low]")
    pack("other", {"c": "{{ target }} {{ low.target }}"})
    assert bodies("high", "other") == {"a": "wasm", "b": "wasm", "c": "claude wasm"}


@pytest.mark.parametrize("name", ["pack", "skill", "target"])
def test_a_pack_with_a_built_in_name_keeps_its_variables(name):
    pack(name, {"a": "{{ " + name + ".v }}"}, "vars: {v: {default: x}}")
    assert bodies(name) == {"a": "x"}


def test_a_mistyped_name_gets_a_suggestion(emit):
    assert 'did you mean "skill.folder"' in emit("{{ skill.foldr }}", code=2).stderr


def test_skill_is_a_mapping_like_any_other(text):
    assert text("{{ skill | tojson }}") == '{"folder": ".claude/skills/a", "id": "a"}'
    assert text("{% for key, value in skill.items() %}{{ key }} {% endfor %}") == "id folder"
