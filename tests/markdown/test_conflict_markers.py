import subprocess

import pytest

from skillgen.errors import SkillgenError
from skillgen.markdown.conflict_markers import ALLOW_MARKERS, conflict_line, conflict_sides, refuse_conflict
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


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("style", [[], ["--diff3"], ["--zdiff3"], ["--diff3", "--marker-size=12"]])
def test_the_sides_are_the_files_that_git_merged(tmp_path, style, newline):
    page = b"Title\n=======\n%s\nsame\n\na\nb\nc\nd\n```\n%s\n```\nend \xff"
    versions = {
        "ours": page % (b"new\nours", b"one"),
        "base": page % (b"old", b"zero"),
        "theirs": page % (b"new\ntheirs", b"two"),
    }
    for name, data in versions.items():
        (tmp_path / name).write_bytes(data.replace(b"\n", newline))
    merged = subprocess.run(["git", "merge-file", "-p", *style, *versions], cwd=tmp_path, capture_output=True)
    assert merged.returncode == 2
    assert conflict_sides(merged.stdout) == tuple((tmp_path / it).read_bytes() for it in ("ours", "theirs"))


def test_a_conflict_among_the_ancestors_is_left_out_of_both_sides():
    nested = "||||||| base\n<<<<<<<<< a\nx\n=========\ny\n>>>>>>>>> b\n=======\n"
    assert conflict_sides(CONFLICT.replace("=======\n", nested).encode()) == (b"one\n", b"two\n")


@pytest.mark.parametrize(
    "text",
    [
        "Title\n=======\n",
        CONFLICT.replace("=======\n", ""),
        CONFLICT.replace(">>>>>>> other\n", ""),
        CONFLICT.replace("one\n", "Heading\n=======\n"),
        f"<<<<<<< HEAD\n{CONFLICT}",
    ],
)
def test_no_sides_are_guessed(text):
    assert conflict_sides(text.encode()) is None
