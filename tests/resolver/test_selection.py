import pytest

from tests.packs import bodies, pack
from tests.trees import skill, write_tree

pytestmark = pytest.mark.usefixtures("here")


def test_twins_in_one_pack_are_told_apart_by_their_folders(cli):
    write_tree("p", {"x/a/SKILL.md": skill("a", "x"), "y/a/SKILL.md": skill("a", "y")})
    assert "exclude p/x/a or p/y/a" in cli("list", "--pack", "p", code=2).stderr
    assert bodies("p", exclude=["p/x/a"]) == {"a": "y"}


def test_a_fault_in_an_unselected_skill_blocks_nothing():
    pack("p", {"good": "x", "bad": "---\nnever closed", "worse": "{{ nope }}"})
    assert bodies("p", skills=["good"]) == bodies("p", exclude=["bad", "worse"]) == {"good": "x"}
