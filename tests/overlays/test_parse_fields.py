import pytest

from tests.overlays.packs import pack, result
from tests.trees import write_tree


def test_a_mapping_is_extended_and_text_is_not(cli):
    pack("one", "---\nmetadata: {a: x, b: y}\nlicense: MIT\n---\n")
    found = result(pack("two", "---\nmetadata: {add: {c: z}, remove: [a]}\n---\n", "../one"))
    assert found.fields["metadata"] == {"b": "y", "c": "z"}
    assert (
        "is not a list"
        in cli("list", "--pack", pack("two", "---\nlicense: {add: [x]}\n---\n", "../one"), code=2).stderr
    )


@pytest.mark.parametrize(
    ("extra", "fields"),
    [
        ("{remove: [version]}", {"team": "web"}),
        ("{remove: version, owner: me}", {"team": "web", "owner": "me"}),
        ("{add: {owner: me}, remove: [team]}", {"version": "1", "owner": "me"}),
        ("{add: {remove: kept}}", {"version": "1", "team": "web", "remove": "kept"}),
    ],
)
def test_add_and_remove_under_extra_change_the_fields(extra, fields):
    write_tree("core", {"skills/a/SKILL.md.jinja": "---\nextra: {version: 1, team: web}\n---\nText.\n"})
    assert result(pack("team", f"---\nextra: {extra}\n---\n")).fields == fields


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("{remove: [verison]}", 'no "verison" to remove from extra\n  did you mean "version"'),
        ("{add: [owner]}", '"add" under "extra" must be a mapping'),
        ("{remove: [description]}", '"description" cannot stand under "extra"'),
    ],
)
def test_a_mistake_under_extra_is_refused_with_the_right_spelling(cli, extra, message):
    write_tree("core", {"skills/a/SKILL.md.jinja": "---\nextra: {version: 1}\n---\nText.\n"})
    team = pack("team", f"---\nextra: {extra}\n---\n")
    assert f"a.md:2: {message}" in cli("list", "--pack", team, code=2).stderr
