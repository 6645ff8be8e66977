"""`data` and `files()`: what a template can read of its pack, besides variables. None of it is rendered."""

from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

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

_DATA = "data/"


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


def _matches(files: Tree, pattern: str) -> Tree:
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
