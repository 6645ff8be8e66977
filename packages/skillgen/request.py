"""What a caller asks of a run, in three parts, and how each part is laid over the project's settings."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from attrs import Factory, frozen

from skillgen.errors import fault
from skillgen.loader.graph import PackReference, references_in
from skillgen.model.targets import Target
from skillgen.project.config import Project, find_project, personal_project
from skillgen.project.folders import abandoned_folders, output_folders
from skillgen.resolver.selection import Named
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


@frozen
class Inputs:
    """What is read."""

    start: str | None = ""
    """Where the search for a project starts; None for no project."""
    is_personal: bool = False
    packs: tuple[str, ...] = ()
    """These replace the project's packs."""
    vars: Mapping[str, Any] = Factory(dict)

    def project(self) -> Project:
        if self.start is None:
            return Project("", is_personal=self.is_personal)
        return personal_project() if self.is_personal else find_project(self.start, not self.packs)

    def references(self, project: Project) -> list[PackReference]:
        project.check_not_empty()
        if self.packs:
            return [PackReference(spec) for spec in self.packs]
        if project.is_pack:
            return [PackReference(".", project.root)]
        project.check_has_packs()
        if not (project.config and project.raw):
            return []
        return references_in(project.config.entries, project.raw, "packs", project.root, project.config_path)

    def settings(self, project: Project) -> list[Setting]:
        """The project's variables, then the caller's, which win."""
        saved = [
            Setting(name, value, project.config_path, n, bool(self.packs))
            for name, value, n in project.vars()
        ]
        return saved + [Setting(name, value) for name, value in self.vars.items()]


@frozen
class Scope:
    """Which skills the run is about."""

    skills: tuple[str, ...] = ()
    """These replace the project's `skills`."""
    exclude: tuple[str, ...] = ()
    """These add to the project's `exclude`."""

    def named(self, project: Project, other_packs: bool) -> tuple[list[Named], list[Named]]:
        """The skills to keep, and those to leave out. With `other_packs`, a saved name may match nothing."""
        skills, exclude = (
            [Named(name, project.config_path, line, other_packs) for name, line in project.listed(key)]
            for key in ("skills", "exclude")
        )
        exclude = [named for named in exclude if named.name not in self.skills]
        return [*map(Named, self.skills)] or skills, [*exclude, *map(Named, self.exclude)]


@frozen
class Destinations:
    """Where the skills go."""

    targets: tuple[str, ...] = ()
    """These replace the project's targets."""
    out: str | None = None
    not_input: tuple[str, ...] | None = None
    """The folders that the loader must not read skills from. By default they are the output folders."""

    def folders(self, project: Project) -> dict[str, Target]:
        return output_folders(project.targets(self.targets), project, self.out)

    def abandoned(self, project: Project, in_use: Iterable[str]) -> dict[str, Target]:
        """None if the caller chose the folders, since the others are then not the run's concern."""
        return {} if self.targets or self.out else abandoned_folders(project, in_use)


@frozen
class Request:
    inputs: Inputs = Inputs()
    scope: Scope = Scope()
    destinations: Destinations = Destinations()


def make_request(options: Options, not_input: tuple[str, ...] | None = None) -> Request:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    packs, targets, skills, exclude = (
        tuple(as_list(options.get(key) or ())) for key in ("packs", "targets", "skills", "exclude")
    )
    start, out = (
        None if it is None else os.fspath(it) for it in (options.get("project", ""), options.get("out"))
    )
    is_personal = options.get("global_", False)
    if is_personal and out is not None:
        raise fault(None, None, "--out and --global both say where to write", "give one of them")
    return Request(
        Inputs(start, is_personal, packs, options.get("vars") or {}),
        Scope(skills, exclude),
        Destinations(targets, out, not_input),
    )


def as_list(value: Any) -> list[str]:
    return [os.fspath(item) for item in ([value] if isinstance(value, str | os.PathLike) else value)]
