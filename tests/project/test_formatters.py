from pathlib import Path

import pytest

from tests.trees import skill, write_tree

NOTE = b"# skillgen compares these byte for byte."


@pytest.mark.parametrize(
    "files",
    [
        {".prettierrc": "{}"},
        {"package.json": '{"devDependencies": {"prettier": "3"}}'},
        {"prettier.config.mjs": ""},
    ],
)
def test_prettier_is_kept_off_the_generated_folders(cli, files):
    write_tree(".", files)
    assert ".prettierignore" in cli("init", "--target", "claude,codex").stdout
    assert Path(".prettierignore").read_bytes() == NOTE + b"\n.claude/skills/\n.agents/skills/\n.skillgen/\n"


def test_an_ignore_file_keeps_its_lines_and_line_endings(cli):
    write_tree(".", {".prettierignore": b"dist\r\n/.claude/skills"})
    cli("init")
    assert (
        Path(".prettierignore").read_bytes() == b"dist\r\n/.claude/skills\r\n" + NOTE + b"\r\n.skillgen/\r\n"
    )


def test_a_formatter_with_no_ignore_file_gets_advice_and_a_dry_run_writes_nothing(cli, here):
    write_tree(".", {"dprint.json": "{}", ".prettierrc": "{}"})
    assert 'add .claude/skills, .skillgen to "excludes" in dprint.json' in cli("init", "--dry-run").stderr
    assert len(list(here.iterdir())) == 2


def test_add_keeps_a_formatter_off_the_generated_folders(cli, here):
    write_tree(here, {".prettierrc": "{}", "p/a/SKILL.md": skill("a")})
    assert "added the generated folders to .prettierignore" in cli("add", "p", "--target", "codex").stdout
    assert (here / ".prettierignore").read_text().splitlines()[1:] == [".agents/skills/", ".skillgen/"]
    assert ".prettierignore" not in cli("add", "p").stdout


def test_the_refusal_of_many_edited_files_names_the_formatters_ignore_file(cli, here):
    write_tree(here, {".markdownlint.json": "{}", **{f"p/{it}/SKILL.md": skill(it) for it in "abc"}})
    cli("emit", "--pack", "p")
    write_tree(".claude/skills", {"a/SKILL.md": skill("a") + "\n"})
    assert "formatter" not in cli("emit", "--pack", "p", code=1).stderr
    write_tree(".claude/skills", {f"{it}/SKILL.md": skill(it) + "\n" for it in "bc"})
    assert "add .claude/skills to .markdownlintignore" in cli("emit", "--pack", "p", code=1).stderr
