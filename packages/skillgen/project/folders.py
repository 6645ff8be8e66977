"""The output folders of a run: the fewest that cover its targets."""

import os
from collections.abc import Iterable, Sequence

from skillgen.errors import fault
from skillgen.files.walk import is_within
from skillgen.manifest.records import MANIFEST, PENDING
from skillgen.model.targets import TARGETS, Target
from skillgen.project.config import Project


def output_folders(targets: Sequence[Target], project: Project, out: str | None) -> dict[str, Target]:
    if out is not None:
        if not out:
            raise fault(None, None, "--out is empty", 'give a folder; the current one is "."')
        if len({target.folder for target in targets}) > 1:
            names = ", ".join(target.name for target in targets)
            raise fault(None, None, f"--out takes one target, not {names}", "choose one with --target")
        return {_checked(os.path.normpath(os.path.expanduser(out))): targets[0]}
    by_real_path: dict[str, tuple[str, Target]] = {}
    for target in targets:
        if not (folder := _folder_of(target, project)):
            raise fault(
                None, None, f"no user folder is known for the {target.name} target", "give one with --out"
            )
        real = os.path.realpath(_checked(folder))
        # Where a symlink makes two targets one folder, it gets the layout that both can read.
        if real not in by_real_path or _strictness(target) > _strictness(by_real_path[real][1]):
            by_real_path[real] = folder, target
    return dict(by_real_path.values())


def possible_folders(project: Project) -> dict[str, Target]:
    """Every folder that some target would have the project write to."""
    return {folder: target for target in TARGETS.values() if (folder := _folder_of(target, project))}


def abandoned_folders(project: Project, in_use: Iterable[str]) -> dict[str, Target]:
    """Folders of the project that hold our files, though none of its targets uses them any more."""
    real_root, home = os.path.realpath(project.root), os.path.realpath(os.path.expanduser("~"))
    if real_root == home and not project.is_personal:
        return {}
    found, seen = {}, {os.path.realpath(folder) for folder in in_use}
    for folder, target in possible_folders(project).items():
        if any(os.path.exists(os.path.join(folder, name)) for name in (MANIFEST, PENDING)):
            real = os.path.realpath(folder)
            # A folder that is a link to somewhere else may be another project's.
            if real not in seen and is_within(real, home if project.is_personal else real_root):
                seen.add(real)
                found[folder] = target
    return found


def _strictness(target: Target) -> tuple[bool, bool]:
    return target.spec_fields_only, target.layout == "spec"


def _checked(folder: str) -> str:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise fault(folder, None, "the output folder is a file", "move it away, or write somewhere else")
    return folder


def _folder_of(target: Target, project: Project) -> str | None:
    if not project.is_personal:
        return os.path.join(project.root, target.folder)
    if target.name == "claude" and (configured := os.environ.get("CLAUDE_CONFIG_DIR")):
        return os.path.join(os.path.expanduser(configured), "skills")
    return target.home and os.path.join(os.path.expanduser("~"), target.home)
