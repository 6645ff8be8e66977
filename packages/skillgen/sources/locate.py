"""Finds the folder that a pack source names."""

import os

import skillgen_templates
from skillgen.errors import fault, suggest
from skillgen.model.pack import Location

BUILT_IN = os.path.join(os.path.dirname(skillgen_templates.__file__), "packs")


def built_in_names() -> list[str]:
    return sorted(os.listdir(BUILT_IN))


def locate(spec: str, base: str, parent: Location | None = None) -> Location:
    """`base` is the folder that a relative path starts from; `parent` is the pack that extends this one."""
    if spec in built_in_names():
        return Location(os.path.join(BUILT_IN, spec), spec, spec, "core" if spec == "base" else "stack-pack")
    # A path typed on Windows must work for the rest of the team.
    folder = os.path.normpath(os.path.join(base, os.path.expanduser(spec.replace("\\", "/"))))
    if not spec or not os.path.isdir(folder):
        fix = suggest(spec, built_in_names(), "Give a folder's path, or a built-in pack")
        raise fault(None, None, f'unknown pack "{spec}"', fix)
    return Location(folder, spec, os.path.basename(os.path.abspath(folder)))
