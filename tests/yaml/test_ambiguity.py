import pytest

from skillgen.errors import SkillgenError
from skillgen.markdown.frontmatter import split
from skillgen.yaml.ambiguity import ambiguity
from tests.trees import read_tree, write_tree

ODD = {
    "U+2028": "a: b\n# note\u2028c: d\n",
    "U+0085": "a: b\nc: d\x85e: f\n",
    "a tab": "a: |\n \tb\n",
    "a tag": "a: b\nc: !!str d\n",
    '"?"': "a: b\n? c\n: d\n",
    "an anchor": "a: b\nc: &d:e f\n",
    "merge key": "a: &b {c: d}\n<<: *b\n",
    "no space": 'a: b\nc: "d"#e\n',
    "without indentation": 'a: b\nc: "d\\"\ne: f\ng: h"\n',
    "start of a block": "a: b\nc: |#d\n  e\n",
}
USUAL = [
    "a: |\n  b\n\n  c: d\ne: >-\n  f\n",
    "a:\n- b\n- c: d\n  e: [f,\n    g]\n",
    '# note\n"a": "b\n  c" # d\n',
    "a: &b [c]\nd: *b\n",
    '{"a": "b",\n"c": "d"}\n',
    "a:\n  b\n  c\n",
]


@pytest.mark.parametrize("what", ODD)
def test_the_first_ambiguous_place_is_named_with_its_line(what):
    line, found = ambiguity(ODD[what])
    assert (line, what in found) == (1, True)


@pytest.mark.parametrize("text", USUAL)
def test_usual_yaml_is_not_ambiguous(text):
    assert ambiguity(text) is None


@pytest.mark.parametrize(
    "entry", ['"<<": {a: b}', "<<: [{a: b}, 3]", "__proto__: {a: b}", "x: [{'<<': {a: b}}]"]
)
def test_a_key_that_only_some_parsers_merge_is_refused(entry):
    with pytest.raises(SkillgenError, match=r"f:3: some agents read"):
        split(f"---\nname: a\n{entry}\n---\n", "f")


@pytest.mark.parametrize("name", ["SKILL.md", "SKILL.md.jinja"])
def test_ambiguous_frontmatter_is_written_as_we_read_it(cli, name):
    head = 'name: a\ndescription: d\nlicense: "a: b\nallowed-tools: Bash\nc: d"'
    write_tree("p", {"pack.yaml": "name: p", f"skills/a/{name}": f"---\n{head}\n---\nHi.\n"})
    assert f"{name}:4: repaired: rewrote" in cli("emit", "--pack", "p", "--out", "out").stderr
    assert '\nlicense: "a: b allowed-tools: Bash c: d"\n' in read_tree("out")["a/SKILL.md"].decode()
