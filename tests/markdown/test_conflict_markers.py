import subprocess

import pytest

from skillgen.errors import SkillgenError
from skillgen.markdown.conflict_markers import ALLOW_MARKERS, conflict_line, refuse_conflict
from tests.trees import write_tree

CONFLICT = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("style", [[], ["--diff3"], ["--marker-size=12"]])
def test_a_conflict_that_git_writes_is_found(tmp_path, style, newline):
    names = ("ours", "base", "theirs")
    write_tree(tmp_path, {name: f"Title{newline}======={newline}{name}{newline}" for name in names})
    merged = subprocess.run(["git", "merge-file", "-p", *style, *names], cwd=tmp_path, capture_output=True)
    assert conflict_line(merged.stdout) == conflict_line(merged.stdout.decode()) == 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\ufeff" + CONFLICT.rstrip(), 1),
        (f"```\n{CONFLICT}```\n{CONFLICT}", 8),
        (f"```\n<<<<<<< HEAD\n```\n{CONFLICT}", 4),
        ("1. ```\n<<<<<<< HEAD\n   one\n=======\n   two\n>>>>>>> other\n   ```\n", 2),
        (f"```code``` is no fence\n{CONFLICT}", 2),
        ("<<<<<<< HEAD\n```sh\n=======\n```bash\n>>>>>>> other\nls\n```\n", 1),
        ("```\n<<<<<<< HEAD\none\n```\n=======\ntwo\n```\n>>>>>>> other\n", 2),
        ("<<<<<<< HEAD\nthe divider was deleted\n>>>>>>> other\n", 1),
    ],
)
def test_a_conflict_that_is_not_whole_inside_one_fence_is_found(text, line):
    assert conflict_line(text) == line


@pytest.mark.parametrize(
    "text",
    [
        "Title\n=======\n",
        "<<<<<<< HEAD\n\nTitle\n=======\n",
        "=======\n>>>>>>> other\n<<<<<<< HEAD\n",
        "<<<<<<<<<<\nA banner\n>>>>>>>>>>\n",
        "Look for `<<<<<<< HEAD`,\n=======\nand `>>>>>>> other`.\n",
        "    " + CONFLICT.replace("\n", "\n    "),
        "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n",
        f"<example>\n```diff\n{CONFLICT}```\n</example>\n",
        f"~~~\n```\n{CONFLICT}~~~\n",
        f"````md\n```\n{CONFLICT}```\n````\n",
        "1. ```\n   " + CONFLICT.replace("\n", "\n   ") + "```\n",
        f"<!-- {ALLOW_MARKERS} -->\n{CONFLICT}",
    ],
)
def test_text_that_only_looks_like_a_conflict_passes(text):
    assert conflict_line(text) is None


def test_the_error_names_the_file_and_the_line():
    with pytest.raises(SkillgenError, match=r"a\.md:2: git conflict markers.*\n  keep the right text"):
        refuse_conflict(f"text\n{CONFLICT}", "a.md")
