"""Describes a record as a JSON Schema that accepts what `schema.structure` accepts."""

import ast
import inspect
from collections.abc import Mapping
from itertools import pairwise
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import attrs

from skillgen.yaml.schema import keys_of

Schema = dict[str, Any]

# We read every scalar as the text that was typed, so `version: 1.0` is text though an editor sees a number.
_SCALARS: dict[Any, Schema] = {
    str: {"type": ["string", "number", "boolean"]},
    bool: {"enum": [True, False, "yes", "no", "on", "off"]},
    int: {"type": "integer"},
    NoneType: {"type": "null"},
    Any: {},
}


def json_schema(kind: Any, precise: Mapping[tuple[type, str], Any]) -> Schema:
    """`precise` gives some fields, by record and key, a narrower type than the one that they are read as."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return json_schema(resolve_name(arguments[1]), precise)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [json_schema(option, precise) for option in arguments]}
    if origin is list:
        # One text may stand for a list of one.
        items = json_schema(arguments[0], precise)
        single = [it for it in items.get("anyOf", [items]) if it.get("type") not in ("object", "array")]
        return {"anyOf": [{"type": "array", "items": items}, *single]}
    if origin is dict:
        return {"type": "object", "additionalProperties": json_schema(arguments[1], precise)}
    return _record(kind, precise) if attrs.has(kind) else _SCALARS[kind]


def _record(record: type, precise: Mapping[tuple[type, str], Any]) -> Schema:
    properties, required, docstrings = {}, [], _field_docstrings(record)
    for key, field in keys_of(attrs.resolve_types(record)).items():
        schema = json_schema(precise.get((record, key), field.type), precise)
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
