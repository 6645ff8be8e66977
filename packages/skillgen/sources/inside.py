"""Finds a pack inside what was fetched, and keeps what it extends from leaving there."""

import os
import re

from attrs import evolve

from skillgen.errors import SkillgenError, fault, suggest
from skillgen.model.names import make_id
from skillgen.model.pack import Location
from skillgen.sources.fetch import Fetched
from skillgen.sources.shapes import is_remote, masked
from skillgen.sources.spec import Source, parse_remote
from skillgen.sources.unpack import path_inside


def location_in(fetched: Fetched, source: Source) -> Location:
    root, wanted, checkout = fetched.unpacked.root, source.subdirectory, fetched.checkout
    # An archive's only top folder may be given or left out.
    for path in (wanted, f"{wanted}/".removeprefix(f"{os.path.basename(root)}/").rstrip("/")):
        unfetched = checkout.outline(path) if checkout else frozenset()
        inner = path_inside(root, path)
        if inner is not None and os.path.isdir(folder := os.path.normpath(os.path.join(root, inner))):
            identity = _identity(source.identity, inner)
            location = Location(folder, source.spec, source.name, identity=identity, root=root)
            return evolve(location, bring=checkout.bring, unfetched=unfetched) if checkout else location
    folders = {name[: slash.start()] for name in fetched.unpacked.listing for slash in re.finditer("/", name)}
    near = sorted(folder for folder in folders if folder.count("/") == wanted.count("/"))
    cause = f'it has no folder "{wanted}" at {fetched.pin.revision[:12]}'
    raise fault(source.key, None, cause, suggest(wanted, near, "Folders"))


def confined(path: str, spec: str, parent: Location) -> Location | None:
    """The pack at `path`, which a fetched pack extends; None if that is inside its source, but no folder."""
    parent.bring([path])
    if (found := path_inside(parent.root, path)) is None:
        raise _leaves(masked(spec))
    if not os.path.isdir(folder := os.path.normpath(os.path.join(parent.root, found))):
        return None
    whole = parent.spec.partition("#")[0]
    return evolve(
        parent,
        folder=folder,
        spec=f"{whole}#subdirectory={found}" if found else whole,
        name=make_id(os.path.basename(folder)) or "pack",
        identity=_identity(parent.identity.rpartition("#")[0], found),
    )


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
