"""In these texts, a slash stands for a line break."""

import random
import subprocess

import pytest

from skillgen.merge.line_diff import lines_of
from skillgen.merge.placed import joined, with_markers
from skillgen.merge.three_way import merge

BASE = (
    "# Title//## Setup//Install the tools first./Then sign in to the registry.//"
    "## Rules//- Keep changes small./- Write tests for each./- Never force a push.//"
    "## Release//Tag the commit on main."
)
SETUP, RULES, RELEASE = (f"## {it}" for it in BASE.split("//## ")[1:])
APPEND = ("a push.", "a push./- Mine.")
CHANGE = ("tests for each.", "tests first.")
DELETE = ("/- Write tests for each.", "")
SECTION = ("## Release", "## Ours//Mine.//## Release")


def changed(text, *replacements):
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def merged(base, mine, today, kind="markdown", side=None):
    """With no side, None for a clash."""
    base, mine, today = (lines_of(text.replace("/", "\n")) for text in (base, mine, today))
    changes = merge(base, mine, today, kind)
    if not side and any(it.clash for it in changes):
        return None
    return "".join(joined(today, changes, side or "mine")).rstrip("\n").replace("\n", "/")


@pytest.mark.parametrize("edit", [APPEND, CHANGE, DELETE])
@pytest.mark.parametrize(
    "upstream",
    [
        ("## Rules", "## House rules"),
        ("# Title", "# Other title"),
        ("## Rules", "## Work//### Rules"),
        ("Keep changes small.", "Keep them tiny."),
        (f"{RULES}//", "", RELEASE, f"{RELEASE}//{RULES}"),
        (f"{RULES}//", "", SETUP, f"{RULES}//{SETUP}", "## Rules", "## Habits", "small", "tiny"),
        (f"//{RELEASE}", ""),
    ],
)
def test_an_edit_follows_its_section(edit, upstream):
    today = changed(BASE, *upstream)
    assert merged(BASE, changed(BASE, *edit), today) == changed(today, *edit)


@pytest.mark.parametrize(
    ("edit", "upstream", "result"),
    [
        (APPEND, ("Never force a push.", "Ask first."), "- Ask first./- Mine.//## Release"),
        (APPEND, ("a push.", "a push./- Theirs."), "- Theirs./- Mine.//## Release"),
        (APPEND, ("/- Never force a push.", ""), "each./- Mine.//## Release"),
        (APPEND, ("- Never force a push.", "/```/code/```"), "```//- Mine.//## Release"),
        (SECTION, ("a push.//## Release", "a tag.//## Ship"), "a tag.//## Ours//Mine.//## Ship"),
        (SECTION, ("## Release", "### Sub//Theirs.//## Release"), "Theirs.//## Ours//Mine.//## Release"),
        (SECTION, (f"{RULES}//", ""), "registry.//## Ours//Mine.//## Release"),
        (("small.", "small./- Mine."), ("small.", "small./  Or split them."), "split them./- Mine./- Write"),
        (("main.", "main.//## Ours//Mine."), ("Tag the commit on main.", "Push."), "Push.//## Ours//Mine."),
    ],
)
def test_new_text_goes_where_it_was_meant(edit, upstream, result):
    assert result in merged(BASE, changed(BASE, *edit), changed(BASE, *upstream))


@pytest.mark.parametrize("edit", [APPEND, CHANGE, DELETE, SECTION])
def test_an_edit_that_upstream_made_too_is_there_once(edit):
    today = changed(BASE, *edit, *(("/- Keep changes small.", "") if edit == DELETE else ("small", "tiny")))
    assert merged(BASE, changed(BASE, *edit), today) == today


@pytest.mark.parametrize(
    ("edit", "upstream"),
    [
        (CHANGE, ("for each.", "for all.")),
        (CHANGE, DELETE),
        (DELETE, ("for each.", "for all.")),
        (DELETE, (*DELETE, "small", "tiny", "main.", "main./- Write tests for each one.")),
        (DELETE, ("for each.", "for each./  Even for small ones.")),
        (APPEND, (f"{RULES}//", "")),
        (APPEND, ("a push.", "a push./* Mine!")),
        (APPEND, ("a push.", "a push./- Mine, and everyone else's too.")),
        (("a push.", "a push./- Use uv 1."), ("a push.", "a push./- Use uv 2.")),
        (APPEND, (RULES, "## Style//Use short names.")),
        ((f"{RULES}//", ""), ("a push.", "a push.//A new rule.")),
        (SECTION, ("## Release", "## Ours//Theirs.//## Release")),
        (CHANGE, ("- Write tests for each.", "```/- Write tests for each./```")),
    ],
)
def test_a_true_conflict_clashes_and_upstreams_side_is_upstreams_text(edit, upstream):
    mine, today = changed(BASE, *edit), changed(BASE, *upstream)
    assert merged(BASE, mine, today) is None
    assert merged(BASE, mine, today, side="upstream") == today


def test_a_blank_line_is_never_a_conflict():
    today = changed(BASE, "small", "tiny", "Write tests", "Test")
    assert merged(BASE, changed(BASE, "small./", "small.//"), today) == today


def test_keeping_mine_undoes_no_other_change_of_upstreams():
    today = changed(BASE, "small", "tiny", "for each.", "for all.", "force a push", "skip review")
    kept = merged(BASE, changed(BASE, *CHANGE), today, side="mine")
    assert kept == changed(today, "for all.", "first.")


def test_code_merges_as_in_git_or_where_it_moved_whole():
    one, two = (
        "def one():/    a = 1/    return first_value",
        "def two():/    b = 2/    c = 3/    d = 4/    e = 5",
    )
    base = f"{one}//{two}"
    mine = changed(base, "a = 1", "a = 9")
    assert merged(base, mine, changed(base, "first_value", "None"), "text") is None
    assert merged(base, mine, f"{two}//{one}", "text") == changed(f"{two}//{one}", "a = 1", "a = 9")


@pytest.mark.parametrize(
    ("base", "mine", "today", "result"),
    [
        ("a: 1/b: 1", "a: 2/b: 1", "a: 1/b: 2", "a: 2/b: 2"),
        ("a: 1", "a: 1/b: 2", "a: 1/c: 3", "a: 1/b: 2/c: 3"),
        ("a: 1/z: 1", "a: 1/z: 1/model: x", "model: y/a: 1/z: 1", None),
        ("a: 1", "a: 2", "a: 3", None),
        ("allowed-tools: A B", "allowed-tools: A C", "allowed-tools: A B D", "allowed-tools: A, D, C"),
        ("m: {a: 1}", "m: {a: 1, b: 2}", "m: {a: 3}", "m:/  a: 3/  b: 2"),
        ("d: >/  a/  b/  c", "d: >/  A/  b/  c", "d: >/  a/  b/  C", "d: >/  A/  b/  C"),
        ("description: x", "description: y", 'description: "x"', "description: y"),
    ],
)
def test_frontmatter_merges_field_by_field(base, mine, today, result):
    pages = (f"---/{head}/---/Text." for head in (base, mine, today))
    assert merged(*pages, "page") == (result and f"---/{result}/---/Text.")


def test_markers_surround_only_what_differs():
    marked = with_markers(lines_of("a\nmine\n\nmore\nz"), lines_of("a\ntheirs\n\nless\nz"))
    assert "".join(marked) == "a\n<<<<<<< yours\nmine\n\nmore\n=======\ntheirs\n\nless\n>>>>>>> upstream\nz\n"


def random_sections(chance, who):
    def line():
        return chance.choice([f"- {who} says rule number {chance.random()}.\n"] * 4 + ["\n", "Same.\n", "\n"])

    return [
        [f"## {who} {chance.random()}\n", "\n", *(line() for _ in range(chance.randrange(1, 6))), "\n"]
        for _ in range(6)
    ]


def randomly_changed(sections, chance, who, may_move):
    sections, fresh = [list(it) for it in sections], random_sections(chance, who)
    for new in fresh[: chance.randrange(1, 4)]:
        section, step = chance.choice(sections), chance.randrange(7 if may_move else 5)
        at = chance.randrange(2, len(section) + 1)
        if step < 3:
            section[at : at + step] = new[2 : 2 + chance.randrange(3)]
        elif step == 3:
            sections.insert(chance.randrange(len(sections) + 1), new)
        elif step == 4:
            section[0] = new[0]
        else:
            sections.remove(section)
            if step == 5:
                sections.insert(chance.randrange(len(sections) + 1), section)
    return [line for section in sections for line in section]


@pytest.mark.parametrize("seed", range(4))
def test_it_gives_gits_text_wherever_git_merges_and_loses_nothing_where_it_goes_on(here, seed):
    chance, beyond_git = random.Random(seed), 0
    for _ in range(100):
        sections = random_sections(chance, "base")
        base = [line for section in sections for line in section]
        mine, today = (randomly_changed(sections, chance, who, who == "today") for who in ("mine", "today"))
        for name, lines in (("mine", mine), ("base", base), ("today", today)):
            (here / name).write_text("".join(lines))
        by_git = subprocess.run(["git", "merge-file", "-p", "mine", "base", "today"], capture_output=True)
        changes = merge(base, mine, today, "markdown")
        result, is_clean = joined(today, changes), not any(it.clash for it in changes)
        assert {*mine} - {*base} <= {*result}
        if not by_git.returncode:
            assert is_clean
            assert "".join(result) == by_git.stdout.decode()
        elif is_clean:
            beyond_git += 1
            wanted = ({*mine} - {*base}) | ({*today} - ({*base} - {*mine}))
            assert sorted(it for it in result if "0." in it) == sorted(it for it in wanted if "0." in it)
    assert beyond_git
