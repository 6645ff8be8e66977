"""Values for the variables that a pack leaves to its users, so that it can be checked without them."""

from typing import Any

from attrs import evolve

from skillgen.resolver.resolve import Loaded
from skillgen.templating.variables import Declared, converted

_BY_TYPE = {"boolean": "false", "integer": "1", "list": "value", "string": "value", "version": "1.0"}


def with_stand_ins(loaded: Loaded) -> Loaded:
    values = {it: _stand_in(it) if value is None else value for it, value in loaded.values.items()}
    return evolve(loaded, values=values)


def _stand_in(variable: Declared) -> Any:
    return converted(variable.type, variable.choices[0] if variable.choices else _BY_TYPE[variable.type])
