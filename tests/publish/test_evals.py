import json
import re
from pathlib import Path

import pytest

import skillgen
from skillgen.sources.shapes import BUILT_IN, built_in_names
from tests.trees import read_tree, skill, write_tree

pytestmark = pytest.mark.usefixtures("here")
YES, NO = {"query": "Ship it.", "should_trigger": True}, {"query": "Sink it.", "should_trigger": False}
PACK = {
    "pack.yaml": "name: p\n",
    "skills/a/SKILL.md": skill("a"),
    "skills/a-b/SKILL.md": skill("a-b", description="Other."),
}


def cases(files, **options):
    texts = {path: it if isinstance(it, str) else json.dumps(it) for path, it in files.items()}
    skillgen.bundle(write_tree("p", PACK | texts), format="evals", out="dist", **options)
    return {
        it.parent.name: json.loads(it.read_text()) for it in sorted(Path("dist/evals").glob("*/case.yaml"))
    }


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("evals/a/triggers.json", [YES, NO]),
        ("skills/a/evals/eval_queries.json", [{"id": 1, "prompt": "Ship it.", "should_trigger": True}, NO]),
        ("evals/all.json", {"skill_name": "a", "queries": [YES, NO]}),
        ("evals/a/T.JSON", "\ufeff" + json.dumps([YES, NO], indent=1).replace("\n", "\r\n")),
    ],
)
def test_a_trigger_list_is_known_by_its_shape(path, text):
    found = cases({path: text, "evals/a/input.json": [{"query": "not a test"}]})
    assert {name: it["execution"]["prompt"] for name, it in found.items()} == {
        "a-loads-1": "Ship it.",
        "a-skips-1": "Sink it.",
    }
    pattern = found["a-loads-1"]["graders"][0]["input_match"]
    assert [bool(re.search(pattern, f'{{"skill": "{it}"}}')) for it in ("a", "p:a", "p:a-b")] == [
        True,
        True,
        False,
    ]
    assert sorted(read_tree("dist/skills")) == ["a-b/SKILL.md", "a/SKILL.md"]


@pytest.mark.parametrize(
    ("more", "checks"),
    [
        ({"expectations": ["One.", "Two."]}, ["One.", "Two."]),
        ({"assertions": ["One.", {"text": "Two."}]}, ["One.", "Two."]),
        ({}, ["A report."]),
    ],
)
def test_a_task_gets_its_inputs_and_a_judge_for_each_check(more, checks):
    task = {"id": "x", "prompt": "Sum it.", "expected_output": "A report.", "files": ["evals"], **more}
    found = cases({"skills/a/evals/evals.json": [task], "skills/a/evals/in.csv": "1,2\n"})
    assert [it["criteria"] for it in found["a-task-1"]["graders"]] == checks
    assert read_tree("dist/evals/a-task-1/fixture") == {"evals/in.csv": b"1,2\n"}


def test_cases_in_claudes_own_format_are_kept_and_old_results_are_not():
    cases(
        {
            "evals/mine/prompt.md": "Go.\n",
            "evals/mine/graders/g.md": "G.\n",
            "evals/results/1/prompt.md": "Old.\n",
        }
    )
    assert sorted(read_tree("dist/evals")) == ["mine/graders/g.md", "mine/prompt.md"]


def test_a_skill_that_is_left_out_takes_its_cases_along():
    assert list(cases({"evals/a/t.json": [YES], "evals/a-b/t.json": [YES]}, exclude="a")) == ["a-b-loads-1"]


def test_with_no_test_or_in_the_packs_own_folder_nothing_is_written(cli):
    write_tree("p", PACK)
    assert (
        "none of its skills has a test"
        in cli("bundle", "p", "--format", "evals", "--out", "d", code=2).stderr
    )
    assert "would mix" in cli("bundle", "p", "--format", "evals", "--out", ".", code=2).stderr
    assert sorted(read_tree(".", manifest=True)) == sorted(f"p/{it}" for it in PACK)


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("a/t.json", '[{"query": "A", "should_trigger": true},\n]', "not valid JSON"),
        ("a/t.json", [NO, {"query": "A", "should_trigger": "false"}], 'entry 2 has a "should_trigger"'),
        ("a/t.json", [NO, {"should_trigger": True}], "entry 2 has no prompt"),
        ("a/t.json", [YES, NO, YES | {"should_trigger": False}], "entry 3 contradicts entry 1"),
        ("a/t.json", [YES], "one that always loads would pass"),
        ("aa/t.json", [YES, NO], '"aa", which is no skill here'),
        (
            "a/t.json",
            [{"prompt": "A", "expected_output": "B", "files": ["../../pack.yaml"]}],
            "which is not there",
        ),
    ],
)
def test_lint_finds_a_test_that_cannot_work(path, text, words):
    write_tree("p", PACK | {f"evals/{path}": text if isinstance(text, str) else json.dumps(text)})
    (finding,) = skillgen.lint("p").findings
    assert (finding.rule, finding.path) == ("bad-eval", f"p/evals/{path}")
    assert words in finding.message


def test_a_new_skills_list_costs_nothing_until_it_is_written():
    write_tree("p", PACK)
    skillgen.new_skill("c", pack="p")
    assert "p/evals/c/triggers.json" in [
        it.path for it in skillgen.lint("p").findings if it.rule == "placeholder"
    ]
    assert list(cases({"evals/a/t.json": [NO]})) == ["a-skips-1"]


@pytest.mark.parametrize("pack", built_in_names())
def test_every_built_in_skill_has_prompts_and_near_misses(pack):
    skillgen.bundle(pack, format="evals", out="dist")
    ids = [it.name for it in Path(BUILT_IN, pack, "skills").iterdir()]
    assert all(Path(f"dist/evals/{it}-{kind}-2").is_dir() for it in ids for kind in ("loads", "skips"))


def test_every_list_of_prompts_in_a_file_counts():
    assert list(cases({"evals/a/t.json": {"hits": [YES], "misses": [NO]}})) == ["a-loads-1", "a-skips-1"]


def test_a_load_counts_under_the_folders_name_and_under_the_skills_own():
    files = {"pack.yaml": "name: p\nlayout: verbatim\n", "skills/c/SKILL.md.jinja": skill("own")}
    pattern = cases(files | {"evals/c/t.json": [YES]})["c-loads-1"]["graders"][0]["input_match"]
    names = ("p:c", "p:own", "p:own-too", "p:a")
    assert [it for it in names if re.search(pattern, f'{{"skill": "{it}"}}')] == ["p:c", "p:own"]


def test_an_input_folder_brings_none_of_its_neighbours():
    task = {"prompt": "Sum it.", "expected_output": "A sum.", "files": ["in"]}
    inputs = {f"evals/a/{it}": "1\n" for it in ("in-a", "in.txt", "in/x", "in/y/z", "in0", "ins/x")}
    cases({"evals/a/evals.json": [task]} | inputs)
    assert sorted(read_tree("dist/evals/a-task-1/fixture")) == ["in/x", "in/y/z"]
