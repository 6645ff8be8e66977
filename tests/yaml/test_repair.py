import pytest
import yaml

from skillgen.errors import SkillgenError
from skillgen.yaml.repair import PROSE_KEYS, read_repaired


def repaired(text):
    """What another YAML reader makes of the repaired text, and the repairs."""
    repairs = []
    return yaml.safe_load(read_repaired(text, "a.md", 2, repairs)[0]), repairs


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("disallowed-tools: [Write, Bash(git push: *), Edit]", ["Write", "Bash(git push: *)", "Edit"]),
        ("disallowed-tools:\n  - Write\n  - Bash(git push: *)", ["Write", "Bash(git push: *)"]),
        ('allowed-tools: "Read", "Grep"', ["Read", "Grep"]),
        ("allowed-tools: Bash(a: b), Read", "Bash(a: b), Read"),
        ("paths: [*.py, '*.pyi']", ["*.py", "*.pyi"]),
        ("paths:\n- *.py", ["*.py"]),
        ("paths: [**/*.{ts,tsx}, *.js]", ["**/*.{ts,tsx}", "*.js"]),
        ("paths: {src,lib}/**/*.ts", "{src,lib}/**/*.ts"),
        ("allowed-tools: [Read, Bash(echo $(date): *)]", ["Read", "Bash(echo $(date): *)"]),
        ('author: "Bob" Smith', '"Bob" Smith'),
        ('triggers: "a", "b"', ["a", "b"]),
        ("usage: [file] [flags]", "[file] [flags]"),
        ('metadata: {"e": "\\ud83d\\ude00"}', {"e": "😀"}),
        (
            "metadata:\n  by: @me\n  run: |\n    a: b: c # d\n  l:\n    - k: x: y\n      j: @z",
            {"by": "@me", "run": "a: b: c # d\n", "l": [{"k": "x: y", "j": "@z"}]},
        ),
    ],
)
def test_a_repair_keeps_a_list_a_list_and_touches_nothing_valid(typed, meant):
    values, repairs = repaired(f"name: a\n{typed}\n")
    assert values == {"name": "a", typed.partition(":")[0]: meant}
    assert [line for line, _ in repairs] == [3]


@pytest.mark.parametrize(
    "typed", ["metadata: {a: b: c}", "allowed-tools: [Read] [Grep]", "hooks: [{a: b: c}]", 'model: "opus']
)
def test_a_broken_structure_is_refused_and_not_made_a_string(typed):
    with pytest.raises(SkillgenError, match=r"a\.md:3: not valid YAML"):
        repaired(f"name: a\n{typed}\n")


@pytest.mark.parametrize("key", PROSE_KEYS)
@pytest.mark.parametrize(
    "typed",
    [
        " Posts to\n  #general now",
        " Posts\n\n  #general",
        " Posts to\n  #general\n  and more",
        "\n  Posts to\n  #general",
        "\n  #general gets\n  the posts",
        "\n  #general",
    ],
)
def test_a_wrapped_line_that_starts_with_a_hash_word_is_text(key, typed):
    values, repairs = repaired(f"{key}:{typed}\nname: a\n")
    assert (values, len(repairs)) == ({key: " ".join(typed.split()), "name": "a"}, 1)


@pytest.mark.parametrize("rest", ["\n  # a note", "\n#model: opus", "\n  ######", " # a note\n  #more"])
def test_a_comment_below_prose_stays_a_comment(rest):
    assert repaired(f"description: Posts it{rest}\n") == ({"description": "Posts it"}, [])
