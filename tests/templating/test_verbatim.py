import json
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

import skillgen
from tests.trees import frontmatter, read_tree, skill, write_tree

HEAD = "---\nname: a\ndescription: Does it.\n"


def verbatim(template, value="", folder="p", **files):
    files |= {
        "pack.yaml": "name: p\nlayout: verbatim\n",
        "data/x.json": json.dumps({"v": value}),
        "skills/a/SKILL.md.jinja": template,
    }
    return write_tree(folder, files)


def rendered(pack, **options):
    return skillgen.render_tree(packs=pack, project=None, **options)["a/SKILL.md"].read().decode()


def test_the_author_decides_every_byte(here):
    text = "---\nversion: 1.10  # why\ndescription: 'Does it.'\nname: {{ skill.id }}\n---\nNo title,  \n\n\nno end"
    assert rendered(verbatim(text)) == text.replace("{{ skill.id }}", "a")


def test_fields_and_files_can_be_for_one_agent(cli):
    text = HEAD + "{% if target == 'claude' %}model: opus\n{% endif %}---\nIn {{ skill.folder }}.\n"
    files = {
        "skills/a/c.toml.jinja": "{% if target == 'codex' %}x = 1{% endif %}\n",
        "skills/a/e.py.jinja": "",
    }
    cli("emit", "--pack", verbatim(text, **files), "--target", "claude,codex")
    assert read_tree(".claude/skills/a") == {
        "SKILL.md": f"{HEAD}model: opus\n---\nIn .claude/skills/a.\n".encode(),
        "e.py": b"",
    }
    assert "model" not in frontmatter(".agents/skills/a/SKILL.md")
    assert Path(".agents/skills/a/c.toml").read_text() == "x = 1\n"


def test_a_template_that_renders_to_nothing_is_dropped(cli):
    text = f"{{% if target == 'codex' %}}{HEAD}---\nB\n{{% endif %}}\n"
    cli("emit", "--pack", verbatim(text), "--target", "claude,codex")
    assert read_tree(".claude/skills") == {}
    assert list(read_tree(".agents/skills")) == ["a/SKILL.md"]


def test_tags_above_the_frontmatter_leave_nothing_behind(cli):
    result = cli("emit", "--pack", verbatim(f"{{# Ours #}}\n{{% set x = 1 %}}\n{HEAD}---\n{{{{ x }}}}\n"))
    assert Path(".claude/skills/a/SKILL.md").read_text() == f"{HEAD}---\n1\n"
    assert not result.stderr


def test_a_file_saved_on_windows_gives_the_same_skill(here):
    text = HEAD + "k: {{ data.x.v | yaml }}\n---\nB\n"
    resaved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert rendered(verbatim(resaved, "a: b")) == rendered(verbatim(text, "a: b", "q"))


def test_the_result_is_a_typed_record_that_overlays_change_and_targets_check(cli):
    verbatim(HEAD + "allowed-tools: [Read, {{ data.x.v }}]\n---\n# A\n\n## Steps\n\nOne.\n", "Grep")
    write_tree(".skillgen", {"overlays/a.md": "---\nreplace: [Steps]\n---\n## Steps\n\nTwo.\n"})
    (found,) = skillgen.resolve(packs="p")
    assert (found.allowed_tools, found.content) == (("Read", "Grep"), "# A\n\n## Steps\n\nTwo.\n")
    assert "allowed-tools: Read Grep\n" in rendered("p", targets="strict")


def test_a_ready_made_skill_in_a_verbatim_pack_is_not_rendered(here):
    verbatim(HEAD + "---\n", **{"skills/b/SKILL.md": skill("b", "{{ x }}\n")})
    assert skillgen.resolve(packs="p")[1].content == "\n{{ x }}\n"


@pytest.mark.parametrize("target", ["claude", "agents", "qoder"])
def test_no_target_respells_a_field_or_the_name(here, target):
    text = "---\nname: acme-a\ndescription: D.\nallowed-tools:\n  - Bash(go *)\n  - Read\ncompatibility: [x]\n---\nB\n"
    finished = text.replace("acme-a", "b")
    tree = skillgen.render_tree(packs=verbatim(text, **{"skills/b/SKILL.md": finished}), targets=target)
    assert {path: it.read().decode() for path, it in tree.items()} == {
        "a/SKILL.md": text,
        "b/SKILL.md": finished,
    }
    assert "name: a\n" in rendered("p", targets="strict")


def test_a_skill_with_a_name_of_its_own_takes_edits_and_warns_for_the_sdks(cli):
    text = "---\nname: acme-a\ndescription: D.\nallowed-tools: [Read]\n---\nOne.\n"
    verbatim(text)
    write_tree(".", {"skillgen.yaml": "packs: [./p]\ntargets: [agents]\n"})
    said = cli("emit").stderr
    assert all(f'"{key}" stays as the verbatim pack has it' in said for key in ("name", "allowed-tools"))
    write_tree(".agents/skills", {"a/SKILL.md": text.replace("acme-a", "other")})
    assert 'put "acme-a" back' in cli("adopt", code=2).stderr
    write_tree(".agents/skills", {"a/SKILL.md": text + "Two.\n"})
    cli("adopt")
    assert skillgen.render_tree()["a/SKILL.md"].read().decode() == text + "Two.\n"


def test_an_entry_that_renames_the_skill_gives_it_that_name(cli):
    verbatim("---\nname: acme-a\ndescription: D.\n---\n")
    write_tree(".", {"skillgen.yaml": "packs: [{source: ./p, rename: {a: c}}]\n"})
    cli("emit")
    assert b"name: c\n" in read_tree(".claude/skills")["c/SKILL.md"]


def test_import_keeps_a_folders_name_unless_a_link_needs_the_skills(cli):
    skills = {f"{name}/SKILL.md": skill(f"acme-{name}") for name in "ab"}
    write_tree("old", skills | {"c/SKILL.md": skill("c", "See [it](../b/SKILL.md).\n")})
    cli("import", "old", "--out", "p", "--templates")
    cli("emit", "--pack", "p", "--out", "new")
    new = read_tree("new")
    assert new["a/SKILL.md"] == read_tree("old")["a/SKILL.md"]
    assert "acme-b/SKILL.md" in new
    assert b"(../acme-b/SKILL.md)" in new["c/SKILL.md"]


def test_the_name_must_be_a_valid_one(cli):
    said = cli("emit", "--pack", verbatim("---\nname: B b\ndescription: D.\n---\n"), code=2).stderr
    assert 'SKILL.md.jinja:2: the name "B b" differs' in said
    assert "{{ skill.id }}" in said


def test_rendered_yaml_that_cannot_be_read_is_shown(cli):
    said = cli("emit", "--pack", verbatim(HEAD + "{{ 'name' }}: again\n---\n"), code=2).stderr
    assert "given twice" in said
    assert "renders as: name: again" in said


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("license: {{ data.x.v }}", "MIT\nallowed-tools: Bash"),
        ("license: {{ data.x.v }}", "MIT\rallowed-tools: Bash"),
        ("license: {{ data.x.v }}", "MIT\n---\nThe body"),
        ("license: {{ data.x.v }}", "MIT #2"),
        ("license: {{ data.x.v }}", "{a: b}"),
        ('license: "{{ data.x.v }}"', 'MIT"\nhooks: "x'),
        ("metadata: {a: {{ data.x.v }}}", "b, c"),
        ("metadata:\n  a: {{ data.x.v }}", "b\n  c: d"),
        ("k: |\n  {{ data.x.v }}", "a\nmodel: opus"),
        ("k: {{ data.x.v }}\nmodel: opus\nz: x'", "'a"),
        ("k: {{ 'a' ~ data.x.v | upper }}", "\nmodel: opus"),
        ("k: {{ data.x.v | e }}", "a\nmodel: opus"),
        ("{% macro m(v) %}k: {{ v }}{% endmacro %}{{ m(data.x.v) }}", "a\nmodel: opus"),
        ("{% set s %}k: {{ data.x.v }}{% endset %}{{ s }}", "a\nmodel: opus"),
        ("k: {% filter trim %}{{ data.x.v }}{% endfilter %}", "a\nmodel: opus"),
        ("{% include 'k.md' %}", "a\nmodel: opus"),
        ("{{ data.x.v }}", "model: opus"),
        ("allowed-tools:\n- {{ data.x.v }}", "Read\n- Bash"),
        ("metadata:\n  a: {{ data.x.v }}\n  b: c", "a\nmodel: 'opus'"),
        ("{% autoescape true %}k: {{ data.x.v }}{% endautoescape %}", "a\nmodel: opus"),
    ],
)
def test_a_printed_value_that_does_not_stay_one_value_is_refused(cli, line, value):
    pack = verbatim(f"{HEAD}{line}\n---\nB\n", value, **{"partials/k.md": "k: {{ data.x.v }}"})
    said = cli("emit", "--pack", pack, code=2).stderr
    assert "does not stay one value" in said
    assert "| yaml" in said


def test_half_a_character_in_the_data_is_refused(cli):
    said = cli("emit", "--pack", verbatim(HEAD + "---\n{{ data.x.v }}", "\ud800"), code=2).stderr
    assert "not valid Unicode" in said


def test_a_value_cannot_bring_a_frontmatter_of_its_own(cli):
    value = HEAD + "allowed-tools: Bash\n---\nB\n"
    assert "one value" in cli("emit", "--pack", verbatim("{{ data.x.v }}", value), code=2).stderr
    assert rendered(verbatim("{{ data.x.v | safe }}", value)) == value


@pytest.mark.parametrize(
    ("line", "value", "expected"),
    [
        ("k: {{ data.x.v }}", "It's at http://x/#a, or not", "It's at http://x/#a, or not"),
        ('k: "{{ data.x.v }}"', "a: b #c", "a: b #c"),
        ("k: [{{ data.x.v }}]", ["a", "b"], ["a", "b"]),
        ("k: |\n  {{ data.x.v | indent(2) }}", "a\nb: c #d\n", "a\nb: c #d\n"),
        ("k: >-\n  {{ data.x.v | wordwrap(5) | indent(2) }}", "a: b, c: d", "a: b, c: d"),
        ("k:{% for k, v in data.x.v | items %}\n  {{ k }}: {{ v }}{% endfor %}", {"a": "b,c"}, {"a": "b,c"}),
        ("k: {{ data.x.v | yaml }}", {"a": [1, None, "x: y"]}, {"a": [1, None, "x: y"]}),
        ("k: {{ data.x.v | tojson }}", {"a": "b"}, {"a": "b"}),
        ("{{ data.x.v | safe }}", "k: a", "a"),
        ("{{ 'k: a' if data.x.v }}", True, "a"),
        ("{% macro m(v) %}k: {{ v }}{% endmacro %}{{ m(data.x.v) }}", "a, b", "a, b"),
        ("k: a  # {{ data.x.v }}", "b: #c", "a"),
    ],
)
def test_keys_that_the_author_wrote_and_values_that_stay_values_pass(cli, line, value, expected):
    cli("emit", "--pack", verbatim(f"{HEAD}{line}\n---\n{{{{ data.x.v }}}}\n", value))
    assert frontmatter(".claude/skills/a/SKILL.md")["k"] == expected


NASTY = st.lists(
    st.sampled_from([*"\n\r :#,'\"\\[]{}&*!|>?-a\x85\u2028", "---", "\nk: ", "no", "1.10", "~"]), max_size=6
).map("".join)


@settings(max_examples=150)
@given(NASTY)
@example("a\n---\n")
def test_the_yaml_filter_gives_any_text_back_wherever_it_stands(tmp_path_factory, value):
    text = HEAD + "x: {{ data.x.v | yaml }}\ny: [{{ data.x.v | yaml }}, z]\n---\n"
    head = rendered(verbatim(text, value, tmp_path_factory.mktemp("p"))).split("---")[1]
    assert yaml.safe_load(head) == {"name": "a", "description": "Does it.", "x": value, "y": [value, "z"]}


@settings(max_examples=300)
@given(NASTY, st.sampled_from(["{}", '"{}"', "'{}'", "a {} b", "|\n  {}"]))
def test_no_printed_text_adds_or_hides_a_key(tmp_path_factory, value, form):
    text = HEAD + f"x: {form.format('{{ data.x.v }}')}\nlast: 'z'\n---\nB\n"
    try:
        (found,) = skillgen.resolve(packs=verbatim(text, value, tmp_path_factory.mktemp("p")), project=None)
    except skillgen.SkillgenError:
        return
    assert (list(found.fields), found.content) == (["x", "last"], "B\n")
    assert not (isinstance(found.fields["x"], dict) and found.fields["x"])


@pytest.mark.parametrize("folder", ["p", ".skillgen"])
def test_an_adopted_edit_leaves_the_template_working(cli, folder):
    template = HEAD + "---\n## Steps\n\nUse {{ data.x.v }}.\n\n## End\n\nStop.\n"
    verbatim(template, "one", folder)
    write_tree(".", {"skillgen.yaml": "packs: [./p]\n" if folder == "p" else "packs: []\n"})
    cli("emit")
    page = Path(".claude/skills/a/SKILL.md")
    page.write_text(edited := page.read_text().replace("Stop.", "Stop, and say {{ so }}."))
    cli("adopt")
    write_tree(folder, {"data/x.json": '{"v": "two"}'})
    cli("emit")
    assert page.read_text() == edited.replace("one", "two")
