"""Works out the value of every variable, and finds a variable by its name."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from skillgen.errors import Report, fault, suggest
from skillgen.model.pack import Draft, Pack
from skillgen.model.targets import Target
from skillgen.model.values import Version, is_version
from skillgen.sources.shapes import BUILT_IN
from skillgen.yaml.reader import Plain, as_flag, is_null

if TYPE_CHECKING:
    from skillgen.model.pack_file import Variable

_WORDS = {
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "list": "a list of text",
    "version": "a version such as 3.10",
}
DEPEND_ON_TARGET = frozenset(["target", "skill.folder"])


class Setting(NamedTuple):
    """A value given for a variable, and where."""

    name: str
    value: Any
    path: str | None = None
    line: int | None = None
    optional: bool = False
    """It may name a variable of a pack that this run leaves out."""


class Declared(NamedTuple):
    pack: Pack
    name: str
    type: str
    choices: tuple[str, ...] | None

    @property
    def full_name(self) -> str:
        return f"{self.pack.name}.{self.name}"


Values = dict[Declared, Any]
"""None stands for a variable that has no value."""


class VariableFinder:
    """Finds variables by name, at a cost that does not grow with their number."""

    def __init__(self, values: Values) -> None:
        self.values: Values = {}
        self._by_name: dict[str, list[Declared]] = {}
        self._by_pack: dict[str, list[Declared]] = {}
        for declared, value in values.items():
            self.declare(declared, value)

    def declare(self, declared: Declared, value: Any) -> None:
        self.values[declared] = value
        for name in (declared.name, identifier(declared.full_name)):
            self._by_name.setdefault(name, []).append(declared)
        self._by_pack.setdefault(identifier(declared.pack.name), []).append(declared)

    def named(self, name: str) -> Sequence[Declared]:
        """`name` is bare, or has its pack in front."""
        return self._by_name.get(identifier(name), ())

    def of_pack(self, name: str) -> Sequence[Declared]:
        return self._by_pack.get(name, ())


def identifier(name: str) -> str:
    """In Jinja `node-ts.x` is a subtraction, so it is written `node_ts.x`."""
    return name.replace("-", "_")


def hiding_built_ins(found: Sequence[Declared]) -> Sequence[Declared]:
    """Another pack's variable hides a built-in pack's, so that a new one of ours breaks no bare name."""
    return [it for it in found if os.path.dirname(it.pack.location.folder) != BUILT_IN] or found


def settle_variables(packs: Sequence[Pack], settings: Iterable[Setting], report: Report) -> Values:
    """Later `settings` beat earlier ones, and all of them beat the packs."""
    variables = VariableFinder({})
    values = variables.values
    # For each variable, the packs that set it and that no extending pack has overruled.
    claims: dict[Declared, dict[Pack, tuple[Setting, Any]]] = {}
    for pack in packs:
        ancestors = set(pack.ancestors)
        for setting in _written_in(pack):
            with report.collecting():
                if isinstance(setting.value, dict):
                    variables.declare(*_declare(pack, setting))
                    continue
                declared = _find(setting, variables, ancestors)
                values[declared] = _typed(declared, setting)
                rivals = claims.setdefault(declared, {})
                for overruled in rivals.keys() & ancestors:
                    del rivals[overruled]
                rivals[pack] = setting, values[declared]
    for setting in settings:
        if setting.optional and not variables.named(setting.name):
            continue
        with report.collecting():
            declared = _find(setting, variables)
            values[declared] = _typed(declared, setting)
            claims.pop(declared, None)
    for declared, rivals in claims.items():
        *earlier, (pack, (setting, value)) = rivals.items()
        for other, (_, other_value) in earlier:
            if other_value != value:
                cause = f'packs "{other.name}" and "{pack.name}" set {declared.full_name} differently'
                report.error(
                    setting.path, setting.line, cause, "set it yourself, in skillgen.yaml or with --var"
                )
    return values


def _written_in(pack: Pack) -> list[Setting]:
    if not (pack.file and pack.raw):
        return []
    path = pack.file_path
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
    return declared, _typed(declared, setting._replace(value=variable.default))


def _implied_type(variable: "Variable") -> str:
    default = variable.default
    if isinstance(default, Plain) and default.lower() in ("true", "false"):
        return "boolean"
    if isinstance(default, Plain) and re.fullmatch("0|-?[1-9][0-9]{0,17}", default):
        return "integer"
    return "list" if isinstance(default, list) else "string"


def _find(setting: Setting, variables: VariableFinder, ancestors: set[Pack] | None = None) -> Declared:
    """A pack can set only the variables of its `ancestors`. The user can set any."""

    def in_reach(variables: Iterable[Declared]) -> list[Declared]:
        return [it for it in variables if ancestors is None or it.pack in ancestors]

    found = hiding_built_ins(in_reach(variables.named(setting.name)))
    if len(found) > 1:
        fix = f"write {' or '.join(d.full_name for d in found)}"
        raise fault(setting.path, setting.line, f'several packs have a variable "{setting.name}"', fix)
    if not found:
        fix = suggest(setting.name, [d.full_name for d in in_reach(variables.values)], "Variables")
        if ancestors is not None:
            fix += f". To declare a new one, write {setting.name}: {{default: ...}}"
        raise fault(setting.path, setting.line, f'unknown variable "{setting.name}"', fix)
    return found[0]


def _typed(declared: Declared, setting: Setting) -> Any:
    value = converted(declared.type, setting.value)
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


def converted(kind: str, value: Any) -> Any:
    """The value in that type, or None if it is not of it."""
    if is_null(value):
        return None
    if kind == "boolean":
        return as_flag(value)
    if kind == "integer":
        return int(value) if re.fullmatch("[-+]?[0-9]{1,18}", str(value)) else None
    if kind == "string":
        return str(value) if isinstance(value, str) else None
    if kind == "version":
        # A float has already lost the 0 of 3.10.
        is_valid = isinstance(value, str | int) and (value == "" or is_version(str(value)))
        return Version(value) if is_valid else None
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return [str(item) for item in value] if is_list else None


def _shown(value: Any) -> str:
    return "nothing" if is_null(value) else f'"{value}"' if isinstance(value, str) else str(value)


class Destination(NamedTuple):
    """The skill and the target that a text is rendered for."""

    draft: Draft
    target: Target
    read: set[str]
    """The names that were asked for. A result holds for any destination that agrees on these."""
    item: Callable[[], Any] | None = None
    """Gives the skill's item, if it is a member of a family."""
    names: Mapping[str, Any] = {}
    """For a text that is part of no skill: the names that only it has. They hide all others."""

    def value(self, name: str) -> str:
        self.read.add(name)
        if name == "target":
            return self.target.written_for
        return self.draft.id if name == "skill.id" else f"{self.target.seen_as}/{self.draft.id}"
