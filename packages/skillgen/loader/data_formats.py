"""Parses one data file, of any of the three formats, into the same kind of values."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from skillgen.errors import Problem, RepeatedKey, SkillgenError, fault
from skillgen.files.read import decode
from skillgen.limits import TEXT_BYTES, YAML_DEPTH
from skillgen.model.values import Decimal, Record, Series
from skillgen.yaml.reader import Items, Map, Plain, is_null, read_yaml
from skillgen.yaml.repair import containers_in, explained, values_cut_at_hash

_FLAGS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})|-?(?:0|[1-9][0-9]{0,17})\.[0-9]+")
_HASH = re.compile(r"[ \t]+#\S")
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
"""All that YAML counts lines by."""
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
# A quote that is not closed runs to the end, so that no text is searched twice. tomllib reports it.
_TOML_NAME = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)"""
_TOML_DOT = rf"[ \t]*+\.[ \t]*+{_TOML_NAME}"
_TOML_TEXT = r'''(?s:"""(?:[^"\\]|\\.|"(?!""))*+"*+|'{3}(?:[^']|'(?!'{2}))*+'*+)|#.*'''
_TOML_WORDS = rf"{_TOML_TEXT}|{_TOML_NAME}(?:(?P<deep>(?:{_TOML_DOT}){{{YAML_DEPTH}}})|(?:{_TOML_DOT})*+)"
_PASTED = {
    "\u00a0": "retype the no-break space (U+00A0) as a plain space",
    "`": "remove the backticks: a Markdown code fence is no part of the data",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", 'retype the curly quotes as straight ones: "'),
}
"""The fix for each character that comes with text from a web page or a chat, if a parser stops at it."""


def parse_data(data: bytes, path: str) -> Any:
    text = decode(data, path)
    parse = {"json": _json, "toml": _toml}.get(path.lower().rpartition(".")[2], _yaml)
    try:
        return as_data(parse(text, path), path)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError:
        raise fault(path, None, "a number has too many digits", "put it in quotes") from None


def as_data(value: Any, path: str, depth: int = 0) -> Any:
    """A parsed value as templates see it."""
    if isinstance(value, Plain):
        return _unquoted(value)
    if isinstance(value, str | int | float | None):
        return value
    if not isinstance(value, dict | list):
        return value.isoformat()  # TOML's dates and times, which are text in the other two formats.
    if depth >= YAML_DEPTH:
        raise _too_deep(path)
    if isinstance(value, dict):
        record = Record((key, as_data(item, path, depth + 1)) for key, item in value.items())
        record.place = path, value.line(next(iter(value), "")) if isinstance(value, Map) else None
        return record
    return Series(as_data(item, path, depth + 1) for item in value)


def _unquoted(text: Plain) -> Any:
    """Only what prints again as it was typed is a number or a flag: not `007`, `1e3`, `12:30` or `no`."""
    if number := _NUMBER.fullmatch(text):
        return int(text) if number[1] else Decimal(str(text))
    return None if is_null(text) else _FLAGS.get(text, str(text))


def _yaml(text: str, path: str) -> Any:
    try:
        values = read_yaml(text, path, limit=TEXT_BYTES)
        if "#" in text and (cut := list(_cut_at_hash(values, text, path))):
            raise SkillgenError(*cut)
    except SkillgenError as error:
        raise explained(error, text, path) from None
    return values


def _cut_at_hash(values: Any, text: str, path: str) -> Iterator[Problem]:
    """Prose such as `Fixes bug #12`, whose end YAML takes for a comment."""
    lines = _LINE_BREAK.split(text)
    for container in containers_in(values, Map | Items):
        if isinstance(container, Map):
            yield from values_cut_at_hash(container, text, path)
        elif not container.flow:
            for item, line in zip(container, container.lines, strict=True):
                if _is_cut(item, lines[line - 1]):
                    fix = 'quote the whole item to keep it, or put a space after the "#" to make it a comment'
                    yield Problem(path, line, '"#" cuts this item short', fix)


def _is_cut(item: Any, line: str) -> bool:
    return isinstance(item, Plain) and " " in item and bool(_HASH.match(line.partition(item)[2]))


def _json(text: str, path: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = {}
        for key, value in pairs:
            if key in found:
                raise fault(
                    path, _line_of_repeat(text), f'the key "{key}" is given twice', "keep one of them"
                )
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_float=Decimal)
    except json.JSONDecodeError as error:
        fix = "check the commas and the double quotes; JSON has no comments, and no comma after a last item"
        fix = _PASTED.get(text[error.pos : error.pos + 1], fix)
        raise fault(path, error.lineno, f"not valid JSON: {error.msg}", fix) from None


def _line_of_repeat(text: str) -> int | None:
    """Python's parser does not tell it. JSON is YAML too, and our reader of that does."""
    try:
        read_yaml(text, "", limit=TEXT_BYTES)
    except SkillgenError as error:
        return next((it.line for it in error.problems if isinstance(it, RepeatedKey)), None)
    return None


def refuse_deep_toml_keys(text: str, path: str) -> None:
    """Call it before tomllib, whose time and memory grow with the square of the dots in a key."""
    for words in re.finditer(_TOML_WORDS, text):
        if words["deep"]:
            raise _too_deep(path, text.count("\n", 0, words.start()) + 1)


def _toml(text: str, path: str) -> Any:
    refuse_deep_toml_keys(text, path)
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        line, fix = text.rstrip().count("\n") + 1, 'write key = "text", with text in quotes and each key once'
        if (place := _TOML_PLACE.search(str(error))) and place[1]:
            line, column = int(place[1]), int(place[2])
            fix = _PASTED.get(text.split("\n")[line - 1][column - 1 : column], fix)
        raise fault(path, line, f"not valid TOML: {_TOML_PLACE.sub('', str(error))}", fix) from None


def _too_deep(path: str, line: int | None = None) -> SkillgenError:
    return fault(path, line, f"nested deeper than the limit of {YAML_DEPTH} levels", "flatten it")
