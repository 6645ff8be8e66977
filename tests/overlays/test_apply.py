from pathlib import Path

import skillgen
from tests.overlays.packs import BODY, pack, result
from tests.trees import skill, write_tree


def test_fields_are_replaced_patched_and_removed():
    overlay = "---\ndescription: Ours.\nallowed-tools: {add: [WebFetch], remove: [Glob]}\nlicense: MIT\nmodel: opus\n---\n"
    found = result(pack("team", overlay), pack("last", "---\nmodel:\n---\n", "../team"))
    assert (found.description, found.allowed_tools) == ("Ours.", ("Read", "WebFetch"))
    assert (found.fields, found.content) == ({"license": "MIT"}, BODY)


def test_resources_are_added_and_replaced():
    found = result(pack("team", **{"overlays/a/r.txt": "team", "overlays/a/x/y.txt": "new"}))
    assert {name: file.read() for name, file in found.resources.items()} == {
        "r.txt": b"team",
        "x/y.txt": b"new",
    }


def test_a_ready_made_skill_keeps_the_spelling_of_what_is_not_changed(cli):
    text = skill(
        "a", "# A\r\n".replace("\r", "") + "\n## One  \ntext\n\n\n## Two\nend", "'Odd'", "# note\nv:   1.10\n"
    )
    write_tree("plain", {"a/SKILL.md": text})
    cli(
        "emit",
        "--pack",
        pack("team", "---\ndescription: New.\n---\n## One\nmore\n", "../plain"),
        "--out",
        "out",
    )
    expected = text.replace("'Odd'", '"New."').replace("text\n", "text\n\nmore\n")
    assert Path("out/a/SKILL.md").read_text() == expected


def test_explain_credits_each_part():
    pack("team", "---\ndescription: Ours.\nremove: [Legacy]\n---\n## Checklist\n- three\n## New\nx\n")
    parts = {(p.name, p.action, p.pack, p.path) for p in skillgen.explain("a", packs=["team"]).parts}
    assert parts >= {
        ("description", "replaced", "team", "team/overlays/a.md"),
        ("allowed-tools", "defined", "core", "core/skills/a/SKILL.md.jinja"),
        ("Checklist", "defined", "core", "core/skills/a/SKILL.md.jinja"),
        ("Checklist", "appended", "team", "team/overlays/a.md"),
        ("New", "added", "team", "team/overlays/a.md"),
        ("Legacy", "removed", "team", "team/overlays/a.md"),
        ("r.txt", "defined", "core", "core/skills/a/r.txt"),
    }


def test_a_whole_new_body_has_the_title_too_and_a_later_overlay_builds_on_it():
    team = pack("team", "---\nreplace: [(body)]\nlicense: MIT\n---\n\n# Ours\n\n## Rules\n\n- one\n")
    found = result(pack("last", "## Rules\n\n- two\n", f"../{team}"))
    assert (found.name, found.content) == ("Ours", "## Rules\n\n- one\n- two\n")
    assert (found.description, found.fields) == ("Core.", {"license": "MIT"})
