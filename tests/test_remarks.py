"""A standing remark is said when its skill arrives or changes, and again by `lint`."""

import shlex
import subprocess
from pathlib import Path

import pytest

from tests.sources.publishing import repo, sealed
from tests.trees import skill, write_tree

__all__ = ["repo", "sealed"]
OTHER = {"skills/other/SKILL.md": skill("other")}


@pytest.mark.parametrize(
    ("files", "remark"),
    [
        ({"skills/a/SKILL.md": skill("a", description="Use: often.")}, "repaired"),
        ({"skills/a/SKILL.md": skill("a", more="paths: '*.py'\n")}, '"paths" is ignored by codex'),
        ({"skills/a/.env": "KEY=1"}, "left out"),
        ({"skills/a/styles/b/SKILL.md": skill("b")}, "Codex will list"),
        ({"skills/a/lib/x.txt": "x"}, "git ignores generated files"),
    ],
)
def test_a_remark_follows_the_changes_of_its_skill(cli, repo, files, remark):
    subprocess.run(["git", "init", "-q"], check=True)
    write_tree(".", {".gitignore": "lib/\n"})
    files = {"skills/a/SKILL.md": skill("a"), **files}
    repo.publish(files | OTHER)
    assert remark in cli("add", repo.url, "--target", "codex").stderr
    assert cli("emit").stderr == cli("check").stderr == ""
    assert remark in cli("lint", ".").stdout
    repo.publish({"skills/other/SKILL.md": skill("other", "New.\n")})
    assert remark not in cli("update").stderr
    repo.publish({"skills/a/SKILL.md": files["skills/a/SKILL.md"] + "More.\n"})
    assert remark in cli("update").stderr


def test_the_first_emit_of_a_pack_says_all_and_the_next_nothing(cli):
    long = {f"skills/s{n}/SKILL.md": skill(f"s{n}", description="Long. " * 160) for n in range(9)}
    long["skills/longer/SKILL.md"] = skill("longer", description="Long. " * 200)
    write_tree("p", long | {"tests/x/SKILL.md": skill("x")})
    said = cli("emit", "--pack", "p").stderr
    assert "the skill listing has" in said
    assert "over the limit of 1,024" in said
    assert "left out: 1 among tests" in said
    assert cli("emit", "--pack", "p").stderr == ""


def test_a_remark_on_many_skills_names_only_those_that_change(cli):
    for name in ("first", "second"):
        write_tree("p", {f"{name}/SKILL.md": skill(name, more="agent: Plan\n")})
        assert f"does not limit {name} there" in cli("emit", "--pack", "p", "--target", "codex").stderr


def test_a_file_of_your_own_that_is_left_out_is_named_every_time(cli):
    write_tree("p", {"a/SKILL.md": skill("a")})
    cli("emit", "--pack", "p")
    write_tree("p", {"a/.env": "KEY=1"})
    assert "left out" in cli("emit", "--pack", "p").stderr


def test_output_that_git_ignores_as_a_whole_needs_no_word(cli):
    subprocess.run(["git", "init", "-q"], check=True)
    write_tree(".", {".gitignore": ".claude/\n", "p/a/SKILL.md": skill("a"), "p/a/notes.md": "x"})
    assert cli("emit", "--pack", "p").stderr == ""


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("Run `/other` first.", True),
        ("Use kit:other, then stop.", True),
        ("Type /kit:other.", True),
        ("See docs/other, /other/x, /other.md, /others and https://example.com/other.", False),
        ('Call GET /other, as [here](/other) and in href="/other".', False),
        ("Run `npm run test:other`.", False),
    ],
)
def test_a_sibling_that_is_called_for_is_named_with_its_command(cli, text, calls):
    files = {"skills/a/SKILL.md": skill("a", text), ".claude-plugin/plugin.json": '{"name": "kit"}'}
    said = cli("add", write_tree("../p", files | OTHER), "--skill", "a").stderr
    assert ("run `skillgen add ../p --skill other`" in said) == calls
    cli("add", "../p", "--skill", "other")
    assert "calls for" not in cli("lint", ".").stdout
    assert Path(".claude/skills/other").is_dir()


def test_an_agent_that_joins_a_folder_hears_of_the_skills_there(cli):
    write_tree("../p", {"a/SKILL.md": skill("a", more="disable-model-invocation: true\n")})
    assert cli("add", "../p", "--target", "codex").stderr == ""
    assert "ignored by gemini" in cli("add", "../p", "--target", "gemini").stderr


def test_a_look_at_one_skill_says_only_the_remarks_on_that_one(cli, repo):
    repo.publish({"skills/a/SKILL.md": skill("a", description="Use: often.")} | OTHER)
    assert "repaired" in cli("add", repo.url).stderr
    assert cli("show", "other").stderr == cli("explain", "other").stderr == cli("diff").stderr == ""
    assert "repaired" in cli("show", "a").stderr


def test_lint_gives_its_advice_once_for_all_agents_folders(cli, repo):
    repo.publish({"skills/a/SKILL.md": skill("a", "See [the guide](guide.md).\n")})
    cli("add", repo.url, "--target", "claude,codex")
    assert cli("lint", ".").stdout.count("[broken-link]") == 1


def test_advice_on_personal_skills_acts_on_them_and_not_on_the_current_folder(cli, repo):
    repo.publish({"skills/a/SKILL.md": skill("a", "Then run /other.\n")} | OTHER)
    said = cli("add", "--global", repo.url, "--skill", "a").stderr
    added = cli(*shlex.split(said.split("`")[1])[1:]).stdout
    assert "2 skills" in added
    assert not Path("skillgen.yaml").exists()
