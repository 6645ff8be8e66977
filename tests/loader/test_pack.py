import pytest

from tests.trees import read_tree, skill, write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"


@pytest.mark.parametrize("flags", [[], ["--out", "out"], ["--target", "agents"]])
@pytest.mark.parametrize("source", ["skills/a/SKILL.md", "SKILL.md", ".src/a/SKILL.md"])
def test_own_output_is_not_read_back_as_input(cli, flags, source):
    cli("emit", "--pack", write_tree(".", {source: skill("a", "old")}), "--target", "windsurf")
    cli("emit", "--pack", ".", "--out", "earlier")
    cli("emit", "--pack", ".", *flags)
    write_tree(".", {source: skill("a", "new")})
    assert "1 skill, 1 file updated\n" in cli("emit", "--pack", ".", *flags).stdout


def test_a_hand_written_skill_in_the_agents_folder_never_becomes_ours(cli):
    write_tree(".", {"skills/a/SKILL.md": skill("a"), ".claude/skills/mine/SKILL.md": skill("mine")})
    cli("emit", "--pack", ".")
    cli("clean")
    assert list(read_tree(".claude/skills")) == ["mine/SKILL.md"]


@pytest.mark.parametrize("described", [{}, {"pack.yaml": "name: p"}])
@pytest.mark.parametrize("out", ["p", "p/skills", "."])
def test_an_output_folder_that_holds_sources_is_refused(cli, described, out):
    write_tree("p", {"skills/a/SKILL.md": skill("a"), **described})
    assert "holds sources" in cli("emit", "--pack", "p", "--out", out, code=2).stderr


def test_a_folder_with_no_skill_is_no_pack(cli):
    assert "no skills were found" in cli("emit", "--pack", write_tree("p", {"x.md": ""}), code=2).stderr


@pytest.mark.parametrize(
    ("stray", "code"),
    [
        ("a/SKILL.md", 2),
        ("plugins/x/skills/a/SKILL.md", 2),
        ("SKILL.md", 2),
        ("overlay/a.md", 2),
        ("skills/a.md", 0),
        ("skills/a/SKILL.md.txt", 0),
    ],
)
def test_a_misplaced_file_is_named(cli, stray, code):
    write_tree("p", {"pack.yaml": "name: p", stray: skill("a")})
    assert "is not read" in cli("emit", "--pack", "p", code=code).stderr


def test_a_sample_of_a_skill_file_is_no_misplaced_file(cli):
    write_tree("p", {"skills/a/SKILL.md": skill("a"), "templates/skill.md.example": skill("b")})
    assert not cli("emit", "--pack", "p").stderr


@pytest.mark.parametrize("spec", ["./skills", "."])
def test_generated_skills_that_became_a_source_are_never_swept(cli, spec):
    cli("emit", "--pack", "base", "--target", "strict")
    before = read_tree("skills")
    write_tree(".", {"skillgen.yaml": f"packs: [{spec}]"})
    cli("emit"), cli("emit"), cli("clean")
    assert (read_tree("skills"), read_tree(".claude")) == (before, {})


def test_a_repositorys_own_agent_skill_does_not_hide_what_it_publishes(cli):
    write_tree("p", {".claude/skills/dev/SKILL.md": skill("dev")})
    cli("emit", "--pack", "base", "--out", "p/skills")
    assert "18 skills" in cli("emit", "--pack", "p").stdout
