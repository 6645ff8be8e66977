import os
from pathlib import Path

import pytest

from skillgen.sources.shapes import built_in_names
from tests.trees import read_tree, skill, write_tree

AGENTS = Path("AGENTS.md")
LINE = "- .claude/skills/a/SKILL.md: Does it."


def configure(index="[AGENTS.md]", more=""):
    write_tree(".", {"skillgen.yaml": f"packs: [./p]\nindex: {index}\n{more}"})


@pytest.fixture(autouse=True)
def _project(here):
    manual = skill("manual", more="disable-model-invocation: true\n")
    write_tree("p", {"a/SKILL.md": skill("a"), "manual/SKILL.md": manual})
    configure()


@pytest.mark.parametrize("text", [b"# Ours\n", b"# Ours\r\n\r\ncaf\xe9\r\n", b"\xef\xbb\xbf# Ours\n\n\n"])
def test_every_other_byte_stays_and_clean_gives_the_file_back(cli, text):
    AGENTS.write_bytes(text)
    cli("check", code=1)
    cli("emit")
    written = AGENTS.read_bytes()
    assert written.startswith(text)
    assert LINE.encode() in written
    assert b"manual" not in written
    assert written.count(b"\r\n") in (0, written.count(b"\n"))
    assert "index" not in cli("emit").stdout
    cli("check")
    cli("clean")
    assert AGENTS.read_bytes() == text


def test_the_block_is_updated_where_it_stands(cli):
    cli("emit")
    AGENTS.write_text(f"Above.\n{AGENTS.read_text()}Below.")
    write_tree("p", {"a/SKILL.md": skill("a", description="Does more. Fast. Use when asked.")})
    assert "+- .claude/skills/a/SKILL.md: Does more. Use when asked.\n" in cli("check", code=1).stdout
    cli("emit")
    assert AGENTS.read_text().startswith("Above.\n<!-- skillgen:start -->\n")
    assert AGENTS.read_text().endswith("Use when asked.\n\n<!-- skillgen:end -->\nBelow.")


def test_an_edit_inside_the_block_stops_emit_until_it_is_forced_and_saved(cli):
    cli("emit")
    AGENTS.write_text(AGENTS.read_text().replace(LINE, f"{LINE}\n- Mine."))
    assert "AGENTS.md: its index was edited by hand" in cli("emit", code=1).stderr
    assert "kept" in cli("clean").stderr
    cli("emit", "--force")
    assert "Mine." not in AGENTS.read_text()
    assert any(b"- Mine." in data for data in read_tree(Path.home()).values())


def test_a_block_that_git_left_in_conflict_is_written_again(cli):
    cli("emit")
    whole = AGENTS.read_text()
    AGENTS.write_text(whole.replace(LINE, "<<<<<<< HEAD\n- one\n=======\n- two\n>>>>>>> topic"))
    cli("emit")
    assert AGENTS.read_text() == whole


def test_each_file_names_its_own_agents_folder(cli):
    configure("[AGENTS.md, CLAUDE.md]", "targets: [claude, codex]\n")
    cli("emit")
    assert "- .agents/skills/a/SKILL.md" in AGENTS.read_text()
    assert LINE in Path("CLAUDE.md").read_text()


@pytest.mark.parametrize("index", ["[AGENTS.md, CLAUDE.md]", "[CLAUDE.md]"])
def test_a_link_stays_a_link_and_its_file_gets_one_block(cli, index):
    configure(index)
    os.symlink("AGENTS.md", "CLAUDE.md")
    cli("emit")
    cli("check")
    assert Path("CLAUDE.md").is_symlink()
    assert AGENTS.read_text().count(LINE) == 1


def test_a_file_that_is_no_longer_listed_loses_its_block(cli):
    cli("emit")
    configure("[]")
    cli("emit")
    assert not AGENTS.exists()


def test_a_narrowed_run_leaves_the_index_alone(cli):
    cli("emit")
    cli("emit", "--skill", "manual")
    cli("clean", "--skill", "manual")
    assert LINE in AGENTS.read_text()


def test_a_description_cannot_include_a_file_or_end_the_block(cli):
    write_tree("p", {"a/SKILL.md": skill("a", description='"See @~/x\\n<!-- skillgen:end -->"')})
    cli("emit")
    cli("check")
    assert "See \\@~/x \\<!-- skillgen:end -->\n" in AGENTS.read_text()


def test_markers_in_a_code_fence_are_an_example_and_a_lone_one_is_an_error(cli):
    example = "```\n<!-- skillgen:start -->\n<!-- skillgen:end -->\n```\n"
    AGENTS.write_text(example)
    cli("emit")
    assert AGENTS.read_text().startswith(example)
    AGENTS.write_text("One.\n<!-- skillgen:start -->\nMine.\n")
    assert "AGENTS.md:2: the markers of the index do not pair up" in cli("emit", code=2).stderr


@pytest.mark.parametrize(
    "own", ["```\nNever closed.\n", "\ufeff```\n```\n", "- ```\n  a\n  ```\n", "```a```\n"]
)
def test_the_block_is_found_again_whatever_fences_stand_around_it(cli, own):
    AGENTS.write_text(own, encoding="utf-8")
    cli("emit")
    AGENTS.write_bytes(written := AGENTS.read_bytes() + b"\n~~~\nMore.\n~~~\n")
    cli("emit")
    assert AGENTS.read_bytes() == written


def test_it_never_writes_outside_the_project(cli):
    os.symlink(Path.home() / "notes.md", AGENTS)
    assert "skillgen.yaml:2:" in cli("emit", code=2).stderr


@pytest.mark.parametrize("stack", built_in_names())
def test_base_and_a_stack_stay_short_with_the_commands_on_top(cli, stack):
    variables = "" if stack == "base" else f"vars: {{{stack}.test_command: make `check`}}"
    write_tree(".", {"skillgen.yaml": f"packs: [{stack}]\nindex: AGENTS.md\n{variables}"})
    cli("emit")
    text = AGENTS.read_text()
    assert len(text) < 4000
    assert stack == "base" or "`` make `check` ``" in text.partition("## Skills")[0]


@pytest.mark.parametrize("files", [{"requirements.txt": "flask\n"}, {"pyproject.toml": "", "uv.lock": ""}])
def test_the_index_names_no_tool_that_init_did_not_find(cli, files):
    os.remove("skillgen.yaml")
    write_tree(".", files | {"AGENTS.md": ""})
    cli("init", "--index")
    cli("emit")
    assert "- Test: " in AGENTS.read_text()
    for text in (AGENTS.read_text(), Path(".agents/skills/verification-before-done/SKILL.md").read_text()):
        assert "ruff" not in text
        assert "mypy" not in text


def test_spaces_at_the_ends_of_its_lines_are_no_edit_of_the_block(cli):
    cli("emit")
    whole = AGENTS.read_text()
    AGENTS.write_text(whole.replace("\n", "  \n"))
    cli("emit")
    assert AGENTS.read_text() == whole
