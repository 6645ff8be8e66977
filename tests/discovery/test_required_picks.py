"""A pick cannot drop a skill that its pack requires."""

import os

import pytest

from tests.trees import skill, write_tree


def template(more=""):
    return f"---\ndescription: Does it.\n{more}---\nDo it.\n"


@pytest.fixture(autouse=True)
def company(here):
    files = {
        "co/pack.yaml": "name: co\nextends: [../public]\nvars: {strict: {default: false}}\n",
        "co/skills/policy/SKILL.md.jinja": template("required: true\n"),
        "co/skills/audit/SKILL.md.jinja": template('required: "{{ strict }}"\n'),
        "co/skills/wanted/SKILL.md.jinja": template(),
        "co/skills/other/SKILL.md.jinja": template(),
        "co/skills/ready/SKILL.md": skill("ready"),
        "co/overlays/ready.md": "---\nrequired: true\n---\n",
        "co/overlays/review.md": "---\nrequired: true\n---\n",
        "public/review/SKILL.md": skill("review"),
        "skillgen.yaml": "packs: [{source: ./co, skills: [wanted]}]\n",
    }
    write_tree(here, files)


def emitted():
    return sorted(it for it in os.listdir(".claude/skills") if it[0] != ".")


def test_a_pick_brings_what_is_required_after_variables_and_overlays(cli):
    cli("emit")
    assert emitted() == ["policy", "ready", "review", "wanted"]
    write_tree(".", {".skillgen/overlays/policy.md": "---\nrequired: false\n---\n"})
    cli("emit", "--var", "strict=true")
    assert emitted() == ["audit", "ready", "review", "wanted"]


def test_a_pick_of_a_pack_in_between_does_the_same(cli):
    write_tree(".", {"team/pack.yaml": "extends: [{source: ../co, skills: [wanted]}]\n"})
    cli("emit", "--pack", "./team")
    assert emitted() == ["policy", "ready", "review", "wanted"]


def test_add_says_which_skills_came_unasked(cli):
    os.remove("skillgen.yaml")
    said = cli("add", "./co", "--skill", "wanted").stdout
    assert "took policy too: it is required" in said
    assert "audit" not in said
    assert "cannot be excluded" in cli("remove", "--skill", "policy", code=2).stderr
