import pytest

from tests.trees import read_tree, skill, write_tree


@pytest.fixture(autouse=True)
def _emitted(cli):
    write_tree("p", {"web/a/SKILL.md": skill("a"), "web/dir/SKILL.md": skill("b"), "c/SKILL.md": skill("c")})
    cli("emit", "--pack", "p")


@pytest.mark.parametrize(("name", "spared"), [("p/web", "ab"), ("p/web/dir", "b"), ("p/c", "c"), ("a", "a")])
@pytest.mark.parametrize("has_config", [True, False])
def test_it_spares_what_emit_would_exclude(cli, name, spared, has_config):
    if has_config:
        write_tree(".", {"skillgen.yaml": "packs: [./p]\n"})
    cli("clean", "--exclude", name, *([] if has_config else ["--pack", "p"]))
    assert list(read_tree(".claude/skills")) == [f"{letter}/SKILL.md" for letter in spared]


@pytest.mark.parametrize("name", ["p/web", "other/a"])
def test_a_name_that_it_cannot_place_deletes_nothing(cli, name):
    assert f'no generated skill "{name}"' in cli("clean", "--exclude", name, code=2).stderr
    assert len(read_tree(".claude/skills")) == 3
