from pathlib import Path

import pytest

from tests.overlays.packs import BODY, pack, replacing, result
from tests.trees import skill, write_tree


@pytest.mark.parametrize(
    ("overlay", "old", "new"),
    [
        ("## Checklist\n\n- three\n", "- two\n", "- two\n- three\n"),
        ("## checklist\nThen stop.", "- two\n", "- two\n\nThen stop.\n"),
        ("## Commands\nMore.\n", "Use py.\n", "Use py.\n\nMore.\n"),
        ("## Windows\nMore.\n", "Use py.\n", "Use py.\n\nMore.\n"),
        ("## Commands\n### Windows\nMore.\n", "Use py.\n", "Use py.\n\nMore.\n"),
        ("## Commands > Windows\nMore.\n", "Use py.\n", "Use py.\n\nMore.\n"),
        ("# Commands\n## Mac\nUse brew.\n", "Use py.\n", "Use py.\n\n### Mac\nUse brew.\n"),
        ("## New\n\nText.\n", "## Commands\n```\n", "## Commands\n```\n\n## New\n\nText.\n"),
        ("# A\n\n## New\n\nText.\n", "## Commands\n```\n", "## Commands\n```\n\n## New\n\nText.\n"),
        ("No heading.\n", "## Commands\n```\n", "## Commands\n```\n\nNo heading.\n"),
        (replacing("Commands", "New."), "Run it.\n\n### Windows\n\nUse py.\n", "New.\n"),
        (replacing("Commands > Windows", "New."), "Use py.\n", "New.\n"),
        ("---\nremove: [Legacy]\n---\n", "\n## Legacy\n\n```md\n## Commands\n```\n", ""),
        ("---\nremove: Windows\n---\n", "### Windows\n\nUse py.\n\n", ""),
        (
            "---\nremove: [Windows, Commands]\n---\n",
            "## Commands\n\nRun it.\n\n### Windows\n\nUse py.\n\n",
            "",
        ),
        ("---\nreplace: [(intro)]\n---\nOurs.", "Intro.", "Ours."),
        ("---\nremove: [(intro)]\n---\n", "Intro.\n\n", ""),
        ("---\nreplace: [Commands > (intro)]\n---\n## Commands\nOurs.", "Run it.", "Ours."),
        (
            "---\nremove: Legacy\n---\n## New\nx\n## Legacy\n### Y\n",
            "## Legacy\n\n```md\n## Commands\n```\n",
            "## New\nx\n\n## Legacy\n### Y\n",
        ),
        ("---\nbefore: {New: Checklist}\n---\n## New\nx", "## Checklist", "## New\nx\n\n## Checklist"),
        ("---\nbefore: {New: Windows}\n---\n## New\nx", "### Windows", "### New\nx\n\n### Windows"),
        (
            "---\nremove: [Commands, Checklist]\nbefore: {B: Checklist, A: Windows}\n---\n## B\nb\n## A\na",
            BODY[BODY.index("## Commands") : BODY.index("## Legacy")],
            "## A\na\n\n## B\nb\n\n",
        ),
        ("## Checklist\n\n{{ not_jinja }}\n", "- two\n", "- two\n\n{{ not_jinja }}\n"),
    ],
)
def test_an_overlay_changes_only_the_place_it_names(overlay, old, new):
    assert result(pack("team", overlay)).content == BODY.replace(old, new)


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ("---\nremove: [Windows]\n---\n", "Run it.\n\n### New\nx\n\n## Checklist"),
        (replacing("Commands", "Other."), "Other.\n\n### New\nx\n\n## Checklist"),
        ("---\nremove: [Commands]\n---\n", "```\n\n### New\nx\n"),
    ],
)
def test_a_section_is_kept_when_an_unrelated_pack_takes_its_anchor_away(order, claim, place):
    pack("one", "---\nbefore: {New: Windows}\n---\n### New\nx\n"), pack("two", claim)
    assert place in result(*order).content


def test_two_packs_that_add_one_heading_share_it():
    content = result(pack("one", "## New\n\nOne.\n"), pack("two", "## New\n\nTwo.\n")).content
    assert content.endswith("```\n\n## New\n\nOne.\n\nTwo.\n")


def test_prose_is_not_put_under_another_packs_subsection():
    pack("one", "## Checklist\n\n### Python\n\nRuff.\n")
    assert "- two\n- ours\n\n### Python" in result(pack("two", "## Checklist\n- ours\n", "../one")).content


def test_a_replacement_inside_a_replaced_section_is_never_dropped_silently(cli):
    flags = [
        "--pack",
        pack("one", replacing("Commands", "One.")),
        "--pack",
        pack("two", replacing("Windows", "Two.")),
    ]
    assert 'the section "Commands" of a' in cli("list", *flags, code=2).stderr
    write_tree(".skillgen", {"overlays/a.md": replacing("Windows", "Ours.")})
    assert "replace that outer section" in cli("list", *flags, code=2).stderr


def test_a_deep_list_hides_no_heading(cli):
    def nest(depth):
        write_tree("core", {"skills/a/SKILL.md.jinja": f"## A\n{'- ' * depth}x\n## B\nb\n"})

    nest(12)
    assert result(pack("team", replacing("A", "New."))).content == "## A\n\nNew.\n\n## B\nb\n"
    nest(60)
    assert "100 levels" in cli("list", "--pack", "team", code=2).stderr


@pytest.mark.parametrize(
    ("opening", "end"), [("````sh", "````"), ("~~~", "~~~"), ("<!--", "-->"), ("<pre>", "</pre>")]
)
@pytest.mark.parametrize(
    ("overlay", "added"), [("## One\nMine.", "Mine."), ("## New\nMine.", "## New\nMine.")]
)
def test_a_block_that_the_skill_leaves_open_is_closed_above_new_text(cli, opening, end, overlay, added):
    write_tree("plain", {"a/SKILL.md": skill("a", f"## One\n\n{opening}\nls")})
    warnings = cli("emit", "--pack", pack("team", overlay, "../plain"), "--out", "out").stderr
    assert Path("out/a/SKILL.md").read_text().endswith(f"{opening}\nls\n{end}\n\n{added}\n")
    assert warnings.count("is never closed") == 1


def test_an_open_fence_stays_as_it_is_when_nothing_is_put_after_it():
    write_tree("core", {"skills/a/SKILL.md.jinja": "## One\n\n## Two\n\n```\nls\n"})
    assert result(pack("team", "## One\nMine.")).content.endswith("Mine.\n\n## Two\n\n```\nls\n")
