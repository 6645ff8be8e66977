"""What each name in a template stands for: a variable, a pack's variables, or a built-in name."""

from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import safe_range
from jinja2.utils import Namespace, missing

from skillgen.model.pack import Data, Pack
from skillgen.templating.data import DataFiles, Files
from skillgen.templating.destination import Destination
from skillgen.templating.variables import Declared, VariableIndex, hiding_built_ins

BUILT_IN_NAMES = ("target", "skill.id", "skill.folder", "pack.name", "pack.version")
_HIDDEN_BY_A_PACK = ("target", "data", "files", "item")
"""A pack in reach that has one of these names, and has variables, hides the built-in name."""
_FUNCTIONS = {"range": safe_range, "dict": dict, "namespace": Namespace}


class _Skill(Mapping[str, Any]):
    """`skill`. It is no dict, so that every way to reach a value goes through `__getitem__` and is noted."""

    def __init__(self, destination: Destination, variables: dict[str, Any]) -> None:
        self._destination, self._variables = destination, variables

    def __getitem__(self, key: str) -> Any:
        if key in ("id", "folder") and key not in self._variables:
            return self._destination.value(f"skill.{key}")
        return self._variables[key]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(["id", "folder", *self._variables]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


class _Pack(dict[str, Any]):
    """`pack`. Jinja names the type in its error, by which a typo such as `pack.nme` gets its suggestion."""


class Names:
    """The names that one pack's templates see. Each is looked up when it is used, so none is copied."""

    def __init__(self, pack: Pack, variables: VariableIndex) -> None:
        self.pack, self.variables = pack, variables
        self.ancestors = set(pack.ancestors)
        self.by_pack: dict[str, dict[str, Any]] = {}
        self.data, self.files = DataFiles(pack), Files(pack)
        self.has_data = any(it.data != Data() for it in (pack, *pack.ancestors))

    def find(self, name: str, destination: Destination) -> Any:
        """Jinja's `missing` for a name that is unknown, or that several packs declare."""
        if in_reach := hiding_built_ins(self._in_reach(name)):
            return self._value(in_reach[0]) if len(in_reach) == 1 else missing
        # Here a pack out of reach hides nothing, or adding a pack could change what another one means.
        if name == "pack":
            return _Pack({"name": self.pack.name, "version": self.pack.version} | self._of_pack(name))
        if name == "skill":
            return _Skill(destination, self._of_pack(name))
        if (built_in := self._built_in(name, destination)) is not missing:
            return built_in
        if len(anywhere := hiding_built_ins(self.variables.named(name))) == 1:
            return self._value(anywhere[0])
        return _FUNCTIONS.get(name) or self._of_pack(name) or missing

    def _built_in(self, name: str, destination: Destination) -> Any:
        if name not in _HIDDEN_BY_A_PACK or any(
            self.pack.sees(it.pack) for it in self.variables.of_pack(name)
        ):
            return missing
        if name == "target":
            return destination.value(name)
        if name == "data":
            return self.data if self.has_data else missing
        destination.read.add(name)
        if name == "files":
            return lambda pattern=None: self.files.matching(destination.draft, pattern)
        return destination.item() if destination.item else missing

    def _in_reach(self, name: str) -> list[Declared]:
        """The pack's own variable of that name, or else those of the packs that it extends."""
        own = [it for it in self.variables.named(f"{self.pack.name}.{name}") if it.pack is self.pack]
        return own or [it for it in self.variables.named(name) if it.pack in self.ancestors]

    def _of_pack(self, identifier: str) -> dict[str, Any]:
        if identifier not in self.by_pack:
            self.by_pack[identifier] = {it.name: self._value(it) for it in self.variables.of_pack(identifier)}
        return self.by_pack[identifier]

    def _value(self, declared: Declared) -> Any:
        value = self.variables.values[declared]
        return StrictUndefined(f"the variable {declared.full_name} has no value") if value is None else value
