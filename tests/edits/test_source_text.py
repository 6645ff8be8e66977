import pytest

from tests.trees import frontmatter, read_tree, write_tree

VARIABLES = "name: team\nvars:\n  test_command: {default: make test}\n  docker: {default: false}\n"
INLINE = "Run pytest{% if docker %} in the container{% endif %}.\n"
BLOCK = "{% if docker %}\nStart the container.\n{% else %}\nUse the venv.\n{% endif %}\n"
OWN = ".skillgen/skills/ours/SKILL.md.jinja"
OURS = ".claude/skills/ours/SKILL.md"


def emit_with(project, files):
    write_tree(".", {"team/pack.yaml": VARIABLES, **files})
    project.cli("emit")


@pytest.mark.parametrize(
    ("body", "old", "new", "line"),
    [
        (INLINE, "Run pytest.", "Run tox!", 6),
        (INLINE, "Run pytest.\n", "", 6),
        ("Run {{ test_command }} now.\n", "Run make test", "Run tox", 6),
        ("Run {{ test_command }} now.\n", "now", "first", 6),
        ("Go.{# why #}\n", "Go.", "Stop.", 6),
        ("{% for x in 'ab' %}\n- {{ x }}\n{% endfor %}\n", "- b", "- c", 7),
        ("Go.\n", "Uses make test.", "Uses tox.", 2),
    ],
)
def test_an_edit_to_a_line_with_a_tag_stops_and_names_the_line(project, body, old, new, line):
    emit_with(
        project, {OWN: f"---\ndescription: Uses {{{{ test_command }}}}.\n---\nFirst.\n\n{body}\nLast.\n"}
    )
    project.edit(old, new, OURS)
    before = read_tree(".", manifest=True)
    assert f"{OWN}:{line}: the edit would change this line" in project.cli("adopt", code=1).stderr
    assert read_tree(".", manifest=True) == before


@pytest.mark.parametrize(
    ("old", "new"), [("First.", "Begin."), ("Use the venv.", "Use uv."), ("Last.", "End.")]
)
def test_lines_with_no_tag_are_changed_in_place(project, old, new):
    source = f"---\ndescription: Ours.\n---\nFirst.\n{INLINE}{BLOCK}Last.\n"
    emit_with(project, {OWN: source})
    project.edit(old, new, OURS)
    project.adopt()
    assert project.read(OWN) == source.replace(old, new)


def test_a_line_that_both_branches_have_is_never_changed_in_the_hidden_one(project):
    source = "---\ndescription: Ours.\n---\n{% if docker %}\n## Run\n\nGo.\n{% else %}\n## Run\n\nGo.\n{% endif %}\n"
    emit_with(project, {OWN: source})
    project.edit("Go.", "Stop.", OURS)
    assert f"{OWN}: the edit is in text" in project.cli("adopt", code=1).stderr
    assert project.read(OWN) == source


def test_a_resource_keeps_its_jinja_too(project):
    emit_with(project, {OWN: "Hello.\n", ".skillgen/skills/ours/a.md.jinja": INLINE + "Then rest.\n"})
    project.edit("Then rest.", "Then {{ go }}.", ".claude/skills/ours/a.md")
    project.adopt()
    assert project.read(".skillgen/skills/ours/a.md.jinja").startswith(INLINE)
    project.edit("Run pytest.", "Run tox!", ".claude/skills/ours/a.md")
    assert "a.md.jinja:1" in project.cli("adopt", code=1).stderr


def test_the_title_and_fields_go_where_a_template_has_them(project):
    emit_with(project, {OWN: "---\ndescription: Ours.\nallowed-tools: [Read]\n---\nGo.\n"})
    project.edit("# Ours", "# Our way", OURS)
    project.edit("Read\n", "Read, Grep\nowner: us\n", OURS)
    project.adopt()
    assert frontmatter(OWN) == {
        "description": "Ours.",
        "allowed-tools": ["Read", "Grep"],
        "title": "Our way",
        "extra": {"owner": "us"},
    }


def test_an_edit_of_an_overlays_line_in_an_own_skill_is_stored_as_an_edit(project):
    emit_with(project, {OWN: "Go.\n", ".skillgen/overlays/ours.md": "## More\n\nTyped.\n"})
    project.edit("Typed.", "Edited.", OURS)
    project.adopt()
    assert project.recorded("ours") == ["-Typed.", "+Edited."]
    assert project.read(OWN) == "Go.\n"
