import pytest

LATER = "\n\nKept.\n\n{# note #}"


@pytest.mark.parametrize(
    "prose",
    [
        "{#if x}",
        "{#each xs as {a, b}}",
        "## Setup {#setup}",
        "{#-x}",
        "{#}",
        "{# if x}",
        "`{#` opens",
        "${#a}",
    ],
)
def test_text_that_only_starts_like_a_comment_is_refused(emit, prose):
    stderr = emit(f"{{# fine #}}\n{prose}{LATER}", code=2).stderr
    assert stderr.startswith("p/skills/a/SKILL.md.jinja:2: ")
    assert "opens a Jinja comment" in stderr
    assert "{% raw %}" in stderr


@pytest.mark.parametrize("path", ["partials/x.md", "skills/a/x.md.jinja", "overlays/a.md.jinja"])
def test_it_is_refused_in_every_kind_of_file(emit, path):
    files = {"partials/x.md": "x", path: "{#if x}" + LATER}
    assert (
        f'p/{path}:1: Jinja cannot read this: "{{#if"' in emit("{% include 'x.md' %}", code=2, **files).stderr
    )


@pytest.mark.parametrize("value", ["a {#if x} b {# c #}", "ends in {#"])
def test_it_is_refused_in_a_frontmatter_value(emit, value):
    assert ":2: Jinja cannot read this" in emit(f"---\ndescription: '{value}'\n---\nx", code=2).stderr


@pytest.mark.parametrize(
    "comment",
    [
        *("{# note #}", "{#note#}", "{#- note -#}", "{##}", "{## banner ##}", "{#\nlines\n#}"),
        *("{# a stray } #}", "{# Svelte has {#if x} #}", "{#{% if x %}{{ y }}{% endif %}#}"),
    ],
)
def test_a_real_comment_is_dropped(text, comment):
    assert text(f"a{comment}b") == "ab"


def test_raw_text_and_strings_are_left_alone(text):
    assert text("{% raw %}{#if x}{% endraw %} {{ '{#a}' }}{# c #}") == "{#if x} {#a}"
