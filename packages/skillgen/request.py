"""What a run is asked to do: its options laid over the project's settings."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

from skillgen.errors import Report, fault
from skillgen.loader.graph import PackReference
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.targets import DEFAULT_TARGET, Target, choose_targets
from skillgen.project.config import Project, find_project
from skillgen.project.folders import abandoned_folders, output_folders
from skillgen.resolver.selection import Named
from skillgen.sources.locate import built_in_names
from skillgen.templating.variables import Setting

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The selection flags, as the keyword arguments of the Python API."""

    packs: StrPath | Iterable[StrPath]
    targets: str | Iterable[str]
    skills: str | Iterable[str]
    exclude: str | Iterable[str]
    vars: Mapping[str, Any]
    out: StrPath | None
    global_: bool
    project: StrPath | None
    """Where to start looking for `skillgen.yaml`: the current folder by default; None for no project."""


class Request(NamedTuple):
    project: Project
    packs: list[PackReference]
    folders: dict[str, Target]
    abandoned: dict[str, Target]
    skills: list[Named]
    exclude: list[Named]
    settings: list[Setting]
    names_packs: bool
    """The packs are the caller's, not the project's."""
    narrowed: bool
    """The caller, not the project, named skills."""
    is_whole: bool
    unpinned: frozenset[str] = frozenset()
    """The sources to fetch as they are now, whatever the lock says."""

    @property
    def lock_path(self) -> str:
        return os.path.join(self.project.root, LOCK_FILE)


def make_request(
    options: Options, report: Report, needs_packs: bool = True, project: Project | None = None
) -> Request:
    """`project` stands in for the one on disk, to try a change to its settings before saving it."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    packs, targets, skills, exclude = (
        as_list(options.get(key) or ()) for key in ("packs", "targets", "skills", "exclude")
    )
    start, for_user, out = options.get("project", ""), options.get("global_", False), options.get("out")
    if project is None:
        # What one project says about a pack must not leak into the user's other projects.
        project = Project("") if start is None or (for_user and packs) else find_project(os.fspath(start))
    path, optional = project.config_path, bool(packs)
    wanted = [PackReference(spec) for spec in packs]
    wanted = wanted or [
        PackReference(spec, project.root, path, line) for spec, line in project.listed("packs")
    ]
    if needs_packs and not (wanted or project.own_pack or "packs" in (project.raw or ())):
        if project.config:
            raise fault(path, 1, 'there is no "packs"', "add a line such as: packs: [base]")
        fix = (
            f"run `skillgen init`, or name one with --pack: a folder, or one of {', '.join(built_in_names())}"
        )
        raise fault(None, None, f"no pack is named, and there is no {CONFIG_FILE}", fix)
    chosen, folders = [DEFAULT_TARGET], {}
    with report.collecting():
        if targets:
            chosen = choose_targets(targets)
        elif project.config and project.raw:
            chosen = choose_targets(project.config.targets, path, project.raw.line("targets"))
        folders = output_folders(chosen, project.root, None if out is None else os.fspath(out), for_user)
    is_whole = bool(project.config) and not (packs or skills or for_user)
    sweeps = not (targets or out or for_user) and (is_whole or not needs_packs)
    return Request(
        project,
        wanted,
        folders,
        abandoned_folders(project.root, list(folders)) if sweeps else {},
        [Named(name) for name in skills]
        or [Named(n, path, line, optional) for n, line in project.listed("skills")],
        [Named(n, path, line, optional) for n, line in project.listed("exclude") if n not in skills]
        + [Named(name) for name in exclude],
        _project_settings(project, optional)
        + [Setting(*item) for item in (options.get("vars") or {}).items()],
        bool(packs),
        bool(skills),
        is_whole,
    )


def as_list(value: Any) -> list[str]:
    return [os.fspath(item) for item in ([value] if isinstance(value, str | os.PathLike) else value)]


def _project_settings(project: Project, optional: bool) -> list[Setting]:
    settings: list[Setting] = []
    if project.config and project.raw:
        for name, value in project.config.vars.items():
            # `python: {test_command: x}` is as good as `python.test_command: x`.
            nested = (
                {f"{name}.{key}": item for key, item in value.items()}
                if isinstance(value, dict)
                else {name: value}
            )
            settings += (
                Setting(*item, project.config_path, project.raw["vars"].line(name), optional)
                for item in nested.items()
            )
    return settings
