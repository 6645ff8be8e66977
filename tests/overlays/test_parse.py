import pytest

from tests.overlays.packs import BODY, pack, replacing, result
from tests.trees import write_tree


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        (
            replacing("Comands", "x"),
            'a.md:2: no section "Comands" to replace in a\n  did you mean "Commands"? Its',
        ),
        (
            "---\nreplace: [Commands]\n---\n",
            'a.md:2: "Commands" is to be replaced, but the overlay has no such',
        ),
        ("---\nallowed-tools: {remove: [Globb]}\n---\n", 'a.md:2: no "Globb" to remove'),
        ("---\nallowed-tools: {ad: [X]}\n---\n", 'did you mean "add"'),
        ("---\nreplce: [X]\n---\n", 'a.md:2: unknown key "replce"\n  did you mean "replace"'),
        ("---\nbefore: {New: Legcy}\n---\n## New\n", 'a.md:2: no section "Legcy" to put "New" before in a'),
        ("---\nbefore: {Neww: Legacy}\n---\n## New\n", 'overlay\n  did you mean "New"?'),
        ("---\nbefore: {Checklist: Commands}\n---\n## Checklist\nx", 'a.md:2: "Checklist" is no new section'),
        ("---\nbefore: [Legacy]\n---\n", 'a.md:2: "before" must map'),
        ("## Commands\n```\nopen\n", "a.md:3: a code fence or HTML block is never closed"),
    ],
)
def test_a_faulty_overlay_is_refused_with_its_line(cli, overlay, message):
    assert message in cli("list", "--pack", pack("team", overlay), code=2).stderr


def test_a_templated_overlay_sees_variables_and_when():
    files = {"overlays/a.md.jinja": "---\nwhen: on_\n---\n## Checklist\n- {{ step }}\n"}
    write_tree(
        "team",
        {"pack.yaml": "extends: ../core\nvars: {step: {default: lint}, on_: {default: true}}", **files},
    )
    assert "- two\n- lint\n" in result("team").content
    assert result("team", vars={"on_": "false"}).content == BODY
