"""The `evals` format: the plugin, with the authors' tests as cases for `claude plugin eval`."""

import os
import posixpath
from collections import Counter
from collections.abc import Collection
from typing import Any

from attrs import evolve

from skillgen.errors import Report, fault
from skillgen.files.read import is_within
from skillgen.files.tree import Tree
from skillgen.linting.rules import TRIGGER_PLACEHOLDERS
from skillgen.loader.evals import EVALS, Eval, evals_folder, read_evals
from skillgen.model.pack import Pack
from skillgen.model.skill import SkillTemplate
from skillgen.publish.contents import Contents, below, json_file
from skillgen.publish.plugin import plugin, plugin_files
from skillgen.publish.withheld import unignored

_INPUTS = "fixture"
_TASK_TOOLS = ["Skill", "Read", "Glob", "Grep", "Write", "Edit", "Bash"]
"""Claude Code gives a case the last three only if its user passes --allow-tools."""


def eval_files(pack: Pack, report: Report) -> Tree:
    return plugin_files(pack, report) | unignored(pack, evals_folder(pack, report), report)


def evals_plugin(contents: Contents, report: Report) -> Tree:
    """Every skill is in it, so that each competes with its siblings."""
    pack, folder = contents.pack, contents.folder
    if is_within(os.path.realpath(pack.location.folder), os.path.realpath(folder)):
        raise fault(
            folder, None, "this plugin is for tests, and would mix with the pack", "try --out dist/evals"
        )
    theirs = {path: file for path, file in contents.files.items() if path.startswith(f"{EVALS}/")}
    cases: Tree = {}
    ids = {built.skill.id for built in contents.skills}
    names = {built.skill.id: _names_of(built.skill, ids) for built in contents.skills}
    numbers: Counter[str] = Counter()
    for it in read_evals(pack, theirs, report):
        if it.skill_id in ids and it.prompt not in TRIGGER_PLACEHOLDERS:
            kind = {True: "loads", False: "skips", None: "task"}[it.should_trigger]
            name = f"{it.skill_id}-{kind}"
            numbers[name] += 1
            cases |= _case(f"{name}-{numbers[name]}", it, names[it.skill_id])
    cases |= _hand_written_cases(theirs)
    report.raise_errors()
    if not cases:
        fix = f"write queries of your own in {EVALS}/ID/triggers.json, in the pack; placeholders do not count"
        raise fault(pack.location.folder, None, "none of its skills has a test", fix)
    skills = [it._replace(files=_without_answers(it.files)) for it in contents.skills]
    files = {path: file for path, file in contents.files.items() if path not in theirs}
    return plugin(evolve(contents, skills=skills, files=files), report) | cases


def _names_of(skill: SkillTemplate, ids: Collection[str]) -> str:
    """As a pattern. Claude Code loads a skill by its folder's name, and also by a name of its own."""
    head = skill.spelling.head if skill.spelling else None
    if head and head.keeps_name and head.values["name"] not in ids:
        return f"(?:{skill.id}|{head.values['name']})"
    return skill.id


def _without_answers(files: Tree) -> Tree:
    """An agent can read all that a skill's folder holds."""
    return {path: file for path, file in files.items() if not path.startswith(f"{EVALS}/")}


def _hand_written_cases(files: Tree) -> Tree:
    """Those that are in Claude Code's own format, and their mocks."""
    marks = (path for path in files if posixpath.basename(path) in ("case.yaml", "prompt.md"))
    folders = (f"{EVALS}/mocks/", *(f"{posixpath.dirname(path)}/" for path in marks))
    return {path: file for path, file in files.items() if path.startswith(folders)}


def _case(name: str, test: Eval, skill_names: str) -> Tree:
    """Written as JSON, which is YAML too, so that a prompt stays text whatever it holds."""
    is_task = test.should_trigger is None
    prompt = test.prompt
    if test.inputs:
        prompt += f"\n\nThese files are in the {_INPUTS} directory: {', '.join(test.inputs)}"
    case = {
        "schema_version": "1.1",
        "name": name,
        "tags": [test.skill_id, "task" if is_task else "trigger"],
        "execution": {
            "prompt": prompt,
            "max_turns": 30 if is_task else 5,
            "allowed_tools": _TASK_TOOLS if is_task else ["Skill", "Read"],
        },
        "graders": _judges(test) if is_task else [_load_counter(test, skill_names)],
    }
    if test.inputs:
        case["context"] = {"add_dirs": [_INPUTS]}
    return below(f"{EVALS}/{name}", {"case.yaml": json_file(case), **below(_INPUTS, dict(test.inputs))})


def _load_counter(test: Eval, skill_names: str) -> dict[str, Any]:
    # The closing quote keeps `alpha` from matching `alpha-two`.
    pattern = rf'"skill"\s*:\s*"(?:[\w-]+:)?{skill_names}"'
    grader = {"name": "loads", "type": "tool_used", "tool": "Skill", "arm": "both", "input_match": pattern}
    return grader if test.should_trigger else grader | {"name": "does-not-load", "min": 0, "max": 0}


def _judges(test: Eval) -> list[dict[str, Any]]:
    return [
        {"name": f"check-{number}", "type": "llm", "focus": "trace", "criteria": check}
        for number, check in enumerate(test.checks, 1)
    ]
