"""`schema`: JSON Schemas with which an editor completes and checks our two settings files."""

import ast
import inspect
from itertools import pairwise
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import attrs

from skillgen.errors import fault, suggest
from skillgen.model.pack import CONFIG_FILE, PACK_FILE
from skillgen.model.pack_file import PackFile, Variable
from skillgen.model.targets import OTHER_NAMES, TARGETS
from skillgen.project.config_file import ConfigFile, TargetFolder
from skillgen.yaml.schema import keys_of

_RECORDS = {PACK_FILE: PackFile, CONFIG_FILE: ConfigFile}
# Typed loosely, since a checker cannot follow types that are made from values.
_TYPING: Any = Literal
_TARGET = _TYPING[*TARGETS, *OTHER_NAMES]
# By record and key, a narrower type than the one that the field is read as.
_PRECISE: dict[tuple[type, str], Any] = {
    (PackFile, "vars"): dict[str, Variable | list[str]],
    (ConfigFile, "targets"): list[_TARGET | TargetFolder],  # type: ignore[valid-type]
}

Schema = dict[str, Any]

# We read every scalar as the text that was typed, so `version: 1.0` is text though an editor sees a number.
_SCALARS: dict[Any, Schema] = {
    str: {"type": ["string", "number", "boolean"]},
    bool: {"enum": [True, False, "yes", "no", "on", "off"]},
    int: {"type": "integer"},
    NoneType: {"type": "null"},
    Any: {},
}


def schema(file: str) -> dict[str, Any]:
    """The schema of `pack.yaml` or `skillgen.yaml`."""
    if file not in _RECORDS:
        raise fault(None, None, f'there is no schema for "{file}"', suggest(file, _RECORDS))
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": file}
    return header | _described(_RECORDS[file])


def _described(kind: Any) -> Schema:
    """A schema that accepts what `yaml.schema.structure` accepts for this type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _described(resolve_name(arguments[1]))
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_described(option) for option in arguments]}
    if origin is list:
        # One text may stand for a list of one.
        items = _described(arguments[0])
        single = [it for it in items.get("anyOf", [items]) if it.get("type") not in ("object", "array")]
        return {"anyOf": [{"type": "array", "items": items}, *single]}
    if origin is dict:
        return {"type": "object", "additionalProperties": _described(arguments[1])}
    return _record(kind) if attrs.has(kind) else _SCALARS[kind]


def _record(record: type) -> Schema:
    properties, required, docstrings = {}, [], _field_docstrings(record)
    for key, field in keys_of(attrs.resolve_types(record)).items():
        schema = _described(_PRECISE.get((record, key), field.type))
        if field.default is attrs.NOTHING:
            required.append(key)
        elif schema and _SCALARS[NoneType] not in (options := schema.get("anyOf", [schema])):
            # A key with nothing after it is a key not given.
            schema = {"anyOf": [*options, _SCALARS[NoneType]]}
        properties[key] = (
            {"description": docstrings[field.name], **schema} if field.name in docstrings else schema
        )
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _field_docstrings(record: type) -> dict[str, str]:
    """Python keeps no docstring of a field, so they are read from the source."""
    (definition,) = ast.parse(inspect.getsource(record)).body
    return {
        ast.unparse(field.target): " ".join(str(ast.literal_eval(below.value)).split())
        for field, below in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
