import sys
from pathlib import Path

import pytest

from tests.sources.publishing import repo, sealed
from tests.trees import read_tree, skill, write_tree

__all__ = ["repo", "sealed"]
OPENED = []
sys.addaudithook(lambda event, args: OPENED[-1].append(str(args[0])) if OPENED and event == "open" else None)


@pytest.mark.parametrize("described", [{}, {"pack.yaml": "name: p"}])
def test_a_pick_reads_no_other_skill(cli, described):
    files = {f"skills/{name}/{it}": skill(name) for name in "abc" for it in ("SKILL.md", "more.md")}
    write_tree("p", files | described)
    Path("skillgen.yaml").write_text("packs: [{source: p, skills: [b]}]")
    OPENED.append(opened := [])
    try:
        cli("emit")
    finally:
        OPENED.clear()
    assert {Path(it).parent.name for it in opened if Path(it).parts[:2] == ("p", "skills")} == {"b"}


def test_faults_outside_the_picks_do_not_count(cli, repo):
    write_tree(repo.folder, {"skills/x/SKILL.md.tmpl": ""})
    (repo.folder / "loop").symlink_to("loop")
    repo.publish({"skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": b"\xff", "skills/b/aux.txt": ""})
    assert "warning" not in cli("add", repo.url, "--skill", "a").stderr
    assert (cli("emit").stderr, list(read_tree(".claude/skills"))) == ("", ["a/SKILL.md"])


def test_a_symlink_may_lead_anywhere_in_the_source_and_a_dead_one_is_left_out(cli, repo):
    write_tree(repo.folder, {"skills/a/SKILL.md": skill("a"), "shared/x.txt": "X"})
    (repo.folder / "skills/a/x.txt").symlink_to("../../shared/x.txt")
    (repo.folder / "skills/a/dead").symlink_to("nowhere")
    (repo.folder / "skills/b").mkdir()
    (repo.folder / "skills/b/SKILL.md").symlink_to("nowhere")
    repo.publish({})
    result = cli("emit", "--pack", f"{repo.url}#subdirectory=skills")
    assert result.stderr.count("left out: the symlink leads nowhere") == 2
    assert read_tree(".claude/skills/a") == {"SKILL.md": skill("a").encode(), "x.txt": b"X"}


@pytest.mark.parametrize(
    "name", ["tidy", "skills/x/clean-up", "./skills/x/clean-up/SKILL.md", "skills/x", "clean-up"]
)
def test_a_skill_is_named_by_its_id_its_path_or_its_folder(cli, name):
    write_tree("p", {"skills/x/clean-up/SKILL.md": skill("tidy"), "skills/b/SKILL.md": skill("b")})
    Path("skillgen.yaml").write_text(f"packs: [{{source: p, skills: [{name}]}}]")
    cli("emit")
    assert list(read_tree(".claude/skills")) == ["tidy/SKILL.md"]


def test_a_pick_that_has_gone_is_an_error_and_an_exclusion_is_not(cli):
    write_tree("p", {"alpha/SKILL.md": skill("alpha")})
    Path("skillgen.yaml").write_text("packs:\n- source: p\n  exclude: [gone]\n  rename: {lost: x}")
    assert cli("emit").stderr.count("warning: skillgen.yaml:2: p ") == 2
    Path("skillgen.yaml").write_text("packs:\n- source: p\n  skills: [alpah]")
    assert 'skillgen.yaml:2: p has no skill "alpah"\n  did you mean "alpha"' in cli("emit", code=2).stderr
