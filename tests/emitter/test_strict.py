import pytest

from tests.trees import frontmatter

MANUAL = "disable-model-invocation: true\n"


def test_strict_moves_harmless_fields_into_metadata_as_typed(emit):
    emit(
        "strict",
        "version: 1.10\nargument-hint: [file]\nuser-invocable: true\nmetadata: {flag: no}\nlicense: MIT\n",
    )
    metadata = {"flag": "no", "version": "1.10", "argument-hint": "[file]", "user-invocable": "true"}
    assert frontmatter("skills/a/SKILL.md") == {
        "name": "a",
        "description": "Does it.",
        "license": "MIT",
        "metadata": metadata,
    }


@pytest.mark.parametrize(
    "field", [MANUAL, "user-invocable: false\n", "disallowed-tools: Bash\n", "paths: [src]\n"]
)
def test_strict_refuses_to_drop_a_field_that_limits_a_skill(emit, field):
    assert f'p/a/SKILL.md:4: "{field.split(":")[0]}" limits the skill' in emit("strict", field, code=2).stderr
