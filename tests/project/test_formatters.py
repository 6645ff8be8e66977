from pathlib import Path

import pytest

from tests.trees import write_tree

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
