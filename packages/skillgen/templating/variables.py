"""Works out the value of every variable, and the names by which each pack sees them."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen

from skillgen.errors import Report, fault, suggest
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.yaml.reader import Plain, as_flag, is_null

if TYPE_CHECKING:
    from skillgen.model.pack_file import Variable

_WORDS = {"string": "text", "boolean": "true or false", "integer": "a whole number", "list": "a list of text"}


@frozen
class Setting:
    """A value given for a variable, and where."""

    name: str
    value: Any
    path: str | None = None
    line: int | None = None
    optional: bool = False
    """It may name a variable of a pack that this run leaves out."""


@frozen
class Declared:
    pack: Pack
    name: str
    type: str
    choices: tuple[str, ...] | None

    @property
    def full_name(self) -> str:
        return f"{self.pack.name}.{self.name}"


Values = dict[Declared, Any]
"""None stands for a variable that has no value."""


def settle_variables(packs: Sequence[Pack], settings: Iterable[Setting], report: Report) -> Values:
    """Later `settings` beat earlier ones, and all of them beat the packs."""
    values: Values = {}
    claims: dict[Declared, list[tuple[Pack, Setting, Any]]] = {}
    for pack in packs:
        for setting in _written_in(pack):
            with report.collecting():
                if isinstance(setting.value, dict):
                    declared, default = _declare(pack, setting)
                    values[declared] = default
                    continue
                declared = _find(setting, [d for d in values if d.pack in pack.ancestors], in_pack=True)
                values[declared] = _typed(declared, setting)
                rivals = [claim for claim in claims.get(declared, []) if not pack.sees(claim[0])]
                claims[declared] = [*rivals, (pack, setting, values[declared])]
    for setting in settings:
        if setting.optional and not _matches(setting.name, values):
            continue
        with report.collecting():
            declared = _find(setting, values)
            values[declared] = _typed(declared, setting)
            claims.pop(declared, None)
    for declared, (*earlier, (pack, setting, value)) in claims.items():
        for other, _, other_value in earlier:
            if other_value != value:
                cause = f'packs "{other.name}" and "{pack.name}" set {declared.full_name} differently'
                report.error(
                    setting.path, setting.line, cause, "set it yourself, in skillgen.yaml or with --var"
                )
    return values


def visible_from(pack: Pack, values: Values) -> dict[str, Declared]:
    """Bare names: the pack's own, then those that one ancestor has, then those that one loaded pack has."""
    names: dict[str, Declared] = {}
    for circle in (values, [d for d in values if pack.sees(d.pack)], [d for d in values if d.pack is pack]):
        owners: dict[str, list[Declared]] = {}
        for declared in circle:
            owners.setdefault(declared.name, []).append(declared)
        names |= {name: found[0] for name, found in owners.items() if len(found) == 1}
    return names


def _written_in(pack: Pack) -> list[Setting]:
    if not (pack.file and pack.raw):
        return []
    path = os.path.join(pack.location.folder, PACK_FILE)
    return [Setting(name, value, path, pack.raw["vars"].line(name)) for name, value in pack.file.vars.items()]


def _declare(pack: Pack, setting: Setting) -> tuple[Declared, Any]:
    from skillgen.model.pack_file import Variable
    from skillgen.yaml.schema import structure

    if not setting.name.isidentifier():
        fix = "use letters, digits and underscores; to set another pack's variable, give the value alone"
        raise fault(setting.path, setting.line, f'"{setting.name}" cannot name a variable', fix)
    variable = structure(setting.value, Variable, setting.path or "")
    choices = tuple(variable.choices) if variable.choices else None
    declared = Declared(pack, setting.name, variable.type or _implied_type(variable), choices)
    if variable.default is None:
        return declared, None
    return declared, _typed(declared, evolve(setting, value=variable.default))


def _implied_type(variable: "Variable") -> str:
    default = variable.default
    if isinstance(default, Plain) and default.lower() in ("true", "false"):
        return "boolean"
    if isinstance(default, Plain) and re.fullmatch("0|-?[1-9][0-9]{0,17}", default):
        return "integer"
    return "list" if isinstance(default, list) else "string"


def _matches(name: str, among: Iterable[Declared]) -> list[Declared]:
    return [d for d in among if name.replace("-", "_") in (d.name, d.full_name.replace("-", "_"))]


def _find(setting: Setting, among: Iterable[Declared], in_pack: bool = False) -> Declared:
    found = _matches(setting.name, among)
    if len(found) > 1:
        fix = f"write {' or '.join(d.full_name for d in found)}"
        raise fault(setting.path, setting.line, f'several packs have a variable "{setting.name}"', fix)
    if not found:
        fix = suggest(setting.name, [d.full_name for d in among], "Variables")
        if in_pack:
            fix += f". To declare a new one, write {setting.name}: {{default: ...}}"
        raise fault(setting.path, setting.line, f'unknown variable "{setting.name}"', fix)
    return found[0]


def _typed(declared: Declared, setting: Setting) -> Any:
    value = _convert(declared.type, setting.value)
    if value is None:
        cause = f"{declared.full_name} must be {_WORDS[declared.type]}, not {_shown(setting.value)}"
        raise fault(
            setting.path, setting.line, cause, "change the value, or the variable's type in its pack.yaml"
        )
    for item in value if isinstance(value, list) else [value]:
        spelled = str(item).lower() if isinstance(item, bool) else str(item)
        if re.search("[\ud800-\udfff]", spelled):
            raise fault(setting.path, setting.line, f"{declared.full_name} is not UTF-8 text", "retype it")
        if declared.choices and spelled not in declared.choices:
            cause = f'{declared.full_name} cannot be "{spelled}"'
            raise fault(setting.path, setting.line, cause, suggest(spelled, declared.choices))
    return value


def _convert(kind: str, value: Any) -> Any:
    if is_null(value):
        return None
    if kind == "boolean":
        return as_flag(value)
    if kind == "integer":
        return int(value) if re.fullmatch("[-+]?[0-9]{1,18}", str(value)) else None
    if kind == "string":
        return str(value) if isinstance(value, str) else None
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return [str(item) for item in value] if is_list else None


def _shown(value: Any) -> str:
    return "nothing" if is_null(value) else f'"{value}"' if isinstance(value, str) else str(value)
