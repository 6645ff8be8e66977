"""A target that skillgen does not know, given its folder."""

import pytest

from tests.trees import read_tree, write_tree

TEMPLATE = (
    "---\ndescription: Does it. Use when asked.\ndisable-model-invocation: true\n---\n"
    '{% if target == "slate" %}For {{ target }} in {{ skill.folder }}.{% endif %}\n'
)
CONFIG = "packs: [./p]\nindex: [AGENTS.md]\ntargets: [claude, {name: slate, out: .slate/skills}]\n"


@pytest.fixture(autouse=True)
def pack(here):
    write_tree("p", {"pack.yaml": "name: p\n", "skills/a/SKILL.md.jinja": TEMPLATE})


def test_it_is_written_shown_checked_and_pruned_like_any_other(cli, here):
    write_tree(here, {"skillgen.yaml": CONFIG})
    assert "is ignored by slate" in cli("emit").stderr
    assert b"For slate in .slate/skills/a." in read_tree(".slate/skills")["a/SKILL.md"]
    assert "For slate" in cli("show", "a", "--target", "slate").stdout
    cli("check")
    assert "unknown-target" not in cli("lint", "p").output
    write_tree(here, {"skillgen.yaml": "packs: [./p]\n"})
    cli("emit")
    assert not (here / ".slate/skills/a").exists()


def test_an_entry_can_be_for_it_alone(cli, here):
    write_tree(here, {"skillgen.yaml": CONFIG.replace("[./p]", "[{source: ./p, targets: [slate]}]")})
    cli("emit")
    assert [path.parts[-3] for path in here.glob(".*/skills/a")] == [".slate"]
    cli("add", "./p", "--target", "slate")


def test_out_gives_the_folder_for_one_run(cli):
    assert "{name: NAME, out: FOLDER}" in cli("emit", "--pack", "p", "--target", "slate", code=2).stderr
    cli("emit", "--pack", "p", "--target", "slate", "--out", "mine")
    assert b"For slate in mine/a." in read_tree("mine")["a/SKILL.md"]


@pytest.mark.parametrize("name", ["cladue", "Claude", "codx", "index", "my agent"])
def test_a_typing_mistake_is_not_taken_for_a_new_agent(cli, here, name):
    assert "unknown target" in cli("emit", "--pack", "p", "--target", name, "--out", "mine", code=2).stderr
    write_tree(here, {"skillgen.yaml": CONFIG.replace("name: slate", f"name: {name}")})
    assert "unknown target" in cli("emit", code=2).stderr
