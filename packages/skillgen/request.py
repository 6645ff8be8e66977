"""What a caller asks of a run, and how that is laid over the project's settings."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypedDict

from skillgen.errors import fault
from skillgen.files.source import DISK, DiskWith
from skillgen.load import Inputs
from skillgen.loader.graph import PackReference, references_in
from skillgen.manifest import read_manifest
from skillgen.model.names import is_id
from skillgen.model.targets import OTHER_NAMES, TARGETS, Target, choose_targets
from skillgen.project.config import Project, find_project, personal_project
from skillgen.project.folders import output_folders, possible_folders, reached_folders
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


class Request(NamedTuple):
    """`packs`, `targets` and `skills` replace the project's. `exclude` and `vars` add to the project's."""

    start: str | None = ""
    """Where the search for a project starts; None for no project."""
    is_personal: bool = False
    packs: tuple[str, ...] = ()
    vars: Mapping[str, Any] = {}
    skills: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    out: str | None = None
    not_input: tuple[str, ...] | None = None
    """The folders that the loader must not read skills from. By default they are the output folders."""

    @property
    def chooses_folders(self) -> bool:
        return bool(self.targets or self.out)

    def project(self) -> Project:
        if self.start is None:
            return Project("", is_personal=self.is_personal)
        return personal_project() if self.is_personal else find_project(self.start, not self.packs)

    def folders(self, project: Project) -> dict[str, Target]:
        if self.out and self._names_a_new_agent(project):
            targets = choose_targets(self.targets, folders={self.targets[0]: self.out})
            return output_folders(targets, project, self.out)
        if self.packs:
            return output_folders(project.targets(self.targets), project, self.out)
        return reached_folders(project, self.targets, self.out)

    def _names_a_new_agent(self, project: Project) -> bool:
        if len(self.targets) != 1 or self.targets[0] in TARGETS or self.targets[0] in OTHER_NAMES:
            return False
        return is_id(self.targets[0]) and all(it.name != self.targets[0] for it in project.targets())

    def inputs(self, project: Project, folders: Mapping[str, Target]) -> Inputs:
        (skills, exclude), text = self.named(project), project.pack_file_text
        return Inputs(
            self.references(project),
            list(folders.values()),
            [os.path.realpath(it) for it in (folders if self.not_input is None else self.not_input)],
            project.own_pack if project.has_own_pack else None,
            self.settings(project),
            skills,
            exclude,
            self._of_other_packs(project, folders),
            disk=DISK if text is None else DiskWith(project.listing.path, text.encode()),
        )

    def references(self, project: Project) -> list[PackReference]:
        project.check_not_empty()
        if self.packs:
            return [PackReference(spec) for spec in self.packs]
        if project.is_pack and "packs" not in (project.raw or ()):
            return [PackReference(".", project.listing.base)]
        project.check_has_packs()
        if not (project.config and project.raw):
            return []
        return references_in(project.config.entries, project.raw, "packs", project.root, project.config_path)

    def settings(self, project: Project) -> list[Setting]:
        """The project's variables, then the caller's, which win."""
        saved = [
            Setting(name, value, project.config_path, line, bool(self.packs))
            for name, value, line in project.vars()
        ]
        return saved + [Setting(name, value) for name, value in self.vars.items()]

    def named(self, project: Project) -> tuple[list[Named], list[Named]]:
        """The skills to keep, and those to leave out. With other `packs`, a saved name may match nothing."""
        skills, exclude = (
            [Named(name, project.config_path, line, bool(self.packs)) for name, line in project.listed(key)]
            for key in ("skills", "exclude")
        )
        exclude = [named for named in exclude if named.name not in self.skills]
        return [*map(Named, self.skills)] or skills, [*exclude, *map(Named, self.exclude)]

    def _of_other_packs(self, project: Project, folders: Iterable[str]) -> Callable[[str, set[str]], bool]:
        """With `packs`, the project may have changed skills of the packs that are left out."""

        @cache
        def written() -> set[tuple[str, str]]:
            manifests = map(read_manifest, {*folders, *possible_folders(project)})
            return {(skill_id, record.pack) for it in manifests for skill_id, record in it.items()}

        def is_of_another(skill_id: str, loaded: set[str]) -> bool:
            if not self.packs or project.config:
                return bool(self.packs)
            # With no skillgen.yaml to name those packs, only a manifest can tell such an id from a typo.
            return any(it == skill_id and pack not in loaded for it, pack in written())

        return is_of_another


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
    variables = options.get("vars") or {}
    return Request(start, is_personal, packs, variables, skills, exclude, targets, out, not_input)


def typed_path(path: StrPath) -> str:
    return os.path.normpath(os.path.expanduser(path))


def as_list(value: Any) -> list[str]:
    return [os.fspath(item) for item in ([value] if isinstance(value, str | os.PathLike) else value)]
