"""Two branches change one overlay, and git merges them without a conflict."""

import hashlib
import re
from pathlib import Path

import pytest

from tests.publish.repository import commit, git
from tests.trees import skill, write_tree

BODY = "## Build\n\nOne.\n\nTwo.\n\nThree.\n\n## Test\n\nFour.\n\n## Ship\n\nFive.\n"
SOURCE, EMITTED = Path("team/release/SKILL.md"), Path(".claude/skills/release/SKILL.md")


def change(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


@pytest.fixture
def merge(cli, here):
    """Merges a branch that made `edit` into one that took `update` and then adopted an edit of its own."""
    write_tree(".", {"skillgen.yaml": "packs: [./team]\n", str(SOURCE): skill("release", BODY)})
    git("init", "-qb", "main")
    cli("emit")
    change(EMITTED, "Four.\n", "Four.\n\nOur test.\n")
    change(EMITTED, "Five.\n", "Five.\n\nOur step.\n")
    cli("adopt")
    commit()

    def run(edit, update):
        git("checkout", "-qb", "edit")
        change(EMITTED, *edit)
        cli("adopt")
        commit()
        git("checkout", "-q", "main")
        change(SOURCE, *update)
        cli("emit")
        change(EMITTED, "Our step.\n", "Our step.\n\n## Ours\n\nSix.\n")
        cli("adopt")
        commit()
        git("merge", "-q", "--no-edit", "edit")

    return run


@pytest.mark.parametrize("command", ["emit", "adopt"])
def test_an_overlay_beside_another_branchs_base_does_not_undo_the_update(merge, cli, command):
    merge(("One.", "Uno."), ("Three.", "Tres."))
    assert "written against another text than its base now holds" in cli(command, code=2).stderr
    assert "Uno.\n\nTwo.\n\nTres.\n" in EMITTED.read_text()


@pytest.mark.parametrize("branch", ["HEAD^1", "HEAD^2"])
def test_the_files_of_either_branch_mend_it(merge, cli, branch):
    merge(("One.", "Uno."), ("Three.", "Tres."))
    git("restore", "--source", branch, ".skillgen/overlays")
    cli("adopt")
    cli("check")
    assert "Uno.\n\nTwo.\n\nTres.\n" in EMITTED.read_text()


def test_an_update_of_another_section_needs_no_repair(merge, cli):
    merge(("One.", "Uno."), ("Five.", "Cinco."))
    cli("check")
    assert all(word in EMITTED.read_text() for word in ("Uno.", "Cinco.", "Six."))


def test_branches_that_replace_different_parts_merge(cli, here):
    write_tree(".", {"skillgen.yaml": "packs: [./team]\n", str(SOURCE): skill("release", BODY)})
    git("init", "-qb", "main")
    cli("emit")
    change(EMITTED, "Five.", "Cinco.")
    cli("adopt")
    commit()
    git("checkout", "-qb", "other")
    change(EMITTED, "Does it.", "Does ours.")
    cli("adopt")
    commit()
    git("checkout", "-q", "main")
    change(EMITTED, "One.", "Uno.")
    cli("adopt")
    commit()
    git("merge", "-q", "--no-edit", "other")
    cli("check")
    assert all(word in EMITTED.read_text() for word in ("Does ours.", "Uno.", "Cinco."))


def test_a_replaced_field_is_held_to_its_base_too(project):
    project.edit("Reviews a change.", "Reviews our change.")
    project.adopt()
    project.edit("a change", "a patch", ".skillgen/overlays/.base/review/SKILL.md.txt")
    assert "written against another text" in project.cli("emit", code=2).stderr


def test_the_digests_that_users_have_stored_keep_their_meaning(project):
    project.edit("Reviews a change.", "Reviews our change.")
    project.edit("Names are clear.", "Names are plain.")
    project.adopt()
    parts = [b"Reviews a change.", b"## Checklist - Tests pass. - Names are clear."]
    stored = project.read(".skillgen/overlays/.base/review/SKILL.md.sha256")
    assert re.findall("(?m)^[^#-].*", stored) == [hashlib.sha256(it).hexdigest()[:12] for it in parts]
