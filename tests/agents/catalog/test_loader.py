import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgen import SkillgenError, SkillTemplate
from skillgen_agents import Catalog, SkillLoader
from tests.trees import skill, write_tree


class Host:
    """Keeps a conversation as a real host would: saved as JSON, with a new loader for each call."""

    def __init__(self, catalog):
        self.catalog, self.saved, self.history = catalog, "null", []

    def load(self, name):
        loader = SkillLoader(self.catalog, json.loads(self.saved), lambda: self.history)
        result = loader.execute(action="load", skill_name=name)
        self.saved = json.dumps(loader.state)
        self.history.append(json.loads(json.dumps(result.metadata)))
        return result


def numbered(count):
    return Catalog.from_records(SkillTemplate(id=f"s{n:03}", content="Do it.") for n in range(count))


def has_body(result):
    included = result.metadata["skill_instructions"]["content_included"]
    assert ("Fill each field." in str(result)) == included
    return included


@pytest.fixture
def loader(skills):
    return SkillLoader(Catalog.from_paths([skills]))


@pytest.mark.parametrize("arguments", [{"action": "list"}, {}, {"action": ""}, {"action": " List "}])
def test_list_is_the_default_action(loader, arguments):
    text = str(loader.execute(**arguments))
    assert text == "- pdf-forms: Fill in PDF forms.\n- release-notes: Summarise merged changes."


def test_a_long_list_comes_in_pages():
    loader = SkillLoader(numbered(60))
    first, second = loader.execute(), loader.execute(offset="50")
    assert str(first).endswith("[10 more skills: use search, or list with offset=50]")
    assert first.metadata["skills"] + second.metadata["skills"] == [f"s{n:03}" for n in range(60)]
    assert "offset" not in str(second)


def test_a_description_stays_one_short_row():
    record = SkillTemplate(id="a", description="One.\n- fake: row " + "x" * 900)
    text = str(SkillLoader(Catalog.from_records([record])).execute())
    assert text.startswith("- a: One. - fake: row")
    assert len(text) < 320


def test_method_counts_only_when_action_is_absent(loader):
    assert has_body(loader.execute(method="load", skill_name="pdf-forms"))
    for action in ("list", ""):
        assert loader.execute(action=action, method="load", skill_name="pdf-forms") == loader.execute()


def test_search_gives_the_matching_skills(loader):
    assert str(loader.execute(action="search", query="filling a form")) == "- pdf-forms: Fill in PDF forms."
    assert str(loader.execute(action="search", query="zeppelin")).startswith("No skill matches")


def test_load_gives_the_body_the_files_and_metadata(loader, skills):
    result = loader.execute(action="load", skill_name="pdf-forms")
    assert str(result) == (
        "Skill: pdf-forms\n\nFill each field.\n\n"
        f"Files in {skills / 'pdf-forms'} (use the read_file action):\n- references/fields.md"
    )
    assert result.metadata["skill_instructions"] == {
        "name": "pdf-forms",
        "path": str(skills / "pdf-forms"),
        "source": "folder",
        "content_included": True,
    }


@pytest.mark.parametrize("name", ["**pdf-forms**", " `pdf-forms` ", "PDF-Forms", "/pdf-forms"])
def test_a_name_may_be_decorated(loader, name):
    assert has_body(loader.execute(action="load", skill_name=name))


def test_a_repeat_load_omits_the_body_until_compaction_removes_it(loader):
    host = Host(loader.catalog)
    assert [has_body(host.load("pdf-forms")) for _ in range(3)] == [True, False, False]
    del host.history[0]  # the two reminders stay, and must not pass for the body
    assert [has_body(host.load("pdf-forms")) for _ in range(2)] == [True, False]


def test_a_skill_edited_since_it_was_loaded_is_sent_again(loader, skills):
    host = Host(loader.catalog)
    host.load("pdf-forms")
    write_tree(skills, {"pdf-forms/SKILL.md": skill("pdf-forms", "Sign it too.\n")})
    assert "Sign it too." in str(host.load("pdf-forms"))


def test_with_no_view_of_the_history_every_load_has_the_body(loader):
    assert all(has_body(loader.execute(action="load", skill_name="pdf-forms")) for _ in range(2))


def test_conversations_share_a_catalogue_but_no_state(loader):
    Host(loader.catalog).load("pdf-forms")
    assert loader.state == {"loaded_skills": []}
    assert has_body(Host(loader.catalog).load("pdf-forms"))


def test_the_latest_twenty_names_are_kept():
    host = Host(numbered(25))
    for number in [*range(25), 10]:
        host.load(f"s{number:03}")
    expected = [f"s{number:03}" for number in [*range(5, 10), *range(11, 25), 10]]
    assert json.loads(host.saved) == {"loaded_skills": expected}


def test_a_skill_with_model_invocation_disabled_is_not_offered(loader):
    assert loader.execute(action="search", query="deploy").metadata == {"skills": []}
    for action in ("load", "read_file"):
        result = loader.execute(action=action, skill_name="deploy", file_path="SKILL.md")
        assert str(result).startswith('Error: there is no skill named "deploy"')
    assert "deploy" not in str(loader.execute(action="load", skill_name="depoy"))


def test_disabling_model_invocation_takes_effect_on_an_open_catalogue(loader, skills):
    write_tree(skills, {"pdf-forms/SKILL.md": skill("pdf-forms", more="disable-model-invocation: yes\n")})
    assert loader.execute(action="load", skill_name="pdf-forms").is_error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"action": "serch"}, 'did you mean "search"?'),
        ({"action": "search"}, '"query" is missing'),
        ({"action": "load"}, '"skill_name" is missing'),
        ({"action": "load", "skill_name": "pdf-form"}, 'did you mean "pdf-forms"?'),
        ({"action": "read_file", "skill_name": "pdf-forms"}, '"file_path" is missing'),
        ({"offset": -1}, '"offset" must be a whole number'),
    ],
)
def test_mistakes_come_back_as_text(loader, arguments, message):
    result = loader.execute(**arguments)
    assert result.is_error
    assert message in str(result)


def test_a_skill_that_broke_since_opening_comes_back_as_text(loader, skills):
    write_tree(skills, {"pdf-forms/SKILL.md": "---\nname: pdf-forms\n"})
    assert "never closed" in str(loader.execute(action="load", skill_name="pdf-forms"))
    assert loader.state == {"loaded_skills": []}


KEYS = st.sampled_from(["action", "method", "query", "skill_name", "file_path", "offset", "self", "other"])
WORDS = st.sampled_from(["search", "load", "read_file", "s001", ".", "SKILL.md"])
VALUES = WORDS | st.none() | st.text() | st.integers() | st.floats() | st.lists(st.text(), max_size=2)


@given(st.dictionaries(KEYS, VALUES))
def test_no_arguments_make_it_raise(arguments):
    assert str(SkillLoader(numbered(2)).execute(**arguments))


def test_the_history_may_hold_whole_results_and_messages_with_no_metadata(loader):
    history = [None]
    loader = SkillLoader(loader.catalog, history=lambda: history)
    for _ in range(2):
        history.append(loader.execute(action="load", skill_name="pdf-forms"))
    assert ["Fill each field." in str(result) for result in history[1:]] == [True, False]


def test_a_history_that_is_no_function_is_refused_at_once(loader):
    with pytest.raises(TypeError, match="must be a function"):
        SkillLoader(loader.catalog, history=[])


@pytest.mark.parametrize("state", ["{}", ["pdf-forms"], {"loaded_skills": "pdf-forms"}])
def test_a_state_of_another_shape_is_refused(loader, state):
    with pytest.raises(SkillgenError, match="saved state"):
        SkillLoader(loader.catalog, state)


def test_a_file_name_may_be_wrapped_like_a_skills(loader):
    result = loader.execute(action="read_file", skill_name="pdf-forms", file_path="**references/fields.md**")
    assert str(result) == "Dates are ISO 8601.\n"
