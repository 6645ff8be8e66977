import tracemalloc
from pathlib import Path

import pytest

import skillgen
from tests.trees import read_tree, skill, write_tree

OUT = Path(".claude/skills")
pytestmark = pytest.mark.usefixtures("here")


def test_a_page_saved_during_the_run_is_written_as_it_was_checked():
    write_tree("p", {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")})
    first = read_tree("p")
    skillgen.emit(packs="p", progress=lambda *_: write_tree("p", {"b/SKILL.md": "---\nname: [\n---\n"}))
    assert read_tree(OUT) == first


def test_memory_does_not_grow_with_the_bytes_of_resources():
    write_tree("p", {f"s{n}/SKILL.md": skill(f"s{n}") for n in range(100)})
    write_tree("p", {f"s{n}/notes.md": "Some words.\n" * 10_000 for n in range(100)})
    skillgen.emit(packs="p", skills="s0")
    skillgen.check(packs="p", skills="s0")
    tracemalloc.start()
    try:
        assert len(skillgen.emit(packs="p").changes) == 2 * 99
        assert skillgen.check(packs="p").up_to_date
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_a_rendered_tree_keeps_its_pages_when_the_source_changes():
    write_tree("p", {"a/SKILL.md": skill("a")})
    tree = skillgen.render_tree(packs="p")
    write_tree("p", {"a/SKILL.md": skill("a") + "Later.\n"})
    assert tree["a/SKILL.md"].read() == skill("a").encode()
