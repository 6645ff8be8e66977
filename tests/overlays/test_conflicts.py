import pytest

import skillgen
from tests.overlays.packs import pack, replacing, result
from tests.trees import write_tree


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize(
    ("one", "two", "settling"),
    [
        (replacing("Commands", "One."), replacing("Commands", "Two."), replacing("Commands", "Ours.")),
        (replacing("Commands", "One."), replacing("Windows", "Two."), replacing("Commands", "Ours.")),
        ("---\nremove: [Commands]\n---\n", replacing("Commands", "Two."), replacing("Commands", "Ours.")),
        ("---\ndescription: One.\n---\n", "---\ndescription: Two.\n---\n", "---\ndescription: Ours.\n---\n"),
    ],
)
def test_unrelated_replacements_conflict_until_the_project_settles_them(cli, order, one, two, settling):
    pack("one", one), pack("two", two)
    with pytest.raises(skillgen.SkillgenError) as raised:
        result(*order)
    [problem] = raised.value.problems
    assert '"one"' in problem.cause
    assert '"two"' in problem.cause
    assert "Two." in repr(result(*order, exclude=["one/a"]))
    write_tree(".skillgen", {"overlays/a.md": settling})
    settled = repr(result(*order))
    assert ("Ours." in settled, "One." in settled, "Two." in settled) == (True, False, False)


def test_the_same_replacement_twice_is_no_conflict():
    both = [pack(name, replacing("Commands", "Same.")) for name in ("one", "two")]
    assert result(*both).content.count("Same.") == 1


def test_unrelated_resources_conflict(cli):
    pack("one", **{"overlays/a/r.txt": "1"}), pack("two", **{"overlays/a/r.txt": "2"})
    assert 'both replace the file "r.txt"' in cli("list", "--pack", "one", "--pack", "two", code=2).stderr


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize("claim", [replacing("Commands", "New."), "---\nremove: [Commands]\n---\n"])
@pytest.mark.parametrize(
    "append", ["## Commands\nKept.\n", "### Windows\nKept.\n", "## Commands\n### Mac\nKept.\n"]
)
def test_an_append_outlives_an_unrelated_replacement(order, claim, append):
    pack("one", append), pack("two", claim)
    content = result(*order).content
    assert (content.count("Kept."), "Run it." in content) == (1, False)


def test_an_extending_pack_replaces_what_its_parent_appended():
    pack("one", "## Commands\nParent.\n")
    assert "Parent." not in result(pack("two", replacing("Commands", "New."), "../one")).content


def test_unrelated_packs_cannot_add_and_remove_one_tool_until_the_project_decides(cli):
    both = [pack(verb, f"---\nallowed-tools: {{{verb}: [Glob]}}\n---\n") for verb in ("remove", "add")]
    assert (
        'both change the field "allowed-tools"'
        in cli("list", "--pack", "add", "--pack", "remove", code=2).stderr
    )
    write_tree(".skillgen", {"overlays/a.md": "---\nallowed-tools: {remove: [Glob]}\n---\n"})
    assert result(*both).allowed_tools == ("Read",)
