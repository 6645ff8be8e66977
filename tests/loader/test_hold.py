"""Once packs are loaded, a build needs none of their files."""

import shutil

import pytest

from skillgen.build import build
from skillgen.errors import Report
from skillgen.load import Inputs, load
from skillgen.loader.graph import PackReference
from skillgen.model.targets import TARGETS
from skillgen.sources.locate import Session
from tests.trees import skill, write_tree

CONFLICT = "<<<<<<< ours\nOne.\n=======\nTwo.\n>>>>>>> theirs\n"
BY_HAND = skill("by-hand").replace("description:", "disable-model-invocation: true\ndescription:")
TWIN = {"twin/SKILL.md": skill("twin"), "twin/same.txt": "Same.\n", "rival/SKILL.md": skill("rival")}
PACKS = {
    "base": {
        "pack.yaml": "name: below\n",
        "data/team.yaml": "lead: Ann\n",
        "data/notes/one.md": "A note.\n",
        "partials/foot.md": "The end.\n",
        "skills/made/SKILL.md.jinja": "---\ndescription: Made.\n---\n{% include 'foot.md' %}\n",
        "skills/made/who.txt.jinja": "{{ data.team.lead }}: {{ files('data/notes/*.md')[0].text }}",
        "skills/by-hand/SKILL.md": BY_HAND,
        "skills/by-hand/agents/openai.yaml": "interface: {display_name: By hand}\n",
        "skills/edited/SKILL.md": skill("edited"),
        "skills/edited/list.txt": "one\ntwo\nthree\nfour, from upstream\n",
        "skills/edited/logo.bin": b"\0old",
        "skills/edited/plain.txt": "Only copied.\n",
        "skills/damaged/SKILL.md": skill("damaged"),
        "skills/damaged/notes.md": f"See ../made/who.txt and ../../shared.md.\n{CONFLICT}",
        "skills/mended/SKILL.md": skill("mended"),
        "skills/mended/notes.md": CONFLICT,
        "shared.md": "Shared.\n",
    },
    "team": {
        "pack.yaml": "name: team\nextends: [../base]\n",
        "overlays/mended/notes.md": "Mended.\n",
        "edits/edited/base/list.txt": "one\ntwo\nthree\nfour\n",
        "edits/edited/mine/list.txt": "one, edited\ntwo\nthree\nfour\n",
        "edits/edited/base/logo.bin": b"\0old",
        "edits/edited/mine/logo.bin": b"\0new",
    },
    "left": TWIN | {"rival/side.txt": "Left.\n"},
    "right": TWIN | {"rival/side.txt": "Right.\n"},
}
FOLDERS = {name: TARGETS[name] for name in ("claude", "codex")}


@pytest.fixture
def loaded(here):
    for name, files in PACKS.items():
        write_tree(f"packs/{name}", files)
    references, report = [PackReference(f"packs/{name}") for name in ("team", "left", "right")], Report()
    found = load(Inputs(references, list(FOLDERS.values())), Session(lambda key: None, report), report)
    assert not report.errors
    return found


def test_a_build_is_the_same_after_its_source_is_deleted(loaded):
    before = list(build(loaded, FOLDERS))
    shutil.rmtree("packs")
    assert list(build(loaded, FOLDERS)) == before

    faults = {it.id: it.faults[0].cause for it in before if it.faults}
    assert faults.keys() == {"damaged", "rival"}
    assert ("conflict markers" in faults["damaged"], "differently" in faults["rival"]) == (True, True)
    files = {it.id: it.built[-1].files for it in before if it.built}
    assert files["made"]["who.txt"].read() == b"Ann: A note.\n"
    assert files["edited"]["list.txt"].read() == b"one, edited\ntwo\nthree\nfour, from upstream\n"
    assert files["edited"]["logo.bin"].read() == b"\0new"
    assert b"By hand" in files["by-hand"]["agents/openai.yaml"].read()


def test_a_resource_that_is_only_copied_is_not_held(loaded):
    files = {it.id: it.built[0].files for it in build(loaded, FOLDERS) if it.built}
    assert files["edited"]["plain.txt"].in_memory is None
    assert files["twin"]["same.txt"].in_memory is None
    assert files["mended"]["notes.md"].in_memory is None
