"""One repository, from `new pack` to an install by each real installer."""

import json
import subprocess

import pytest

import skillgen
from skillgen.model.names import is_reserved
from tests.clients import install, installers, probes
from tests.publish.repository import git
from tests.trees import frontmatter, read_tree, skill, write_tree

pytestmark = pytest.mark.clients

SKILLS = ["changelog-entry", "deploy", "wipe"]
START = {"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"'}
ADDED = {
    "skills/deploy/SKILL.md": skill("deploy", description="Ships a release."),
    "skills/deploy/scripts/run.sh": "#!/bin/sh\n",
    "skills/wipe/SKILL.md": skill(
        "wipe", description="Wipes it all.", more="disable-model-invocation: true\n"
    ),
    "skills/draft/SKILL.md": skill("draft", more="metadata:\n  internal: true\n"),
    # Only the built copy has this, which shows that no installer took the source.
    "overlays/deploy.md": "Built.\n",
    "hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [START]}], "PreToolUse": []}}),
    "hooks/start.sh": "#!/bin/sh\ntouch hook-ran\n",
    "agents/critic.md": "---\nname: critic\ndescription: Finds faults.\ntools: Read, Grep\n---\nBe blunt.\n",
    "commands/ship.md": "---\ndescription: Ships now.\n---\nShip it.\n",
}
SETTINGS = """
author: {name: Tools Team, email: tools@example.com}
license: MIT
homepage: https://example.com/skills
repository: https://example.com/team.git
keywords: [release]
plugin: {hooks: hooks/hooks.json, agents: agents, commands: commands, files: [hooks/start.sh]}
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What users get of the repository: only what its author committed."""
    top = tmp_path_factory.mktemp("published")
    team, source = top / "author/team", top / "author/team/.pack"
    skillgen.new_pack(team, repo=True)
    write_tree(source, ADDED | {"pack.yaml": (source / "pack.yaml").read_text() + SETTINGS})
    (source / "hooks/start.sh").chmod(0o755)
    skillgen.bundle(source, format="plugin", out=team)
    for command in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Publish"]):
        git("-C", team, *command)
    git("clone", "-q", team, top / "team")
    assert skillgen.bundle(top / "team/.pack", format="plugin", out=top / "team", check=True).up_to_date
    return top / "team"


def installed(folder):
    assert "Built." in (folder / "deploy/SKILL.md").read_text()
    return sorted(path.name for path in folder.iterdir() if path.is_dir())


def test_skillgen_installs_from_the_source_with_its_variables(cli, here, clone):
    cli("add", f"git+{clone.as_uri()}", "--yes")
    cli("emit", "--var", "changelog_file=NEWS.md")
    assert set(SKILLS) <= set(installed(here / ".claude/skills"))
    assert "`NEWS.md`" in (here / ".claude/skills/changelog-entry/SKILL.md").read_text()


def test_npx_skills_installs_the_built_skills(here, clone, with_node):
    with_node(installers.npx_skills, here, clone.as_uri())
    assert read_tree(".agents/skills") == read_tree(clone / "skills")


def test_gh_skill_installs_the_built_skills(here, clone, with_node):
    git("init", "-q")
    with_node(installers.gh_skill, here, install.program("gh"), clone)
    assert installed(here / ".agents/skills") == SKILLS
    assert frontmatter(".agents/skills/wipe/SKILL.md")["disable-model-invocation"] is True


def test_claude_code_installs_the_skills_hooks_agents_and_commands(here, clone, with_node):
    seen = with_node(installers.claude_code, here, clone, "team")
    assert "Validation passed" in seen["validation"]
    assert sorted(it for it in seen["commands"] if it.startswith("team:")) == sorted(
        f"team:{name}" for name in [*SKILLS, "ship"]
    )
    assert "team:critic" in seen["agents"]
    assert (here / "hook-ran").exists()


def test_claude_code_installs_a_plugin_that_has_moved_in_as_it_did_before(here, with_node):
    about = {"name": "acme", "version": "6.2.0", "description": "Tools.", "author": {"name": "Ann"}}
    listing = {"name": "market", "description": "Ours.", "owner": {"name": "Ann"}}
    listing["plugins"] = [{"name": "acme", "source": "./"}]
    hook = {"type": "command", "command": "echo ran >> hook-ran"}
    published = {
        ".claude-plugin/plugin.json": json.dumps(about),
        ".claude-plugin/marketplace.json": json.dumps(listing),
        "hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
        "skills/tidy/SKILL.md": skill("tidy"),
    }
    folder = write_tree(here / "acme", published)
    skillgen.import_skills(folder / "skills", folder / ".pack", templates=True)
    agent = "---\nname: guide\ndescription: {{ skills[0].description | yaml }}\n---\nGuide.\n"
    write_tree(folder / ".pack/outputs", {"agents/guide.md.jinja": agent})
    skillgen.bundle(folder / ".pack", format="plugin", out=folder)
    seen = with_node(installers.claude_code, here, folder, "acme", "market")
    assert "Validation passed" in seen["validation"]
    assert [it for it in seen["commands"] if it.startswith("acme:")] == ["acme:tidy"]
    assert "acme:guide" in seen["agents"]
    assert (here / "hook-ran").read_text() == "ran\n"


def test_codex_installs_the_skills_and_does_not_offer_the_manual_one_to_its_model(here, clone, with_node):
    seen = with_node(installers.codex, here, clone, "team")
    assert sorted(seen["skills"]) == [f"team:{name}" for name in SKILLS]
    assert seen["errors"] == []
    assert "team:deploy" in seen["prompt"]
    assert "team:wipe" not in seen["prompt"]


def test_gemini_installs_the_skills_and_trips_over_nothing_that_is_claudes(here, clone, with_node):
    seen = with_node(installers.gemini, here, clone)
    assert sorted(seen["skills"]) == SKILLS
    assert [line for line in seen["errors"] if "Error" in line or "Invalid" in line] == []


def test_the_names_that_bundle_refuses_are_those_that_claude_code_does(here, with_node):
    names = [
        *("agent-skills", "inline", "synced", "healthcare", "claude-skills", "anthropic-tools", "claudeai-x"),
        *("cc-plugin-x", "our-official-claude", "claudeplugins", "claudette", "for-claude", "skills", "team"),
    ]
    assert with_node(installers.names_that_claude_refuses, here, names) == list(filter(is_reserved, names))


def test_actionlint_passes_the_workflow(clone):
    done = subprocess.run([install.program("actionlint")], cwd=clone, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_plugin_client_takes_a_description_that_adk_refuses(here, with_node):
    files = {"pack.yaml": "name: team\n", "skills/long/SKILL.md": skill("long", description="word " * 250)}
    skillgen.bundle(write_tree("source", files), format="plugin", out="team")
    assert "team:long" in with_node(installers.codex, here, here / "team", "team")["skills"]
    assert "long" in with_node(installers.gemini, here, here / "team")["skills"]
    assert "Validation passed" in with_node(probes.claude_plugin, here / "team", "validate", ".")
