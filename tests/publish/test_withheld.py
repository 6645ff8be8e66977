import shutil

import pytest

from skillgen.publish import withheld
from skillgen.sources import locate, shapes
from tests.publish.repository import git, published
from tests.trees import read_tree, skill, write_tree

INTERNAL = "metadata:\n  internal: true\n"


@pytest.fixture
def repo(here, team):
    shutil.rmtree(team / ".git")
    git("init", "-q")
    return write_tree(here, {".gitignore": "*private*\n"})


def bundled(cli, fmt, *flags, code=0):
    return cli("bundle", "team", "--format", fmt, "--out", "dist", *flags, code=code).stderr


def test_nothing_that_git_ignores_is_published_and_all_of_it_is_named(cli, repo, team, fmt):
    files = {
        "skills/private-skill/SKILL.md": skill("private-skill", "HUSH"),
        "skills/private-torn/SKILL.md": "---\nname: HUSH",
        "overlays/private-skill.md": "HUSH\n",
        "skills/deploy/private.txt": "HUSH",
        "skills/review/private/notes.md.jinja": "HUSH {{ unknown }}",
        "overlays/review/private.md": "HUSH",
        "partials/private.md": "HUSH",
        "NOTICE.private": "HUSH",
    }
    write_tree(team, files | {"README.private.md": "HUSH ghp_" + "q7Zk3LmP9wXr" * 3})
    said, everything = bundled(cli, fmt), published("dist")
    assert "HUSH" not in everything
    assert "private" not in everything
    assert "Ships a release." in everything
    for name in ('"private-skill"', '"private-torn"', "private.txt", "notes.md.jinja", "NOTICE.private"):
        assert name in said


def test_ignored_data_makes_no_skill_and_reaches_no_text(cli, repo, team, fmt):
    files = {
        "pack.yaml": (team / "pack.yaml").read_text()
        + "families:\n  dish: {for-each: \"files('data/*.md')\", id: '{{ item.meta.id }}'}\n",
        "data/private.md": "---\nid: hush\n---\nhush\n",
        "data/soup.md": "---\nid: soup\n---\nSimmer.\n",
        "skills/dish/SKILL.md.jinja": "---\ndescription: Cooks.\n---\n{{ item.body }}\n",
    }
    write_tree(team, files)
    assert "private.md" in bundled(cli, fmt)
    assert "hush" not in published("dist")
    assert "Simmer." in published("dist")


def test_an_ignored_file_is_not_carried_in_for_a_skill_that_links_to_it(cli, repo, team, fmt):
    links = "See [this](../../notes/private.md) and [that](../../notes/open.md).\n"
    write_tree(team, {"skills/linker/SKILL.md": skill("linker", links), "notes/open.md": "For all.\n"})
    assert "left out what git ignores: private.md" in bundled(cli, fmt)
    assert "Not for users." not in published("dist")
    assert "For all." in published("dist")


def test_a_fixture_that_looks_like_a_secret_can_be_left_out_of_the_pack(cli, team, fmt):
    settings = (team / "pack.yaml").read_text() + "ignore: [skills/*/tests/, NOTICE]\n"
    token = "ghp_" + "q7Zk3LmP9wXr" * 3
    write_tree(team, {"pack.yaml": settings, "skills/deploy/tests/fixture.txt": token, "NOTICE": token})
    bundled(cli, fmt)
    assert token not in published("dist")


def test_a_link_to_an_ignored_file_is_left_out(cli, repo, team, fmt):
    (team / "skills/deploy/copy.md").symlink_to("../../notes/private.md")
    assert "copy.md" in bundled(cli, fmt)
    assert "Not for users." not in published("dist")


def test_a_file_that_git_tracks_is_published_whatever_the_patterns_say(cli, repo, team):
    write_tree(team, {"skills/deploy/private.txt": "Meant for all."})
    git("add", "--force", team / "skills/deploy/private.txt")
    assert not bundled(cli, "plugin")
    assert "Meant for all." in published("dist")


def test_a_template_cannot_include_an_ignored_partial(cli, repo, team, fmt):
    write_tree(repo, {".gitignore": "sign.md\n"})
    assert "left out what git ignores: sign.md" in bundled(cli, fmt, code=2)
    assert not (repo / "dist").exists()


def test_an_ignored_pack_and_an_ignored_skill_that_is_asked_for_are_refused(cli, repo):
    write_tree(repo, {".gitignore": "deploy/\n"})
    assert 'git ignores the skill "deploy"' in bundled(cli, "zip", "--skill", "deploy", code=2)
    write_tree(repo, {".gitignore": "team/\n"})
    assert "git ignores this pack" in bundled(cli, "zip", code=2)


def test_a_built_in_pack_in_an_ignored_virtual_environment_is_published(cli, repo, team, monkeypatch):
    packs = write_tree(
        repo / "private-venv/packs", {"base/pack.yaml": "name: base\n", "base/skills/b/SKILL.md": skill("b")}
    )
    for module in (locate, shapes, withheld):
        monkeypatch.setattr(module, "BUILT_IN", str(packs))
    write_tree(team, {"pack.yaml": (team / "pack.yaml").read_text() + "extends: [base]\n"})
    assert not bundled(cli, "zip")
    assert "b.zip" in read_tree("dist")


def test_internal_skills_are_left_out_however_they_are_marked(cli, team, fmt):
    files = {
        "skills/hush-a/SKILL.md": skill("hush-a", more=INTERNAL),
        "skills/hush-b/SKILL.md.jinja": f"---\ndescription: Is unfinished.\n{INTERNAL}---\n{{{{ unknown }}}}\n",
        "skills/hush-c/SKILL.md": skill("hush-c"),
        "overlays/hush-c.md": f"---\n{INTERNAL}---\n",
        "skills/open/SKILL.md": skill("open", "For all.", more="metadata:\n  internal: false\n"),
    }
    write_tree(team, files)
    assert bundled(cli, fmt).count("it is marked metadata.internal") == 3
    assert "hush" not in published("dist")
    assert "For all." in published("dist")


def test_an_internal_skill_is_published_when_it_is_asked_for_by_name(cli, team):
    write_tree(team, {"skills/ours/SKILL.md": skill("ours", more=INTERNAL)})
    bundled(cli, "zip", "--skill", "ours")
    assert list(read_tree("dist")) == ["ours.zip"]


def test_an_internal_skill_is_published_when_the_pack_picks_it_from_another(cli, here, fmt):
    files = {
        "team/pack.yaml": "extends: [{source: ../lab, skills: [ours]}]\n",
        "lab/pack.yaml": "name: lab\n",
    }
    write_tree(here, files | {"lab/skills/ours/SKILL.md": skill("ours", "Picked.", more=INTERNAL)})
    bundled(cli, fmt)
    assert "Picked." in published("dist")


def test_credential_files_and_editors_files_stay_out_without_git(cli, team, fmt):
    names = (".npmrc", ".pgpass", ".aws/credentials", "credentials.json", ".SKILL.md.swp", "SKILL.md~", "#a#")
    write_tree(
        team,
        {f"skills/deploy/{name}": "HUSH" for name in names}
        | {"partials/.sign.md.swp": "HUSH", "LICENSE.bak": "HUSH"},
    )
    bundled(cli, fmt)
    assert "HUSH" not in published("dist")
