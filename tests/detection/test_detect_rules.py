"""The rules as the author of a pack writes them."""

import pytest

from skillgen.commands.init import init
from skillgen.errors import SkillgenError
from tests.trees import write_tree

FILES = {
    "app.yaml": "db: {engine: postgres, version: 9.10, pool: true, replicas: [a, b]}\n",
    "Dockerfile": "FROM base\nEXPOSE 8080\n",
    "requirements.txt": "Django[argon2]>=4.2,<5 ; python_version > '3.1'\n",
}


def value_of(rules, declared="{default: none}"):
    pack = f"name: p\nvars:\n  v: {declared}\ndetect:\n  vars:\n    _engine: [{{file: app.yaml, key: db.engine}}]\n    _unset: []\n    v: {rules}\n"
    write_tree(".", {"p/pack.yaml": pack, **FILES})
    return {it.name: it.value for it in init(packs="./p").vars if it.name.startswith("p.")}


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ("[{file: app.yaml, key: db.version}]", "9.10"),
        ("[{file: app.yaml, key: db.replicas}]", "a, b"),
        ("[{file: app.yaml, key: db}, {value: next}]", "next"),
        ("[{file: app.yaml, key: db, value: there}]", "there"),
        ("[{file: app.yaml, key: db.engine, contains: pool, value: wrong}, {value: next}]", "next"),
        ("[{file: Dockerfile, line: EXPOSE}]", "8080"),
        ("[{dependency: django}]", ">=4.2,<5"),
        ("[{given: {_engine: mysql}, value: a}, {given: {_engine: [x, postgres]}, value: b}]", "b"),
        ('[{value: "{_unset} {_engine}-cli ${HOME} {}"}]', "postgres-cli ${HOME} {}"),
    ],
)
def test_a_rule_reads_a_value_or_builds_on_an_earlier_one(here, rules, value):
    assert value_of(rules) == {"p.v": value}


@pytest.mark.parametrize(
    ("declared", "rules", "value"),
    [
        ('{type: version, default: ""}', "[{file: app.yaml, key: db.engine}, {dependency: django}]", "4.2"),
        ("{default: a, choices: [a, b]}", "[{file: app.yaml, key: db.engine}, {value: b}]", "b"),
        ("{default: 80}", "[{file: app.yaml, key: db.engine}, {file: Dockerfile, line: EXPOSE}]", "8080"),
        ("{default: false}", "[{file: app.yaml, key: db.engine}, {file: app.yaml, key: db.pool}]", "true"),
    ],
)
def test_text_that_the_variable_cannot_hold_passes_to_the_next_rule(cli, declared, rules, value):
    assert value_of(rules, declared) == {"p.v": value}
    cli("list")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("[{key: a.b}]", r"pack\.yaml:8: .*key needs a file"),
        ("[{given: {_engin: a}, value: b}]", r'(?s)pack\.yaml:5: .*"_engin".*did you mean "_engine"'),
    ],
)
def test_a_faulty_rule_is_reported_with_its_line(here, rules, message):
    with pytest.raises(SkillgenError, match=message):
        value_of(rules)
