"""Variables of type `version`, as a pack's author and its user meet them."""

import pytest

import skillgen
from skillgen.errors import SkillgenError
from tests.trees import write_tree


def rendered(expression, **options):
    write_tree(
        "p",
        {
            "pack.yaml": 'name: p\nvars:\n  v: {type: version, default: ""}\n',
            "skills/a/SKILL.md.jinja": f"---\ndescription: A.\n---\n{{{{ {expression} }}}}\n",
        },
    )
    return skillgen.resolve(packs=["./p"], **options)[0].content.strip()


@pytest.mark.parametrize(
    ("version", "expression", "result"),
    [
        ("3.9", 'v < "3.10"', "true"),
        ("3.10", '"3.9" <= v', "true"),
        ("3.10", 'v == "3.1"', "false"),
        ("22", 'v >= "22.0.0" and v == "22.0" and v in ["20", "22"]', "true"),
        ("22.9", 'v > "22.12"', "false"),
        ("9", "v >= 19", "false"),
        (2021, 'v < "2024"', "true"),
        ("3", 'v != "latest"', "true"),
        ("", 'v >= "999" and not v and v == ""', "true"),
    ],
)
def test_a_version_compares_by_its_numbers(here, version, expression, result):
    assert rendered(expression, vars={"v": version}) == result


def test_a_bare_3_10_in_the_project_file_keeps_its_zero(here):
    write_tree(here, {"skillgen.yaml": "packs: [./p]\nvars:\n  p.v: 3.10\n"})
    assert rendered("v") == "3.10"


@pytest.mark.parametrize("value", [">=3.10", "lts/*", "3.", 3.10, True])
def test_anything_else_is_refused(here, value):
    with pytest.raises(SkillgenError, match=r"p\.v must be a version such as 3\.10"):
        rendered("v", vars={"v": value})


@pytest.mark.parametrize("expression", ["v >= 3.10", "v == 3.10"])
def test_a_comparison_with_a_float_is_refused(here, expression):
    with pytest.raises(SkillgenError, match="put the version in quotes"):
        rendered(expression, vars={"v": "3.9"})
