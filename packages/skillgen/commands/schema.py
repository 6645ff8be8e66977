"""`schema`: JSON Schemas with which an editor completes and checks our two settings files."""

from typing import Any, Literal

from skillgen.errors import fault, suggest
from skillgen.model.pack import CONFIG_FILE, PACK_FILE
from skillgen.model.pack_file import PackFile, Variable
from skillgen.model.targets import OTHER_NAMES, TARGETS
from skillgen.project.config_file import ConfigFile, TargetFolder
from skillgen.yaml.json_schema import json_schema

_RECORDS = {PACK_FILE: PackFile, CONFIG_FILE: ConfigFile}
_SHORT_NAMES = {"pack": PACK_FILE, "project": CONFIG_FILE, "skillgen": CONFIG_FILE}
# Typed loosely, since a checker cannot follow types that are made from values.
_TYPING: Any = Literal
_TARGET = _TYPING[*TARGETS, *OTHER_NAMES]
_PRECISE: dict[tuple[type, str], Any] = {
    (PackFile, "vars"): dict[str, Variable | list[str]],
    (ConfigFile, "targets"): list[_TARGET | TargetFolder],  # type: ignore[valid-type]
    (TargetFolder, "name"): _TARGET,
}


def schema(file: str) -> dict[str, Any]:
    """The schema of `pack.yaml` or `skillgen.yaml`, which may be called `pack` and `project`."""
    if (name := _SHORT_NAMES.get(file, file)) not in _RECORDS:
        raise fault(None, None, f'there is no schema for "{file}"', suggest(file, _RECORDS))
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": name}
    return header | json_schema(_RECORDS[name], _PRECISE)
