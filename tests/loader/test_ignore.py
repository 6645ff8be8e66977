from pathlib import Path

from tests.trees import read_tree, skill, write_tree

PACK = {
    "pack.yaml": 'name: p\nignore: [evals/, "*.log", "!keep.log", /skills/draft, "notes.*", /stray]',
    "skills/a/SKILL.md": skill("a", "See [it](../../notes.md).\n"),
    "skills/a/evals/keep.log": "",
    "skills/a/run.log": "",
    "skills/a/keep.log": "",
    "skills/draft/SKILL.md": "---\nbroken",
    "overlays/notes.txt": "",
    "stray/SKILL.md": skill("stray"),
    "notes.md": "Private.",
}


def test_ignored_files_reach_no_skill_by_any_way(cli):
    write_tree("p", PACK)
    Path("p/skills/a/link.txt").symlink_to("run.log")
    assert cli("emit", "--pack", "p", "--out", "out").stderr == ""
    assert list(read_tree("out")) == ["a/SKILL.md", "a/keep.log"]


def test_a_bad_pattern_is_named_with_its_line(cli):
    write_tree("p", {"pack.yaml": "name: p\nignore: ['a\\']", "skills/a/SKILL.md": skill("a")})
    assert 'pack.yaml:2: "ignore" has a bad pattern' in cli("emit", "--pack", "p", code=2).stderr
