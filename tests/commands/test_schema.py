import json

import pytest
import yaml
from jsonschema import Draft7Validator

import skillgen
from tests.trees import ROOT, skill, write_tree

CONFIGS = [
    ("packs: base\ntargets: claude\nvars:\n", True),
    ("packs: [{source: ./p, skills: [a], rename: {a: b}}]\nindex: [AGENTS.md]\nrequires: 0.1", True),
    ("packs: [base]\ntargets: [claude-code, {name: cursor, out: x}]", True),
    ("pack: [base]", False),
    ("packs: [{skills: [a]}]", False),
    ("packs: [base]\ntargets: [cursr]", False),
    ("packs: [base]\nvars: [x]", False),
]
PACKS = [
    ("name: p\nversion: 1.0\nlayout: verbatim\nauthor: {name: Acme}\nvars: {v: {default: 1, help: x}}", True),
    ("name: p\nextends: python\nvars: {test_command: tox}", True),
    ("name: p\nlayout: plain", False),
    ("name: p\nvars: {v: {defualt: 1}}", False),
    ("name: p\nfamilies: {a: {id: x}}", False),
]


def validator(cli, file):
    Draft7Validator.check_schema(schema := json.loads(cli("schema", file).stdout))
    return Draft7Validator(schema)


@pytest.mark.parametrize(("text", "is_valid"), CONFIGS)
def test_the_project_schema_agrees_with_the_reader(cli, text, is_valid):
    write_tree(".", {"skillgen.yaml": text, "p/a/SKILL.md": skill("a")})
    assert validator(cli, "skillgen.yaml").is_valid(yaml.safe_load(text)) == is_valid
    cli("list", code=0 if is_valid else 2)


@pytest.mark.parametrize(("text", "is_valid"), PACKS)
def test_the_pack_schema_agrees_with_the_reader(cli, text, is_valid):
    write_tree("p", {"pack.yaml": text, "skills/a/SKILL.md": skill("a")})
    assert validator(cli, "pack.yaml").is_valid(yaml.safe_load(text)) == is_valid
    cli("list", "--pack", "p", code=0 if is_valid else 2)


def test_the_built_in_packs_are_valid(cli):
    packs = [yaml.safe_load(path.read_text()) for path in ROOT.glob("templates/packs/*/pack.yaml")]
    assert len(packs) > 1
    assert [error.message for pack in packs for error in validator(cli, "pack.yaml").iter_errors(pack)] == []


def test_every_top_level_key_has_a_description(cli):
    for schema in json.loads(cli("schema").stdout).values():
        assert [key for key, it in schema["properties"].items() if not it.get("description")] == []
    assert "verbatim" in json.dumps(skillgen.schema("pack.yaml")["properties"]["layout"])
