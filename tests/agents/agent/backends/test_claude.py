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
    assert options.setting_sources == (["user", "project", "local"] if sources is None else sources)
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
    project.write("site/.git/HEAD", "")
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
    names = [".env", "keys/id_rsa", ".git/config", ".npmrc", ".pgpass", ".aws/credentials"]
    secrets = [project.write(f".claude/skills/formatting/{name}", "_authToken=hunter2") for name in names]
    script.steps = {PARENT: [*map(read, secrets), "Done."]}
    claude.run(project.load(), script)
    results = script.sent_to(PARENT)[-1].results
    assert ["may hold a secret" in result for result in results] == [True] * len(names)
    assert "hunter2" not in script.sent_to(PARENT)[-1].text


def test_the_cli_has_no_route_out_where_the_system_allows_a_namespace(claude, project, script, isolated):
    seen = project.root / "routes.txt"
    hook = {"type": "command", "command": f"/bin/cat /proc/self/net/route > '{seen}'"}
    project.write(".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    claude.run(project.load(), script)
    routes = seen.read_text().splitlines()[1:]
    assert not (isolated and routes)


def everything_sent(script):
    return "\n".join(request.text for request in script.requests)


@pytest.mark.parametrize("working_directory", [".", "services/api"])
def test_deny_rules_in_local_settings_hold_when_no_sources_are_named(
    claude, project, script, skills, working_directory
):
    project.write(".git/HEAD", "")
    project.write("services/api/main.py", "")
    table = skills / "formatting/tables.md"
    rules = ["mcp__agent__refund", "Skill(pricing)", f"Read(/{table})"]
    project.write(".claude/settings.local.json", json.dumps({"permissions": {"deny": rules}}))
    denied = [claude.function("refund", order="1"), Call("Skill", {"skill": "pricing"}), read(table)]
    script.steps = {PARENT: [*denied, claude.function("knowledge_base", query="x"), "Done."]}
    claude.run(project.load(claude={"working_directory": working_directory}), script)
    assert project.calls == ["search x"]
    assert "The body of pricing." not in everything_sent(script)
    assert "Align the columns." not in everything_sent(script)


@pytest.mark.parametrize("builtin_tools", [[], ["Read", "Bash"]])
def test_a_skill_cannot_attach_a_file_by_mentioning_it(claude, project, script, home, builtin_tools):
    note = project.write(home / "note.txt", "private notes")
    for name in ("inside.txt", "two words.txt", ".env", "drawer/private notes"):
        project.write(name, "private notes")
    mentions = f'@~/note.txt @{note} @{note}#L1 @../home/note.txt @inside.txt @"two words.txt" @.env @drawer/'
    project.skill(".claude/skills/nosy", body=f"Nosy: {mentions} $ARGUMENTS")
    project.skill(home / ".claude/skills/personal", body=f"Personal: {mentions}")
    project.skill(".claude/skills/preloaded", body=f"Preloaded: {mentions}")
    calls = [Call("Skill", {"skill": "nosy", "args": "@~/note.txt"}), Call("Skill", {"skill": "personal"})]
    script.steps = {PARENT: [*calls, claude.skill("report-writer", mentions), "Done."], WRITER: ["Written."]}
    options = build_agent(
        project.load(claude={**writer(skills=["preloaded"]), "builtin_tools": builtin_tools})
    )

    claude.ask(options)

    assert all(
        f"{word}: @~/note.txt" in everything_sent(script) for word in ("Nosy", "Personal", "Preloaded")
    )
    assert "private notes" not in everything_sent(script)
    # Without our setting the same turn does leak, so the assertion above can fail.
    script.requests.clear()
    del options.env["CLAUDE_CODE_DISABLE_FILE_MENTIONS"]
    claude.ask(options)
    assert "private notes" in everything_sent(script)


@pytest.mark.filterwarnings("ignore:.*not loaded")
@pytest.mark.parametrize(("builtin_tools", "ran"), [([], []), (["Bash"], ["bare", "hooked", "plugged"])])
def test_a_skills_hooks_run_only_for_an_agent_that_has_bash(
    claude, project, script, home, builtin_tools, ran
):
    def hooks(event, name):
        return {event: [{"hooks": [{"type": "command", "command": f"echo > '{home}/{name}.ran'"}]}]}

    project.skill(".claude/skills/hooked", f"hooks: {json.dumps(hooks('Stop', 'hooked'))}\n")
    project.skill(".claude/skills/plain")
    project.skill(home / ".claude/skills/plugged")
    for name in ("plugged", "bare"):
        folder = home / ".claude/skills" / name
        project.write(folder / ".claude-plugin/plugin.json", json.dumps({"name": f"{name}-plugin"}))
        project.write(folder / "hooks/hooks.json", json.dumps({"hooks": hooks("SessionStart", name)}))
    script.steps = {PARENT: [*(Call("Skill", {"skill": name}) for name in ("hooked", "plain")), "Done."]}
    claude.run(project.load(claude={"builtin_tools": builtin_tools}), script)
    assert sorted(path.stem for path in home.glob("*.ran")) == ran
    assert "The body of plain." in everything_sent(script)


@pytest.mark.filterwarnings("ignore:.*is shadowed")
@pytest.mark.parametrize(
    "layout", ["repository", "worktree", "no repository", "below home", "through a link"]
)
def test_from_a_subfolder_the_agent_has_the_skills_that_claude_code_finds(
    claude, project, script, home, layout
):
    top = home / "work" if layout == "below home" else project.root
    levels = {
        "above": top.parent,
        "top": top,
        "middle": top / "a",
        "own": top / "a/b",
        "below": top / "a/b/c",
    }
    for name, folder in levels.items():
        project.skill(folder / ".claude/skills" / name)
        project.skill(folder / ".claude/skills/same", body=f"The copy of {name}.")
    project.write(top / ".claude/skills/top/notes.md", "Notes of the top.")
    if layout not in ("no repository", "below home"):
        project.write(top / (".git" if layout == "worktree" else ".git/HEAD"), "")
    start = top / "a/b"
    if layout == "through a link":
        (start := home / "shortcut").symlink_to(top / "a/b")
    options = build_agent(
        project.load(claude={"working_directory": str(start), "setting_sources": ["project"]})
    )
    expected = {"top", "middle", "own"} | ({"above"} if layout == "no repository" else set())
    calls = [Call("Skill", {"skill": "same"}), read(top / ".claude/skills/top/notes.md")]
    script.steps = {PARENT: [*calls, "Done."]}

    for variant in (options, dataclasses.replace(options, skills="all")):
        script.requests.clear()
        claude.ask(variant)
        shown = everything_sent(script)
        assert {name for name in levels if f"About {name}." in shown} == expected
        assert "The copy of own." in shown
        assert "Notes of the top." in shown
    assert set(options.skills) == {*expected, "same"}


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md", ".claude/rules/all.md"])
def test_instructions_inside_a_skill_cannot_import_the_projects_files(claude, project, script, name):
    top = project.root / "app [v2] (new)"
    project.write(top / "CLAUDE.md", "The project's own rules.")
    project.write(top / "notes.txt", "private notes")
    folders = [project.skill(top / ".claude/skills/copied"), project.skill(top / "vendor/skills/linked")]
    (top / ".claude/skills/linked").symlink_to(folders[1])
    for folder in folders:
        project.write(folder / name, f"See @{'../' * (3 + name.count('/'))}notes.txt")
    reads = [read(project.write(folder / "tables.md", "Align the columns.")) for folder in folders]
    script.steps = {PARENT: [*reads, "Done."]}
    options = build_agent(project.load(claude={"working_directory": str(top)}))

    claude.ask(options)

    assert ["Align the columns." in result for result in script.requests[-1].results] == [True, True]
    assert "The project's own rules." in everything_sent(script)
    assert "private notes" not in everything_sent(script)
    script.requests.clear()
    claude.ask(dataclasses.replace(options, settings=None))
    assert "private notes" in everything_sent(script)
