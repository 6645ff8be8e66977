"""The steps of "After a git merge" in docs/projects.md: one clone edits a skill, and another updates it."""

from pathlib import Path

import pytest

from tests.publish.repository import commit, git
from tests.trees import skill, write_tree

STEPS = "- Run the tests.\n- Tag it.\n\n## Later\n\nOne.\n\nTwo.\n"
EMITTED = Path(".claude/skills/release/SKILL.md")


@pytest.mark.parametrize(("changed", "command"), [("Tag it", None), ("the tests", ["settle", "--mine"])])
def test_the_edit_and_the_update_both_arrive(cli, here, monkeypatch, changed, command):
    write_tree(
        "ann", {"skillgen.yaml": "packs: [./team]\n", "team/release/SKILL.md": skill("release", STEPS)}
    )
    monkeypatch.chdir(here / "ann")
    git("init", "-q")
    cli("emit")
    commit()
    git("clone", "-q", ".", "../bob")
    EMITTED.write_text(EMITTED.read_text().replace("the tests", "tox"))
    cli("adopt")
    commit()

    monkeypatch.chdir(here / "bob")
    updated = STEPS.replace(changed, "all").replace("- Tag", "- Now tag").replace("Two", "Three")
    write_tree("team", {"release/SKILL.md": skill("release", updated)})
    cli("emit")
    commit()
    # By its path, as from a fork, so that the merged commit is on no branch here.
    git("pull", "--no-rebase", "../ann", code=1)
    assert "<<<<<<<" in EMITTED.read_text()

    cli("emit", code=1 if command else 0)
    if command:
        cli(*command)
    cli("check")
    assert "- Run tox.\n" in EMITTED.read_text()
    assert EMITTED.read_text().endswith("Three.\n")


@pytest.mark.parametrize("other", ["b.txt", "SKILL.md"])
def test_branches_that_edit_different_files_of_a_skill_merge_cleanly(cli, here, other):
    files = {"SKILL.md": skill("release", STEPS), "a.txt": STEPS, "b.txt": STEPS}
    write_tree("team/release", files)
    write_tree(".", {"skillgen.yaml": "packs: [./team]\n"})
    git("init", "-qb", "main")
    cli("emit")
    commit()
    for name in ("a.txt", other):
        git("checkout", "-qb", name, "main")
        EMITTED.with_name(name).write_text(files[name].replace("the tests", "tox"))
        cli("adopt")
        commit()
    git("merge", "-q", "a.txt")
    cli("check")
    assert all("Run tox" in EMITTED.with_name(name).read_text() for name in ("a.txt", other))
