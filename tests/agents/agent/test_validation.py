import pytest

from skillgen_agents.agent.load import validate

INLINE = {"name": "tone", "description": "Judge the tone", "instructions": "Judge."}
FILE = {"name": "audit", "path": "./skills/audit/"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(
            ({"name": name}, "is not a valid skill name")
            for name in ["Tone", "a_b", "-a", "a--b", "a" * 65, ""]
        ),
        ({"name": "refund"}, 'two tools are named "refund"'),
        ({"description": None}, "has no description"),
        ({"description": "  "}, "has no description"),
        ({"description": "x" * 1025}, "1,025 characters, over the limit of 1,024"),
        ({"instructions": " "}, "has empty instructions"),
        ({"instructions": None}, 'neither "instructions" nor "path"'),
        ({"path": "skills/audit"}, 'both "instructions" and "path"'),
        ({"instructions": None, "path": ""}, "has an empty path"),
        ({"allowed_tools": ["tone"]}, "not another tool of this agent"),
    ],
)
def test_a_skill_that_breaks_a_rule_is_refused(project, change, message):
    assert message in project.refusal({**INLINE, **change})


def test_a_name_and_a_description_at_their_limits_are_accepted(project):
    [skill] = validate(project.load({**INLINE, "name": "a" * 64, "description": "é" * 1024})).skills
    assert (len(skill.name), len(skill.description)) == (64, 1024)


def test_an_unknown_allowed_tool_names_the_skill_the_tool_and_those_available(project):
    message = project.refusal({**INLINE, "allowed_tools": ["refund", "web_search"]})
    assert 'skill "tone" allows "web_search"' in message
    assert "Available tools: knowledge_base, refund" in message


def test_skills_that_call_each_other_are_refused(project):
    one, other = {**INLINE, "allowed_tools": ["echo"]}, {**INLINE, "name": "echo", "allowed_tools": ["tone"]}
    assert "tone -> echo -> tone" in project.refusal(one, other)


def test_a_path_is_relative_to_the_file_and_the_description_falls_back(project, monkeypatch, home):
    folder = project.skill("skills/audit", "allowed-tools: refund\n")
    monkeypatch.chdir(home)
    plan = validate(project.load(FILE, {**FILE, "name": "review", "description": "Mine"}))
    found = [(skill.folder, skill.description, skill.allowed_tools) for skill in plan.skills]
    assert found == [(str(folder), "About audit.", ()), (str(folder), "Mine", ())]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("skills/other/SKILL.md", "", "is not a folder"),
        ("skills/audit/README.md", "", "the folder has no SKILL.md"),
        ("skills/audit/SKILL.md", "No frontmatter.", 'the frontmatter has no "name"'),
        ("skills/audit/SKILL.md", "---\ndescription: A\n---\nBody", 'the frontmatter has no "name"'),
        ("skills/audit/SKILL.md", "---\nname: audit\n---\nBody", "has no description"),
        ("skills/audit/SKILL.md", "---\nname: audit\nBody", "never closed"),
        ("skills/audit/SKILL.md", f"---\nname: a\ndescription: {'x' * 1025}\n---\nBody", "give a shorter"),
        ("skills/audit/SKILL.md.jinja", "Body", "skillgen emit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_folder_that_holds_no_usable_skill_is_refused(project, name, text, message):
    project.write(name, text)
    assert message in project.refusal(FILE)


def test_a_tool_that_a_skill_loader_would_hide_is_refused(project):
    project.skill("skills/audit")
    assert "skill loaders take" in project.refusal(
        {**FILE, "allowed_tools": ["skills"]}, {**INLINE, "name": "skills"}
    )


def test_a_manual_only_skill_used_as_a_tool_is_warned_of(project):
    project.skill("skills/audit", "disable-model-invocation: true\n")
    with pytest.warns(UserWarning, match="disable-model-invocation"):
        project.load(FILE)


def test_semantic_kernel_is_refused_naming_the_backends_that_support_skills(project):
    message = project.refusal(INLINE, backend="semantic_kernel")
    assert "semantic_kernel backend cannot run skill tools" in message
    assert "agent_framework, claude, google_adk, strands" in message


def test_a_misspelled_backend_gets_a_suggestion(project):
    assert 'did you mean "google_adk"' in project.refusal(backend="google-adk")
