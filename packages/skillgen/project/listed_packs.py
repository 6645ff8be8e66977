"""The `packs` of `skillgen.yaml`: how a source is spelled there, and when two are the same."""

import os
from contextlib import suppress

from skillgen.errors import SkillgenError
from skillgen.sources.locate import locate
from skillgen.sources.shapes import built_in_names, is_remote, masked, path_of
from skillgen.sources.spec import parse_archive, parse_remote


def saved_spelling(spec: str, root: str, is_shared: bool = True) -> str:
    """In a file that `is_shared`, a path starts from `root`. An address must have lost its credentials."""
    if is_remote(spec):
        return spec.strip()
    name, mark, fragment = (spec, "", "") if _is_there(spec) else spec.rpartition("#")
    if spec in built_in_names() or not _is_there(name):
        # Raises for an unknown name, which could else be taken for a path from the project's folder.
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
            source = parse_remote(spec)
            return source.identity, source.subdirectory
        if spec not in built_in_names():
            if os.path.isdir(path := path_of(spec, root)):
                return os.path.realpath(path), "."
            name, _, fragment = spec.partition("#")
            source = parse_archive(path_of(name, root), spec, fragment)
            return source.identity, source.subdirectory
    return spec, ""
