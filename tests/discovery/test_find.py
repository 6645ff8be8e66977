from tests.trees import read_tree, skill, write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"


def test_skills_are_found_at_any_depth_and_a_nested_one_is_a_resource(emit):
    emit({".x/y/z/b/SKILL.md": skill("b"), "a/inner/SKILL.md": skill("inner"), "README.md": "x"})
    assert list(read_tree("out")) == ["a/SKILL.md", "a/inner/SKILL.md", "b/SKILL.md"]


def test_identical_twins_are_one_skill_and_different_ones_are_refused(emit):
    emit({"copy/a/SKILL.md": skill("a")})
    assert list(read_tree("out")) == ["a/SKILL.md"]
    stderr = emit({"copy/a/more.txt": "x"}, code=2).stderr
    assert ("p/copy/a/SKILL.md" in stderr, "p/a/SKILL.md" in stderr) == (True, True)


def test_a_skill_that_links_outside_can_be_excluded(cli, emit):
    write_tree("outside", {"b/SKILL.md": skill("b")})
    emit({}, {"b": "../outside/b"}, code=2)
    assert "1 skill" in cli("emit", "--pack", "p", "--exclude", "b").stdout


def test_a_page_named_skill_md_swallows_no_skill(emit):
    stderr = emit({"skill.md": "# About", "docs/skill.md": "# Skills", "docs/index.md": ""}).stderr
    assert (list(read_tree("out")), stderr.count("left out")) == (["a/SKILL.md"], 2)


def test_a_root_skill_hides_no_other_and_may_link_to_itself(emit):
    files = {"SKILL.md": skill("root"), "skills/b/SKILL.md": skill("b"), ".claude/skills/.keep": ""}
    emit(files, {".claude/skills/root": "../.."})
    assert list(read_tree("out")) == [
        "a/SKILL.md",
        "b/SKILL.md",
        "root/.claude/skills/.keep",
        "root/SKILL.md",
    ]


def test_a_whole_folder_of_copies_can_be_excluded(cli):
    write_tree("p", {f"{top}/{name}/SKILL.md": skill(name, top) for top in ("en", "fr") for name in "ab"})
    cli("emit", "--pack", "p", "--exclude", "p/fr", "--out", "out")
    assert read_tree("out") == read_tree("p/en")
