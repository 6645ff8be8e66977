from pathlib import Path

import pytest

import skillgen
from skillgen.errors import Report
from skillgen.limits import MIB
from skillgen.loader.resources import Bounds, read_folder, resource_conflicts
from tests.trees import read_tree, skill, write_tree

CONFLICT = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n"
PACK = {
    "pack.yaml": "name: p\n",
    "skills/a/SKILL.md": skill("a"),
    "skills/a/__init__.py": "",
    "skills/b/SKILL.md.jinja": "---\ndescription: B.\n---\n{% include 'part.md' %}\n",
    "partials/part.md": "Part.\n",
    "partials/.gitkeep": "",
    "overlays/a.md": "## Ours\n\nMine.\n",
}
MUST_SAY_SOMETHING = [
    "pack.yaml",
    "skills/a/SKILL.md",
    "skills/b/SKILL.md.jinja",
    "overlays/a.md",
    "partials/part.md",
]


@pytest.fixture
def refused(cli):
    """Damages one file of an emitted pack, and asserts that each command names it and nothing changes."""
    write_tree("p", PACK)
    cli("emit", "--pack", "p")
    assert not skillgen.lint("p").errors
    before = read_tree(".claude")

    def run(name, content, line, cause):
        write_tree("p", {name: content})
        for command in ("emit", "check"):
            assert f"{Path('p', name)}:{line}: {cause}" in cli(command, "--pack", "p", code=2).stderr
        assert [(it.path, it.line) for it in skillgen.lint("p").errors] == [(str(Path("p", name)), line)]
        assert read_tree(".claude") == before

    return run


@pytest.mark.parametrize("content", [b"", b" \r\n\n", b"\xef\xbb\xbf", bytes(300)])
@pytest.mark.parametrize("name", MUST_SAY_SOMETHING)
def test_an_emptied_file_is_refused(refused, name, content):
    refused(name, content, 1, "the file is empty")


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("pack.yaml", f"extends: [\n{CONFLICT}]\n", 2),
        ("skills/a/SKILL.md", skill("a", CONFLICT).replace("\n", "\r\n"), 6),
        ("skills/a/SKILL.md", skill("a", more=CONFLICT), 4),
        ("skills/b/SKILL.md.jinja", f"{{% if false %}}\n{CONFLICT}{{% endif %}}\n", 2),
        ("skills/b/notes.md.jinja", f"{{% if false %}}\n{CONFLICT}{{% endif %}}\n", 2),
        ("overlays/a.md", f"## Ours\n\n{CONFLICT}", 3),
        ("overlays/a/notes.md", CONFLICT, 1),
        ("partials/part.md", CONFLICT, 1),
        ("skills/a/run.py", f"import os\n{CONFLICT}", 2),
    ],
)
def test_conflict_markers_are_refused(refused, name, content, line):
    refused(name, content, line, "git conflict markers")


def test_a_damaged_skill_keeps_its_name_and_blocks_nothing_unless_selected(cli):
    write_tree("p", {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("named", CONFLICT), "c/SKILL.md": ""})
    cli("emit", "--pack", "p", "--exclude", "named", "--exclude", "c")
    assert list(read_tree(".claude/skills")) == ["a/SKILL.md"]


def test_an_overlay_can_replace_a_conflicted_resource_of_another_pack(cli):
    write_tree(
        ".", {"p/a/SKILL.md": skill("a"), "p/a/run.py": CONFLICT, ".skillgen/overlays/a/run.py": "one\n"}
    )
    cli("emit", "--pack", "p")
    assert Path(".claude/skills/a/run.py").read_text() == "one\n"


def test_a_damaged_partial_that_nothing_includes_fails_only_lint(cli):
    write_tree("p", {**PACK, "partials/unused.md": ""})
    cli("emit", "--pack", "p")
    assert [it.path for it in skillgen.lint("p").errors] == [str(Path("p/partials/unused.md"))]


def test_test_data_patches_and_binary_files_may_hold_markers(here):
    files = {
        "tests/merge.txt": CONFLICT,
        "fix.patch": CONFLICT,
        "image.png": b"\0\n" + CONFLICT.encode(),
        "guide.md": f"```\n{CONFLICT}```\n",
        "long.txt": "x" * (MIB - 4) + f"\n{CONFLICT}",
        "run.py": CONFLICT,
    }
    write_tree(".", files)
    found = resource_conflicts(read_folder(".", Bounds(str(here)), Report()))
    assert [(Path(problem.path).name, problem.line) for problem in found] == [("long.txt", 2), ("run.py", 1)]
