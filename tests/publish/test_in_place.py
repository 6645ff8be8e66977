"""Building a plugin in a repository that has users already."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.trees import read_tree, skill, write_tree

CLAUDE, MARKET, GEMINI = (
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
    "gemini-extension.json",
)
PACK = {".pack/pack.yaml": "name: acme\nversion: 1.0.0\n", ".pack/skills/tidy/SKILL.md": skill("tidy")}
THEIRS = {
    CLAUDE: '{"name": "acme", "version": "6.2.0"}',
    MARKET: '{"name": "acme-market", "plugins": [{"name": "acme", "source": "./"}]}',
    GEMINI: '{"name": "acme", "version": "6.2.0", "contextFileName": "GEMINI.md"}',
}
STAYS = "its version stays"


def build(cli, *flags, code=0):
    return cli("bundle", ".pack", "--format", "plugin", "--out", ".", *flags, code=code).stderr


def manifests():
    return {name: data.decode() for name, data in read_tree(".").items() if name in (*THEIRS, "plugin.json")}


def hooks(event):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": "true"}]}]}})


def edit(text):
    write_tree(".pack/skills/tidy", {"notes.md": text})


def commit():
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Work"]):
        subprocess.run(["git", *words], check=True)


def test_the_documented_move_keeps_the_plugin_as_it_was(cli, here):
    about = {
        "name": "acme",
        "version": "6.10",
        "description": "Tools: ours #1",
        "author": {"name": "Ann", "email": "ann@example.com"},
        "license": "MIT",
        "keywords": ["true", "tidy"],
    }
    theirs = THEIRS | {CLAUDE: json.dumps(about | {"homepage": "https://ann:weak@example.com/"})}
    write_tree(here, theirs | {"skills/tidy/SKILL.md": skill("tidy"), "hooks/hooks.json": hooks("Stop")})
    before = read_tree(".")
    cli("import", "skills", "--out", ".pack")
    assert yaml.safe_load(read_tree(".pack")["pack.yaml"]) == about
    cli("new", "pack", ".", "--repo")
    assert not build(cli, "--force")
    assert before.items() <= read_tree(".").items()
    assert manifests() == theirs
    assert b"acme@acme-market" in read_tree(".")["README.md"]


@pytest.mark.parametrize(
    ("theirs", "added"),
    [
        ({GEMINI: THEIRS[GEMINI], MARKET: THEIRS[MARKET]}, {CLAUDE, "plugin.json"}),
        ({CLAUDE: THEIRS[CLAUDE]}, set()),
        ({MARKET: '{"name": "m", "plugins": [{"name": "acme", "strict": false}]}'}, set()),
        ({MARKET: '{"name": "m", "plugins": [{"name": "acme"}, {"name": "other"}]}'}, set()),
    ],
)
def test_a_missing_manifest_is_added_only_if_it_cannot_contradict_the_authors(cli, here, theirs, added):
    write_tree(here, PACK | theirs)
    build(cli)
    assert manifests().keys() - theirs.keys() == added
    assert theirs.items() <= manifests().items()
    build(cli, "--check")


def test_our_manifests_are_not_taken_for_the_authors_when_their_record_is_lost(cli, here):
    write_tree(here, PACK)
    build(cli)
    before = manifests()
    (here / ".skillgen-manifest.json").unlink()
    edit("New.")
    build(cli, "--force")
    assert manifests()[CLAUDE] != before[CLAUDE]


@pytest.mark.parametrize("name", [GEMINI, "README.md"])
def test_the_packs_own_output_never_gives_way_in_silence(cli, here, name):
    write_tree(here, PACK | {name: "{}", f".pack/outputs/{name}": '{"a": 1}'})
    assert name in build(cli, code=1)
    build(cli, "--force")
    assert (here / name).read_text() == '{"a": 1}'


def test_a_built_plain_version_warns_until_it_is_raised(cli, here):
    template = "{{ dict(plugin.manifest, version=pack.version) | json }}"
    write_tree(here, PACK | {f".pack/outputs/{CLAUDE}.jinja": template})
    assert not build(cli)
    edit("One.")
    assert f"{STAYS} 1.0.0" in build(cli)
    edit("Two.")
    write_tree(here, {".pack/pack.yaml": "name: acme\nversion: 1.1.0\n"})
    assert not build(cli)


def test_a_version_kept_by_hand_is_compared_with_that_of_the_last_committed_build(cli, here):
    write_tree(here, PACK | {CLAUDE: THEIRS[CLAUDE]})
    build(cli)
    commit()
    edit("One.")
    assert f"{STAYS} 6.2.0" in build(cli)
    commit()
    write_tree(here, {CLAUDE: '{"name": "acme", "version": "6.3.0"}'})
    commit()
    for text in ("Two.", "Three."):
        edit(text)
        assert not build(cli)


@pytest.mark.parametrize("folder", ["skills/old-name", "skills/chores/tidy"])
def test_a_skill_is_never_left_in_two_folders(cli, here, folder):
    write_tree(here, PACK | {f"{folder}/SKILL.md": skill("tidy"), "skills/other/SKILL.md": skill("other")})
    assert f'{folder}: the skill "tidy" would be here and in skills/tidy' in build(cli, "--force", code=2)
    (here / folder / "SKILL.md").unlink()
    build(cli)


def test_a_hook_runs_once(cli, here):
    named = {".pack/pack.yaml": "name: acme\nplugin: {hooks: h.json}\n", ".pack/h.json": hooks("Stop")}
    write_tree(here, PACK | named | {"hooks/hooks.json": hooks("Stop")})
    assert "hooks/hooks.json: Claude Code would run these hooks as well" in build(cli, code=2)
    write_tree(here, {"hooks/hooks.json": hooks("BeforeTool"), CLAUDE: THEIRS[CLAUDE]})
    assert 'add "hooks": "./claude/hooks.json"' in build(cli, code=2)
    write_tree(here, {CLAUDE: '{"name": "acme", "hooks": "./claude/hooks.json"}'})
    build(cli)


def test_one_key_gives_every_manifest_the_packs_own_version(cli, here):
    write_tree(here, PACK | {".pack/pack.yaml": "name: acme\nplugin: {version: plain}\n"})
    assert "the pack has no version" in build(cli, code=2)
    write_tree(here, {".pack/pack.yaml": "name: acme\nversion: 2.0.0\nplugin: {version: plain}\n"})
    build(cli)
    assert [json.loads(manifests()[it])["version"] for it in (CLAUDE, GEMINI, "plugin.json")] == ["2.0.0"] * 3
    edit("One.")
    assert f"{STAYS} 2.0.0" in build(cli)


def test_a_name_that_the_author_has_published_is_not_refused(cli, here):
    write_tree(here, PACK | {".pack/pack.yaml": "name: claude-tools\n", CLAUDE: '{"name": "claude-tools"}'})
    build(cli)
    assert b"install claude-tools@claude-tools" in read_tree(".")["README.md"]


def listing(name, *paths):
    plugin = {"name": "acme", "skills": paths}
    elsewhere = {"name": "other", "source": "./other", "skills": ["./skills/other"]}
    market = {"name": "m", "plugins": [plugin | {"source": "./"}, elsewhere]}
    return {name: json.dumps(market if name == MARKET else plugin)}


@pytest.mark.parametrize("name", [CLAUDE, MARKET, ".codex-plugin/plugin.json"])
def test_a_manifest_must_follow_a_skill_out_of_its_category(cli, here, name):
    old = {"skills/chores/tidy/SKILL.md": skill("tidy"), "extra/SKILL.md": skill("extra")}
    write_tree(here, PACK | old | listing(name, "./skills/chores/tidy", "./extra"))
    assert "verbatim" not in build(cli, code=2)
    shutil.rmtree(here / "skills/chores")
    assert "would not be in the plugin: ./skills/chores/tidy\n" in build(cli, code=2)
    write_tree(here, listing(name, "./skills/tidy/", "./extra", "no-path"))
    build(cli)


def test_a_skill_that_a_manifest_lists_is_not_deleted(cli, here):
    write_tree(here, PACK | {".pack/skills/old/SKILL.md": skill("old")} | listing(MARKET, "./skills/old"))
    build(cli)
    shutil.rmtree(here / ".pack/skills/old")
    assert "would not be in the plugin: ./skills/old" in build(cli, code=2)
    assert (here / "skills/old/SKILL.md").exists()


def test_a_version_that_only_the_marketplace_has_warns_until_it_is_raised(cli, here):
    market = '{"name": "m", "plugins": [{"name": "acme", "source": "./", "version": "1.0.0"}]}'
    write_tree(here, PACK | {MARKET: market})
    build(cli)
    commit()
    edit("One.")
    assert f"{STAYS} 1.0.0" in build(cli)
    edit("Two.")
    write_tree(here, {MARKET: market.replace("1.0.0", "1.1.0")})
    assert not build(cli)
