"""The output folders of a project: the fewest that cover its targets, and those that it has left."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillgen.errors import fault
from skillgen.files.read import exists, is_within, read_text
from skillgen.files.tree import File
from skillgen.manifest import MANIFEST, PENDING, files_of, read_records
from skillgen.model.entry import USUAL_REACH, Reach
from skillgen.model.targets import (
    FORMER_HOMES,
    TARGETS,
    Target,
    choose_targets,
    may_be_an_agent,
    target_named,
)
from skillgen.project.config import Project
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import look_at, plan_edits

PLACES_FILE = ".skillgen-places"
"""The agents' usual places need no record, so most projects have no such file."""
INDEX = "index"
USUAL_INDEX_FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
)
_HEADER = "# Written by skillgen, to clean up what leaves skillgen.yaml. Commit it.\n"


def output_folders(targets: Sequence[Target], project: Project, out: str | None) -> dict[str, Target]:
    """Each folder, with the target that stands for all the chosen agents that read it."""
    if out is not None:
        if not out:
            raise fault(None, None, "--out is empty", 'give a folder; the current one is "."')
        if len({target.folder for target in targets}) > 1:
            names = ", ".join(target.name for target in targets)
            raise fault(None, None, f"--out takes one target, not {names}", "choose one with --target")
        return {_checked(os.path.normpath(os.path.expanduser(out))): _standing_for(targets)}
    by_real_path: dict[str, dict[Target, str]] = {}
    for target in targets:
        if not (folder := _folder_of(target, project)):
            raise fault(
                None, None, f"no user folder is known for the {target.name} target", "give one with --out"
            )
        real = os.path.realpath(_checked(folder))
        if _is_bundled(folder):
            cause = f"`skillgen bundle` publishes this folder, so it cannot be the {target.name} target's too"
            raise fault(folder, None, cause, "choose another target, or give it an `out`")
        if target.within and not is_within(real, os.path.realpath(project.root)):
            raise fault(folder, None, "a link leads this folder out of the project", "take the link away")
        by_real_path.setdefault(real, {})[target] = folder
    # An agent that another's folder serves still reads its own, if that is written too.
    for served in (target_named(name)._replace(within=it.within) for it in targets for name in it.also_for):
        folder = _folder_of(served, project)
        if folder and (readers := by_real_path.get(os.path.realpath(folder))):
            readers[served] = folder
    folders = {}
    for readers in by_real_path.values():
        folder = readers[max(readers, key=_strictness)]
        folders[folder] = _as_seen(_standing_for(list(readers)), folder, project)
    return folders


def reached_folders(project: Project, names: Sequence[str], out: str | None) -> dict[str, Target]:
    """As `output_folders`, for the project's targets or those named, and for each entry that has its own."""
    usual = project.targets(names)
    if not (reaches := project.reaches()):
        return output_folders(usual, project, out)
    readers: dict[Reach, list[Target]] = {USUAL_REACH: usual}
    for reach in reaches:
        own = [it for name in reach.targets for it in project.targets([name])]
        # A run that chooses its folders writes no others, and must know all that belongs in those.
        kept = [it.name for it in own if not (names or out) or it.folder in {it.folder for it in usual}]
        targets = usual if not own else project.targets(kept) if kept else []
        readers[reach] = [it._replace(within="" if out else reach.folder) for it in targets]
    folders = output_folders([it for targets in readers.values() for it in targets], project, out)
    served: dict[str, set[Reach]] = {}
    for reach, targets in readers.items():
        for folder in output_folders(targets, project, out) if targets else ():
            served.setdefault(os.path.realpath(folder), set()).add(reach)
    return {
        folder: target._replace(serves=frozenset(served.get(os.path.realpath(folder), ())))
        for folder, target in folders.items()
    }


def possible_folders(project: Project) -> dict[str, Target]:
    """Every folder that some target would have the project write to."""
    found: dict[str, Target] = {}
    for target in TARGETS.values():
        if folder := _folder_of(target, project):
            found.setdefault(folder, target)
    return found


def abandoned_folders(project: Project, in_use: Iterable[str]) -> dict[str, Target]:
    """Folders of the project that hold our files, though none of its targets uses them any more."""
    real_root, home = os.path.realpath(project.root), os.path.realpath(os.path.expanduser("~"))
    if real_root == home and not project.is_personal:
        return {}
    found, seen = {}, {os.path.realpath(folder) for folder in in_use}
    for folder, target in _former_folders(project):
        if any(os.path.exists(os.path.join(folder, name)) for name in (MANIFEST, PENDING)):
            real = os.path.realpath(folder)
            # A folder that is a link to somewhere else may be another project's.
            is_ours = is_within(real, home if project.is_personal else real_root)
            is_taken = real in seen or _is_bundled(folder) or project.inner_project(os.path.dirname(real))
            if is_ours and not is_taken:
                seen.add(real)
                found[folder] = _as_seen(target, folder, project)
    return found


def _is_bundled(folder: str) -> bool:
    """A plugin's skills/ has a manifest as an output folder does, and one agent's folder has that name."""
    above, name = os.path.split(os.path.normpath(folder))
    return f"{name}/{MANIFEST}" in dict(files_of(read_records(above).records))


def _former_folders(project: Project) -> Iterator[tuple[str, Target]]:
    """Those that `skillgen.yaml` gave to a target, and the agents' own."""
    for place in sorted(read_places(project)):
        if may_be_an_agent(place.kind):
            (target,) = choose_targets([place.kind], folders={place.kind: place.path})
            if folder := _folder_of(target, project):
                yield folder, target
    for name, home in FORMER_HOMES.items() if project.is_personal else ():
        yield os.path.normpath(os.path.expanduser(home)), TARGETS[name]
    for folder, target in possible_folders(project).items():
        # A folder such as data/skills was more likely filled with --out than for its agent.
        if project.is_personal or target.folder.startswith(".") or target.spec_fields_only:
            yield folder, target


def _standing_for(readers: Sequence[Target]) -> Target:
    """The reader with the strictest layout, since the others can read that too."""
    chosen = max(readers, key=_strictness)
    names = dict.fromkeys(name for reader in readers for name in (reader.name, *reader.also_for))
    return chosen._replace(also_for=tuple(name for name in names if name != chosen.name))


def _as_seen(target: Target, folder: str, project: Project) -> Target:
    """A user's folder is spelled from `~` where it can be, so that no skill holds the user's name."""
    if not project.is_personal:
        return target
    folder, home = os.path.abspath(folder), os.path.abspath(os.path.expanduser("~"))
    if is_within(folder, home):
        folder = os.path.join("~", os.path.relpath(folder, home))
    return target._replace(folder=folder.replace(os.sep, "/"))


def _strictness(target: Target) -> tuple[bool, ...]:
    return target.spec_fields_only, target.layout == "spec", not target.survives_long_description


def _checked(folder: str) -> str:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise fault(folder, None, "the output folder is a file", "move it away, or write somewhere else")
    return folder


def user_folder(target: Target) -> str | None:
    if not target.home:
        return None
    folder = re.sub(r"\$\{(\w+):-(.*?)\}", lambda it: os.environ.get(it[1], "").strip() or it[2], target.home)
    return os.path.normpath(os.path.expanduser(folder))


def _folder_of(target: Target, project: Project) -> str | None:
    if project.is_personal:
        return user_folder(target)
    return os.path.join(project.root, os.path.expanduser(target.path))


class Place(NamedTuple):
    kind: str
    """A target's name, or INDEX."""
    path: str
    """As `skillgen.yaml` gives it."""


def read_places(project: Project) -> set[Place]:
    """Any other line is no place, so both sides of a git conflict are read."""
    if not (project.config and exists(path := os.path.join(project.root, PLACES_FILE))):
        return set()
    lines = (line.strip().partition(": ") for line in read_text(path).split("\n"))
    return {Place(kind, name) for kind, _, name in lines if name and name.isprintable() and " " not in kind}


def places_named_by(project: Project) -> set[Place]:
    places = {Place(INDEX, name) for name, _ in project.listed("index") if name not in USUAL_INDEX_FILES}
    targets = project.all_targets()
    return places | {Place(it.name, it.path) for it in targets if it.path != target_named(it.name).folder}


def plan_places(project: Project, places: set[Place]) -> Plan:
    seen = look_at(project.root, [PLACES_FILE])
    lines = [f"{place.kind}: {place.path}\n" for place in sorted(places)]
    file = File("".join([_HEADER, *lines]).encode()) if lines else None
    return plan_edits(project.root, {} if places == read_places(project) else {PLACES_FILE: file}, seen)
