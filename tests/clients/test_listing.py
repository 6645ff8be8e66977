"""Real clients and loaders see every skill that `emit` writes, with its description whole."""

import shutil

import pytest

from tests.clients import probes, sdk_loaders
from tests.clients.awkward import MANUAL
from tests.clients.offline import offline


def on_one_line(skills):
    return {name: " ".join(text.split()) for name, text in skills}


def test_claude_code_lists_every_skill(world):
    listing = offline(probes.claude, world.top / "claude")
    ours = [
        (n, text.removesuffix("(project)")) for n, text in listing["skills"].items() if "(project)" in text
    ]
    assert on_one_line(ours) == world.described
    assert listing["errors"] == []


@pytest.mark.clients
@pytest.mark.parametrize(
    ("client", "target"),
    [
        (probes.codex, "agents"),
        (probes.gemini, "agents"),
        (probes.opencode, "agents"),
        (probes.opencode, "claude"),
    ],
)
def test_the_client_lists_every_skill(world, with_node, client, target):
    listing = with_node(client, world.top / target)
    assert on_one_line(listing["skills"].items()) == world.described
    assert listing["errors"] == []


@pytest.mark.clients
def test_codex_does_not_offer_the_model_a_skill_that_is_run_by_name_only(world, with_node):
    prompt = with_node(probes.codex_prompt, world.top / "agents")
    assert [name for name in world.described if f"{name}/SKILL.md" not in prompt] == [MANUAL]


@pytest.mark.parametrize("load", sdk_loaders.SDKS)
def test_the_sdk_loads_the_agents_tree(world, load):
    folders = (world.top / "agents/.agents/skills").glob("[!.]*")
    assert on_one_line(map(load, folders)) == world.described


def test_skills_ref_passes_the_strict_tree(world):
    found = on_one_line(map(sdk_loaders.skills_ref, (world.top / "strict/skills").glob("[!.]*")))
    assert found == {name: text for name, text in world.described.items() if name != MANUAL}


@pytest.mark.parametrize("load", [sdk_loaders.adk, sdk_loaders.agent_framework, sdk_loaders.skills_ref])
def test_the_loader_rejects_an_awkward_skill_as_its_author_typed_it(world, load):
    with pytest.raises((AssertionError, ValueError), match=r"YAML|skipped"):
        load(world.top / "pack/skills/colon")


@pytest.mark.clients
def test_codex_reports_an_awkward_skill_as_its_author_typed_it(world, with_node, here):
    shutil.copytree(world.top / "pack/skills/windows", here / ".agents/skills/windows")
    (error,) = with_node(probes.codex, here)["errors"]
    assert "windows" in error["path"]
