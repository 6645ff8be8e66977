"""A pack's outputs/ folder, and the built-in manifests that it can replace."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.trees import read_tree, skill, write_tree

AWKWARD = ['Says "hi", twice', "a: b #c", "back\\nslash", 'x", "admin": "yes', "one\nadmin: yes", "[a, b]"]


def build(cli, team, outputs, *flags, code=0):
    write_tree(team / "outputs", outputs)
    return cli("bundle", team, "--format", "plugin", "--out", "dist", *flags, code=code).stderr


def built(name):
    return read_tree("dist")[name].decode()


def version():
    return json.loads(built("plugin.json"))["version"]


def test_a_template_sees_the_skills_the_pack_its_data_and_its_variables(cli, team):
    write_tree(team, {"data/links.yaml": "home: here\n", "data/notes/a.md": "A note.\n"})
    catalogue = (
        "{% for it in skills %}{{ it.id }}|{{ it.description }}|{{ it.fields }}|{{ it.files | last }}\n{% endfor %}"
        "{{ pack.name }} {{ owner }} {{ data.links.home }} {{ files('data/notes/*')[0].text }}"
        '{{ files("*.sh")[0].path }} {% include "sign.md" %}'
    )
    build(cli, team, {"docs/list.md.jinja": catalogue, "run.sh": "echo {{ kept }}\n"}, "--var", "owner=Ann")
    assert built("docs/list.md") == (
        "deploy|Ships a release.||scripts/run.sh\n"
        "review|Reviews changes.|allowed-tools: Read, Grep|SKILL.md\n"
        "team Ann here A note.\nrun.sh Thanks.\n"
    )
    assert built("run.sh") == "echo {{ kept }}\n"


def test_a_file_replaces_or_drops_a_built_in_one(cli, team):
    (team / "README.md").unlink()
    build(cli, team, {})
    outputs = {
        "gemini-extension.json.jinja": '{{ dict(plugin.manifest, contextFileName="GEMINI.md") | json }}\n',
        ".claude-plugin/marketplace.json": '{"name": "acme", "plugins": []}\n',
        "plugin.json": "",
        "never.txt.jinja": "{% if false %}x{% endif %}\n",
        ".nojekyll": "",
    }
    build(cli, team, outputs)
    gemini, claude = (json.loads(built(it)) for it in ("gemini-extension.json", ".claude-plugin/plugin.json"))
    assert gemini == claude | {"contextFileName": "GEMINI.md"}
    assert "claude plugin install team@acme" in built("README.md")
    assert {"plugin.json", "never.txt", ".nojekyll"} & read_tree("dist").keys() == {".nojekyll"}


def test_the_version_follows_what_outputs_render_to(cli, team):
    versions = set()
    for text in ("one", "two"):
        write_tree(team, {"data/it.yaml": text})
        build(cli, team, {"agents/a.md.jinja": "{{ data.it }} {{ plugin.version }}"})
        assert built("agents/a.md") == f"{text} {version()}"
        versions.add(version())
    assert len(versions) == 2


def test_the_built_in_manifests_keep_their_bytes_whatever_the_variables_are_called(cli, here):
    names = "".join(f"  {name}: {{default: x}}\n" for name in ("plugin", "skills", "key", "skill", "pack"))
    about = f"name: p\nversion: 1.10\ndescription: Café <b>\nkeywords: [true, 1.0]\nvars:\n{names}"
    write_tree(here, {"p/pack.yaml": about, "p/skills/a/SKILL.md": skill("a")})
    build(cli, here / "p", {})
    for name in ("plugin.json", "gemini-extension.json", ".claude-plugin/marketplace.json"):
        assert built(name) == json.dumps(json.loads(built(name)), indent=2) + "\n"
    assert json.loads(built("plugin.json"))["keywords"] == ["true", "1.0"]
    assert version().startswith("1.10+")


@pytest.mark.parametrize("value", AWKWARD)
@pytest.mark.parametrize(
    ("name", "loose", "quoted", "read"),
    [
        ("a.json", '{"k": "{{ owner }}"}', '{"k": {{ owner | json }}}', json.loads),
        ("a.toml", 'k = "{{ owner }}"', "k = {{ owner | json }}", tomllib.loads),
        ("a.yaml", "k: {{ owner }}", "k: {{ owner | yaml }}", yaml.safe_load),
        (
            "a.md",
            "---\nk: {{ owner }}\n---\n",
            "{% set x = 1 %}\n---\nk: {{ owner | yaml }}\n---\n{{ owner }}",
            lambda text: yaml.safe_load(text.removeprefix("---\n").partition("\n---\n")[0]),
        ),
    ],
)
def test_a_printed_value_reads_back_as_it_was_or_is_refused(cli, team, value, name, loose, quoted, read):
    write_tree(team, {"pack.yaml": yaml.safe_dump({"name": "t", "vars": {"owner": {"default": value}}})})
    try:
        is_right = read(loose.replace("{{ owner }}", value)) == {"k": value}
    except (ValueError, yaml.YAMLError):
        is_right = False
    said = build(cli, team, {f"{name}.jinja": loose}, code=0 if is_right else 2)
    assert is_right or "does not stay one value" in said
    build(cli, team, {f"{name}.jinja": quoted})
    assert read(built(name)) == {"k": value}


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        ({"a.json.jinja": '{"a": 1,\n"b"}'}, "line 2 of the rendered a.json: not valid JSON"),
        ({"a.jinja": "{{ skill.id }}"}, 'a.jinja:1: undefined variable "skill"'),
        ({"a.jinja": "{{ skill.folder }}"}, 'loop over "skills"'),
        ({"a.jinja": "{{ plugin.nme | json }}"}, 'did you mean "name"'),
        ({"a.jinja": "{{ [[1]] | json(10**9) }}"}, "limit"),
        ({"a.jinja": "x", "a": "y"}, "is a too"),
        ({"skills/deploy/more.md": "x"}, "would be part of a skill"),
        ({"skills/new/SKILL.md.jinja": "x"}, "would be part of a skill"),
        ({".pack/skills/x.md": "x"}, "cannot be given"),
        ({"sub/.git.jinja": "x"}, "cannot be given"),
        ({"aux.txt": "x"}, "Windows cannot hold"),
        ({"Plugin.json": "{}"}, "ignore case"),
        ({"a.md": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"}, "conflict"),
        ({"hooks/hooks.json": '{"hooks": {"a": "${CLAUDE_PLUGIN_ROOT}/go.sh"}}'}, "a hook uses go.sh"),
    ],
)
def test_an_output_that_would_not_work_is_refused(cli, here, team, outputs, said):
    assert said in build(cli, team, outputs, code=2)
    assert not (here / "dist").exists()


def test_outputs_are_checked_for_secrets_and_links_as_skills_are(cli, here, team):
    token = "ghp_" + "q7Zk3LmP9wXr" * 3
    assert "left out" in build(cli, team, {".env.jinja": "KEY=1\n"})
    before = read_tree("dist")
    assert ".env" not in before
    write_tree(team, {"data/it.json": json.dumps([token[:10], token[10:]])})
    said = build(cli, team, {"a.txt.jinja": "{{ data.it | join }}"}, code=1)
    assert "line 1 of the rendered a.txt: this looks like" in said
    assert "b:1: this looks like" in build(cli, team, {"a.txt.jinja": "", "b": token}, code=1)
    write_tree(here, {"private": "Not the pack's."})
    (team / "outputs/link").symlink_to(here / "private")
    assert "the symlink leaves the pack" in build(cli, team, {"b": ""}, code=2)
    assert read_tree("dist") == before


def test_the_source_archive_carries_the_outputs(cli, team):
    build(cli, team, {"llms.txt.jinja": "{{ skills | length }}", "go.sh": "#!/bin/sh\n"})
    cli("bundle", team, "--format", "pack", "--out", "first")
    cli("bundle", "first/team-1.2.0.tar.gz", "--format", "plugin", "--out", "again")
    assert read_tree("again") == read_tree("dist")


def test_a_folder_of_that_name_that_has_another_use_gives_no_outputs(cli, team):
    for _ in range(2):
        cli("bundle", team, "--format", "plugin", "--out", team / "outputs")
    build(cli, team, {})
    assert read_tree("dist") == read_tree(team / "outputs")


def test_lint_reads_the_outputs_too(cli, team):
    files = {
        "pack.yaml": "name: team\nvars: {owner: {default: us}, motto: {default: Go}}\n",
        "partials/rows.md": "{{ skills | length }} {{ heading }}\n",
        "outputs/a.md.jinja": '{% set heading = motto ~ plugin.name %}{% include "rows.md" %}\n',
    }
    said = cli("lint", write_tree(team, files)).output
    assert not any(word in said for word in ("motto", "rows.md", "a.md"))
    write_tree(team, {"outputs/b.jinja": "{{ moto }}", "outputs/c": "ghp_" + "q7Zk3LmP9wXr" * 3})
    said = cli("lint", team, code=1).output
    assert 'undefined variable "moto"' in said
    assert "outputs/c:1" in said


def test_a_hooks_script_may_have_a_space_in_its_path(cli, team):
    hooks = {
        "hooks/hooks.json": json.dumps({"hooks": {"a": 'sh "${CLAUDE_PLUGIN_ROOT}/my tools/go.sh" now'}})
    }
    assert "which is not in the plugin" in build(cli, team, hooks, code=2)
    build(cli, team, {"my tools/go.sh": "true\n"})


def test_an_emoji_reads_back_from_toml(cli, team):
    write_tree(team, {"pack.yaml": "name: t\nvars: {owner: {default: 'Ship it 🚀'}}"})
    build(cli, team, {"a.toml.jinja": "k = {{ owner | json }}"})
    assert tomllib.loads(Path("dist/a.toml").read_text(encoding="utf-8")) == {"k": "Ship it 🚀"}
