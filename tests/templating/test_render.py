import re
from pathlib import Path

import pytest

from tests.processes import run_skillgen
from tests.trees import frontmatter, read_tree, write_tree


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


def family(body, members, more=None):
    described = f'families: {{t: {{for-each: "range({members})", id: "r-{{{{ item }}}}"}}}}'
    return write_tree("p", {"pack.yaml": described, "skills/t/SKILL.md.jinja": body, **(more or {})})


@pytest.mark.parametrize("body", ["{{ 'x' * 300000 }}{{ item }}", "x" * 300_000], ids=["made", "typed"])
def test_a_run_past_its_limit_of_text_gets_one_error(cli, monkeypatch, body):
    monkeypatch.setattr("skillgen.templating.render.RUN_RENDERED_BYTES", 2**20)
    cli("emit", "--pack", family(body, 3), "--dry-run")
    assert cli("emit", "--pack", family(body, 40), code=2).stderr.splitlines()[:-1] == [
        "p/skills/t/SKILL.md.jinja: together, the run's templates give more text than the limit of 1 MiB"
    ]


def test_a_run_past_its_limit_of_time_gets_one_error(cli, monkeypatch):
    monkeypatch.setattr("skillgen.templating.render.RUN_RENDER_SECONDS", 0)
    assert cli("emit", "--pack", family("{{ item }}", 40), code=2).stderr.count("take longer than") == 1


def test_a_family_cannot_multiply_its_files_without_limit(cli):
    files = {f"skills/t/{number}.txt": "x" for number in range(9)}
    assert "limit of 200,000" in cli("emit", "--pack", family("x", 30_000, files), code=2).stderr


def test_ready_made_skills_need_nothing_that_runs_templates(here):
    write_tree("p", {"a/SKILL.md": "---\nname: a\ndescription: Does it.\n---\n{{ kept }}\n"})
    said = run_skillgen("emit", "--pack", "p", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert set(re.findall(r"skillgen\.templating\.(\w+)", said)) <= {"render", "variables"}
