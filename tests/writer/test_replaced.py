from pathlib import Path

from skillgen.writer.replaced import replaced_versions
from tests.trees import skill, write_tree


def emit_versions(cli, count):
    for number in range(count):
        write_tree("p", {"a/SKILL.md": skill("a", f"Version {number}.\n")})
        cli("emit", "--pack", "p")
    return {file.read() for file in replaced_versions(".claude/skills", ["a/SKILL.md"])["a/SKILL.md"]}


def test_only_what_the_last_runs_replaced_is_kept(cli):
    assert emit_versions(cli, 23) == {skill("a", f"Version {number}.\n").encode() for number in range(2, 22)}


def test_emit_works_where_nothing_can_be_kept(cli):
    (Path.home() / ".local").write_text("not a folder")
    assert emit_versions(cli, 2) == set()
