"""What each name in a template stands for: a variable, a built-in name, `data` or `files()`."""

from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import safe_range
from jinja2.utils import Namespace, missing

from skillgen.errors import SkillgenError
from skillgen.files.read import decode
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES, spell_size
from skillgen.loader.data_formats import as_data
from skillgen.markdown.conflict_markers import refuse_conflict
from skillgen.markdown.frontmatter import split
from skillgen.markdown.text import is_markdown
from skillgen.model.pack import Data, Draft, Pack
from skillgen.model.values import Record, Series
from skillgen.templating.budget import LimitError, UsageError
from skillgen.templating.variables import Declared, Destination, VariableFinder, hiding_built_ins

BUILT_IN_NAMES = ("target", "skill.id", "skill.folder", "pack.name", "pack.version")
_HIDDEN_BY_A_PACK = ("target", "data", "files", "item")
"""A pack in reach that has one of these names, and has variables, hides the built-in name."""
_FUNCTIONS = {"range": safe_range, "dict": dict, "namespace": Namespace}
_DATA = "data/"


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

    def __init__(self, pack: Pack, variables: VariableFinder) -> None:
        self.pack, self.variables = pack, variables
        self.ancestors = set(pack.ancestors)
        self.by_pack: dict[str, dict[str, Any]] = {}
        self.data, self.files = DataFiles(pack), Files(pack)
        self.has_data = any(it.data != Data() for it in (pack, *pack.ancestors))

    def find(self, name: str, destination: Destination) -> Any:
        """Jinja's `missing` for a name that is unknown, or that several packs declare."""
        if name in destination.names:
            return destination.names[name]
        if in_reach := hiding_built_ins(self._in_reach(name)):
            return self._value(in_reach[0]) if len(in_reach) == 1 else missing
        # Here a pack out of reach hides nothing, or adding a pack could change what another one means.
        if name == "pack":
            return _Pack({"name": self.pack.name, "version": self.pack.version} | self._of_pack(name))
        if name == "skill" and not destination.names:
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


class DataFiles(Mapping[str, Any]):
    """`data`. A pack sees its own files and, as with partials, those of the packs that it extends."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._holders: dict[str, Pack | None] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._holders:
            self._holders[name] = _nearest(
                self._pack, f"data.{name}", lambda data: name in data.values or name in data.unreadable
            )
        if not (holder := self._holders[name]):
            raise KeyError(name)
        if name in holder.data.unreadable:
            raise SkillgenError(*holder.data.unreadable[name])
        return holder.data.values[name]

    def __iter__(self) -> Iterator[str]:
        folders = [pack.data for pack in (*self._pack.ancestors, self._pack)]
        return iter(sorted({name for data in folders for name in (*data.values, *data.unreadable)}))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


class Files:
    """`files()`, for the templates of one pack. A pattern for data/ is looked up once for all of them."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.of_data: dict[str, Series] = {}
        self.folder = ""
        self.of_folder: dict[str, Series] = {}
        """What each pattern matched beside the template that asked last, whose path is `folder`."""

    def matching(self, draft: Draft, pattern: Any) -> Series:
        if self.folder != draft.path:
            self.folder, self.of_folder = draft.path, {}
        if not isinstance(pattern, str):
            raise UsageError("files() takes one pattern, as text", 'write one such as files("rules/*.md")')
        pattern = pattern.removeprefix("./")
        if pattern not in self.of_folder:
            own = _records(_matches(draft.resources, pattern), "")
            self.of_folder[pattern] = own if own or not pattern.startswith(_DATA) else self._in_data(pattern)
        return self.of_folder[pattern]

    def _in_data(self, pattern: str) -> Series:
        if pattern not in self.of_data:
            inner = pattern.removeprefix(_DATA)
            holder = _nearest(self.pack, pattern, lambda data: bool(_matches(data.files, inner)))
            self.of_data[pattern] = _records(_matches(holder.data.files, inner) if holder else {}, _DATA)
        return self.of_data[pattern]


def _nearest(pack: Pack, wanted: str, has_it: Callable[[Data], bool]) -> Pack | None:
    """The pack itself, or else the one that it extends, whose data/ has what is wanted."""
    found: list[Pack] = []
    for other in (pack, *reversed(pack.ancestors)):
        if not any(nearer.sees(other) for nearer in found):
            if other.data.errors:
                raise SkillgenError(*other.data.errors)
            if has_it(other.data):
                found.append(other)
    if len(found) > 1:
        cause = f'packs "{found[1].name}" and "{found[0].name}" both have {wanted}'
        raise UsageError(cause, f'put the one that "{pack.name}" is to read in its own data/')
    return found[0] if found else None


def _matches(files: Mapping[str, File], pattern: str) -> Tree:
    steps = pattern.split("/")
    if ".." in steps or not steps[0]:
        raise UsageError(
            f'files() cannot read "{pattern}"', "keep the files beside the template, or in data/"
        )
    if steps.count("**") > 1:
        raise UsageError(f'"{pattern}" has "**" more than once', "keep one")

    def fits(path: str) -> bool:
        names, wanted = path.split("/"), steps
        if "**" in steps:
            at = steps.index("**")
            fewest = 0 if steps[at + 1 :] else 1
            wanted = [*steps[:at], *["*"] * max(len(names) - len(steps) + 1, fewest), *steps[at + 1 :]]
        return len(names) == len(wanted) and all(map(fnmatchcase, names, wanted))

    return {path: file for path, file in sorted(files.items()) if fits(path)}


def _records(files: Tree, prefix: str) -> Series:
    if sum(file.size for file in files.values()) > TEXT_BYTES:
        raise LimitError(f"the files of one pattern are over the limit of {spell_size(TEXT_BYTES)}")
    return Series(_record(prefix + path, file) for path, file in files.items())


def _record(path: str, file: File) -> Record:
    place, data = file.stored_at or path, file.read()
    refuse_conflict(data, place)
    record = Record(path=path, text=decode(data, place))
    if is_markdown(path):
        document = split(record["text"], place)
        record.update(meta=as_data(document.head.values, place), body=document.body)
    # The body is a part of the text, so it does not count again.
    record.weight = len(record["text"]) + len(path)
    return record
