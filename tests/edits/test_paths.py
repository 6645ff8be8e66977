"""Edits of a page whose paths differ by target."""

from pathlib import Path

import pytest

from tests.trees import read_tree, skill, write_tree

DIR = "${CLAUDE_SKILL_DIR}"
TEXT = "# Go\n\nsh skills/x/a/go.sh one\n\n## More\n\nsh ~/.claude/skills/a/go.sh two\n\n## End\n\nFin.\n"
CLAUDE, CODEX = Path(".claude/skills/a"), Path(".agents/skills/a")
PAGES = pytest.mark.parametrize("name", ["SKILL.md", "more.md"])


def publish(text=TEXT):
    write_tree("p/skills/x/a", {"SKILL.md": skill("a", text), "more.md": text, "go.sh": "", "other.sh": ""})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(autouse=True)
def emitted(cli):
    publish()
    Path("skillgen.yaml").write_text("targets: [claude, codex]\npacks: [./p]")
    cli("emit")


@PAGES
@pytest.mark.parametrize("copy", [CLAUDE, CODEX])
def test_an_edit_beside_a_path_is_stored_once_and_reaches_each_agent_in_its_spelling(cli, name, copy):
    edit(copy / name, "go.sh one", f"go.sh uno\nsh {copy.as_posix()}/other.sh")
    cli("adopt"), cli("check")
    assert Path(f".skillgen/edits/a/base/{name}").read_text().endswith(TEXT)
    assert [it for it in cli("diff", "a").stdout.splitlines() if it.startswith("-sh")] == [
        "-sh skills/x/a/go.sh one"
    ]
    assert "sh .agents/skills/a/go.sh uno\nsh .agents/skills/a/other.sh" in (CODEX / name).read_text()
    assert "go.sh uno" in (CLAUDE / name).read_text()
    assert ".agents" not in (CLAUDE / name).read_text()


@PAGES
def test_both_copies_are_edited_and_upstream_moves_on(cli, name):
    edit(CLAUDE / name, "one", "uno")
    edit(CODEX / name, "two", "dos")
    cli("adopt")
    publish(TEXT.replace("Fin.", "Over."))
    edit(CODEX / name, "dos", "tres")
    cli("adopt"), cli("check")
    for copy in (CLAUDE, CODEX):
        assert all(it in (copy / name).read_text() for it in ("go.sh uno", "go.sh tres", "Over."))


@PAGES
def test_an_edit_is_told_from_upstreams_change_by_the_other_agents_copy(cli, name):
    edit(CODEX / name, "one", "uno")
    publish(TEXT.replace("Fin.", "Over."))
    cli("adopt"), cli("check")
    assert all(it in (CLAUDE / name).read_text() for it in ("go.sh uno", "Over."))


@PAGES
def test_a_conflict_on_such_a_line_is_settled(cli, name):
    edit(CODEX / name, "one", "uno")
    cli("adopt")
    publish(TEXT.replace("go.sh one", "go.sh eins"))
    cli("settle", "a", "--upstream"), cli("check")
    assert "sh .agents/skills/a/go.sh eins" in (CODEX / name).read_text()


@PAGES
@pytest.mark.parametrize("stored", ["_source/tools/go.sh", f"{DIR}/_source/tools/go.sh"])
def test_an_edit_that_0_3_stored_with_an_agents_spelling_still_merges(cli, name, stored):
    publish("# Go\n\nsh ${CLAUDE_PLUGIN_ROOT}/tools/go.sh one\n")
    write_tree("p", {"tools/go.sh": ""})
    base, mine = (f"# Go\n\nsh {stored} {word}\n" for word in ("one", "uno"))
    files = {".base/a/more.md.txt": base, "a/more.md": mine}
    if name == "SKILL.md":
        overlay = f"---\nreplace: [Go]\nbased-on: .base\n---\n{mine}"
        files = {".base/a/SKILL.md.txt": skill("a", base), "a.md": overlay}
    write_tree(".skillgen/overlays", files)
    for command in ("emit", "adopt"):
        cli(command)
        assert "sh .agents/skills/a/_source/tools/go.sh uno" in (CODEX / name).read_text()
    assert not Path(".skillgen/overlays").exists()


def test_an_edit_of_ones_own_skill_leaves_its_paths_as_they_were_typed(cli):
    own = {"SKILL.md": skill("b", f"sh {DIR}/go.sh one\n"), "go.sh": ""}
    write_tree(".skillgen/skills/b", own)
    cli("emit")
    edit(Path(".agents/skills/b/SKILL.md"), "one\n", "uno\n")
    cli("adopt"), cli("check")
    assert read_tree(".skillgen/skills/b")["SKILL.md"].decode() == skill("b", f"sh {DIR}/go.sh uno\n")
