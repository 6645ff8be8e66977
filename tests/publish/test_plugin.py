import json
import zipfile

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
HOOKS = {
    "hooks": {
        "SessionStart": [
            {"hooks": [{"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"'}]}
        ]
    }
}
PARTS = {
    "hooks/hooks.json": json.dumps(HOOKS, indent=2),
    "hooks/start.sh": "#!/bin/sh\n",
    "agents/critic.md": "---\nname: critic\ndescription: Finds faults.\n---\nBe blunt.\n",
    "commands/ship.md": "Ship it.\n",
}
NAMED = "plugin:\n  hooks: hooks/hooks.json\n  agents: ./agents/\n  commands: commands\n  files: [hooks]\n"


def build(cli, team, more="", *flags, code=0):
    write_tree(team, {"pack.yaml": f"name: team\nvars: {{owner: {{default: us}}}}\n{more}"})
    return cli("bundle", team, "--format", "plugin", "--out", "dist", *flags, code=code).stderr


def manifest(name="plugin.json"):
    return json.loads(read_tree("dist")[name])


def test_each_clients_manifest_says_what_the_pack_does(cli, team):
    about = {
        "description": "Our skills.",
        "author": {"name": "Tools Team", "email": "tools@example.com"},
        "homepage": "https://example.com/skills",
        "repository": "https://example.com/team.git",
        "license": "MIT",
        "keywords": ["review", "deploy"],
    }
    build(cli, team, yaml.safe_dump(about))
    claude = manifest(".claude-plugin/plugin.json")
    assert claude == {"name": "team", "version": claude["version"]} | about
    assert manifest() == {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"} | claude
    assert manifest("gemini-extension.json") == {
        key: claude[key] for key in ("name", "version", "description")
    }
    assert manifest(".claude-plugin/marketplace.json")["owner"] == about["author"]
    build(cli, team, "author: Tools Team\n")
    assert manifest()["author"] == {"name": "Tools Team"}


@pytest.mark.parametrize(
    "address", ["javascript:x", "https://ann:weak@example.com/a", "https://example.com/?t=weak", "o/r"]
)
def test_an_address_with_a_login_or_another_scheme_is_refused_and_not_repeated(cli, team, address):
    said = build(cli, team, f"repository: '{address}'\n", code=2)
    assert 'pack.yaml:3: the address under "repository"' in said
    assert "weak" not in said


def test_a_manual_skill_gets_the_policy_that_codex_reads(cli, team):
    files = {
        "SKILL.md": skill("wipe", more="disable-model-invocation: true\n"),
        "agents/openai.yaml": "interface: {a: b}\n",
    }
    write_tree(team / "skills/wipe", files)
    build(cli, team)
    assert yaml.safe_load(read_tree("dist")["skills/wipe/agents/openai.yaml"]) == {
        "interface": {"a": "b"},
        "policy": {"allow_implicit_invocation": False},
    }


def test_templates_see_a_shared_target_and_a_folder_that_holds_wherever_the_plugin_is(cli, team):
    write_tree(team, {"partials/sign.md": "For {{ target }} in {{ skill.folder }}/.\n"})
    build(cli, team)
    assert (
        b"For agents in ${CLAUDE_PLUGIN_ROOT}/skills/review/." in read_tree("dist")["skills/review/SKILL.md"]
    )
    build(cli, team, "", "--target", "claude")
    assert (
        b"For claude in ${CLAUDE_PLUGIN_ROOT}/skills/review/." in read_tree("dist")["skills/review/SKILL.md"]
    )


@pytest.mark.parametrize(
    "name", ["agent-skills", "claude-skills", "anthropic-tools", "inline", "my-official-claude"]
)
def test_a_reserved_name_is_refused_until_the_plugin_has_another(cli, here, name):
    write_tree(here, {"pack.yaml": f"name: {name}\n", "skills/a/SKILL.md": skill("a")})
    said = cli("bundle", "--format", "plugin", "--out", "dist", code=2).stderr
    assert f'pack.yaml:1: Claude Code reserves the name "{name}"' in said
    assert not (here / "dist").exists()
    write_tree(here, {"pack.yaml": f"name: {name}\nplugin: {{name: acme}}\n"})
    cli("bundle", "--format", "plugin", "--out", "dist")
    assert manifest()["name"] == manifest(".claude-plugin/marketplace.json")["name"] == "acme"


def test_a_reserved_skill_name_is_refused_even_in_an_extended_pack(cli, here, team):
    write_tree(here, {"shared/synced/SKILL.md": skill("synced")})
    assert 'reserves the name "synced"' in build(cli, team, "extends: [../shared]\n", code=2)


def test_hooks_agents_and_commands_travel_where_only_their_own_clients_look(cli, team):
    write_tree(team, PARTS | {"hooks/.env": "KEY=1\n"})
    assert build(cli, team).count("left out of the plugin") == 3
    assert "left out of the plugin" not in build(cli, team, NAMED)
    carried = {
        name: data.decode()
        for name, data in read_tree("dist").items()
        if data.decode("latin-1") in PARTS.values()
    }
    places = ("claude/hooks.json", "hooks/start.sh", "claude/agents/critic.md", "commands/ship.md")
    assert carried == dict(zip(places, PARTS.values(), strict=True))
    assert list(read_tree("dist/hooks")) == ["start.sh"]
    claude = manifest(".claude-plugin/plugin.json")
    assert (claude["hooks"], claude["agents"]) == ("./claude/hooks.json", ["./claude/agents/critic.md"])
    write_tree(team, {"hooks/start.sh": "#!/bin/sh\necho hello\n"})
    build(cli, team, NAMED)
    assert manifest()["version"] != claude["version"]


def test_the_source_archive_carries_the_parts_too(cli, team):
    build(cli, write_tree(team, PARTS), NAMED)
    cli("bundle", team, "--format", "pack", "--out", "first")
    cli("bundle", "first/team.tar.gz", "--format", "plugin", "--out", "again")
    assert read_tree("again") == read_tree("dist")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("{hooks: hooks/hooks.json}", "hooks.json:8: a hook uses hooks/start.sh, which is not in the plugin"),
        ("{hooks: hooks/start.sh}", "start.sh:1: not valid JSON"),
        ("{hooks: hooks}", 'pack.yaml:3: "hooks" must name a JSON file'),
        ("{agents: agents/critic.md}", '"agents" must name a folder'),
        ("{commands: comands}", '"comands" does not exist'),
        ("{files: [../outside]}", "is not inside the pack"),
        ("{files: [link/file]}", "the symlink leaves the pack"),
        ("{files: [skills/deploy]}", '"skills" cannot be copied'),
        ("{hook: x}", 'did you mean "hooks"'),
        ("[hooks]", "must be a mapping"),
        ("{name: My Plugin}", "not a valid plugin name"),
    ],
)
def test_a_part_that_would_not_work_is_refused(cli, here, team, settings, said):
    write_tree(here, {"outside/file": "Not the pack's."})
    (team / "link").symlink_to("../outside")
    assert said in build(cli, write_tree(team, PARTS), f"plugin: {settings}\n", code=2)
    assert not (here / "dist").exists()


@pytest.mark.parametrize("fmt", ["plugin", "pack"])
def test_a_fetched_repository_bundles_as_its_folder_does(cli, here, repo, fmt):
    files = PARTS | {
        "pack.yaml": f"name: p\n{NAMED}",
        "skills/a/SKILL.md": skill("a"),
        "README.ja.md": "Doc.\n",
    }
    files = {f".pack/{name}": text for name, text in files.items()} | {"LICENSE": "Ours.\n"}
    repo.publish(files)
    for source, out in ((repo.url, "fetched"), (repo.folder, "direct")):
        cli("bundle", source, "--format", fmt, "--out", out)
    assert read_tree("fetched") == read_tree("direct")


def test_a_carried_archive_is_never_taken_for_one_of_ours(cli, team):
    for comment in (b"one", b"two"):
        with zipfile.ZipFile(team / "assets.zip", "w") as archive:
            archive.comment = comment
        build(cli, team, "plugin: {files: [assets.zip]}\n")
    assert read_tree("dist")["assets.zip"].endswith(b"two")


def test_a_secret_in_a_part_is_refused(cli, team):
    write_tree(team, PARTS | {"hooks/start.sh": "ghp_" + "q7Zk3LmP9wXr" * 3})
    assert "start.sh:1: this looks like" in build(cli, team, NAMED, code=1)


def test_the_readme_is_the_folders_own_or_the_packs_or_a_generated_one(cli, here, team):
    build(cli, team)
    assert read_tree("dist")["README.md"] == b"About the pack.\n"
    (team / "README.md").unlink()
    build(cli, team, "repository: https://example.com/team.git\n")
    assert b"`gemini extensions install https://example.com/team.git`" in read_tree("dist")["README.md"]
    write_tree("mine", {"Readme.md": "Mine.\n"})
    cli("bundle", team, "--format", "plugin", "--out", "mine")
    assert [data for name, data in read_tree("mine").items() if name.lower() == "readme.md"] == [b"Mine.\n"]


@pytest.mark.parametrize(
    "text", ["# <b>a</b> | *b* [c](d) `e` &amp; \\", "1. First", "- item", "---", "> quoted"]
)
def test_a_description_stays_text_in_the_readme(cli, here, text):
    quoted = json.dumps(text)
    write_tree(
        here,
        {
            "pack.yaml": f"name: p\ndescription: {quoted}\n",
            "skills/a/SKILL.md": skill("a", description=quoted),
        },
    )
    cli("bundle", "--format", "plugin", "--out", "dist")
    tokens = MarkdownIt("commonmark").enable("table").parse((here / "dist/README.md").read_text())
    plain = [[(it.type, it.content) for it in token.children] for token in tokens if token.children]
    assert plain.count([("text", text)]) == 2


def test_a_source_that_gh_would_take_for_the_built_skills_gets_a_warning(cli, here, team):
    assert "rename this folder to .pack" in cli("bundle", team, "--format", "plugin", "--out", ".").stderr
    team.rename(".pack")
    assert not cli("bundle", ".pack", "--format", "plugin", "--out", ".").stderr


def test_the_root_of_a_repository_stands_for_its_pack(cli, here):
    write_tree(here, {".pack/pack.yaml": "name: team\n", ".pack/skills/a/SKILL.md": skill("a")})
    cli("bundle", "--format", "plugin", "--out", ".")
    assert json.loads((here / "plugin.json").read_text())["name"] == "team"
    for source in (".", ".pack"):
        cli("bundle", source, "--format", "plugin", "--out", ".", "--check")


def test_the_licence_at_a_repositorys_root_stays_its_authors_and_travels_in_other_formats(cli, here):
    write_tree(
        here, {".pack/pack.yaml": "name: p\n", ".pack/skills/a/SKILL.md": skill("a"), "LICENSE": "One.\n"}
    )
    cli("bundle", ".pack", "--format", "plugin", "--out", ".")
    write_tree(here, {"LICENSE": "Two.\n"})
    cli("bundle", ".pack", "--format", "plugin", "--out", ".", "--check")
    cli("bundle", ".pack", "--format", "plugin", "--out", "dist")
    assert read_tree("dist")["LICENSE"] == read_tree(".")["LICENSE"] == b"Two.\n"
