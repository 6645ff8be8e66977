from pathlib import Path

import pytest


@pytest.fixture
def project(project):
    project.edit("Be kind.", "Be kind to {{ target }}.\n\nSay thanks.", project.source)
    project.cli("emit")
    return project


@pytest.mark.parametrize("page", ["page", "other_page"])
def test_an_edit_reaches_each_agent_and_leaves_it_its_own_words(project, page):
    project.edit("Be brief.", "Be short.", getattr(project, page))
    project.adopt()
    for path, agent in ((project.page, "claude"), (project.other_page, "codex")):
        assert "Be short." in project.read(path)
        assert f"Be kind to {agent}." in project.read(path)


def test_an_edit_beside_an_agents_own_words_leaves_them_alone(project):
    project.edit("Say thanks.", "Say please.")
    project.adopt()
    assert "Be kind to codex.\n\nSay please.\n" in project.read(project.other_page)


def test_an_edit_that_would_give_one_agent_the_words_of_another_is_refused(project):
    project.edit("Be kind to", "Be nice to")
    assert "reads differently for codex" in project.cli("adopt", code=2).stderr
    assert "Be nice to claude." in project.read()
    assert not Path(".skillgen").exists()


def test_edits_to_two_differing_copies_are_merged(project):
    project.edit("Be brief.", "Be short.")
    project.edit("Tests pass.", "Tests run.", project.other_page)
    project.adopt()
    for path, agent in ((project.page, "claude"), (project.other_page, "codex")):
        assert all(it in project.read(path) for it in ("Be short.", "Tests run.", f"Be kind to {agent}."))


def test_a_skill_for_one_agent_stays_so(project):
    project.edit("required: true", "when: target == 'codex'", project.source)
    project.cli("emit")
    project.edit("Be brief.", "Be short.", project.other_page)
    project.adopt()
    assert "Be short." in project.read(project.other_page)
    assert not Path(project.page).exists()
