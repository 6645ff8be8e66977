from tests.overlays.packs import pack, replacing, result
from tests.trees import write_tree


def test_a_heading_that_stands_twice_must_be_narrowed(cli):
    write_tree("core", {"skills/a/SKILL.md.jinja": "## A\n### X\none\n## B\n### X\ntwo\n"})
    assert (
        "They are: A > X, B > X" in cli("list", "--pack", pack("team", replacing("X", "new")), code=2).stderr
    )
    placing = pack("team", "---\nbefore: {New: X}\n---\n## New\n")
    assert '2 sections match "X"' in cli("list", "--pack", placing, code=2).stderr
    assert result(pack("team", replacing("B > X", "new"))).content == "## A\n### X\none\n## B\n### X\n\nnew\n"
