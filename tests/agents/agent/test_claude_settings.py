import pytest

from skillgen_agents.agent.load import validate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
BROKEN = "---\nname: broken\nNever closed."


def writer(name="writer", **keys):
    return {"subagents": {name: {"description": "Writes", "prompt": "Write.", **keys}}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"setting_sources": ["project", "global"]}, "user, project, local"),
        ({"working_directory": "gone"}, "is not a folder"),
        ({"builtin_tools": ["bash"]}, 'did you mean "Bash"'),
        (writer(skills=["formating"]), 'did you mean "formatting"'),
        ({**writer(skills=["formatting"]), "setting_sources": ["user"]}, "no loaded setting source has"),
        (writer(skills=["deploy"]), "disable-model-invocation"),
        (writer(role="bilder"), 'did you mean "builder"'),
        (writer("refund"), "both a sub-agent and a tool"),
        (writer("Report Writer"), "not a valid sub-agent name"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(project, settings, message):
    project.skill(".claude/skills/formatting", "preloaded-by: [builder]\n")
    project.skill(".claude/skills/deploy", "disable-model-invocation: true\n")
    assert message in project.refusal(claude=settings)


def test_no_claude_folder_is_not_an_error(project):
    assert validate(project.load(claude={"setting_sources": ["project", "user"]})).claude.folders == {}


def test_an_invalid_project_skill_is_an_error_only_when_its_source_is_loaded(project):
    path = project.write(".claude/skills/broken/SKILL.md", BROKEN)
    assert f"{path}:1: the frontmatter is never closed" in project.refusal()
    assert validate(project.load(claude={"setting_sources": ["user"]})).warnings == []


def test_an_invalid_user_skill_is_a_warning_and_is_left_out(project, home):
    project.write(home / ".claude/skills/broken/SKILL.md", BROKEN)
    with pytest.warns(UserWarning, match="never closed"):
        spec = project.load()
    assert validate(spec).claude.folders == {}


def test_a_project_skill_shadowed_by_a_user_skill_is_reported(project, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    project.skill(".claude/skills/formatting")
    winner = project.skill(home / "elsewhere/skills/formatting")
    with pytest.warns(UserWarning, match='"formatting" is shadowed by the user skill'):
        spec = project.load()
    assert validate(spec).claude.folders == {"formatting": str(winner)}
    assert validate(project.load(claude={"setting_sources": ["project"]})).warnings == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("web/a/SKILL.md", "---\nname: a\ndescription: A\n---\nBody", "holds no SKILL.md"),
        ("a/SKILL.md", "Only a body.", "has no description"),
        ("a/SKILL.md", "\n---\nname: a\ndescription: A\n---\nBody", "may misread"),
        ("a/SKILL.md", "---\nname: a\ndescription: A --- B\n---\nBody", "ends the frontmatter"),
    ],
)
def test_a_skill_that_claude_would_miss_or_misread_is_reported(project, name, text, message):
    project.write(f".claude/skills/{name}", text)
    with pytest.warns(UserWarning, match=message):
        project.load()


def test_a_sub_agent_may_name_a_skill_by_its_folder_or_its_frontmatter(project):
    project.write(".claude/skills/fmt/SKILL.md", "---\r\nname: formatting\r\ndescription: A\r\n---\r\nBody")
    assert validate(project.load(claude=writer(skills=["formatting", "fmt"]))).claude.preloads == {
        "writer": ["fmt"]
    }


def test_claude_settings_on_another_backend_are_warned_of(project):
    with pytest.warns(UserWarning, match="no effect on the strands backend"):
        project.load(backend="strands", claude=writer())


def test_a_skill_nearer_to_the_working_directory_shadows_the_repositorys_and_is_reported(project):
    project.skill(".claude/skills/formatting")
    winner = project.skill("web/.claude/skills/formatting")
    with pytest.warns(UserWarning, match='"formatting" is shadowed by the project skill'):
        spec = project.load(claude={"working_directory": "web"})
    assert validate(spec).claude.folders == {"formatting": str(winner)}


def test_a_name_that_an_invalid_user_skill_holds_is_not_enabled(project, home):
    project.skill(".claude/skills/broken")
    project.write(home / ".claude/skills/broken/SKILL.md", BROKEN)
    with pytest.warns(UserWarning, match="never closed|is shadowed"):
        spec = project.load()
    assert validate(spec).claude.folders == {}


def test_a_skill_with_hooks_needs_bash(project):
    project.skill(".claude/skills/hooked", "hooks: {Stop: [{hooks: [{type: command, command: date}]}]}\n")
    with pytest.warns(UserWarning, match="not loaded: it has hooks"):
        assert validate(project.load()).claude.folders == {}
    assert 'add Bash to "builtin_tools"' in project.refusal(claude=writer(skills=["hooked"]))
    assert list(validate(project.load(claude={"builtin_tools": ["Bash"]})).claude.folders) == ["hooked"]


def test_frontmatter_that_could_hide_hooks_counts_as_hooks(project):
    project.skill(".claude/skills/unclear", "license: !!str MIT\n")
    with pytest.warns(UserWarning, match="unclear frontmatter|may misread"):
        assert validate(project.load()).claude.folders == {}
