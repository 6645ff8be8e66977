"""The `packs` of `skillgen.yaml`: how a source is spelled there, and which one a name means."""

import os
from collections.abc import Sequence
from contextlib import suppress

from skillgen.errors import Report, SkillgenError, suggest
from skillgen.loader.pack import open_pack
from skillgen.project.config import Project
from skillgen.sources.address import read_address
from skillgen.sources.locate import built_in_names, locate, path_of
from skillgen.sources.session import Session
from skillgen.sources.shapes import is_remote, masked
from skillgen.sources.spec import parse_archive, parse_remote


def saved_spelling(spec: str, root: str, is_shared: bool = True) -> str:
    """In a file that `is_shared`, a path starts from `root`. An address must have lost its credentials."""
    if is_remote(spec):
        return spec.strip()
    name, mark, fragment = (spec, "", "") if _is_there(spec) else spec.rpartition("#")
    if spec in built_in_names() or not _is_there(name):
        # What is no path from here must not turn into one by being read from the project's folder.
        if spec not in built_in_names():
            locate(spec, "")
        return spec
    path = os.path.abspath(path_of(name, ""))
    with suppress(ValueError):  # On another drive.
        relative = os.path.relpath(path, os.path.abspath(root))
        if relative.split(os.sep)[0] != "..":
            path = relative if relative == "." else f"./{relative}"
        elif is_shared:
            path = name if os.path.isabs(os.path.expanduser(name)) else relative
    return path.replace(os.sep, "/") + mark + fragment


def _is_there(name: str) -> bool:
    return bool(name) and "\0" not in name and os.path.exists(path_of(name, ""))


def shown(spec: str) -> str:
    """Any source, valid or not, without credentials."""
    try:
        return parse_remote(spec).spec if is_remote(spec) else masked(spec)
    except SkillgenError:
        return masked(spec)


def identity_of(spec: str, root: str) -> tuple[str, str]:
    """Equal for two spellings, refs or versions of one pack's source."""
    with suppress(SkillgenError, ValueError):
        if is_remote(spec):
            return (source := parse_remote(spec)).identity, source.subdirectory
        if spec not in built_in_names():
            if os.path.isdir(path := path_of(spec, root)):
                return os.path.realpath(path), "."
            name, _, fragment = spec.partition("#")
            return (
                source := parse_archive(path_of(name, root), spec, fragment)
            ).identity, source.subdirectory
    return spec, ""


def matching(names: Sequence[str], project: Project, sources: Session) -> set[int]:
    """The places in the list of the packs that `names` mean. Packs are read only if no source matches."""
    specs, report = [spec for spec, _ in project.listed("packs")], Report()
    places: set[int] = set()
    known: list[str] = []
    for name in names:
        found = [n for n, spec in enumerate(specs) if name == spec or shown(name) == shown(spec)]
        if not found:
            meant = identity_of(_as_source(name), "")
            found = [n for n, spec in enumerate(specs) if identity_of(spec, project.root) == meant]
        if not found:
            known = known or [_pack_name(spec, project.root, sources) for spec in specs]
            found = [n for n, pack_name in enumerate(known) if pack_name == name]
        line = project.raw.line("packs") if project.raw else None
        if not found:
            fix = suggest(name, [*filter(None, known), *map(shown, specs)], "Its packs")
            report.error(project.config_path, line, f'it lists no pack "{shown(name)}"', fix)
        elif len(spellings := dict.fromkeys(shown(specs[n]) for n in found)) > 1:
            fix = f"give its source: {' or '.join(spellings)}"
            report.error(project.config_path, line, f'"{shown(name)}" could mean several packs', fix)
        places.update(found)
    report.raise_errors()
    return places


def _as_source(name: str) -> str:
    with suppress(SkillgenError):
        return read_address(name, Report()).source
    return name


def _pack_name(spec: str, root: str, sources: Session) -> str:
    """A pack that cannot be read goes by the name that its source suggests."""
    with suppress(SkillgenError):
        return open_pack(sources.locate(spec, root, None), (), (), Report()).shelf.pack.name
    with suppress(SkillgenError):
        return parse_remote(spec).name if is_remote(spec) else os.path.basename(path_of(shown(spec), root))
    return ""
