import pytest

import skillgen
from tests.trees import skill, write_tree

HEAD = "---\ndescription: Does it.\n---\n"
PACK = "name: p\nvars: {docker: {default: false}}\n"
TEMPLATE = "skills/a/SKILL.md.jinja"
USES = "{{ docker }}\n"


def found(files):
    write_tree("p", {"pack.yaml": PACK, **files})
    findings = skillgen.lint("p", ignore="unused-variable").findings
    return [(it.rule, f"{it.path[2:]}:{it.line}", f"{it.message} {it.fix}") for it in findings]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(here):
    pass


@pytest.mark.parametrize(
    ("code", "rule", "words"),
    [
        ("{{ dokcer }}", "invalid", 'did you mean "docker"'),
        ("{{ skill.foldr }}", "invalid", "skill.folder"),
        ("{{ data.tols }}", "invalid", "tools"),
        ("{{ docker | uper }}", "invalid", "uper"),
        ("{% include 'nope.md' %}", "invalid", 'no partial "nope.md"'),
        ("{{ item.name }}", "invalid", "item"),
        ("{% if target == 'codx' %}x{% endif %}", "unknown-target", 'did you mean "codex"'),
        ("{% if target in ['claude-code'] %}x{% endif %}", "unknown-target", 'did you mean "claude"'),
        ("{{ 1 is evn }}", "invalid", "evn"),
        ("{{ 'a' ~ 'b' }}{% include 'go' 'ne.md' %}", "invalid", 'no partial "gone.md"'),
    ],
)
def test_a_branch_that_the_defaults_skip_is_checked(code, rule, words):
    (finding,) = found(
        {TEMPLATE: f"{HEAD}{{% if docker %}}\n{code}\n{{% endif %}}\nText.\n", "data/tools.yaml": "[a]"}
    )
    assert finding[:2] == (rule, f"{TEMPLATE}:5")
    assert words in finding[2]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("partials/unused.md", "One.\n{{ nope }}\n", 2),
        ("skills/a/notes.md.jinja", "{% if docker %}{{ nope }}{% endif %}", 1),
        ("overlays/a.md", "---\nwhen: docker and nope\n---\nMore.\n", 2),
        ("skills/b/SKILL.md.jinja", "---\nwhen: docker\ndescription: Uses {{ nope }}.\n---\nB.\n", 3),
    ],
)
def test_so_is_every_other_kind_of_text(path, text, line):
    assert [it[:2] for it in found({TEMPLATE: HEAD + USES, path: text})] == [("invalid", f"{path}:{line}")]


def test_names_that_a_template_sets_or_guards_are_no_finding():
    body = (
        "{% from 'm.md' import row as line %}{% for tool in data.tools %}{{ line(tool) }}{{ loop.index }}"
        "{% include 'cell.md' %}{% endfor %}{{ extra | default('') }}{% if more is defined %}{{ more.x }}{% endif %}"
        "{{ skill.id.upper() }}{{ data.keys() | list }}\n"
    )
    partials = {"partials/m.md": "{% macro row(x) %}{{ x }}{% endmacro %}", "partials/cell.md": "{{ tool }}"}
    assert found({TEMPLATE: HEAD + body, "data/tools.yaml": "[a]", **partials}) == []


def test_a_family_is_reported_once_and_its_variables_count_as_used():
    families = (
        "name: p\nvars: {kinds: {default: [x, y]}}\nfamilies: {a: {for-each: kinds, id: 'a-{{ item }}'}}\n"
    )
    text = "---\ndescription: '{{ item * 9 }}'\n---\n{% if false %}{{ nope }}{% endif %}{{ item }}\n"
    write_tree("p", {"pack.yaml": families, TEMPLATE: text})
    assert [(it.rule, it.line) for it in skillgen.lint("p").findings] == [("invalid", 4)]


@pytest.mark.parametrize(
    ("files", "rule", "place"),
    [
        ({"skills/b/SKILL.md.j2": HEAD}, "not-read", "skills/b/SKILL.md.j2:None"),
        (
            {"skills/b/SKILL.md": skill("b", description="B."), "skills/b/x.md.jinja": USES},
            "unrendered-template",
            "skills/b/x.md.jinja:None",
        ),
        ({"skills/a/x.md.j2": USES}, "unrendered-template", "skills/a/x.md.j2:None"),
        (
            {TEMPLATE: f"{HEAD}{{# `ok` #}}\nWrite `{{# note #}}` there.\n"},
            "comment-in-code",
            f"{TEMPLATE}:5",
        ),
        (
            {TEMPLATE: "---\ndescription: A.\nallowed-tools: [Raed, mcp__x__y, Fetcher9000]\n---\nA.\n"},
            "misspelt-tool",
            f"{TEMPLATE}:3",
        ),
        (
            {TEMPLATE: "---\ndescription: A.\ncontext: frok\nmodel: my-own-model\n---\nA.\n"},
            "misspelt-value",
            f"{TEMPLATE}:3",
        ),
        (
            {"overlays/a.md": "---\nallowed-tools: {add: ['bash(ls)']}\n---\n"},
            "misspelt-tool",
            "overlays/a.md:2",
        ),
        ({"data/x.json": "{"}, "invalid", "data/x.json:1"),
    ],
)
def test_an_authors_slip_is_found(files, rule, place):
    assert [it[:2] for it in found({TEMPLATE: HEAD + USES, **files})] == [(rule, place)]


def test_a_skill_that_is_still_the_scaffold_is_found(cli):
    cli("new", "pack", "p")
    cli("lint", "p", "--strict")
    cli("new", "skill", "deploy", "--pack", "p")
    assert "[placeholder]" in cli("lint", "p", "--strict", code=1).stdout


@pytest.mark.parametrize(
    ("variable", "code"),
    [
        ("{type: version}", '{{ v >= "3.10" }}'),
        ("{type: integer, choices: ['3', '4']}", '{{ {3: "a", 4: "b"}[v] }}'),
        ("{type: list, choices: [x, y]}", '{{ {"x": "a", "y": "b"}[v[0]] }}'),
    ],
)
def test_a_variable_left_to_users_gets_a_value_that_they_could_give(cli, variable, code):
    assert found({"pack.yaml": f"name: p\nvars: {{v: {variable}}}\n", TEMPLATE: HEAD + code}) == []
    cli("bundle", "p", "--format", "pack", "--out", "dist")


def test_a_family_with_no_members_yet_is_checked():
    families = "name: p\nvars: {kinds: {default: []}}\nfamilies: {a: {for-each: kinds, id: 'a-{{ item }}'}}\n"
    findings = found({"pack.yaml": families, TEMPLATE: HEAD + "{{ item }}\n{{ nope }}\n"})
    assert [it[:2] for it in findings] == [("invalid", f"{TEMPLATE}:5")]


def test_looking_for_a_part_of_the_targets_name_is_no_finding():
    assert found({TEMPLATE: HEAD + '{{ "code" in target }} {{ target in "claude codex" }}'}) == []


def test_a_target_that_only_a_resource_names_is_rendered():
    notes = '{% if target == "gemini" %}{{ 1 / 0 }}{% endif %}'
    findings = found({TEMPLATE: HEAD + USES, "skills/a/notes.md.jinja": notes})
    assert [it[:2] for it in findings] == [("invalid", "skills/a/notes.md.jinja:1")]


def test_the_fields_and_files_of_each_target_count():
    codex = '{% if target == "codex" %}'
    head = f"---\nname: a\ndescription: A.\n{codex}context: frok{{% endif %}}\n---\n"
    (finding,) = found(
        {
            "pack.yaml": "name: p\nlayout: verbatim\n",
            TEMPLATE: f"{head}{codex}See [more](more.md).{{% endif %}}\n",
            "skills/a/more.md.jinja": f"{codex}More.{{% endif %}}",
        }
    )
    assert finding[:2] == ("misspelt-value", f"{TEMPLATE}:4")
    assert finding[2].startswith("for codex, ")


def test_a_command_that_comes_from_data_is_noted_as_consent_would_see_it():
    (finding,) = found({TEMPLATE: HEAD + "{{ data.steps[0] }}\n", "data/steps.json": '["Run !`date` now."]'})
    assert finding[:2] == ("inline-command", f"{TEMPLATE}:None")


def test_a_template_that_an_imported_skill_names_is_meant_to_ship_as_it_is(cli):
    write_tree("old", {"a/SKILL.md": skill("a", "Fill in form.jinja.\n"), "a/form.jinja": "{{ x }}"})
    cli("import", "old", "--templates", "--out", "p")
    assert skillgen.lint("p").findings == ()


def test_the_fix_for_an_unrendered_file_of_an_overlay_works():
    (finding,) = found({TEMPLATE: HEAD + USES, "overlays/a/more.md.jinja": USES})
    assert "add a file a.md.jinja to overlays/" in finding[2]
    assert found({"overlays/a.md.jinja": "More.\n"}) == []
    assert skillgen.show("a", packs="p").read("more.md") == b"false\n"
