import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

import skillgen
from skillgen.loader.drafts import read_skill
from skillgen.model.names import DEVICE_NAMES
from tests.trees import ROOT, read_tree, write_tree

REFERENCE = ROOT / "tests" / "data" / "reference"

TRAPS = [
    "---",
    ": ",
    " #",
    "\n",
    "\r",
    "\t",
    '"',
    "'",
    "\\",
    " ",
    "no",
    "1.10",
    "1e3",
    "~",
    "- ",
    "\x85",
    "\u2028",
    "<<",
]
texts = st.lists(
    st.one_of(st.sampled_from(TRAPS), st.text(st.characters(codec="utf-8"), max_size=4)), max_size=5
).map("".join)
keys = texts.filter(
    lambda key: (
        key not in ("<<", "name", "description", "allowed-tools", "auto-load-triggers", "preloaded-by")
    )
)
values = st.recursive(
    texts, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
)
records = st.builds(
    skillgen.SkillTemplate,
    id=(
        st.from_regex(r"[a-z0-9]{1,6}(-[a-z0-9]{1,4})?", fullmatch=True)
        | st.sampled_from(["no", "1e3", "null", "0o7"])
    ).filter(lambda name: name not in DEVICE_NAMES),
    description=texts.filter(str.strip),
    allowed_tools=st.lists(st.sampled_from(["Read", "Bash(a, b: #c)", "Bash(--- x)", "*", "no"]), max_size=3),
    content=st.text("ab-#{}\n ", max_size=20).map(lambda text: f"x{text}x\n"),
    fields=st.dictionaries(keys, values, max_size=3),
)


@pytest.mark.parametrize(("target", "expected"), [("claude", "v4"), ("agents", "spec")])
def test_the_reference_pack_gives_the_reference_bytes(cli, target, expected):
    cli("emit", "--pack", REFERENCE / "pack", "--target", target, "--out", "out")
    assert read_tree("out") == read_tree(REFERENCE / expected)
    cli("check", "--exact", "--pack", REFERENCE / "pack", "--target", target, "--out", REFERENCE / expected)


@settings(max_examples=300)
@example(
    skillgen.SkillTemplate(id="a", description="d", allowed_tools=[], content="x\n", fields={"<<": []}),
    "claude",
)
@given(records, st.sampled_from(["claude", "agents"]))
def test_any_record_parses_back_from_its_output(tmp_path_factory, record, target):
    data = skillgen.render(record, target)["SKILL.md"].read()
    # Claude Code splits at any "---", so the output must survive that too.
    theirs = yaml.safe_load(data.decode().split("---")[1])
    assert theirs.pop("name") == record.id
    assert theirs.pop("description").split() == record.description.split()
    theirs.pop("allowed-tools", None)
    assert theirs == record.fields
    ours = read_skill(write_tree(tmp_path_factory.mktemp("skill"), {"SKILL.md": data}))
    assert (ours.id, ours.name, ours.fields) == (record.id, record.name, record.fields)
    assert (ours.allowed_tools or (), ours.content) == (
        record.allowed_tools,
        f"\n# {record.name}\n\n{record.content}",
    )
    assert target != "claude" or ours.description == record.description
    assert skillgen.render(ours, target)["SKILL.md"].read() == data


@settings(max_examples=30)
@given(
    st.lists(records, min_size=1, max_size=3, unique_by=lambda record: record.id),
    st.sampled_from(["claude", "agents"]),
)
def test_a_second_emit_changes_nothing(tmp_path_factory, found, target):
    folder = tmp_path_factory.mktemp("run")
    write_tree(folder / "p", {f"{r.id}/SKILL.md": skillgen.render(r)["SKILL.md"].read() for r in found})
    options = {"packs": [folder / "p"], "targets": [target], "out": folder / "out", "project": None}
    assert not skillgen.emit(**options).up_to_date
    before = read_tree(folder, manifest=True)
    assert skillgen.emit(**options).up_to_date
    assert read_tree(folder, manifest=True) == before


def test_a_description_at_the_limit_is_within_it_as_parsed():
    text = skillgen.render(skillgen.SkillTemplate(id="a", description="x" * 1024))["SKILL.md"].read()
    assert len(yaml.safe_load(text.split(b"---")[1])["description"]) == 1024


def test_a_record_refuses_an_invalid_id():
    with pytest.raises(skillgen.SkillgenError, match="not a valid skill id"):
        skillgen.SkillTemplate(id="../a")
