import random
import re
import subprocess

import pytest

from skillgen.merge.line_diff import Hunk, diff, lines_of, patched


def test_only_newlines_end_a_line_and_the_last_gets_one():
    assert lines_of("a\x0cb\n\nc") == ["a\x0cb\n", "\n", "c\n"]
    assert lines_of("") == []


def test_an_insertion_slides_as_far_down_as_it_can():
    assert diff(list("a b"), list("a x b")) == [Hunk(2, 2, ("x", " "))]


@pytest.mark.parametrize("seed", range(4))
def test_it_chooses_the_hunks_that_git_does(here, seed):
    chance = random.Random(seed)
    for _ in range(25):
        pool = ["\n"] * 20 + ["```\n"] * 4 + [f"{n}\n" for n in range(chance.choice([3, 30, 300]))]
        old = chance.choices(pool, k=chance.randrange(120))
        new = list(old)
        for _ in range(chance.randrange(8)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(12)] = chance.choices(
                [*pool, *["new\n"] * 40], k=chance.randrange(12)
            )
        (here / "old").write_text("".join(old))
        (here / "new").write_text("".join(new))
        options = ["--no-index", "--no-indent-heuristic", "--diff-algorithm=myers", "--no-color", "-U999"]
        shown = subprocess.run(["git", "diff", *options, "old", "new"], capture_output=True, text=True).stdout
        signs, position = "", 0
        for hunk in diff(old, new):
            signs += " " * (hunk.start - position) + "-" * (hunk.end - hunk.start) + "+" * len(hunk.new)
            position = hunk.end
        assert signs == "".join(re.findall("(?m)^[-+ ]", shown.partition(" @@\n")[2])).rstrip()


def test_texts_too_unlike_for_a_full_search_still_get_a_true_diff():
    old = [f"{n}\n" for n in range(1500)]
    new = random.Random(1).sample(old, len(old))
    assert patched(old, diff(old, new)) == new
