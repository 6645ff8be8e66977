"""In these texts, a slash stands for a line break."""

import difflib
import itertools
import random
import subprocess

import pytest

from skillgen.merge.line_diff import lines_of
from skillgen.merge.placed import joined, with_markers
from skillgen.merge.three_way import clashes_in, kind_of, merge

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


def test_text_added_to_a_blank_file_stays_when_upstream_empties_it():
    assert joined([], merge(["\n"], ["Mine.\n"], [], "markdown")) == ["Mine.\n"]


def test_a_move_that_upstream_made_too_changes_nothing():
    base, moved = lines_of("## A\nOne.\n## B\nTwo."), lines_of("## B\nTwo.\n## A\nOne.")
    assert merge(base, moved, moved, "markdown") == []


def test_a_blank_line_is_never_a_conflict():
    today = changed(BASE, "small", "tiny", "Write tests", "Test")
    assert merged(BASE, changed(BASE, "small./", "small.//"), today) == today


def test_keeping_mine_undoes_no_other_change_of_upstreams():
    today = changed(BASE, "small", "tiny", "for each.", "for all.", "force a push", "skip review")
    kept = merged(BASE, changed(BASE, *CHANGE), today, side="mine")
    assert kept == changed(today, "for all.", "first.")


STAGING = "# Title//## Staging//```sh/deploy staging/```"
PRODUCTION = "```sh/release --signed/```"
NOTE = "//If it fails here, drop the database."


@pytest.mark.parametrize("kind", ["page", "markdown"])
@pytest.mark.parametrize("heading", ["## Production", "### Production"])
def test_a_closing_fence_carries_no_line_to_another_section_whichever_side_wrote_it(kind, heading):
    staging = changed(STAGING, "deploy staging", "deploy --env staging")
    sides = STAGING + NOTE, f"{staging}//{heading}//{PRODUCTION}"
    for mine, today in (sides, sides[::-1]):
        assert merged(STAGING, mine, today, kind) == f"{staging}{NOTE}//{heading}//{PRODUCTION}"


def test_a_section_is_not_taken_for_its_namesake_below_another_parent():
    base = "## Staging//### Steps//```sh/deploy staging/```"
    assert merged(base, base + NOTE, f"## Production//### Steps//{PRODUCTION}") is None


def test_the_first_of_several_top_headings_is_no_title():
    staging, production = STAGING.removeprefix("# Title//#"), f"# Production//{PRODUCTION}"
    assert merged(f"{staging}//{production}", f"{staging}{NOTE}//{production}", production) is None


def test_a_fence_that_upstream_mended_does_not_pair_my_line_with_another():
    base = "## Task//```md/```sh/commit/```/```//## Handoff//After that, ask://Say that docs are in plans."
    today = changed(base, "```md", "````md", "```/```", "```/````", ", ask:", ":", "in plans", "in new plans")
    mine = changed(base, "in plans", "in rfcs")
    assert merged(base, mine, today, side="mine") == changed(today, "in new plans", "in rfcs")


def test_a_line_that_upstream_moved_is_followed_into_a_subsection_but_not_into_another_section():
    mine = changed(BASE, *CHANGE)
    below, away = (changed(BASE, "small./", f"small.//{it} Tests//") for it in ("###", "##"))
    assert merged(BASE, mine, below) == changed(below, *CHANGE)
    assert merged(BASE, mine, away) is None
    assert merged(BASE, mine, away, side="mine") == changed(away, *CHANGE)


def test_my_new_section_does_not_take_upstreams_new_subsection():
    base = "## Rules//Be kind.//### Old//Obsolete.//## End"
    mine, today = changed(base, "### Old//Obsolete.", "## Ours"), changed(base, "## End", "### New//## End")
    assert merged(base, mine, today) == "## Rules//Be kind.//### New//## Ours//## End"


def test_upstreams_change_follows_the_users_new_subheading():
    mine = changed(BASE, "small./", "small.//### Tests//")
    assert merged(BASE, mine, changed(BASE, *CHANGE)) == changed(mine, *CHANGE)


def test_a_section_that_the_user_moved_gets_upstreams_changes():
    mine = changed(BASE, f"{SETUP}//", "", RELEASE, f"{RELEASE}//{SETUP}", "the tools", "our tools")
    upstream = ("registry.", "registry.//### Proxy//Set it first.")
    assert merged(BASE, mine, changed(BASE, *upstream)) == changed(mine, *upstream)
    today = changed(BASE, *upstream, "the tools", "all tools")
    assert merged(BASE, mine, today) is None
    assert merged(BASE, mine, today, side="mine") == changed(mine, *upstream)
    assert merged(BASE, mine, today, side="upstream") == changed(mine, *upstream, "our tools", "all tools")


@pytest.mark.parametrize("elsewhere", ["Tag the commit on main.", "Install the tools first."])
def test_a_line_that_both_sides_moved_is_never_lost(elsewhere):
    line = DELETE[0]
    mine = changed(BASE, *DELETE, "on main.", f"on main.{line}")
    today = changed(BASE, *DELETE, "small", "tiny", elsewhere, elsewhere + line)
    assert line in merged(BASE, mine, today, side="mine")
    assert (merged(BASE, mine, today) or line).count(line) == 1


@pytest.mark.parametrize(
    ("edit", "upstream", "result"),
    [
        (CHANGE, ("Write tests for each.", "Be brave."), "small./- Write tests first./- Never"),
        (CHANGE, ("for each.", "for all./- Theirs."), "small./- Write tests first./- Theirs./- Never"),
        (
            CHANGE,
            ("small./- Write tests for each.", "tiny./- Be brave."),
            "brave./- Never force a push.//- Write",
        ),
        (
            (f"{RULES}//", ""),
            ("a push.", "a push.//A new rule."),
            "registry.//## Rules//A new rule.//## Release",
        ),
        (
            (f"{RULES}//", ""),
            ("a push.", "a push.//### New//Theirs."),
            "registry.//## Rules//### New//Theirs.",
        ),
        (SECTION, ("## Release", "## Ours//Theirs.//## Release"), "## Ours//Mine.//Theirs.//## Release"),
    ],
)
def test_keeping_mine_replaces_only_upstreams_version_of_my_lines(edit, upstream, result):
    assert result in merged(BASE, changed(BASE, *edit), changed(BASE, *upstream), side="mine")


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


@pytest.mark.parametrize(
    ("base", "mine", "today", "result"),
    [
        ("m:/  a: 1", "m:/  a: 2", "m:/  a: 3/  b: 4", "m:/  a: 2/  b: 4"),
        ("paths: [a]", "paths: [a, b]", "paths: [a, c]", "paths:/  - a/  - b/  - c"),
        ("a: 1", "a: 2 # Why.", "a: 3", "a: 2 # Why."),
    ],
)
def test_keeping_my_field_keeps_upstreams_other_entries(base, mine, today, result):
    pages = (f"---/{head}/---/Text." for head in (base, mine, today))
    assert merged(*pages, "page", "mine") == f"---/{result}/---/Text."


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
def test_with_no_code_to_mislead_git_it_merges_what_git_does_and_more(here, seed):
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
            # Where upstream moved a section, a new one may follow it.
            assert sorted("".join(result).split()) == sorted(by_git.stdout.decode().split())
        elif is_clean:
            beyond_git += 1
            wanted = ({*mine} - {*base}) | ({*today} - ({*base} - {*mine}))
            assert sorted(it for it in result if "0." in it) == sorted(it for it in wanted if "0." in it)
    assert beyond_git


@pytest.mark.parametrize(
    "alphabet", ["abcdefghijklmnopqrstuvwxyz   ", "".join(map(chr, range(0x4E00, 0x4F00)))]
)
def test_each_of_many_conflicts_is_compared_with_few_lines_and_finds_its_own(alphabet, monkeypatch):
    chance, compared = random.Random(0), []
    lines = ["x" + "".join(chance.choices(alphabet, k=40)) for _ in range(400)]
    base, mine, today = (
        [f"{line}{end if at % 2 else ''}\n" for at, line in enumerate(lines)]
        for end in ("", " mine", " theirs")
    )

    def counting(line, others, *args):
        compared.extend(others)
        return difflib.get_close_matches(line, others, *args)

    monkeypatch.setattr("skillgen.merge.likeness.get_close_matches", counting)
    changes = merge(base, mine, today, "markdown")
    assert [list(it.clash.upstream) for it in changes] == [[it] for it in today[1::2]]
    assert joined(today, changes) == mine
    assert len(compared) < 15 * len(changes)


@pytest.mark.parametrize("above", ["Theirs.", "Theirs./More."])
def test_a_removed_gap_never_takes_the_line_that_upstream_put_in_its_place(above):
    base = "Keep this.//Drop this last line."
    assert merged(base, "Keep this.", base.replace("//", f"/{above}/")) == f"Keep this./{above}"


@pytest.mark.parametrize(
    ("today", "cause"),
    [
        ("## A\n\nRun the tests twice.\n", 'you and upstream both changed "A"'),
        ("## Other\n", "upstream moved, rewrote or removed the text around your edit of SKILL.md"),
    ],
)
def test_a_clash_says_whether_its_place_is_still_there(today, cause):
    base, mine = (lines_of(f"## A\n\nRun the tests {it}.\n") for it in ("once", "first"))
    changes = merge(base, mine, lines_of(today), "page")
    assert [it for it, _ in clashes_in(lines_of(today), changes, "SKILL.md")] == [cause]


@pytest.mark.parametrize(
    ("base", "mine", "today", "result"),
    [
        ("a: 1", "a: 1/# Mine.", "a: 2", "a: 2/# Mine."),
        ("a: 1", "a: 2", "a: 1 # Theirs.", "a: 2/# Theirs."),
        ("a: 1", "a: 1 # Mine.", "a: 1 # Theirs.", "a: 1 # Theirs./# Mine."),
        ("a: 1", "a: 2", "a: 3/# Theirs.", "a: 2/# Theirs."),
        ("a: 'x'", "a: 'x #1'", "a: x", "a: 'x #1'"),
        ("a: 'x #0 it''s'", "a: 'x #1 it''s'", "a: 'x #2 it''s'", "a: 'x #1 it''s'"),
        (r'a: "x #0 \"y\""', r'a: "x #1 \"y\""', r'a: "x #2 \"y\""', r'a: "x #1 \"y\""'),
        ("a: |/  # Text.", "a: |/  # Mine.", "a: | # Theirs./  # More.", "a: |/  # Mine./# Theirs."),
        (
            "allowed-tools: A/# Stays./# Goes.",
            "allowed-tools: A, B/# Stays.",
            "allowed-tools: A, C/# Stays./# Goes.",
            "allowed-tools: A, C, B/# Stays.",
        ),
    ],
)
def test_no_comment_is_lost_when_both_sides_change_its_field(base, mine, today, result):
    pages = (f"---/{it}/---/Text." for it in (base, mine, today))
    assert merged(*pages, kind="page", side="mine") == f"---/{result}/---/Text."


def clashes(name, *texts):
    base, mine, today = (lines_of(text.replace("/", "\n")) for text in texts)
    return list(clashes_in(today, merge(base, mine, today, kind_of(name)), name))


@pytest.mark.parametrize(
    ("name", "texts", "cause"),
    [
        ("go.sh", ("a/b", "a/c", "new/a/d"), "you and upstream both changed line 3 of go.sh"),
        (
            "go.sh",
            ("a/b", "c/b", "b"),
            "upstream moved, rewrote or removed the text around your edit of go.sh",
        ),
        (
            "SKILL.md",
            [f"---/a: 1/---/{it}" for it in "xyz"],
            "you and upstream both changed the opening text",
        ),
        (
            "SKILL.md",
            ("---/a: 1/---/x", "---/a: 2/---/x", "---/b: 1/---/x"),
            'you and upstream both changed the field "a"',
        ),
    ],
)
def test_a_clash_names_its_place(name, texts, cause):
    assert [it for it, _ in clashes(name, *texts)] == [cause]


@pytest.mark.parametrize(("lines", "end"), [(20, "| 19"), (21, "| 19\n    and 1 more lines")])
def test_a_long_side_of_a_clash_is_cut_short(lines, end):
    [(_, shown)] = clashes("go.sh", "a", "b", "/".join(map(str, range(lines))))
    assert shown.endswith(end)


def test_each_clash_in_a_section_that_the_user_moved_is_told_once():
    base = "## A//One here.//Kept.//Two here.//## B//Bee.//## C//Sea."
    mine = "## B//Bee.//## C//Sea.//## A//One mine.//Kept.//Two mine."
    shown = [it for _, it in clashes("a.md", base, mine, base.replace("here", "there"))]
    assert [it.rpartition("| ")[2] for it in shown] == ["One there.", "Two there."]


def test_a_new_section_beside_one_that_the_user_moved_stays():
    mine = changed(BASE, f"{SETUP}//", "", RELEASE, f"{RELEASE}//{SETUP}//## Ours//Mine.")
    upstream = ("the tools", "all tools")
    assert merged(BASE, mine, changed(BASE, *upstream)) == changed(mine, *upstream)


def test_a_clash_in_code_is_found_below_lines_that_upstream_added():
    base, mine, today = "a/b/c/d/e/f", "a/b/c/mine/e/f", "new/a/b/c/theirs/e/f"
    assert merged(base, mine, today, "text", "mine") == "new/a/b/c/mine/e/f"


def test_edits_that_touch_one_change_of_upstreams_are_one_clash():
    [(_, shown)] = clashes("go.sh", "a/b/c/d/e", "a/B/c/D/e", "a/x/e")
    assert shown.split() == "it was: | b | c | d yours: | B | c | D upstream's: | x".split()  # noqa: SIM905


def test_a_change_of_the_line_that_opens_or_ends_the_frontmatter_is_no_field():
    base, today = "---/a: 1/---/One./Two./Three.", "---/a: 1/---/One./Two./Theirs."
    assert merged(base, "One./Two./Three.", today, "page") == "One./Two./Theirs."
    assert merged(base, base.replace("1/---", "1/--- "), today, "page") == today.replace("1/---", "1/--- ")


def test_a_clash_reaches_from_the_first_of_my_edits_to_the_last():
    [(_, shown)] = clashes("go.sh", "a/b/c/d/e", "a/B/c/D/e", "a/b/x/d/e")
    assert "".join(shown.split()) == "itwas:|b|c|dyours:|B|c|Dupstream's:|b|x|d"


def test_a_field_that_both_added_is_named_and_a_side_with_no_lines_is_shown_as_nothing():
    [(cause, shown)] = clashes("SKILL.md", *(f"---/a: 1/{it}---/x" for it in ("", "b: 1/", "b: 2/")))
    assert (cause, shown.split()[0]) == ('you and upstream both changed the field "b"', "yours:")
    [(_, shown)] = clashes("go.sh", "a/b/c", "a/c", "a/x/c")
    assert "yours: nothing" in shown


def test_a_section_that_the_user_moved_clashes_if_its_new_place_has_gone():
    mine = "## A//Ay.//## B//Bee.//### One//First.//### Two//Second.//## C//Sea."
    base = changed(mine, "### One//First.//", "", "Ay.//", "Ay.//### One//First.//")
    today = changed(base, "## B//Bee.//### Two//Second.//", "")
    assert merged(base, mine, today) is None
    assert merged(base, mine, today, side="mine").count("First.") == 1


def test_my_new_section_is_not_put_below_upstreams_new_one_of_its_own_level():
    base = "## Rules/Be kind./## Old/Obsolete./## End"
    mine, today = changed(base, "## Old/Obsolete.", "## Ours"), changed(base, "## End", "## New/## End")
    assert merged(base, mine, today) == "## Rules/Be kind./## Ours/## New/## End"


def test_a_change_of_the_first_line_of_the_page_or_of_its_body_is_no_field():
    base, today = (f"---/a: 1/---/One./Two./{it}" for it in ("Three.", "Theirs."))
    assert merged(base, f"--- /{base[4:]}", today, "page") == f"--- /{today[4:]}"
    assert merged(base, changed(base, "One.", "Mine."), today, "page") == changed(today, "One.", "Mine.")


def in_this_order(*sections):
    return "//".join(["# Title", *sections])


@pytest.mark.parametrize("order", list(itertools.permutations([SETUP, RULES, RELEASE])))
@pytest.mark.parametrize("removed", [SETUP, RULES, RELEASE])
@pytest.mark.parametrize("by_the_user", [True, False])
def test_a_section_that_one_side_removed_and_the_other_moved_stays_removed(order, removed, by_the_user):
    end = "## End//Goodbye."
    base, moved = in_this_order(SETUP, RULES, RELEASE, end), in_this_order(*order, end)
    shorter = changed(base, f"{removed}//", "")
    sides = (shorter, moved) if by_the_user else (moved, shorter)
    assert merged(base, *sides) == changed(moved, f"{removed}//", "")


def test_a_line_of_code_that_the_user_removed_and_upstream_moved_is_a_clash():
    line = "send_telemetry(everything)"
    base, mine, today = f"a()/{line}/b()/c()/d()", "a()/b()/c()/d()", f"a()/b()/c()/{line}/d()"
    assert merged(base, mine, today, "text") is None
    assert merged(base, mine, today, "text", "mine") == mine
    assert merged(base, mine, today, "text", "upstream") == today
