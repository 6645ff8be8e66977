from tests.trees import frontmatter


def test_the_specs_fields_get_the_types_that_its_loaders_insist_on(emit):
    emit("agents", "compatibility: [x, y]\nlicense: 2.0\nmetadata:\n")
    expected = {"name": "a", "description": "Does it.", "compatibility": "[x, y]", "license": "2.0"}
    assert frontmatter(".agents/skills/a/SKILL.md") == expected
