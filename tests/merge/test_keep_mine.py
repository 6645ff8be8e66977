"""Where the user's lines go when they win a clash. A slash stands for a line break."""

import pytest

from tests.merge.test_three_way import changed, merged


def kept(base, edit, upstream, kind="markdown"):
    mine, today = changed(base, *edit), changed(base, *upstream)
    assert merged(base, mine, today, kind) is None
    assert merged(base, mine, today, kind, "upstream") == today
    return merged(base, mine, today, kind, "mine")


PAGE = "## Top//Stays.//### Build//Compile it all.//## End//Fin."
EDIT = ("Compile it all.", "Mine.")


@pytest.mark.parametrize(
    ("edit", "result"),
    [
        (EDIT, "### Build//Mine."),
        (("all.", "all./Mine."), "### Build//Mine."),
        (("### Build//Compile it all.", "### Build/Mine."), "### Build//Mine."),
    ],
)
def test_a_section_that_upstream_removed_comes_back_for_my_lines(edit, result):
    removed = ("### Build//Compile it all.//", "")
    assert kept(PAGE, edit, removed) == f"## Top//Stays.//{result}//## End//Fin."


def test_it_is_set_apart_even_in_a_page_with_no_gaps():
    tight = PAGE.replace("//", "/")
    result = kept(tight, EDIT, ("### Build/Compile it all./", ""))
    assert result == "## Top/Stays.//### Build//Mine.//## End/Fin."
    assert kept(tight, EDIT, ("Compile it all./", "")) == "## Top/Stays./### Build//Mine.//## End/Fin."


def test_my_new_heading_for_a_removed_section_stands_alone():
    result = kept(PAGE, ("### Build", "### Build it"), ("### Build//Compile it all.//", ""))
    assert result == "## Top//Stays.//### Build it//## End//Fin."


@pytest.mark.parametrize(("opening", "closing"), [("```sh", "```"), ("~~~~", "~~~~")])
def test_my_line_of_code_gets_its_fence_back(opening, closing):
    code = f"{opening}/make all/{closing}"
    result = kept(f"## A//Text.//{code}//## B", ("make all", "make mine"), (f"{code}//", ""))
    assert result == f"## A//Text.//{opening}/make mine/{closing}//## B"


CODE = "## A//Text.//```sh/make all/make docs/```//## B"


def test_upstreams_new_line_of_code_keeps_the_fence_that_i_removed():
    edit = ("```sh/make all/make docs/```", "Ask the team.")
    result = kept(CODE, edit, ("make all", "make all/zip -r out"))
    assert result == "## A//Text.//Ask the team./```sh/zip -r out/```//## B"
    assert kept(CODE, edit, ("make docs", "make docs -j")) == "## A//Text.//Ask the team.//## B"


def test_my_further_sections_go_below_what_is_left_of_upstreams_namesake():
    mine = ("## End", "## Ours//Ask the team first.//## More//Second.//## End")
    theirs = ("## End", "## Ours//Ask the whole team first.//Theirs.//## End")
    result = kept(PAGE, mine, theirs)
    assert result.endswith("all.//## Ours//Ask the team first.//Theirs.//## More//Second.//## End//Fin.")


@pytest.mark.parametrize(("lines", "are_replaced"), [(3, True), (4, False)])
def test_only_a_few_lines_in_other_words_count_as_upstreams_version_of_mine(lines, are_replaced):
    old, new = ("/".join(letter * 9 for letter in it[:lines]) for it in ("abcd", "wxyz"))
    result = kept(f"## A//Stays./{old}/Too.", (old, "Mine."), (old, new))
    assert result == ("## A//Stays./Mine./Too." if are_replaced else f"## A//Stays./{new}/Too.//Mine.")


@pytest.mark.parametrize(
    ("edit", "upstream", "result"),
    [
        (("one", "one/mine"), ("two", "2222"), "one/mine/2222/three"),
        (("two", "two/mine"), ("two", "2222"), "one/2222/mine/three"),
        (("two", "two/mine"), ("two", "two/theirs"), "one/two/theirs/mine/three"),
        (("two", "mine"), ("two", "2222/4444"), "one/2222/4444/mine/three"),
    ],
)
def test_in_code_my_lines_stay_on_their_side_of_upstreams(edit, upstream, result):
    assert kept("one/two/three", edit, upstream, "text") == result


def test_a_section_that_i_removed_goes_whole_if_upstream_only_reworded_it():
    result = kept(PAGE, ("### Build//Compile it all.//", ""), ("Compile it all.", "Compile it all now."))
    assert result == "## Top//Stays.//## End//Fin."


def test_a_line_in_other_words_stays_if_it_stands_beside_the_rewording_of_mine():
    base = "## A//Stays./Compile it all./bbbbbbbbb/Too."
    result = kept(base, ("Compile it all./bbbbbbbbb", "Mine."), ("all./bbbbbbbbb", "all now./xxxxxxxxx"))
    assert result == "## A//Stays./Mine./xxxxxxxxx/Too."


def test_lines_in_other_words_are_found_below_upstreams_other_changes():
    base = "## A//One./Two./aaaaaaaaa/Stays./bbbbbbbbb/Too."
    upstream = ("One.", "One./1/2/3/4/5", "aaaaaaaaa", "xxxxxxxxx", "bbbbbbbbb", "yyyyyyyyy")
    result = kept(base, ("aaaaaaaaa/Stays./bbbbbbbbb", "Mine."), upstream)
    assert result == "## A//One./1/2/3/4/5/Two./Mine./Too."


def test_my_line_of_code_clashes_if_upstream_took_away_its_fence_far_from_it():
    base = "## A//```/make one/make two/make three/make four/make five/```"
    result = kept(base, ("three", "three --mine"), ("```/make", "make", "/```", ""))
    assert result == "## A//make one/make two/make three --mine/make four/make five"
