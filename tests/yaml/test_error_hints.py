import pytest

from skillgen.yaml.reader import read_yaml
from skillgen.yaml.repair import prose_cut_at_hash


def cut_lines(text):
    return [problem.line for problem in prose_cut_at_hash(read_yaml(text, "pack.yaml"), text, "pack.yaml")]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("description: Fixes bug #12\n", 1),
        ("description: Posts\n  #general news\n", 1),
        ("vars:\n  room:\n    description: Where to post, such as\n      #general\n", 3),
        ("vars:\n  greeting: Welcome to\n    #general\n", 2),
    ],
)
def test_prose_that_a_hash_cuts_is_named(text, line):
    assert cut_lines(text) == [line]


@pytest.mark.parametrize(
    "text",
    [
        "name: web #old\n",
        "vars:\n  #docker: true\n",
        "extends:\n  #- base\n",
        "vars:\n  test: pytest -q\n  #lint: ruff\n",
        "vars:\n  room:\n    description: Where to post\n    #default: x\n",
        'description: "Posts to"\n  #general\n',
    ],
)
def test_an_entry_that_is_commented_out_is_no_cut(text):
    assert cut_lines(text) == []
