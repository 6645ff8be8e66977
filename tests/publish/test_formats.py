import hashlib
import json
import zipfile

import pytest

from tests.publish.repository import published
from tests.trees import read_tree, skill, write_tree

INDEX = "dist/.well-known/agent-skills/index.json"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {it.filename: archive.read(it) for it in archive.infolist()}


def emitted(cli, here, target):
    cli("emit", "--pack", "team", "--target", target, "--out", target)
    return read_tree(here / target)


def test_each_upload_is_a_strict_skill_under_one_folder(cli, here, team):
    cli("bundle", team, "--format", "zip", "--out", "dist")
    assert list(read_tree("dist")) == ["deploy.zip", "review.zip"]
    assert members("dist/deploy.zip") | members("dist/review.zip") == emitted(cli, here, "strict")
    with zipfile.ZipFile("dist/deploy.zip") as archive:
        assert archive.getinfo("deploy/scripts/run.sh").external_attr >> 16 == 0o100755


def test_a_skill_that_cannot_be_uploaded_is_refused_until_it_is_excluded(cli, here, team):
    write_tree(team, {"skills/wipe/SKILL.md": skill("wipe", more="disable-model-invocation: true\n")})
    assert "limits the skill" in cli("bundle", team, "--format", "zip", "--out", "dist", code=2).stderr
    assert not (here / "dist").exists()
    cli("bundle", team, "--format", "zip", "--out", "dist", "--exclude", "wipe,review")
    assert list(read_tree("dist")) == ["deploy.zip"]


def test_an_upload_of_very_many_files_gets_a_warning(cli, team):
    write_tree(team, {f"skills/deploy/data/{n}.txt": "x" for n in range(200)})
    assert "203 files" in cli("bundle", team, "--format", "zip", "--out", "dist").stderr


def test_an_upload_holds_no_plugin_manifest_and_no_second_skill(cli, team):
    write_tree(
        team, {"skills/deploy/.claude-plugin/plugin.json": "{}", "skills/review/more/SKILL.md": skill("more")}
    )
    assert "more/SKILL.md" in cli("bundle", team, "--format", "zip", "--out", "dist", code=2).stderr
    said = cli("bundle", team, "--format", "zip", "--out", "dist", "--exclude", "review").stderr
    assert "left out .claude-plugin/plugin.json" in said
    assert len(members("dist/deploy.zip")) == 3


def test_the_plugin_holds_the_claude_tree_and_is_its_own_marketplace(cli, here, team):
    cli("bundle", team, "--format", "plugin", "--out", "dist")
    assert read_tree("dist/skills") == emitted(cli, here, "claude")
    assert (here / "dist/skills/deploy/scripts/run.sh").stat().st_mode & 0o777 == 0o755
    assert (here / "dist/LICENSE").read_text() == "The licence.\n"
    (listed,) = json.loads((here / "dist/.claude-plugin/marketplace.json").read_text())["plugins"]
    assert (listed["name"], listed["source"]) == ("team", "./")


def test_the_plugins_version_changes_whenever_its_content_does(cli, here, team):
    def version(*flags):
        cli("bundle", team, "--format", "plugin", "--out", "dist", *flags)
        return json.loads((here / "dist/.claude-plugin/plugin.json").read_text())["version"]

    first = version()
    assert first.startswith("1.2.0+")
    assert version() == first != version("--var", "owner=Ada")


def test_the_index_leads_by_relative_urls_to_files_with_its_digests(cli, here, team):
    cli("bundle", team, "--format", "site", "--out", "dist")
    entries = json.loads((here / INDEX).read_text())["skills"]
    assert [(it["name"], it["type"], it["description"]) for it in entries] == [
        ("deploy", "archive", "Ships a release."),
        ("review", "skill-md", "Reviews changes."),
    ]
    archive, single = paths = [(here / INDEX).parent / entry["url"] for entry in entries]
    assert [it["digest"] for it in entries] == [
        f"sha256:{hashlib.sha256(p.read_bytes()).hexdigest()}" for p in paths
    ]
    served = {f"deploy/{name}": data for name, data in members(archive).items()}
    assert served | {"review/SKILL.md": single.read_bytes()} == emitted(cli, here, "agents")


def test_a_skill_that_the_installer_would_pass_over_gets_a_warning(cli, team):
    write_tree(team, {"skills/party/SKILL.md": skill("party")})
    write_tree(team, {f"skills/party/{number}.txt": "" for number in range(1000)})
    assert "`skills add` will pass over" in cli("bundle", team, "--format", "site", "--out", "dist").stderr


@pytest.mark.parametrize(("description", "listed"), [("x" * 1068, "x" * 1023), ("🎉" * 600, "🎉" * 511)])
def test_a_long_description_is_cut_in_the_index_alone(cli, here, team, description, listed):
    write_tree(team, {"skills/party/SKILL.md": (text := skill("party", description=description))})
    cli("bundle", team, "--format", "site", "--out", "dist")
    served = here / "dist/.well-known/agent-skills"
    entries = {it["name"]: it for it in json.loads((served / "index.json").read_bytes())["skills"]}
    assert entries["party"]["description"] == f"{listed}…"
    assert (served / "party.skill.md").read_bytes() == text.encode()


def test_the_projects_own_changes_are_not_published(cli, here, team):
    files = {
        "skillgen.yaml": "vars: {owner: Ada}\nexclude: [deploy]\n",
        ".skillgen/overlays/review.md": "Mine.\n",
    }
    direct = emitted(cli, here, "claude")
    write_tree(here, files)
    cli("bundle", "team", "--format", "plugin", "--out", "dist")
    assert read_tree("dist/skills") == direct


def test_json_names_what_was_written(cli, team):
    result = json.loads(cli("bundle", team, "--format", "zip", "--out", "dist", "--json").stdout)
    assert result == {
        "format": "zip",
        "path": "dist",
        "skills": 2,
        "written": ["deploy.zip", "review.zip"],
        "deleted": [],
        "warnings": [],
        "diff": "",
        "backup": None,
        "third_party": [],
        "up_to_date": False,
    }


@pytest.mark.parametrize(("fmt", "place"), [("plugin", "dist"), ("site", "dist/catalogue")])
def test_the_licence_of_an_extended_pack_travels_with_its_skills(cli, here, team, fmt, place):
    write_tree("web", {"pack.yaml": "extends: [../team]\n", "skills/own/SKILL.md": skill("own")})
    cli("bundle", "web", "--format", fmt, "--out", "dist")
    assert read_tree(f"{place}/third-party") == {"1-team/LICENSE": b"The licence.\n"}
    cli("bundle", "web", "--format", fmt, "--out", "dist", "--skill", "own")
    assert not (here / place / "third-party").exists()


RECIPES = {
    "pack.yaml": "name: p\nlayout: verbatim\nvars: {extras: {type: list, default: []}}\nfamilies:\n"
    "  recipe: {for-each: data.recipes, id: 'recipe-{{ item }}'}\n  extra: {for-each: extras, id: 'extra-{{ item }}'}\n",
    "data/recipes.yaml": "[soup, stew]\n",
    "data/notes/salt.md": "Add salt.\n",
    "skills/recipe/SKILL.md.jinja": skill(
        "{{ skill.id }}",
        '{% for it in files("data/notes/*") %}{{ it.text }}{% endfor %}',
        "Cooks {{ item }}.",
    ),
    "skills/extra/SKILL.md.jinja": skill("{{ skill.id }}", description="Adds {{ item }}."),
}


@pytest.mark.parametrize("fmt", ["zip", "plugin", "site"])
def test_the_members_of_a_verbatim_family_are_published_as_skills(cli, here, fmt):
    cli("bundle", write_tree("p", RECIPES), "--format", fmt, "--out", "dist", "--exclude", "recipe-stew")
    assert skill("recipe-soup", "Add salt.\n", "Cooks soup.") in published("dist")
    assert "stew" not in published("dist")


def test_a_source_archive_carries_data_and_even_a_family_with_no_member_yet(cli, here):
    cli("bundle", write_tree("p", RECIPES), "--format", "pack", "--out", "dist")
    for source, out in (("p", "direct"), ("dist/p.tar.gz", "archived")):
        cli("emit", "--pack", source, "--var", "extras=bread", "--out", out)
    assert len(read_tree("direct")) == 3
    assert read_tree("archived") == read_tree("direct")


def test_an_internal_member_is_left_out_of_a_plugin_and_stops_a_source_archive(cli, here):
    template = skill("{{ skill.id }}", more="metadata:\n  internal: {{ item == 'stew' }}\n")
    write_tree("p", RECIPES | {"skills/recipe/SKILL.md.jinja": template})
    cli("bundle", "p", "--format", "plugin", "--out", "dist")
    assert list(read_tree("dist/skills")) == ["recipe-soup/SKILL.md"]
    assert "whole family" in cli("bundle", "p", "--format", "pack", "--out", "dist", code=2).stderr
