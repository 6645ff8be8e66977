"""In a pack's own repository, an edit goes where it will be published."""

from pathlib import Path

import pytest

from tests.edits.conftest import TEMPLATE, Project
from tests.trees import read_tree, skill, write_tree

PACK = "name: team\nvars:\n  test_command: {default: make test}\n"
SOURCE = "skills/review/SKILL.md.jinja"
FAMILY = {
    "pack.yaml": 'name: team\nfamilies:\n  dish: {for-each: data.dishes, id: "{{ item }}"}\n',
    "data/dishes.yaml": "[soup, stew]\n",
    "skills/dish/SKILL.md.jinja": "---\ndescription: Cooks.\n---\nCook {{ item }}.\n\nServe hot.\n",
}


def author(cli, files):
    write_tree(".", files)
    cli("emit")
    return Project(cli)


@pytest.mark.parametrize("settings", [{"skillgen.yaml": "packs: [.]\n"}, {}])
def test_a_template_and_its_files_are_changed_in_place(cli, settings):
    files = {"pack.yaml": PACK, SOURCE: TEMPLATE, "skills/review/a.txt": "a\n", "skills/review/b.txt": "b\n"}
    project = author(cli, files | settings)
    project.edit("Be kind.", "Be warm.")
    project.edit("Reviews a change.", "Reviews it.")
    project.edit("a", "A", ".claude/skills/review/a.txt")
    Path(".claude/skills/review/b.txt").unlink()
    assert "review: kept in its source" in project.adopt().stdout
    source = TEMPLATE.replace("Be kind.", "Be warm.").replace("a change.", "it.")
    assert read_tree("skills/review") == {"SKILL.md.jinja": source.encode(), "a.txt": b"A\n"}
    assert not Path(".skillgen").exists()


def test_a_line_with_a_tag_is_named_and_left_alone(cli):
    project = author(cli, {"skillgen.yaml": "packs: [.]\n", "pack.yaml": PACK, SOURCE: TEMPLATE})
    project.edit("make test", "tox")
    assert f"{SOURCE}:12: the edit would change this line" in cli("adopt", code=1).stderr
    assert project.read(SOURCE) == TEMPLATE


def test_a_ready_made_skill_keeps_its_line_endings(cli):
    source = skill("review", "One.\n\nTwo.\n").replace("\n", "\r\n").encode()
    project = author(cli, {"skillgen.yaml": "packs: [.]\n", "skills/review/SKILL.md": source})
    project.edit("Two.", "Mine.")
    project.adopt()
    assert Path("skills/review/SKILL.md").read_bytes() == source.replace(b"Two.", b"Mine.")


def test_a_verbatim_template_is_changed_in_place(cli):
    source = "---\nname: review\ndescription: For {{ target }}.\n---\nRun {{ test_command }}.\nThen rest.\n"
    project = author(cli, {"pack.yaml": PACK + "layout: verbatim\n", SOURCE: source})
    project.edit("Then rest.", "Then go.")
    project.adopt()
    assert project.read(SOURCE) == source.replace("rest", "go")


def test_one_member_of_a_family_gets_an_edit_in_the_pack(cli):
    project = author(cli, FAMILY)
    project.edit("hot", "cold", ".claude/skills/soup/SKILL.md")
    project.adopt()
    assert "Serve cold." in project.read("edits/soup/mine/SKILL.md")
    assert "Serve hot." in project.read(".claude/skills/stew/SKILL.md")


@pytest.mark.parametrize(("extends", "folder"), [("extends: [base]\n", "edits"), ("", ".skillgen/edits")])
def test_another_packs_skill_is_edited_in_the_pack_only_if_it_extends_that(cli, extends, folder):
    project = author(
        cli, {"skillgen.yaml": "packs: [base, .]\n", "pack.yaml": PACK + extends, SOURCE: "Ours.\n"}
    )
    page = Path(".claude/skills/api-design/SKILL.md")
    page.write_bytes(page.read_bytes() + b"\n## Ours\n\nMine.\n")
    project.adopt()
    assert project.read(f"{folder}/api-design/mine/SKILL.md").endswith("## Ours\n\nMine.\n")


def test_a_renamed_pick_and_the_file_that_it_carries_are_adopted(cli):
    body = "See [the guide](../../docs/guide.md).\n\nThen go.\n"
    files = {"up/skills/a/SKILL.md": skill("a", body), "up/docs/guide.md": "One.\n\nTwo.\n"}
    project = author(cli, files | {"skillgen.yaml": "packs: [{source: ./up, rename: {a: review}}]\n"})
    (guide,) = Path(".claude/skills/review").rglob("guide.md")
    project.edit("One.", "Mine.", guide)
    project.edit("Then go.", "Then stay.")
    project.adopt()
    project.edit("Two.", "Theirs.", "up/docs/guide.md")
    project.edit("See", "Read", "up/skills/a/SKILL.md")
    cli("emit")
    assert project.read(guide) == "Mine.\n\nTheirs.\n"
    assert "name: review\n" in project.read()
    assert "Read [the guide]" in project.read()
    assert "Then stay." in project.read()
    assert project.mine in cli("explain", "review").stdout
