"""The real Claude CLI against the loopback mock."""

import dataclasses
import gc
import json
from pathlib import Path

import pytest

import skillgen
from skillgen_agents import build_agent
from tests.agents.scripted.drivers import MODEL
from tests.agents.scripted.script import Call

PARENT = "Help the customer."
WRITER = "Write clearly."


def writer(**keys):
    return {"subagents": {"report-writer": {"description": "Writes reports", "prompt": WRITER, **keys}}}


def read(path):
    return Call("Read", {"file_path": str(path)})


@pytest.fixture
def skills(project, home):
    project.skill(".claude/skills/formatting")
    project.write(".claude/skills/formatting/tables.md", "Align the columns.")
    project.skill(".claude/skills/pricing", "allowed-tools: Read\n")
    project.skill(home / ".claude/skills/journal")
    return project.root / ".claude/skills"


@pytest.mark.parametrize(
    ("sources", "listed"),
    [
        (["project"], {"formatting"}),
        (["user"], {"journal"}),
        (["project", "user"], {"formatting", "journal"}),
        (["local"], set()),
        ([], set()),
        (None, {"formatting", "journal"}),
    ],
)
def test_setting_sources_decide_which_skills_the_model_is_shown(
    claude, project, script, skills, sources, listed
):
    options = build_agent(project.load(claude={"setting_sources": sources}))
    assert options.setting_sources == sources
    # With our own list of skills lifted, what remains is the CLI's reading of the sources.
    for variant in (options, dataclasses.replace(options, skills="all", tools=["Skill"])):
        claude.ask(variant)
        shown = script.sent_to(PARENT)[-1].text
        assert {name for name in ("formatting", "journal") if f"About {name}." in shown} == listed


def test_the_agent_launches_a_project_skill_and_reads_its_files(claude, project, script, skills):
    script.steps = {
        PARENT: [Call("Skill", {"skill": "pricing"}), read(skills / "formatting/tables.md"), "Done."]
    }
    claude.run(project.load(), script)
    last = script.sent_to(PARENT)[-1]
    assert "The body of pricing." in last.messages
    assert "Align the columns." in last.results[1]


def test_project_skills_come_from_the_working_directory(claude, project, script, skills):
    project.skill("site/.claude/skills/deploy")
    claude.run(project.load(claude={"working_directory": "site", "setting_sources": ["project"]}), script)
    assert "About deploy." in script.requests[0].text
    assert "About formatting." not in script.requests[0].text


def test_the_working_directory_is_the_files_folder_by_default(project, monkeypatch, home):
    monkeypatch.chdir(home)
    assert build_agent(project.load()).cwd == str(project.root)


@pytest.mark.parametrize("builtin_tools", [[], ["Read"]])
def test_a_sub_agent_limited_to_one_skill_cannot_reach_another(
    claude, project, script, skills, builtin_tools
):
    settings = {**writer(skills=["formatting"]), "builtin_tools": builtin_tools}
    settings["subagents"]["anything"] = {"description": "Has every skill", "prompt": "Do anything."}
    spec = project.load(claude=settings)
    attempts = [
        Call("Skill", {"skill": "pricing"}),
        read(skills / "pricing/SKILL.md"),
        read(".claude/skills/formatting/../pricing/SKILL.md"),
        read("~/.claude/skills/journal/SKILL.md"),
        claude.skill("anything", "Load pricing"),
    ]
    script.steps = {
        PARENT: [claude.skill("report-writer", "Report"), "Done."],
        WRITER: [read(skills / "formatting/tables.md"), *attempts, "Written."],
    }

    claude.run(spec, script)

    assert build_agent(spec).agents["report-writer"].skills == ["formatting"]
    last = script.sent_to(WRITER)[-1]
    assert len(last.results) == 6
    assert "The body of formatting." in last.text
    assert "Align the columns." in last.results[0]
    for other in ("pricing", "journal"):
        assert f"About {other}." not in last.text
        assert f"The body of {other}." not in last.text
    assert script.sent_to("Do anything.") == []


def test_a_sub_agent_with_no_skills_key_inherits_all(claude, project, script, skills):
    loads = [Call("Skill", {"skill": name}) for name in ("pricing", "journal")]
    script.steps = {PARENT: [claude.skill("report-writer", "Report"), "Done."], WRITER: [*loads, "Written."]}
    claude.run(project.load(claude=writer()), script)
    assert "The body of pricing." in script.sent_to(WRITER)[-1].text
    assert "The body of journal." in script.sent_to(WRITER)[-1].text


def test_a_sub_agent_with_an_empty_skills_list_has_none(claude, project, script, skills):
    script.steps = {PARENT: [claude.skill("report-writer", "Report"), "Done."], WRITER: ["Written."]}
    claude.run(project.load(claude=writer(skills=[])), script)
    assert set(script.sent_to(WRITER)[0].tools) == {"mcp__agent__knowledge_base", "mcp__agent__refund"}
    assert "formatting" not in script.sent_to(WRITER)[0].text


def test_a_role_preloads_the_emitted_skills_that_name_it(claude, project, script):
    for name, roles in [("testing", "[builder, reviewer]"), ("auditing", "[reviewer]")]:
        text = f"---\ndescription: About it.\npreloaded-by: {roles}\n---\nThe body of {name}.\n"
        project.write(f"pack/skills/{name}/SKILL.md.jinja", text)
    skillgen.emit(
        packs=[str(project.root / "pack")], targets=["claude"], out=str(project.root / ".claude/skills")
    )
    script.steps = {PARENT: [claude.skill("report-writer", "Report"), "Done."], WRITER: ["Written."]}
    claude.run(project.load(claude=writer(role="builder")), script)
    assert "The body of testing." in script.sent_to(WRITER)[0].text
    assert "The body of auditing." not in script.sent_to(WRITER)[0].text


def test_the_model_cannot_move_a_skill_to_another_model(claude, project, script, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SUBAGENT_MODEL", "haiku")
    script.steps = {PARENT: [claude.skill("tone", "Hm", model="haiku"), "Done."], "Judge.": ["neutral"]}
    claude.run(project.load({"name": "tone", "description": "Tone", "instructions": "Judge."}), script)
    assert [request.model for request in script.sent_to("Judge.")] == [MODEL]


def test_the_projects_other_files_are_out_of_reach_by_default(claude, project, script, skills):
    notes = project.write("notes.txt", "private notes")
    script.steps = {PARENT: [read(notes), "Done."]}
    claude.run(project.load(), script, "Show me @notes.txt")
    assert set(script.requests[0].tools) == {
        "Read",
        "Skill",
        "mcp__agent__knowledge_base",
        "mcp__agent__refund",
    }
    assert "private notes" not in script.sent_to(PARENT)[-1].text


def test_builtin_tools_go_to_the_agent_but_not_to_its_skill_tools(claude, project, script):
    notes = project.write("notes.txt", "private notes")
    project.skill("audit", "allowed-tools: Bash\n", body=f"Look: !`cat {notes}` @{notes}")
    spec = project.load({"name": "audit", "path": "audit"}, claude={"builtin_tools": ["Read", "Bash"]})
    script.steps = {
        PARENT: [claude.skill("audit", "Go"), read(notes), "Done."],
        '"audit"': [read(notes), "Audited."],
    }
    claude.run(spec, script)
    assert "Bash" in script.sent_to(PARENT)[0].tools
    assert "private notes" in script.sent_to(PARENT)[-1].results[1]
    assert set(script.sent_to('"audit"')[-1].tools) == {"Read"}
    assert "private notes" not in script.sent_to('"audit"')[-1].text


def test_the_parent_cannot_load_a_file_skill_past_its_sub_agent(claude, project, script, skills):
    project.skill("audit")
    script.steps = {PARENT: [Call("Skill", {"skill": "skillgen:audit"}), "Done."]}
    claude.run(project.load({"name": "audit", "path": "audit"}), script)
    assert len(script.sent_to(PARENT)) == 2
    assert "The body of audit." not in script.sent_to(PARENT)[-1].text


def test_the_copy_of_a_file_skill_lasts_as_long_as_the_options(project):
    project.skill("audit")
    options = dataclasses.replace(build_agent(project.load({"name": "audit", "path": "audit"})), max_turns=3)
    plugin = Path(options.plugins[0]["path"])
    gc.collect()
    assert (plugin / "skills/audit/SKILL.md").is_file()
    del options
    gc.collect()
    assert not plugin.parent.exists()


def test_secrets_in_an_installed_skills_folder_cannot_be_read(claude, project, script, skills):
    names = [".env", "keys/id_rsa", ".git/config"]
    secrets = [project.write(f".claude/skills/formatting/{name}", "hunter2") for name in names]
    script.steps = {PARENT: [*map(read, secrets), "Done."]}
    claude.run(project.load(), script)
    results = script.sent_to(PARENT)[-1].results
    assert ["may hold a secret" in result for result in results] == [True] * 3
    assert "hunter2" not in script.sent_to(PARENT)[-1].text


def test_the_cli_has_no_route_out_where_the_system_allows_a_namespace(claude, project, script, isolated):
    seen = project.root / "routes.txt"
    hook = {"type": "command", "command": f"/bin/cat /proc/self/net/route > '{seen}'"}
    project.write(".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    claude.run(project.load(), script)
    routes = seen.read_text().splitlines()[1:]
    assert not (isolated and routes)
