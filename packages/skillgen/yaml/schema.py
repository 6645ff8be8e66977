"""Structures a YAML file into attrs records, strictly, reporting every fault with its line."""

import re
from collections.abc import Callable, Iterator
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

import attrs
import cattrs
import cattrs.cols
from cattrs.errors import BaseValidationError, ClassValidationError, ForbiddenExtraKeysError
from cattrs.gen import make_dict_structure_fn, override

from skillgen.errors import Problem, SkillgenError, suggest
from skillgen.files.read import read_text
from skillgen.limits import TEXT_BYTES
from skillgen.yaml.reader import Items, Map, as_flag, is_null, read_yaml
from skillgen.yaml.repair import explained, prose_cut_at_hash

T = TypeVar("T")
_origin: Callable[[Any], Any] = get_origin


class InvalidValueError(ValueError):
    """Raised by hooks and validators. A check of a whole record names the entry at fault in `key`."""

    def __init__(self, cause: str, fix: str = "", key: str = "") -> None:
        super().__init__(cause)
        self.fix, self.key = fix, key


def load(path: str, cls: type[T], converter: cattrs.Converter | None = None) -> tuple[T, Map]:
    """The record in a file, and the raw values, which know their lines."""
    raw = read_settings(text := read_text(path), path)
    return structure_file(raw, cls, text, path, converter), raw


def read_settings(text: str, path: str) -> Any:
    """The raw values of a file that people type."""
    try:
        raw = read_yaml(text, path, limit=TEXT_BYTES)
        if "#" in text and (cut := list(prose_cut_at_hash(raw, text, path))):
            raise SkillgenError(*cut)
    except SkillgenError as error:
        raise explained(error, text, path) from None
    return raw


def structure_file(
    raw: Any, cls: type[T], text: str, path: str, converter: cattrs.Converter | None = None
) -> T:
    """Like `structure`, and names any slip in the file's `text` that may have caused a fault."""
    try:
        return structure(raw, cls, path, converter)
    except SkillgenError as error:
        raise explained(error, text, path) from None


def structure(raw: Any, cls: type[T], path: str, converter: cattrs.Converter | None = None) -> T:
    try:
        return (converter or _CONVERTER).structure(raw, cls)
    except (BaseValidationError, ValueError) as error:
        problems = sorted(_problems(error, raw, path, 1, ""), key=lambda problem: problem.line or 0)
        raise SkillgenError(*problems) from None


def keys_of(cls: Any) -> "dict[str, attrs.Attribute[Any]]":
    """A record's fields by their keys in a file. `metadata={"key": ...}` gives one that is not its name."""
    return {it.metadata.get("key", it.name): it for it in attrs.fields(cls)}


def make_converter() -> cattrs.Converter:
    """A converter without the coercions that hide mistakes, such as "false" becoming True."""
    converter = cattrs.Converter()
    converter.register_structure_hook(str, _text)
    converter.register_structure_hook(bool, _flag)
    converter.register_structure_hook(int, _integer)
    converter.register_structure_hook_func(lambda cls: _origin(cls) is Literal, _choice)

    def record(cls: Any) -> Callable[[Any, Any], Any]:
        known = keys_of(cls)
        renamed: dict[str, Any] = {it.name: override(rename=key) for key, it in known.items()}
        build = make_dict_structure_fn(cls, converter, _cattrs_forbid_extra_keys=True, **renamed)
        # A key with nothing after it, such as `vars:`, is a key not given.
        return lambda raw, _: build(
            {k: v for k, v in _mapping(raw).items() if k not in known or not is_null(v)}, cls
        )

    converter.register_structure_hook_factory(attrs.has, record)

    def text_or_record(cls: Any) -> Callable[[Any, Any], Any]:
        long_form = get_args(cls)[1]

        def hook(raw: Any, _: Any) -> Any:
            if isinstance(raw, dict) and raw.keys().isdisjoint(keys := keys_of(long_form)):
                fix = f"take out the space after its colon, or give these keys: {', '.join(keys)}"
                raise InvalidValueError(f'must be text, or a mapping with "{next(iter(keys))}"', fix)
            return converter.structure(raw, long_form if isinstance(raw, dict) else str)

        return hook

    converter.register_structure_hook_factory(_is_text_or_record, text_or_record)
    as_list = cattrs.cols.list_structure_factory
    converter.register_structure_hook_factory(
        lambda cls: _origin(cls) is list, lambda cls: _checked(as_list(cls, converter), _sequence)
    )
    as_dict = cattrs.cols.mapping_structure_factory
    converter.register_structure_hook_factory(
        lambda cls: _origin(cls) is dict, lambda cls: _checked(as_dict(cls, converter), _mapping)
    )
    return converter


def _is_text_or_record(cls: Any) -> bool:
    """Whether it is `str | Record`: an entry with a short form and a long one."""
    return _origin(cls) is UnionType and get_args(cls)[0] is str and attrs.has(get_args(cls)[1])


def _checked(hook: Callable[[Any, Any], Any], check: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda raw, cls: hook(check(raw), cls)


def _mapping(raw: Any) -> dict[str, Any]:
    if not isinstance(raw, dict):
        raise InvalidValueError("must be a mapping", 'write "key: value" lines, with a space after the colon')
    return raw


def _sequence(raw: Any) -> list[Any]:
    if isinstance(raw, dict):
        raise InvalidValueError("must be a list", "write it as [one, two]")
    return raw if isinstance(raw, list) else [raw]


def _text(raw: Any, _: Any) -> str:
    if not isinstance(raw, str) or is_null(raw):
        raise InvalidValueError("must be text", "give it a value, in quotes if it has special characters")
    return str(raw)


def _flag(raw: Any, _: Any) -> bool:
    if (flag := as_flag(raw)) is None:
        raise InvalidValueError("must be true or false", "write true or false")
    return flag


def _integer(raw: Any, _: Any) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", str(raw)):
        raise InvalidValueError("must be a whole number", "write digits only")
    return int(raw)


def _choice(raw: Any, cls: Any) -> str:
    if raw not in get_args(cls):
        raise InvalidValueError(f'cannot be "{raw}"', suggest(str(raw), get_args(cls)))
    return str(raw)


def _problems(error: BaseException, raw: Any, path: str, line: int, where: str) -> Iterator[Problem]:
    """Walks cattrs' nested errors beside the raw values, which know their lines."""
    if isinstance(error, BaseValidationError):
        for inner in error.exceptions:
            notes = [
                getattr(note, "name", getattr(note, "index", None))
                for note in getattr(inner, "__notes__", [])
            ]
            step = next((note for note in notes if note is not None), None)
            if isinstance(error, ClassValidationError):
                step = next((key for key, it in keys_of(error.cl).items() if it.name == step), step)
            if step is None:
                yield from _problems(inner, raw, path, line, where)
            elif isinstance(error, ClassValidationError) and isinstance(inner, KeyError):
                yield Problem(path, line, f'{where or "the file"} has no "{step}"', f'add "{step}: ..."')
            elif isinstance(raw, Map):
                yield from _problems(
                    inner, raw.get(step), path, raw.line(step) or line, f"{where}.{step}".lstrip(".")
                )
            elif isinstance(raw, Items):
                yield from _problems(inner, raw[step], path, raw.lines[step], f"{where}[{step}]")
            else:
                yield from _problems(inner, raw, path, line, where)
    elif isinstance(error, ForbiddenExtraKeysError):
        for key in sorted(error.extra_fields):
            fix = suggest(key, keys_of(error.cl), "Known keys")
            yield Problem(path, _line_of(raw, key, line), f'unknown key "{key}"', fix)
    else:
        key = getattr(error, "key", "")
        subject = f"{where}.{key}".strip(".") or "the file"
        yield Problem(path, _line_of(raw, key, line), f"{subject} {error}", getattr(error, "fix", ""))


def _line_of(raw: Any, key: str, default: int) -> int:
    return (raw.line(key) if isinstance(raw, Map) else None) or default


_CONVERTER = make_converter()
