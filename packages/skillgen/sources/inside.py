"""Finds a pack inside what was fetched, and keeps what it extends from leaving there."""

import os

from skillgen.errors import SkillgenError, fault, suggest
from skillgen.model.names import make_id
from skillgen.model.pack import Location
from skillgen.sources.fetch import Fetched
from skillgen.sources.shapes import is_remote, masked
from skillgen.sources.spec import Source, parse_remote
from skillgen.sources.unpack import path_inside


def location_in(fetched: Fetched, source: Source) -> Location:
    root, wanted = fetched.unpacked.root, source.subdirectory
    # An archive's only top folder may be given or left out.
    for path in (wanted, f"{wanted}/".removeprefix(f"{os.path.basename(root)}/")):
        inner = path_inside(root, path)
        if inner is not None and os.path.isdir(folder := os.path.normpath(os.path.join(root, inner))):
            return Location(folder, source.spec, source.name, identity=_identity(source.identity, inner))
    folders = [os.path.relpath(folder, root).replace(os.sep, "/") for folder, _, _ in os.walk(root)]
    near = sorted(f for f in folders if f != "." and f.count("/") == wanted.count("/"))
    cause = f'it has no folder "{wanted}" at {fetched.pin.revision[:12]}'
    raise fault(source.key, None, cause, suggest(wanted, near, "Folders"))


def confined(path: str, spec: str, parent: Location) -> Location | None:
    """The pack at `path`, which a fetched pack extends; None if that is inside its source, but no folder."""
    identity, _, inner = parent.identity.rpartition("#")
    root = os.path.normpath(os.path.join(parent.folder, *[".."] * len(inner.split("/") if inner else [])))
    if (found := path_inside(root, path)) is None:
        raise _leaves(masked(spec))
    if not os.path.isdir(folder := os.path.normpath(os.path.join(root, found))):
        return None
    whole = parent.spec.partition("#")[0]
    name = make_id(os.path.basename(folder)) or "pack"
    spec = f"{whole}#subdirectory={found}" if found else whole
    return Location(folder, spec, name, identity=_identity(identity, found))


def check_reach(source: Source, parent: Location | None) -> None:
    """A `git+file:` or loopback address is a local path by another name."""
    if not (source.on_this_machine and parent and is_remote(parent.spec)):
        return
    above = parse_remote(parent.spec.partition("#")[0])
    if not above.on_this_machine or (_is_path(source) and not _is_path(above)):
        raise _leaves(source.key)


def _is_path(source: Source) -> bool:
    return source.address.startswith("file:")


def _identity(of_source: str, inner: str) -> str:
    return f"{of_source}#{inner.replace('#', '%23')}"


def _leaves(spec: str) -> SkillgenError:
    cause = f'a fetched pack cannot extend "{spec}", which is on this machine and outside its own source'
    return fault(None, None, cause, "ask its author to extend a built-in pack, a URL or a folder beside it")
