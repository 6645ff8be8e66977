"""Reads YAML with every scalar left as the text that was typed.

PyYAML's own loaders make `1.10` a float, keep the last of two equal keys and recurse without a limit, so
values are built here from its parser's events.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import yaml

from skillgen.errors import Problem, RepeatedKey, SkillgenError, fault
from skillgen.limits import FRONTMATTER_BYTES, YAML_DEPTH, spell_size

Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SEQUENCE_END: Any = yaml.SequenceEndEvent
_MAPPING_END: Any = yaml.MappingEndEvent
_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Plain(str):
    """A scalar typed without quotes, which other readers may take for a number, a flag or null."""

    __slots__ = ()


# The skills of a pack repeat their keys and many of their values, which can then share their memory.
_plain = lru_cache(maxsize=256)(Plain)


class Items(list[Any]):
    """A sequence that knows the line of each item."""

    __slots__ = ("flow", "lines")

    def __init__(self, flow: bool = False) -> None:
        self.flow = flow
        self.lines: list[int] = []


class Map(dict[str, Any]):
    """A mapping that knows where each entry stands: its line, and its start and end in the text."""

    __slots__ = ("aliased", "ambiguous", "flow", "spans")

    def __init__(self, flow: bool = False) -> None:
        self.flow = flow
        self.aliased = False
        """Whether an entry's text cannot be copied alone and still mean the same."""
        self.ambiguous = False
        """Whether parsers read the text differently, so that it must be written afresh from the values."""
        self.spans: dict[str, tuple[int, int, int]] = {}

    def line(self, key: str) -> int | None:
        return self.spans[key][0] if key in self.spans else None


class YamlSyntaxError(SkillgenError):
    """The text is not YAML. Unlike a repeated key or a broken limit, quoting a value may repair it."""


def is_null(value: object) -> bool:
    return value is None or (isinstance(value, Plain) and value in _NULLS)


def as_flag(value: object) -> bool | None:
    """The value as true or false, or None when it is neither."""
    return _FLAGS.get(str(value).lower()) if isinstance(value, str | bool) else None


def read_yaml(text: str, path: str, first_line: int = 1, limit: int = FRONTMATTER_BYTES) -> Any:
    """The one document in `text` as str, Plain, Items and Map values; an empty one is an empty Map."""
    try:
        return _Builder(text, path, first_line, limit).document()
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and ("quoted" in str(error.context) or "':'" in str(error.problem))
        mark = error.context_mark if unclosed else error.problem_mark
        line = min(mark.line if mark else 0, text.rstrip().count("\n"))
        if "nesting depth" in str(error.problem):
            raise _too_deep(path, first_line + line) from None
        cause = ", ".join(filter(None, [error.problem, error.context]))
        fix = "put the value in quotes, and check the indentation"
        if "\t" in text.split("\n")[line]:
            cause, fix = f"{cause} (a tab)", "indent with spaces, not tabs"
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0))
        cause, fix = f"the control character U+{error.character:04X}", "remove it"
    raise YamlSyntaxError(Problem(path, first_line + line, f"not valid YAML: {cause}", fix))


def _too_deep(path: str, line: int) -> SkillgenError:
    return fault(path, line, f"nested deeper than the limit of {YAML_DEPTH} levels", "flatten it")


class _Builder:
    def __init__(self, text: str, path: str, first_line: int, limit: int) -> None:
        self.next_event: Callable[[], Any] = Parser(text).get_event
        self.path, self.first_line, self.limit = path, first_line, limit
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = self.end = self.deepest = 0
        self.aliased = False

    def document(self) -> Any:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return Map()
        value = self.value(self.next_event(), 0)
        self.next_event()
        if not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            raise fault(self.path, self.line(event), "a second YAML document", 'remove this "---" line')
        if isinstance(value, Map):
            value.aliased = self.aliased
        return Map() if is_null(value) else value

    def line(self, event: Any) -> int:
        return int(self.first_line + event.start_mark.line)

    def syntax(self, event: Any, cause: str) -> YamlSyntaxError:
        return YamlSyntaxError(Problem(self.path, self.line(event), cause, "put the value in quotes"))

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise self.syntax(event, f'"{event.tag}" reads as a YAML tag')
        if event.anchor:
            return self.anchored(event, depth)
        if kind is yaml.ScalarEvent:
            self.size += len(event.value) + 1
            self.end = event.end_mark.index
            return event.value if event.style or event.tag else _plain(event.value)
        self.grow(event, 1, depth + 1)
        return (self.mapping if kind is yaml.MappingStartEvent else self.sequence)(event, depth + 1)

    def anchored(self, event: Any, depth: int) -> Any:
        name, size, deepest = event.anchor, self.size, self.deepest
        event.anchor, self.deepest, self.aliased = None, depth, True
        value = self.value(event, depth)
        self.anchors[name] = value, self.size - size, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.syntax(event, f'"*{event.anchor}" reads as a YAML alias, but nothing has that name')
        value, size, height = self.anchors[event.anchor]
        self.grow(event, size, depth + height)
        self.end = event.end_mark.index
        return value

    def grow(self, event: Any, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > YAML_DEPTH:
            raise _too_deep(self.path, self.line(event))
        if self.size > self.limit:
            cause = f"over the limit of {spell_size(self.limit)} with its aliases expanded"
            raise fault(self.path, self.line(event), cause, "use fewer aliases")

    def sequence(self, start: Any, depth: int) -> Items:
        items = Items(bool(start.flow_style))
        while type(event := self.next_event()) is not _SEQUENCE_END:
            items.lines.append(self.line(event))
            items.append(self.value(event, depth))
        if items.flow:
            self.end = event.end_mark.index
        return items

    def mapping(self, start: Any, depth: int) -> Map:
        found, merges = Map(bool(start.flow_style)), False
        while type(event := self.next_event()) is not _MAPPING_END:
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise self.syntax(event, "a list or mapping stands where a key should be")
            if key in found:
                cause = f'the key "{key}" is given twice (first on line {found.line(key)})'
                raise SkillgenError(RepeatedKey(self.path, self.line(event), cause, "keep one of them"))
            merges |= key == "<<" and isinstance(key, Plain)
            found[key := sys.intern(str(key))] = self.value(self.next_event(), depth)
            mark = event.start_mark
            found.spans[key] = self.first_line + mark.line, mark.index, self.end
        if found.flow:
            self.end = event.end_mark.index
        if merges:
            self.merge(found)
        return found

    def merge(self, found: Map) -> None:
        """Honours `<<`, as clients do: it could otherwise hide a field from us."""
        merged = found["<<"]
        sources = merged if isinstance(merged, list) else [merged]
        if all(isinstance(source, Map) for source in sources):
            self.aliased = True
            del found["<<"], found.spans["<<"]
            for source in sources:
                for key, value in source.items():
                    found.setdefault(key, value)


def comments_in(text: str) -> list[str]:
    """Those of valid YAML, which are what lies between its tokens and after the `|` that opens a block."""
    gaps, position = [], 0
    tokens: Iterator[Any] = iter(Parser(text).get_token, None)
    with suppress(yaml.YAMLError):
        for token in tokens:
            start, end = token.start_mark.index, token.end_mark.index
            gaps.append(text[position:start])
            if getattr(token, "style", None) in ("|", ">"):
                gaps.append(text[start:end].partition("\n")[0])
            position = max(position, end)
    return [comment.rstrip() for gap in gaps for comment in re.findall("#.*", gap)]


def texts_in(value: Any) -> Iterator[str]:
    """Every scalar of a value that was read, at any depth. Keys are left out."""
    if isinstance(value, str):
        yield value
    else:
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
