from tests.trees import frontmatter


def test_the_specs_fields_get_the_types_that_its_loaders_insist_on(emit):
    emit("agents", "compatibility: [x, y]\nlicense: 2.0\nmetadata:\n")
    expected = {"name": "a", "description": "Does it.", "compatibility": "[x, y]", "license": "2.0"}
    assert frontmatter(".agents/skills/a/SKILL.md") == expected


def test_a_compatibility_that_sdks_refuse_is_named_where_they_may_read_it(emit):
    field = f"compatibility: {'x' * 501}\n"
    assert 'p/a/SKILL.md:4: "compatibility" has 501 characters' in emit("agents", field).stderr
    assert not emit("codex", field).stderr
    assert not emit("agents", field.replace("x", "", 1)).stderr
