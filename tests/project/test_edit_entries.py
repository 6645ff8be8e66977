import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgen.errors import SkillgenError
from skillgen.model.entry import PackEntry, as_entry
from skillgen.project.config_file import ConfigFile
from skillgen.project.edit_config import (
    with_entry_added,
    with_entry_changed,
    with_item_replaced,
    with_items,
    without_items,
)
from skillgen.yaml.reader import read_yaml
from skillgen.yaml.schema import structure

NAMES = st.sampled_from(["a", "b", "*", "no", "x/y", "翻译", "a: b", "#1", "[c]", "1.10"])
LISTS = st.lists(NAMES, unique=True, max_size=5).map(sorted)
ENTRIES = st.builds(
    PackEntry,
    st.sampled_from(["./p", "github:o/r#subdirectory=s"]),
    LISTS.map(lambda names: names or None),
    LISTS,
    st.dictionaries(NAMES, NAMES, max_size=4),
)
FILES = [
    "packs:\n  - ./p  # kept\n  - base\ntargets: [codex]\n",
    "packs:\r\n- ./p # kept\r\n- base",
    "packs: [./p, base]  # kept\n",
    "packs: ./p # kept",
    "packs: [\n  {\n    source: ./p,  # kept\n  },\n]\n",
    "{packs: [./p]} # kept\n",
    "packs:\n  - {source: ./p}\n  # kept\n  - base\n",
    "packs:\n  - source: ./p\n# kept\nvars: {}\n",
]


def entries(text):
    found = map(as_entry, structure(read_yaml(text, "f"), ConfigFile, "f").entries)
    return [(it.source, it.skills and sorted(it.skills), sorted(it.exclude), it.rename) for it in found]


@given(st.sampled_from(FILES), st.lists(ENTRIES, max_size=3))
def test_any_change_of_an_entry_reads_back_and_keeps_the_rest(text, changes):
    old, others = PackEntry("./p"), entries(text)[1:]
    for new in changes:
        text, old = with_entry_changed(text, 0, old, new, "f"), new
        assert entries(text) == [(new.source, new.skills, new.exclude, new.rename), *others]
        assert "# kept" in text


def test_an_entry_is_written_as_a_block():
    text = with_entry_added("packs:\n  - base\nvars: {}\n", 1, PackEntry("./p", ["a"], [], {"a": "b"}), "f")
    entry = "  - source: ./p\n    skills:\n      - a\n    rename:\n      a: b\n"
    assert text == f"packs:\n  - base\n{entry}vars: {{}}\n"
    assert with_item_replaced(text, "packs", 1, "./q", "f") == text.replace("./p", "./q")
    assert without_items(text, "packs", [1], "f") == "packs:\n  - base\nvars: {}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x: [a, b, c, d]\n", "x: [b, e, f]\n"),
        ("x:\r\n- a # gone\r\n- b # kept\r\n- c\r\n- d", "x:\r\n- b # kept\r\n- e\r\n- f"),
        ("x: [\n  a,\n  b,\n  c,\n  d,\n]\n", "x: [\n  b,\n  e,\n  f,\n]\n"),
        ("x: [\n  a,\n  b,\n  c,\n  d\n]\n", "x: [\n  b,\n  e,\n  f\n]\n"),
    ],
)
def test_several_items_come_and_go_in_the_style_of_their_list(before, after):
    assert without_items(with_items(before, "x", ["e", "f"], "f"), "x", {0, 2, 3}, "f") == after


def test_a_fault_in_an_entry_names_its_line():
    with pytest.raises(SkillgenError, match='f:3: unknown key "skill"\n  did you mean "skills"'):
        entries("packs:\n  - source: p\n    skill: [a]\n")
    with pytest.raises(SkillgenError, match=r'f:2: packs\[0\] has no "source"'):
        entries("packs:\n  - skills: [a]\n")
