import pytest

from skillgen import SkillgenError
from skillgen_agents import SkillTool

INLINE = {"type": "skill", "name": "tone", "description": "Judge the tone", "instructions": "Judge."}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "Tone"}, "not a valid skill name"),
        ({"description": None}, "has no description"),
        ({"description": "x" * 1025}, "over the limit of 1,024"),
        ({"instructions": None}, 'neither "instructions" nor "path"'),
        ({"path": "skills/tone"}, 'both "instructions" and "path"'),
    ],
)
def test_a_skill_tool_that_breaks_a_rule_cannot_be_made(change, message):
    with pytest.raises(SkillgenError, match=message):
        SkillTool(**INLINE | change)


def test_a_file_skill_needs_no_description_and_no_folder_yet():
    assert SkillTool(name="tone", path="not/written").description is None


@pytest.mark.parametrize(("given", "held"), [(None, []), ("refund", ["refund"]), (("a", "b"), ["a", "b"])])
def test_allowed_tools_are_read_as_in_a_file(given, held):
    assert SkillTool(**INLINE, allowed_tools=given).allowed_tools == held
