"""Finds the project that a folder belongs to, and reads its settings."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from skillgen import __version__
from skillgen.errors import Problem, fault, slashed
from skillgen.files.read import exists, is_within, read_text
from skillgen.markdown.conflict_markers import refuse_conflict
from skillgen.model.entry import USUAL_REACH, Reach, as_entry
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PACK_FILE, PROJECT_PACK, Location, Pack
from skillgen.model.targets import Target, choose_targets
from skillgen.sources.shapes import SOURCE_FOLDER, built_in_names, path_of
from skillgen.yaml.reader import Items, Map, is_null

if TYPE_CHECKING:
    from skillgen.project.config_file import ConfigFile

VENDOR = f"{PROJECT_PACK}/vendor"
_LEADS_OUT = r"(?i)[/~]|[a-z]:|\.\.(?:/|$)|(?:.*/)?\.git(?:/|$)"


class Listing(NamedTuple):
    """Where a project's entries are written."""

    base: str
    """The folder of that file, from which a path in an entry starts."""
    name: str
    """Of the file, from the project's root."""
    key: str

    @property
    def path(self) -> str:
        return os.path.join(self.base, posixpath.basename(self.name))


class Project(NamedTuple):
    root: str
    """Empty for the current folder, so that paths joined to it stay short in messages."""
    config: "ConfigFile | None" = None
    raw: Map | None = None
    has_own_pack: bool = False
    is_personal: bool = False
    """Whether its skills go to the agents' folders below the user's home."""
    published: str | None = None
    """The folder of the pack whose repository this is: the root itself, or `.pack/`."""
    is_empty: bool = False
    """Whether `skillgen.yaml` is there but holds nothing, not even a comment."""
    is_pack: bool = False
    """Whether it gets the pack that it publishes, and no other. Its entries are then the `extends`."""
    pack_file_text: str | None = None
    """While a command changes `extends`: what counts in place of the `pack.yaml` on disk."""

    @property
    def config_path(self) -> str:
        return os.path.join(self.root, CONFIG_FILE)

    @property
    def lock_path(self) -> str:
        return os.path.join(self.root, LOCK_FILE)

    @property
    def own_pack(self) -> Location:
        """Where the project's own pack is, or will be."""
        return Location(os.path.join(self.root, PROJECT_PACK), PROJECT_PACK, "project", "project")

    @property
    def gets_its_pack(self) -> bool:
        """Whether it is a pack's repository, whose `skillgen.yaml` lists that pack or has no `packs`."""
        if self.published is None or "packs" not in (self.raw or ()):
            return self.published is not None
        return any(self._is_top(path_of(spec, self.root)) for spec, _ in self.listed("packs"))

    @property
    def names_its_packs(self) -> bool:
        """Whether a file says all that it gets. Only such a project has a lock, and prunes what is stale."""
        return bool(self.config) or self.published is not None

    @property
    def has_files(self) -> bool:
        """Whether it is more than the folder that a command was started in."""
        return self.names_its_packs or self.has_own_pack

    @property
    def listing(self) -> Listing:
        if self.published is None or not self.is_pack:
            return Listing(self.root, CONFIG_FILE, "packs")
        name = PACK_FILE if self.published == self.root else f"{SOURCE_FOLDER}/{PACK_FILE}"
        return Listing(self.published, name, "extends")

    def owns(self, pack: Pack) -> bool:
        """Whether the pack is the user's to change: `.skillgen/`, or the one that this repository holds."""
        return pack.location.kind == "project" or self._is_top(pack.location.folder)

    def _is_top(self, folder: str) -> bool:
        tops = (self.root, os.path.join(self.root, SOURCE_FOLDER))
        return "\0" not in folder and os.path.realpath(folder) in map(os.path.realpath, tops)

    def command(self, name: str) -> str:
        """How a message spells a command for this project."""
        return f"skillgen {name} --global" if self.is_personal else f"skillgen {name}"

    def listed(self, key: str) -> list[tuple[Any, int | None]]:
        """The items of a list in `skillgen.yaml`, each with its line."""
        if not (self.config and self.raw):
            return []
        items, raw = getattr(self.config, key), self.raw.get(name := "packs" if key == "entries" else key)
        lines = raw.lines if isinstance(raw, Items) else [self.raw.line(name)]
        return list(zip(items, lines, strict=False))

    @property
    def own_folders(self) -> dict[str, str]:
        """The `out` of each target that has one, by its name."""
        entries = self.config.targets if self.config else []
        return {it.name: it.out for it in entries if not isinstance(it, str)}

    def targets(self, names: Sequence[str] = ()) -> list[Target]:
        """Those named, or else the project's. Each has the folder that `skillgen.yaml` gives it."""
        entries, folders = self.config.targets if self.config else [], self.own_folders
        for name, folder in folders.items():
            self._check_own_folder(name, folder)
        if names or not self.raw:
            return choose_targets(names, folders=folders)
        listed = [it if isinstance(it, str) else it.name for it in entries]
        return choose_targets(listed, self.config_path, self.raw.line("targets"), folders)

    def _check_own_folder(self, target: str, folder: str) -> None:
        """A run prunes its folders, so a shared project may not reach another's, or the user's."""
        line, path = (
            self.raw.line("targets") if self.raw else None,
            posixpath.normpath(folder.replace("\\", "/")),
        )
        if not folder.strip() or path == ".":
            fix = "give a folder that holds only skills, such as .cursor/skills"
            raise fault(self.config_path, line, f'the "out" of {target} names no folder', fix)
        if not self.is_personal and re.match(_LEADS_OUT, path):
            fix = "give a folder inside it; for your user folders, use --global"
            raise fault(self.config_path, line, f'the "out" of {target} leads out of the project', fix)

    def reaches(self) -> list[Reach]:
        """Those of its entries that have a `folder` or `targets`."""
        lines = {as_entry(entry).reach: line for entry, line in reversed(self.listed("entries"))}
        lines.pop(USUAL_REACH, None)
        for reach, line in lines.items():
            choose_targets(reach.targets, self.config_path, line, self.own_folders)
            if reach.folder:
                self.check_subfolder(reach.folder, line)
        return sorted(lines)

    def all_targets(self) -> list[Target]:
        """Its own, then those of each entry that has a `folder` or `targets`."""
        reaches = [USUAL_REACH, *self.reaches()]
        return [it._replace(within=reach.folder) for reach in reaches for it in self.targets(reach.targets)]

    def check_subfolder(self, folder: str, line: int | None = None) -> None:
        """A run writes and prunes there, so the folder must be this project's."""
        real, root = os.path.realpath(os.path.join(self.root, folder)), os.path.realpath(self.root)
        if self.is_personal:
            cause, fix = "has no meaning for personal skills", "leave it out"
        elif re.match(_LEADS_OUT, folder) or not is_within(real, root):
            cause, fix = "leads out of the project", "give a subfolder, such as backend"
        elif any(is_within(real, os.path.join(root, it)) for it in (".git", PROJECT_PACK)):
            cause, fix = "is no place for generated skills", "give a subfolder, such as backend"
        elif other := self.inner_project(real):
            cause, fix = (
                "belongs to another project",
                f"list the pack in {slashed(other)}, or delete that file",
            )
        else:
            return
        raise fault(self.config_path, line, f'the folder "{folder}" {cause}', fix)

    def inner_project(self, real_folder: str) -> str | None:
        """The `skillgen.yaml` of a project inside this one that holds the folder."""
        root = os.path.realpath(self.root)
        while real_folder != root and is_within(real_folder, root):
            if exists(path := os.path.join(real_folder, CONFIG_FILE)):
                return os.path.relpath(path, root)
            real_folder = os.path.dirname(real_folder)
        return None

    def vars(self) -> Iterator[tuple[str, Any, int | None]]:
        """Each variable's name, value and line. `python: {x: 1}` means the same as `python.x: 1`."""
        if self.config and self.raw:
            for name, value in self.config.vars.items():
                line = self.raw["vars"].line(name)
                if isinstance(value, dict):
                    yield from ((f"{name}.{key}", item, line) for key, item in value.items())
                else:
                    yield name, value, line

    def check_not_empty(self) -> None:
        """A crash or a failed save leaves an empty file. Obeying it would delete every skill."""
        if self.is_empty:
            fix = 'restore it from git or your editor; for a project with no packs, write "packs: []"'
            raise fault(self.config_path, 1, 'there is no "packs": the file is empty', fix)

    def check_has_packs(self) -> None:
        if self.has_own_pack or "packs" in (self.raw or ()):
            return
        if self.config:
            raise fault(self.config_path, 1, 'there is no "packs"', "add a line such as: packs: [base]")
        missing = slashed(self.config_path) if self.is_personal else CONFIG_FILE
        start = f"run `{self.command('init')}` or `{self.command('add')} SOURCE`"
        fix = f"{start}, or give --pack a folder or one of {', '.join(built_in_names())}"
        raise fault(None, None, f"no pack is named, and there is no {missing}", fix)


def find_project(start: str = "", or_pack: bool = False) -> Project:
    """The nearest folder at or above `start` that has `skillgen.yaml` or `.skillgen/`.

    If there is none, it is the nearest pack with `or_pack`, and otherwise `start`.
    """
    if start and not os.path.isdir(start):
        raise fault(start, None, "no such folder", "give the project's folder")
    for folder in folders_above(start):
        if any(exists(os.path.join(folder, name)) for name in (CONFIG_FILE, PROJECT_PACK)):
            return _read_project(_as_root(folder, start))
        if exists(misnamed := os.path.join(folder, "skillgen.yml")):
            raise fault(misnamed, None, "this file is not read", f"rename it to {CONFIG_FILE}")
    for folder in folders_above(start) if or_pack else ():
        if _published_in(folder) is not None:
            return _read_project(_as_root(folder, start))
    # The agents' folders in the home folder are the personal project's, and two projects must not share them.
    return personal_project() if is_home(start) else Project(start)


def nearest_pack(start: str = "") -> str:
    """The folder of the pack that `start` is in; else of its project's own, which may not exist yet."""
    project = find_project(start)
    for folder in folders_above(start):
        if (published := _published_in(folder)) is not None:
            return os.path.relpath(published)
        if folder == os.path.abspath(project.root) and (project.config or project.has_own_pack):
            break
    return project.own_pack.folder


def is_pack_folder(folder: str) -> bool:
    return is_project_pack(folder) or exists(os.path.join(folder, PACK_FILE))


def is_project_pack(folder: str) -> bool:
    return os.path.basename(os.path.abspath(folder)) == PROJECT_PACK


def pack_at(folder: str) -> str | None:
    """The pack that a user means by naming a folder: that folder, or its `.pack/`, or its `.skillgen/`."""
    if is_pack_folder(folder):
        return folder
    own = os.path.join(folder, PROJECT_PACK)
    return _published_in(folder) or (own if os.path.isdir(own) else None)


def _published_in(folder: str) -> str | None:
    """A pack in `.pack/` counts as its repository's, since that is where its author's agent starts."""
    if os.path.basename(os.path.abspath(folder)) == SOURCE_FOLDER:
        return None
    places = (folder, os.path.join(folder, SOURCE_FOLDER))
    return next((it for it in places if exists(os.path.join(it, PACK_FILE))), None)


def folders_above(start: str) -> Iterator[str]:
    """`start` and its parents, up to the root of its repository. The home folder counts only as `start`."""
    folder = os.path.abspath(start)
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder or is_home(folder) or is_home(parent) or exists(os.path.join(folder, ".git")):
            return
        folder = parent


def personal_folder() -> str:
    from platformdirs import user_config_dir

    return user_config_dir("skillgen", appauthor=False)


def personal_project() -> Project:
    return _read_project(personal_folder())._replace(is_personal=True)


def unread_in_home(personal: Project) -> list[Problem]:
    """Project files in the home folder look like personal settings, but `--global` does not read them."""
    paths = (os.path.join(os.path.expanduser("~"), name) for name in (CONFIG_FILE, PROJECT_PACK))
    fix = f"if it is for your personal skills, move it to {slashed(personal.root)}"
    return [Problem(path, None, "--global does not read this", fix) for path in paths if exists(path)]


def _check_version(raw: Map, path: str) -> None:
    """This comes before the other keys are read, since a newer skillgen may know more of them."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    wanted = str(raw["requires"])
    if wanted[:1].isdigit():
        wanted = f">={wanted}"
    try:
        is_met = __version__ in SpecifierSet(wanted)
    except InvalidSpecifier:
        fix = f'write it as: requires: ">={__version__}"'
        raise fault(path, raw.line("requires"), f'"{wanted}" is not a range of versions', fix) from None
    if not is_met:
        cause = f"this project requires skillgen {wanted}, and this is {__version__}"
        raise fault(path, raw.line("requires"), cause, "install a version of skillgen-kit in that range")


def _as_root(folder: str, start: str) -> str:
    root = folder if os.path.isabs(start) else os.path.relpath(folder)
    return "" if root == "." else root


def is_home(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def _read_project(root: str) -> Project:
    project = _with_settings(root)
    entries = [as_entry(it) for it, _ in project.listed("entries")]
    is_alone = len(entries) < 2 and all(it.is_plain for it in entries)
    return project._replace(is_pack=project.gets_its_pack and is_alone)


def _with_settings(root: str) -> Project:
    has_own_pack = os.path.isdir(os.path.join(root, PROJECT_PACK))
    project = Project(root, has_own_pack=has_own_pack, published=_published_in(root))
    if not exists(project.config_path):
        return project
    from skillgen.project.config_file import ConfigFile
    from skillgen.yaml.schema import read_settings, structure_file

    path = project.config_path
    refuse_conflict(text := read_text(path), path)
    raw = read_settings(text, path)
    if isinstance(raw, Map) and not is_null(raw.get("requires")):
        _check_version(raw, path)
    config = structure_file(raw, ConfigFile, text, path)
    is_empty = not raw and "#" not in text
    return project._replace(config=config, raw=raw, is_empty=is_empty)
