"""Reads the files in which authors test their skills: trigger lists and `evals.json`.

They go by many names, so each is known by its shape. Only `bundle` and `lint` need them.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import by_folder
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.loader.data_formats import parse_data
from skillgen.loader.pack import bounds_of
from skillgen.loader.resources import read_resources
from skillgen.model.pack import Pack

EVALS = "evals"
_CHECKS = ("expectations", "assertions")


class Eval(NamedTuple):
    """One prompt, and what should come of it."""

    skill_id: str
    path: str
    number: int
    """Of its entry in that file, from 1."""
    prompt: str
    should_trigger: bool | None
    """None for a task, whose result is judged by `checks`."""
    checks: Sequence[str] = ()
    inputs: Mapping[str, File] = {}


class _Files:
    """Those among which a test names its inputs."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def at(self) -> dict[str, list[str]]:
        """By path: that file, or all that are below that folder."""
        return by_folder((path, path) for path in sorted(self.tree))


def evals_folder(pack: Pack, report: Report) -> Tree:
    """The files of the pack's own `evals/`, by their paths in the pack, less the results of earlier runs."""
    folder, source = pack.location.folder, pack.location.source
    entries = [it for it in source.entries(folder) if it.name == EVALS and source.kind(it.path) == "folder"]
    found = read_resources(folder, entries, bounds_of(pack), report)
    return {path: file for path, file in found.items() if not path.startswith(f"{EVALS}/results/")}


def read_evals(pack: Pack, folder: Tree, report: Report) -> list[Eval]:
    """Those in each skill's own `evals/`, and in `folder`, which is the pack's `evals_folder`."""
    evals: list[Eval] = []
    for draft in pack.skills:
        around = _Files(draft.resources)
        for name in draft.resources:
            if posixpath.dirname(name) == EVALS:
                evals += _in_file(name, around, draft.id, report)
    around = _Files(folder)
    for name in folder:
        if name.count("/") <= 2:
            evals += _in_file(name, around, posixpath.dirname(name)[len(EVALS) + 1 :], report)
    return evals


def _in_file(name: str, around: _Files, skill_id: str, report: Report) -> list[Eval]:
    """A file of another shape, such as an input, gives none. With no `skill_id`, the file must name one."""
    path, evals = around.tree[name].stored_at or name, []
    if not name.lower().endswith(".json") or around.tree[name].size > TEXT_BYTES:
        return []
    data = around.tree[name].read()
    if not re.search(rb"should_trigger|expected_output|expectations|assertions|skill_name", data):
        return []
    with report.collecting():
        entries = values = parse_data(data, path)
        if isinstance(values, dict):
            skill_id = skill_id or str(values.get("skill_name", ""))
            entries = [entry for it in values.values() if _holds_prompts(it) for entry in it]
        if not _holds_prompts(entries):
            return []
        if not skill_id:
            raise fault(
                path, None, "it names no skill", f"move it to {EVALS}/ID/, for the skill that it tests"
            )
        for number, entry in enumerate(entries, 1):
            with report.collecting():
                evals.append(_from_entry(entry, Eval(skill_id, path, number, "", None), name, around))
    return evals


def _holds_prompts(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(it, dict) and it.keys() & {"query", "prompt", "should_trigger"} for it in value
    )


def _from_entry(entry: Any, place: Eval, name: str, around: _Files) -> Eval:
    def refusal(cause: str, fix: str) -> SkillgenError:
        return fault(place.path, None, f"entry {place.number} {cause}", fix)

    prompt = entry.get("query", entry.get("prompt")) if isinstance(entry, dict) else None
    if not (isinstance(prompt, str) and prompt.strip()):
        raise refusal("has no prompt", 'write it as {"query": "...", "should_trigger": true}')
    if "should_trigger" in entry:
        if not isinstance(entry["should_trigger"], bool):
            raise refusal('has a "should_trigger" that is not true or false', "write it without quotes")
        return place._replace(prompt=prompt, should_trigger=entry["should_trigger"])
    listed = [it for key in _CHECKS for it in _as_list(entry.get(key))] or [entry.get("expected_output")]
    checks: list[Any] = [it.get("text") if isinstance(it, dict) else it for it in listed]
    if not all(isinstance(it, str) and it.strip() for it in checks):
        raise refusal("does not say what is expected", 'give it "should_trigger", or "expectations" as text')
    inputs: Tree = {}
    for typed in map(str, _as_list(entry.get("files"))):
        if not (found := _files_at(typed, name, around)):
            raise refusal(
                f'names the file "{typed}", which is not there', f"put it in {EVALS}/, beside this one"
            )
        inputs |= found
    return place._replace(prompt=prompt, checks=checks, inputs=inputs)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _files_at(typed: str, name: str, around: _Files) -> Tree:
    """A file or a folder, by a path from the folder that holds `evals/`, or from the file that names it."""
    typed = posixpath.normpath(typed.replace("\\", "/"))
    for start in ("", posixpath.dirname(name) + "/"):
        paths = around.at.get(start + typed, ())
        if found := {it.removeprefix(start): around.tree[it] for it in paths if it != name}:
            return found
    return {}
