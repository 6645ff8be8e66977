import skillgen
from tests.overlays.packs import pack, replacing, result
from tests.trees import write_tree


def test_an_overlay_must_be_on_a_skill_in_reach(cli):
    write_tree("stray", {"pack.yaml": "name: stray", "overlays/a.md": "x", "overlays/b.md": "x"})
    message = cli("list", "--pack", "core", "--pack", "stray", code=2).stderr
    assert '"a" is a skill of the pack "core", which "stray" does not extend' in message
    assert 'no skill "b" to change' in message


def test_an_overlay_on_an_excluded_skill_is_ignored():
    assert skillgen.resolve(packs=[pack("team", replacing("Nothing", "x"))], exclude=["a"]) == []


def test_a_diamond_applies_each_overlay_once():
    pack("mid", "## Checklist\n- mid\n")
    pack("left", "## Checklist\n- left\n", "../mid")
    pack("right", "## Checklist\n- right\n", "../mid")
    assert "- two\n- mid\n- left\n- right\n\n" in result(pack("top", None, "../left, ../right")).content


def test_replacing_a_whole_skill_drops_the_overlays_of_ancestors_and_conflicts_with_strangers(cli):
    pack("one", replacing("Commands", "One."))
    whole = {"skills/a/SKILL.md.jinja": "## Commands\nWhole.\n"}
    assert result(pack("child", None, "../one", **whole)).content == "## Commands\nWhole.\n"
    assert "both replace" in cli("list", "--pack", "one", "--pack", pack("other", **whole), code=2).stderr


def test_with_no_configuration_a_mistyped_overlay_is_still_an_error(cli):
    write_tree(".skillgen", {"overlays/a.md": "More."})
    assert 'no skill "a" to change' in cli("emit", "--pack", "base", code=2).stderr
    cli("emit", "--pack", "core"), cli("emit", "--pack", "base")
