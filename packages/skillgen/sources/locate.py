"""Finds the folder that a pack source names. What fetches is imported only for a source that needs it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import skillgen_templates
from skillgen.errors import Report, SkillgenError, fault, suggest
from skillgen.model.pack import Location
from skillgen.sources.shapes import is_remote, masked

if TYPE_CHECKING:
    from skillgen.sources.fetch import Fetched
    from skillgen.sources.spec import Source

BUILT_IN = os.path.join(os.path.dirname(skillgen_templates.__file__), "packs")
SOURCE_FOLDER = ".pack"
"""Where a repository that also holds the built plugin keeps its pack."""


def built_in_names() -> list[str]:
    return sorted(os.listdir(BUILT_IN))


def locate(
    spec: str,
    base: str,
    parent: Location | None = None,
    obtain: "Callable[[Source], Fetched] | None" = None,
) -> Location:
    """`base` is the folder that a relative path starts from; `parent` is the pack that extends this one.

    Without `obtain`, a repository or an archive is fetched as it is now, with no pin.
    """
    if spec in built_in_names():
        return Location(os.path.join(BUILT_IN, spec), spec, spec, "core" if spec == "base" else "stack-pack")
    if is_remote(spec):
        from skillgen.sources.inside import check_reach, location_in
        from skillgen.sources.spec import parse_remote

        try:
            source = parse_remote(spec)
        except SkillgenError as error:
            fix = _respelling(spec)
            raise SkillgenError(*(it._replace(fix=fix or it.fix) for it in error.problems)) from None
        check_reach(source, parent)
        return location_in((obtain or _unpinned)(source), source)
    if not spec or "\0" in spec or not _can_be_a_path(spec):
        raise _unknown(spec)
    path = path_of(spec, base)
    # The identity of a pack in an archive or a repository ends in "#" and its folder there.
    unpacked = parent if parent and "#" in parent.identity else None
    if unpacked:
        from skillgen.sources.inside import confined

        if (sibling := confined(path, spec, unpacked)) is not None:
            return sibling
    if os.path.isdir(path):
        return Location(path, spec, _name_of(path))
    name, _, fragment = (spec, "", "") if os.path.isfile(path) else spec.rpartition("#")
    if name and os.path.isfile(path := path_of(name, base)):
        from skillgen.sources.inside import location_in
        from skillgen.sources.spec import parse_archive

        if unpacked:
            raise fault(None, None, f'a fetched pack cannot extend the archive "{spec}"', "give its URL")
        source = parse_archive(path, spec, fragment)
        return location_in((obtain or _unpinned)(source), source)
    from skillgen.sources.installed import installed_names, locate_installed

    if spec in installed_names():
        return locate_installed(spec)
    raise _unknown(spec)


def _can_be_a_path(spec: str) -> bool:
    try:
        os.fsencode(spec)
    except UnicodeError:
        return False
    return True


def _name_of(folder: str) -> str:
    parent, name = os.path.split(os.path.abspath(folder))
    return os.path.basename(parent) if name == SOURCE_FOLDER else name


def path_of(spec: str, base: str) -> str:
    # A path typed on Windows must work for the rest of the team.
    return os.path.normpath(os.path.join(base, os.path.expanduser(spec.replace("\\", "/"))))


def _unpinned(source: "Source") -> "Fetched":
    from skillgen.sources.fetch import fetch

    return fetch(source, None, Report())


def _respelling(spec: str) -> str | None:
    from skillgen.sources.address import respelling

    return respelling(spec)


def _unknown(spec: str) -> SkillgenError:
    from skillgen.sources.installed import installed_names

    names = [*built_in_names(), *installed_names()]
    fix = suggest(spec, names, "Give the path of a folder or an archive, a URL, or one of")
    if respelled := _respelling(spec):
        fix = f"there is no such folder or archive; if it is an address, {respelled}"
    return fault(None, None, f'unknown pack "{masked(spec)}"', fix)
