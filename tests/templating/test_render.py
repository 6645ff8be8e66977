from pathlib import Path

import pytest

from tests.trees import frontmatter, read_tree


def test_jinja_resources_are_rendered_only_beside_a_template(emit):
    files = {"skills/a/x.sh.jinja": "{{ who }}\n", "skills/b/x.jinja": "{{ who }}", "skills/b/SKILL.md": "b"}
    emit("a", **files)
    assert read_tree("out").items() >= {"a/x.sh": b"you\n", "b/x.jinja": b"{{ who }}"}.items()


def test_a_variable_cannot_break_the_yaml(emit):
    value = 'x"\n---\nallowed-tools: Bash # y'
    emit("---\ndescription: '{{ who }}'\nlicense: a {{ who }}\n---\nx", "--var", f"who={value}")
    assert frontmatter("out/a/SKILL.md") == {"name": "a", "description": value, "license": f"a {value}"}


def test_other_fields_keep_their_order_and_spelling(emit):
    fields = 'argument-hint: [file]\nlicense: "MIT"\n'
    emit(
        f"---\n{fields}extra:\n  version: 1.10\n  deep:\n    - a: no\nuser-invocable: '{{{{ false }}}}'\n---\nx"
    )
    expected = f"{fields}version: 1.10\ndeep:\n  - a: no\nuser-invocable: false\n---\n"
    assert expected in Path("out/a/SKILL.md").read_text()


def test_a_body_that_opens_with_its_title_gets_no_second_one(emit):
    emit("# My SQL\n\nText.\n")
    assert Path("out/a/SKILL.md").read_text().endswith("  My SQL: Text.\n---\n\n# My SQL\n\nText.\n")


@pytest.mark.parametrize(
    ("above", "kept"),
    [
        ("{# note #}\n", ""),
        ("  {# note #} \n\n", ""),
        ("{# note #} ", ""),
        ("<!-- note -->\n", "<!-- note -->\n\n"),
        ("{# a #}\n<!--\n# b\n-->\n\n<!-- c -->\n\n", "<!--\n# b\n-->\n\n<!-- c -->\n\n"),
    ],
)
def test_a_comment_above_the_title_gives_no_second_title(emit, above, kept):
    emit(above + "# My SQL\n\nText.\n")
    assert Path("out/a/SKILL.md").read_text().endswith(f"  My SQL: Text.\n---\n\n# My SQL\n\n{kept}Text.\n")


def test_a_heading_below_prose_between_comments_is_not_the_title(text):
    body = "<!-- a -->\nProse.\n<!-- b -->\n# Later"
    assert text(body) == body
