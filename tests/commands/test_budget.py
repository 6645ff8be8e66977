import json

from tests.trees import skill, write_tree

OUT = ".claude/skills"


def skills(names, length=999, more=""):
    return {f"{name}/SKILL.md": skill(name, description="x" * length, more=more) for name in names}


def test_skills_that_are_not_ours_count(cli):
    write_tree("p", skills("abcde"))
    write_tree(OUT, {**skills("wxyz"), **skills("m", more="disable-model-invocation: true\n"), "n/notes": ""})
    assert "9,000 characters" in cli("emit", "--pack", "p").stderr
    assert "5 skills and 5 others" in cli("list", "--pack", "p").stdout
    assert json.loads(cli("list", "--pack", "p", "--json").stdout)["listing_chars"] == 9000


def test_another_packs_skills_count_and_those_about_to_be_pruned_do_not(cli):
    write_tree("p", skills("abcde"))
    write_tree("q", skills("wxyz"))
    cli("emit", "--pack", "p")
    assert "5,000 of them are from other skills" in cli("emit", "--pack", "q").stderr
    assert cli("emit", "--pack", "p", "--exclude", "a,b").stderr == ""
