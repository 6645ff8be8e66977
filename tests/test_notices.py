"""The licences and notices of fetched sources, in the output folders."""

import shutil
from pathlib import Path

import pytest

from tests.sources.publishing import Repository, hub, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["hub", "sealed"]
NOTICES = Path(".claude/skills/.skillgen-licenses")
LICENCE = NOTICES / "github.com-acme-kit/LICENSE"
KIT = {
    "LICENSE": "Terms.\n",
    "NOTICE.md": "Notice.\n",
    "license.js": "run()\n",
    "LICENSES/MIT.txt": "MIT\n",
    "LICENSES/more/SKILL.md.example": "",
    "skills/a/SKILL.md": skill("a"),
    "skills/a/LICENSE": "Its own.\n",
    "web/LICENSE": "Terms.\n",
    "web/COPYING": "Other terms.\n",
    "web/skills/b/SKILL.md": skill("b"),
}


@pytest.fixture
def added(cli, hub):
    hub.publish(KIT)
    cli("add", "acme/kit", "--target", "claude", "--target", "codex")


@pytest.mark.usefixtures("added")
def test_each_folder_has_them_once_for_as_long_as_it_has_their_skills(cli):
    of_root = [f"github.com-acme-kit/{name}" for name in ("LICENSE", "MIT.txt", "NOTICE.md")]
    assert list(read_tree(NOTICES)) == ["github.com-acme-kit-web/COPYING", *of_root]
    assert read_tree(NOTICES) == read_tree(".agents/skills/.skillgen-licenses")
    cli("check", "--exact")
    cli("emit", "--skill", "a")
    cli("check")
    cli("remove", "--skill", "b")
    assert list(read_tree(NOTICES)) == of_root
    cli("emit")
    cli("clean", "--skill", "a")
    assert read_tree(".claude", manifest=True) == {}


@pytest.mark.usefixtures("added")
def test_they_are_checked_and_follow_upstream(cli, hub):
    shutil.rmtree(NOTICES)
    assert "licenses: 4 files missing" in cli("check", code=1).output
    cli("emit")
    hub.publish({"LICENSE": "New terms.\n"})
    cli("update")
    assert LICENCE.read_text() == "New terms.\n"


@pytest.mark.usefixtures("added")
def test_an_edited_one_is_never_lost_nor_taken_for_a_skill(cli):
    LICENCE.write_text("Mine.\n")
    assert "restore or delete this file" in cli("emit", code=1).stderr
    Path(".claude/skills/a/SKILL.md").write_text(skill("a", "Edited.\n"))
    assert "saved" in cli("adopt").output
    assert [it.name for it in Path(".skillgen").glob("*/*")] == ["a"]
    LICENCE.write_text("Mine.\n")
    assert "kept: it was edited by hand" in cli("clean").stderr
    assert read_tree(".claude/skills") == {".skillgen-licenses/github.com-acme-kit/LICENSE": b"Mine.\n"}


@pytest.mark.usefixtures("sealed")
def test_two_sources_of_one_name_keep_both_licences(cli, tmp_path):
    for name in "ab":
        source = Repository(tmp_path / name / "acme" / "kit")
        source.publish({"LICENSE": name, f"skills/{name}/SKILL.md": skill(name)})
        cli("add", source.url)
    assert sorted(read_tree(NOTICES).values()) == [b"a", b"b"]


def test_a_local_folder_brings_none(cli):
    cli("add", write_tree("../kit", KIT))
    assert not NOTICES.exists()


def test_a_clone_of_a_vendoring_project_has_them_with_no_source(cli, hub):
    hub.publish(KIT)
    write_tree(".", {"skillgen.yaml": "vendor: true\npacks: ['github:acme/kit']\n"})
    cli("emit")
    for folder in (".claude", Path.home() / ".cache"):
        shutil.rmtree(folder)
    hub.folder.rename(hub.folder.with_name("gone"))
    cli("emit", "--locked")
    assert len(read_tree(NOTICES)) == 4
