from pathlib import Path

import pytest

import skillgen
from tests.trees import skill, write_tree

BODY = """\
Intro.

## Commands

Run it.

### Windows

Use py.

## Checklist

- one
- two

## Legacy

```md
## Commands
```
"""
HEAD = "---\ndescription: Core.\nallowed-tools: [Read, Glob]\n---\n"


@pytest.fixture(autouse=True)
def core(here):
    write_tree(
        "core", {"pack.yaml": "name: core", "skills/a/SKILL.md.jinja": HEAD + BODY, "skills/a/r.txt": "core"}
    )


def pack(name, overlay=None, extends="../core", **files):
    if overlay is not None:
        files["overlays/a.md"] = overlay
    write_tree(name, {"pack.yaml": f"name: {name}\nextends: [{extends}]", **files})
    return name


def result(*packs, **options):
    return skillgen.resolve(packs=packs, **options)[0]


def replacing(title, text):
    return f"---\nreplace: [{title}]\n---\n## {title.split(' > ')[-1]}\n\n{text}\n"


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


def test_a_heading_that_stands_twice_must_be_narrowed(cli):
    write_tree("core", {"skills/a/SKILL.md.jinja": "## A\n### X\none\n## B\n### X\ntwo\n"})
    assert (
        "They are: A > X, B > X" in cli("list", "--pack", pack("team", replacing("X", "new")), code=2).stderr
    )
    placing = pack("team", "---\nbefore: {New: X}\n---\n## New\n")
    assert '2 sections match "X"' in cli("list", "--pack", placing, code=2).stderr
    assert result(pack("team", replacing("B > X", "new"))).content == "## A\n### X\none\n## B\n### X\n\nnew\n"


def test_an_overlay_must_be_on_a_skill_in_reach(cli):
    write_tree("stray", {"pack.yaml": "name: stray", "overlays/a.md": "x", "overlays/b.md": "x"})
    message = cli("list", "--pack", "core", "--pack", "stray", code=2).stderr
    assert '"a" is a skill of the pack "core", which "stray" does not extend' in message
    assert 'no skill "b" to change' in message


def test_an_overlay_on_an_excluded_skill_is_idle():
    assert skillgen.resolve(packs=[pack("team", replacing("Nothing", "x"))], exclude=["a"]) == []


def test_a_diamond_applies_each_overlay_once():
    pack("mid", "## Checklist\n- mid\n")
    pack("left", "## Checklist\n- left\n", "../mid")
    pack("right", "## Checklist\n- right\n", "../mid")
    assert "- two\n- mid\n- left\n- right\n\n" in result(pack("top", None, "../left, ../right")).content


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


def test_two_packs_that_add_one_heading_share_it():
    content = result(pack("one", "## New\n\nOne.\n"), pack("two", "## New\n\nTwo.\n")).content
    assert content.endswith("```\n\n## New\n\nOne.\n\nTwo.\n")


def test_prose_is_not_put_under_another_packs_subsection():
    pack("one", "## Checklist\n\n### Python\n\nRuff.\n")
    assert "- two\n- ours\n\n### Python" in result(pack("two", "## Checklist\n- ours\n", "../one")).content


def test_replacing_a_whole_skill_drops_the_overlays_of_ancestors_and_conflicts_with_strangers(cli):
    pack("one", replacing("Commands", "One."))
    whole = {"skills/a/SKILL.md.jinja": "## Commands\nWhole.\n"}
    assert result(pack("child", None, "../one", **whole)).content == "## Commands\nWhole.\n"
    assert "both replace" in cli("list", "--pack", "one", "--pack", pack("other", **whole), code=2).stderr


def test_a_templated_overlay_sees_variables_and_when():
    files = {"overlays/a.md.jinja": "---\nwhen: on_\n---\n## Checklist\n- {{ step }}\n"}
    write_tree(
        "team",
        {"pack.yaml": "extends: ../core\nvars: {step: {default: lint}, on_: {default: true}}", **files},
    )
    assert "- two\n- lint\n" in result("team").content
    assert result("team", vars={"on_": "false"}).content == BODY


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


def test_unrelated_packs_cannot_add_and_remove_one_tool_until_the_project_decides(cli):
    both = [pack(verb, f"---\nallowed-tools: {{{verb}: [Glob]}}\n---\n") for verb in ("remove", "add")]
    assert (
        'both change the field "allowed-tools"'
        in cli("list", "--pack", "add", "--pack", "remove", code=2).stderr
    )
    write_tree(".skillgen", {"overlays/a.md": "---\nallowed-tools: {remove: [Glob]}\n---\n"})
    assert result(*both).allowed_tools == ("Read",)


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


def test_a_mapping_is_extended_and_text_is_not(cli):
    pack("one", "---\nmetadata: {a: x, b: y}\nlicense: MIT\n---\n")
    found = result(pack("two", "---\nmetadata: {add: {c: z}, remove: [a]}\n---\n", "../one"))
    assert found.fields["metadata"] == {"b": "y", "c": "z"}
    assert (
        "is not a list"
        in cli("list", "--pack", pack("two", "---\nlicense: {add: [x]}\n---\n", "../one"), code=2).stderr
    )


def test_a_deep_list_hides_no_heading(cli):
    def nest(depth):
        write_tree("core", {"skills/a/SKILL.md.jinja": f"## A\n{'- ' * depth}x\n## B\nb\n"})

    nest(12)
    assert result(pack("team", replacing("A", "New."))).content == "## A\n\nNew.\n\n## B\nb\n"
    nest(60)
    assert "100 levels" in cli("list", "--pack", "team", code=2).stderr


def test_with_no_configuration_a_mistyped_overlay_is_still_an_error(cli):
    write_tree(".skillgen", {"overlays/a.md": "More."})
    assert 'no skill "a" to change' in cli("emit", "--pack", "base", code=2).stderr
    cli("emit", "--pack", "core"), cli("emit", "--pack", "base")
