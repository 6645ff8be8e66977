import os
from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"


@pytest.fixture
def emit(cli):
    def run(files, links=(), code=0):
        write_tree("p", {"a/SKILL.md": skill("a"), **files})
        for name, target in dict(links).items():
            Path("p", name).symlink_to(target)
        return cli("emit", "--pack", "p", "--out", "out", code=code)

    return run


def test_skills_are_found_at_any_depth_and_a_nested_one_is_a_resource(emit):
    emit({".x/y/z/b/SKILL.md": skill("b"), "a/inner/SKILL.md": skill("inner"), "README.md": "x"})
    assert list(read_tree("out")) == ["a/SKILL.md", "a/inner/SKILL.md", "b/SKILL.md"]


def test_identical_twins_are_one_skill_and_different_ones_are_refused(emit):
    emit({"copy/a/SKILL.md": skill("a")})
    assert list(read_tree("out")) == ["a/SKILL.md"]
    stderr = emit({"copy/a/more.txt": "x"}, code=2).stderr
    assert ("p/copy/a/SKILL.md" in stderr, "p/a/SKILL.md" in stderr) == (True, True)


def test_junk_is_left_out_silently_and_dot_files_are_kept(emit):
    junk = [".DS_Store", "__pycache__/x.pyc", ".git/HEAD", "node_modules/m/SKILL.md"]
    result = emit(
        {f"{folder}{name}": "x" for folder in ("", "a/") for name in [*junk, "metadata.json", ".keep"]}
    )
    assert (list(read_tree("out")), result.stderr) == (["a/.keep", "a/SKILL.md", "a/metadata.json"], "")


def test_secrets_are_left_out_with_a_warning(emit):
    secrets = {
        "a/.env": "A=1",
        "a/x/.env.local": "A=1",
        "a/id_rsa": KEY,
        "a/.env~": "A=1",
        "a/prod.env": "A=1",
        "a/k.yaml": "k: |\n  " + KEY.replace("\n", "\n  "),
        "a/deploy.txt": KEY,
    }
    result = emit(
        secrets | {"a/.env.example": "A=", "a/guide.md": KEY, ".env": "A=1"}, {"a/settings": "../.env"}
    )
    assert list(read_tree("out")) == ["a/.env.example", "a/SKILL.md", "a/guide.md"]
    assert all(f"warning: p/{name}: left out" in result.stderr for name in [*secrets, "a/settings"])


def test_links_inside_the_pack_become_real_files(emit):
    links = {"a/r.txt": "../shared/r.txt", "a/all": "../shared", "b": "node_modules/b"}
    emit({"shared/r.txt": "r", "node_modules/b/SKILL.md": skill("b")}, links)
    assert list(read_tree("out")) == ["a/SKILL.md", "a/all/r.txt", "a/r.txt", "b/SKILL.md"]
    assert not any(path.is_symlink() for path in Path("out").rglob("*"))


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("a/r", "../../outside/b/SKILL.md", "leaves the pack"),
        ("a/r", "../../outside", "leaves the pack"),
        ("a/r", "../.git/config", "leaves the pack"),
        ("b", "../outside/b", "leaves the pack"),
        ("c/SKILL.md", "../../outside/b/SKILL.md", "leaves the pack"),
        ("a/r", "r", "loops"),
        ("a/r", "..", "loops"),
        ("b", "b", "loops"),
    ],
)
def test_a_link_that_leaves_or_loops_is_refused(emit, name, target, cause):
    write_tree("outside", {"b/SKILL.md": skill("b")})
    assert (
        f"p/{name}: the symlink {cause}"
        in emit({"c/x": "", ".git/config": "x"}, {name: target}, code=2).stderr
    )


@pytest.mark.parametrize(
    "names", [["r.md", "R.md"], ["x/a", "X/b"], ["aux.txt"], ["a:b"], ["dot."], ["é", "e\u0301"]]
)
def test_names_that_another_system_cannot_hold_are_refused(emit, names):
    assert "rename it" in emit({f"a/{name}": "x" for name in names}, code=2).stderr


def test_a_named_pipe_is_refused_without_waiting_on_it(emit):
    os.makedirs("p/b")
    os.mkfifo("p/b/SKILL.md")
    assert "p/b/SKILL.md: not a regular file" in emit({}, code=2).stderr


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


def test_a_skill_that_links_outside_can_be_excluded(cli, emit):
    write_tree("outside", {"b/SKILL.md": skill("b")})
    emit({}, {"b": "../outside/b"}, code=2)
    assert "1 skill" in cli("emit", "--pack", "p", "--exclude", "b").stdout


@pytest.mark.parametrize("spec", ["./skills", "."])
def test_generated_skills_that_became_a_source_are_never_swept(cli, spec):
    cli("emit", "--pack", "base", "--target", "strict")
    write_tree(".", {"skillgen.yaml": f"packs: [{spec}]"})
    cli("emit"), cli("emit"), cli("clean")
    assert (len(read_tree("skills")), read_tree(".claude")) == (18, {})


def test_a_page_named_skill_md_swallows_no_skill(emit):
    stderr = emit({"skill.md": "# About", "docs/skill.md": "# Skills", "docs/index.md": ""}).stderr
    assert (list(read_tree("out")), stderr.count("left out")) == (["a/SKILL.md"], 2)


def test_a_root_skill_says_that_it_hides_others_and_may_link_to_itself(emit):
    files = {"SKILL.md": skill("root"), "skills/b/SKILL.md": skill("b"), ".claude/skills/.keep": ""}
    assert "makes the whole folder one skill" in emit(files, {".claude/skills/root": "../.."}).stderr


def test_a_repositorys_own_agent_skill_does_not_hide_what_it_publishes(cli):
    write_tree("p", {".claude/skills/dev/SKILL.md": skill("dev")})
    cli("emit", "--pack", "base", "--out", "p/skills")
    assert "19 skills" in cli("emit", "--pack", "p").stdout


def test_a_whole_folder_of_copies_can_be_excluded(cli):
    write_tree("p", {f"{top}/{name}/SKILL.md": skill(name, top) for top in ("en", "fr") for name in "ab"})
    cli("emit", "--pack", "p", "--exclude", "p/fr", "--out", "out")
    assert read_tree("out") == read_tree("p/en")
