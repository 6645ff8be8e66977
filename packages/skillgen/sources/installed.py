"""Packs that Python distributions offer through the `skillgen.packs` entry point."""

import os
import re
from importlib.metadata import entry_points
from importlib.util import find_spec

from skillgen.errors import fault
from skillgen.model.pack import Location

GROUP = "skillgen.packs"


def installed_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def locate_installed(name: str) -> Location:
    """An entry point's value is the dotted path of a folder. None of the distribution's code is imported."""
    points = list(entry_points(group=GROUP, name=name))
    owners = " and ".join(sorted(point.dist.name for point in points if point.dist))
    if len({point.value for point in points}) > 1:
        raise fault(None, None, f'{owners} each install a pack named "{name}"', "uninstall one of them")
    value = points[0].value
    top, *below = value.split(".")
    # Asking for a dotted name would import its parents; asking for the top one imports nothing.
    spec = find_spec(top) if re.fullmatch(r"\w+(?:\.[\w-]+)*", value) else None
    for place in (spec and spec.submodule_search_locations) or ():
        if os.path.isdir(folder := os.path.join(place, *below)):
            return Location(folder, name, name, identity=f"installed:{name}")
    cause = f'{owners} offers the pack "{name}" at "{value}", which is not a folder of an installed package'
    raise fault(None, None, cause, "reinstall it, or ask its author to ship the folder as package data")
