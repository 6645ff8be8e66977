import tracemalloc
from pathlib import Path

import pytest

import skillgen
from tests.trees import read_tree, skill, write_tree

OUT = Path(".claude/skills")
pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("is_writing", [False, True])
def test_a_skill_saved_during_the_run_is_never_written_unchecked(is_writing, past_allowance):
    write_tree("p", {f"{name}/SKILL.md": skill(name) for name in "abc"})

    def save(done, total):
        if (OUT / "a/SKILL.md").exists() == is_writing:
            write_tree("p", {"c/SKILL.md": skill("c").replace("name: c", "name: [")})

    with pytest.raises(skillgen.SkillgenError, match=r"c/SKILL\.md: it changed while skillgen was running"):
        skillgen.emit(packs="p", progress=save)
    assert not (OUT / "c/SKILL.md").exists()
    write_tree("p", {"c/SKILL.md": skill("c") + "Saved again.\n"})
    skillgen.emit(packs="p")
    assert read_tree(OUT) == read_tree("p")


def test_a_small_run_writes_the_files_as_it_first_read_them():
    write_tree("p", {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b"), "b/notes.txt": "first"})
    first, saved = read_tree("p"), {"b/SKILL.md": skill("b", "Saved.\n"), "b/notes.txt": "saved"}
    skillgen.emit(packs="p", progress=lambda *_: write_tree("p", saved))
    assert read_tree(OUT) == first
    assert [(it.action, it.conflict) for it in skillgen.emit(packs="p").changes] == [("update", None)] * 2


def test_what_is_held_in_memory_makes_no_difference_to_the_output(monkeypatch):
    files = {
        "a/SKILL.md": skill("a"),
        "a/crlf.txt": b"one\r\ntwo\r\n",
        "a/empty": b"",
        "a/data.bin": b"\0\r\n",
    }
    write_tree("p", files | {"b/SKILL.md": skill("b", "See [it](../a/crlf.txt).\n"), "b/.env": "KEY=1"})
    trees = []
    for room in (0, 6 * 1024 + 90, 1_000_000):
        monkeypatch.setattr("skillgen.files.allowance.HELD_BYTES", room)
        skillgen.emit(packs="p", out=f"out{room}")
        trees.append(read_tree(f"out{room}", manifest=True))
        assert skillgen.check(packs="p", out="out0", exact=True).up_to_date
    assert trees[0] == trees[1] == trees[2]
    assert trees[0]["a/crlf.txt"] == files["a/crlf.txt"]


def test_memory_does_not_grow_with_the_bytes_of_ready_made_skills(monkeypatch):
    monkeypatch.setattr("skillgen.files.allowance.HELD_BYTES", 500_000)
    write_tree("p", {f"s{n}/SKILL.md": skill(f"s{n}") + "Some words.\n" * 10_000 for n in range(100)})
    skillgen.emit(packs="p", skills="s0")
    skillgen.check(packs="p", skills="s0")
    tracemalloc.start()
    try:
        assert len(skillgen.emit(packs="p").changes) == 99
        assert skillgen.check(packs="p").up_to_date
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_a_rendered_tree_keeps_its_pages_when_the_source_changes():
    write_tree("p", {"a/SKILL.md": skill("a")})
    tree = skillgen.render_tree(packs="p")
    write_tree("p", {"a/SKILL.md": skill("a") + "Later.\n"})
    assert tree["a/SKILL.md"].read() == skill("a").encode()
