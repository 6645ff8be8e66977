"""Finds projects, their agents' folders, and every skill that an agent could find in those."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillgen.errors import ConflictError, Report, fault
from skillgen.files.read import JUNK, entries_of, is_within
from skillgen.files.source import DISK
from skillgen.files.tree import Tree
from skillgen.manifest import MANIFEST, read_manifest
from skillgen.model.pack import CONFIG_FILE, PACK_FILE, PROJECT_PACK
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import TARGETS
from skillgen.project.config import Project, folders_above, pack_at
from skillgen.project.folders import possible_folders
from skillgen.run import Run
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.trust.policy import denied_unmanaged

_NOT_SEARCHED = JUNK | {PROJECT_PACK, SOURCE_FOLDER}
_SIGNS_OF_A_PROJECT = (CONFIG_FILE, PROJECT_PACK, PACK_FILE, SOURCE_FOLDER)
_USUAL = tuple(f"/{it.folder}" for it in TARGETS.values() if it.folder.startswith("."))


class Contents(NamedTuple):
    """Of one agent's folder."""

    skills: dict[str, Tree]
    """By their paths in it."""
    others: Tree
    """The files that belong to no skill."""


def find_projects(top: str, report: Report) -> dict[str, list[str]]:
    """Each project at or below `top`, with the agents' folders in it.

    Skills outside any project count for their repository, or else for the folder that holds them.
    """
    if not os.path.isdir(top):
        raise fault(top, None, "no such folder", "give a project's folder, or a folder of clones")
    found: dict[str, list[str]] = {}
    above = next(filter(is_project, folders_above(top)), None)
    above = None if above in (None, os.path.abspath(top)) else os.path.relpath(str(above))
    waiting = [(top, above)]
    while waiting:
        folder, root = waiting.pop()
        with report.collecting():
            entries = entries_of(folder)
            names = {entry.name for entry in entries}
            if not names.isdisjoint(_SIGNS_OF_A_PROJECT) and is_project(folder):
                found.setdefault(root := folder, [])
            elif ".git" in names:
                root = folder
            elif "pyvenv.cfg" in names:
                continue
            for entry in (it for it in entries if it.name not in _NOT_SEARCHED):
                path = os.path.normpath(entry.path)
                if _is_agents_folder(path):
                    holder = root or os.path.normpath(os.path.join(folder, os.pardir))
                    found.setdefault(holder, []).append(path)
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append((path, root))
                elif entry.is_symlink() and os.path.isdir(path):
                    if entry.name.startswith(".") and os.path.lexists(inner := os.path.join(path, "skills")):
                        found.setdefault(root or folder, []).append(inner)
                    elif folder == top and root is None:
                        # A folder of clones may hold links to them.
                        waiting.append((path, None))
    # A part of a project can be judged only with the whole.
    return find_projects(above, report) if above and (above in found or not found) else found


def is_project(folder: str) -> bool:
    """A pack's repository is one too. Other tools also have a pack.yaml, so ours must have left a file."""
    if _has_settings(folder):
        return True
    if pack_at(folder) is None or any(map(_has_settings, folders_above(folder))):
        return False
    project = Project(folder)
    manifests = (os.path.join(it, MANIFEST) for it in possible_folders(project))
    return any(map(os.path.lexists, (project.lock_path, *manifests)))


def _has_settings(folder: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in (CONFIG_FILE, PROJECT_PACK))


def _is_agents_folder(path: str) -> bool:
    """Agents read more folders than skillgen writes to, such as .github/skills, and new agents appear."""
    if os.path.basename(path).lower() not in ("skills", "skill") or os.path.isfile(path):
        return False
    whole = os.path.abspath(path).replace(os.sep, "/")
    return whole.split("/")[-2].startswith(".") or whole.endswith(_USUAL)


def refuse_unmanaged(run: Run) -> None:
    """For `check`: raises if a policy denies a skill that skillgen did not write."""
    root, report = run.project.root or os.curdir, Report()
    found = [] if run.project.is_personal else find_projects(root, report).get(root, [])
    boundary = os.path.expanduser("~") if run.project.is_personal else root
    for folder in distinct([*run.folders, *found]):
        for name in sorted(
            read_contents(folder, boundary, report).skills.keys() - read_manifest(folder).keys()
        ):
            report.errors += denied_unmanaged(run.policies(), os.path.join(folder, name))
    if report.errors:
        raise ConflictError(*report.errors)


def distinct(folders: Iterable[str]) -> list[str]:
    """Of several that are links to one folder, the first."""
    found: dict[str, str] = {}
    for folder in folders:
        found.setdefault(os.path.realpath(folder), os.path.normpath(folder))
    return sorted(found.values())


def read_contents(folder: str, root: str, report: Report) -> Contents:
    """Nothing outside the project at `root` is read: a link that leads there is an error."""
    paths = dict(_files_below(folder, os.path.realpath(root), report))
    files = DISK.read(paths, report)
    pages = (name.rpartition("/") for name in paths.values())
    tops = {top for top, _, name in pages if top and name.lower() == SKILL_FILE.lower()}
    contents = Contents({}, {})
    for path, file in files.items():
        parts = paths[path].split("/")
        above = ("/".join(parts[:end]) for end in range(1, len(parts)))
        if top := next((it for it in above if it in tops), None):
            contents.skills.setdefault(top, {})[paths[path][len(top) + 1 :]] = file
        else:
            contents.others[paths[path]] = file
    return contents


def _files_below(top: str, boundary: str, report: Report) -> Iterator[tuple[str, str]]:
    """The path of each, and its name from `top`."""
    followed: set[tuple[str, str]] = set()
    waiting = [(top, "", True)]
    while waiting:
        path, name, may_be_a_link = waiting.pop()
        with report.collecting():
            if may_be_a_link:
                if not is_within(real := os.path.realpath(path), boundary):
                    cause = "this link leads out of the project, so what agents find there is not known"
                    raise fault(path, None, cause, "put a copy in its place")
                # Within one skill, each folder is followed once, so that links cannot multiply the work.
                if (key := (name.partition("/")[0], real)) in followed or not os.path.exists(real):
                    continue
                if not os.path.isdir(real):
                    yield path, name
                    continue
                followed.add(key)
            for entry in (it for it in entries_of(path) if it.name != ".git"):
                inner = f"{name}/{entry.name}" if name else entry.name
                if entry.is_symlink() or entry.is_dir():
                    waiting.append((entry.path, inner, entry.is_symlink()))
                else:
                    yield entry.path, inner
