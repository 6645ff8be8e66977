"""Real installers take what `bundle` makes."""

import pytest

from skillgen.commands.bundle import bundle
from tests.clients import probes
from tests.clients.offline import offline
from tests.trees import read_tree, skill, write_tree

MARKUP = '</pre><script>console.log("ran")</script><img src="missing.png"> &amp; [link](#x)\n'


@pytest.fixture
def team(here):
    files = {
        "pack.yaml": "name: team\nversion: 1.0.0\ndescription: What our team knows.\nextends: [base]\n",
        "skills/deploy/SKILL.md": skill(
            "deploy", MARKUP, "Ships a <b>café</b> app.", "allowed-tools: Bash(make:*)\n"
        ),
        "skills/deploy/scripts/run.sh": "#!/bin/sh\n",
        f"skills/deploy/assets/{'long-' * 25}схема.pdf": b"%PDF\r\n\x00\xff",
    }
    return write_tree(here / "team", files)


@pytest.mark.parametrize("part", [".", ".claude-plugin/plugin.json"])
def test_claude_validates_the_marketplace_and_the_plugin(here, team, part):
    bundle(team, format="plugin", out="dist")
    assert "Validation passed" in offline(probes.claude_plugin, here / "dist", "validate", "--strict", part)


def test_claude_validates_a_plugin_of_every_shipped_and_awkward_skill(here, world):
    bundle(world.top / "pack", format="plugin", out="dist")
    said = offline(probes.claude_plugin, here, "validate", "--strict", "dist/.claude-plugin/plugin.json")
    assert "Validation passed" in said


def test_claude_installs_the_plugin_and_takes_a_change_under_the_same_pack_version(here, team):
    bundle(team, format="plugin", out="dist")
    write_tree(team, {"skills/deploy/SKILL.md": skill("deploy", description="Ships again.")})
    bundle(team, format="plugin", out="newer")
    first, said, second = offline(probes.claude_install_then_update, here, here / "dist", here / "newer")
    assert len([name for name in first["skills"] if name.startswith("team:")]) == 19
    assert "café" in first["skills"]["team:deploy"]
    assert "updated from 1.0.0+" in said
    assert "Ships again." in second["skills"]["team:deploy"]


@pytest.mark.clients
@pytest.mark.parametrize("path", ["", "/below/the/root"])
def test_skills_add_installs_the_bytes_that_emit_writes(cli, here, team, with_node, path):
    bundle(team, format="site", out=f"www{path}")
    with_node(probes.skills_add, here, here / "www", path)
    cli("emit", "--pack", team, "--target", "agents", "--out", "emitted")
    assert read_tree(".agents/skills") == read_tree("emitted")


@pytest.mark.clients
def test_skills_add_installs_every_shipped_and_awkward_skill(here, world, with_node):
    bundle(world.top / "pack", format="site", out="www")
    with_node(probes.skills_add, here, here / "www", "")
    assert read_tree(".agents/skills") == read_tree(world.top / "agents/.agents/skills")


@pytest.mark.clients
def test_skills_add_installs_one_skill_as_its_page_says(here, team, with_node):
    bundle(team, format="site", out="www")
    with_node(probes.skills_add, here, here / "www", "", "--skill", "api-design")
    assert list(read_tree(".agents/skills")) == ["api-design/SKILL.md"]


@pytest.mark.clients
def test_skills_add_installs_a_skill_whose_description_is_too_long_for_the_index(here, team, with_node):
    write_tree(team, {"skills/long/SKILL.md": (text := skill("long", description="x" * 1068))})
    bundle(team, format="site", out="www")
    with_node(probes.skills_add, here, here / "www", "", "--skill", "long")
    assert read_tree(".agents/skills") == {"long/SKILL.md": text.encode()}


def test_skillgen_adds_a_site_whose_index_cuts_a_description(cli, here, team):
    write_tree(team, {"skills/long/SKILL.md": (text := skill("long", description="x" * 1068))})
    bundle(team, format="site", out="www")
    with probes.served(here / "www") as url:
        cli("add", url, "--skill", "long")
        cli("emit")
    assert read_tree(".claude/skills") == {"long/SKILL.md": text.encode()}
