"""Runs one pack's Jinja, and words its failures for the pack's author."""

import re
import traceback
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

from jinja2 import (
    Template,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    Undefined,
    UndefinedError,
    nodes,
)
from jinja2.parser import Parser

from skillgen.errors import Problem, Report, SkillgenError, fault, slashed, suggest
from skillgen.files.read import decode, with_lf
from skillgen.loader.damage import refuse_damaged_partial
from skillgen.model.pack import Draft, Pack
from skillgen.model.targets import DEFAULT_TARGET
from skillgen.model.values import label_of
from skillgen.templating.budget import LimitError, UsageError
from skillgen.templating.data import DataFiles
from skillgen.templating.destination import Destination
from skillgen.templating.families import Family
from skillgen.templating.names import BUILT_IN_NAMES, Names
from skillgen.templating.printing import Rendered, joined
from skillgen.templating.sandbox import PART, MissingKeyError, Sandbox
from skillgen.templating.shapes import Part, cut
from skillgen.templating.variables import VariableIndex, identifier
from skillgen.yaml.reader import as_flag

T = TypeVar("T")

_ANY_TEMPLATE = "<template>"
"""What compiled code is called. One shape serves many files."""
_UNDEFINED = re.compile(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'")
_MOST_FAULTS = 20
_KEPT_COMPILED = 512
_KEPT_CUT = 32
_RAW = "if this is not meant as Jinja, put it between {% raw %} and {% endraw %}"
_NOT_HERE = {
    "data": "put a .yaml, .json or .toml file in the pack's data/ folder",
    "item": 'only a template that pack.yaml lists under "families" has an item',
}


class Jinja:
    def __init__(self, pack: Pack, variables: VariableIndex) -> None:
        self.variables, self.names = variables, Names(pack, variables)
        self.destination: Destination | None = None
        """That of the text which is being rendered."""
        self.results: dict[Hashable, str] = {}
        """What each part without prose gave, by its code, unless it read something of its destination."""
        self.items_of: dict[str, Sequence[Any]] = {}
        self.partials: dict[str, tuple[str, bytes]] = {}
        for owner in (*pack.ancestors, pack):
            for name, file in owner.partials.items():
                self.partials |= dict.fromkeys([name, f"partials/{name}", f"{owner.name}/{name}"], file)
        self.sandbox = Sandbox(self._partial, self._find_name)
        self.compiled = lru_cache(_KEPT_COMPILED)(self.sandbox.build)
        self.cut = lru_cache(_KEPT_CUT)(self._cut)
        self.expression = lru_cache(_KEPT_COMPILED)(self._expression)

    def restart(self) -> None:
        """Gives the next template a budget of its own."""
        self.sandbox.budget.reset()

    def render(self, source: str, path: str, line: int, destination: Destination) -> Rendered:
        source, report = with_lf(source), Report()
        # The members of a family share all their text, so nothing is gained by rendering it in parts.
        whole = destination.item is not None
        pieces = self._as_user_error(lambda: self.cut(source, whole), path, lambda at: line + at - 1)
        texts: list[str] = []
        failed: set[Hashable] = set()
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
            elif piece.code in self.results:
                texts.append(self.results[piece.code])
            elif piece.code not in failed and len(failed) < _MOST_FAULTS:
                try:
                    texts.append(self._part(piece, destination))
                except Exception as error:
                    failed.add(piece.code)
                    report.errors += self._problems(error, path, partial(_line, piece, source, line))
        report.raise_errors()
        return self._as_user_error(lambda: _encodable(joined(texts)), path, lambda _: line)

    def _cut(self, source: str, whole: bool) -> list[str | Part]:
        pieces = cut(source, whole)
        self.sandbox.check_comments(source, _ANY_TEMPLATE)
        return pieces

    def _part(self, part: Part, destination: Destination) -> str:
        template = self.compiled(part.shape, _ANY_TEMPLATE, part.prose is not None)
        apart = Destination(destination.draft, destination.target, set(), destination.item)
        try:
            text = self._run(lambda: template.render({PART: part}), apart)
        finally:
            # A fault, too, may hold for one target only.
            destination.read.update(apart.read)
        if not (apart.read or part.prose is None or any(part.prose)):
            self.results[part.code] = text
        return text

    def holds(self, expression: str, path: str, line: int, destination: Destination) -> bool:
        if re.search(r"""&&|\|\||!(?!=)""", re.sub(r"""'[^']*'|"[^"]*\"""", "", expression)):
            raise fault(path, line, '"when" is a Jinja expression', 'write "and", "or" and "not"')
        flag = as_flag(expression)
        return self._evaluate(expression, path, line, destination, bool) if flag is None else flag

    def items(self, family: Family, template: Draft) -> Sequence[Any]:
        """What `for-each` gives. It is worked out once."""
        if family.name not in self.items_of:
            self.restart()
            destination, line = Destination(template, DEFAULT_TARGET), family.for_each_line
            items = self._evaluate(family.for_each, family.path, line, destination, _defined)
            _refuse_if_it_varies(destination, family.path, line)
            self.items_of[family.name] = family.items(items)
        return self.items_of[family.name]

    def member_id(self, family: Family, template: Draft, index: int) -> str:
        self.restart()
        item = self.items(family, template)[index]
        destination = Destination(template, DEFAULT_TARGET, item=lambda: item)
        try:
            text = self.render(family.id, family.path, family.id_line, destination)
        except SkillgenError as error:
            raise SkillgenError(*(family.with_item_named(it, index, item) for it in error.problems)) from None
        _refuse_if_it_varies(destination, family.path, family.id_line)
        return text.strip()

    def _evaluate(
        self, expression: str, path: str, line: int, destination: Destination, convert: Callable[[Any], T]
    ) -> T:
        def run() -> T:
            module = self._run(self.expression(expression).make_module, destination)
            return convert(vars(module)["result"])

        return self._as_user_error(run, path, lambda at: line + at - 1)

    def _expression(self, expression: str) -> Template:
        """A template that sets `result` to the expression's value."""
        inner = re.fullmatch(r"(?s)\s*\{\{(.*)\}\}\s*", expression)
        parser = Parser(self.sandbox, inner[1] if inner else expression, None, _ANY_TEMPLATE, "variable")
        value = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f'unexpected "{parser.stream.current.value}" after the expression')
        template = nodes.Template([nodes.Assign(nodes.Name("result", "store"), value)])
        template.set_lineno(1)
        return self.sandbox.build(template, _ANY_TEMPLATE)

    def _run(self, run: Callable[[], T], destination: Destination) -> T:
        """Runs can nest: the first use of `item` works out the family's `for-each`."""
        outer, self.destination = self.destination, destination
        try:
            return run()
        finally:
            self.destination = outer

    def _find_name(self, name: str) -> Any:
        assert self.destination
        return self.names.find(name, self.destination)

    def _partial(self, name: str) -> tuple[str, str] | None:
        if name not in self.partials:
            return None
        path, data = self.partials[name]
        refuse_damaged_partial(data, path)
        return decode(data, path), path

    def _as_user_error(self, run: Callable[[], T], path: str, line_of: Callable[[int], int]) -> T:
        try:
            return run()
        except Exception as error:
            raise SkillgenError(*self._problems(error, path, line_of)) from None

    def _problems(self, error: Exception, path: str, line_of: Callable[[int], int]) -> Sequence[Problem]:
        """A template can provoke any of Python's errors, and each is its author's to fix.

        `line_of` turns a line of what was compiled into a line of the file at `path`.
        """
        if isinstance(error, SkillgenError):
            return error.problems
        ours = {_ANY_TEMPLATE, *(partial_path for partial_path, _ in self.partials.values())}
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, TemplateSyntaxError):
            frames.append((error.filename or _ANY_TEMPLATE, error.lineno))
        place, line = next((frame for frame in reversed(frames) if frame[0] in ours), (_ANY_TEMPLATE, 1))
        if place == _ANY_TEMPLATE:
            place, line = path, line_of(line)
        return [Problem(place, line, *self._explained(error))]

    def _explained(self, error: Exception) -> tuple[str, str]:
        if isinstance(error, LimitError):
            return str(error), "make the template do less"
        if isinstance(error, UsageError):
            return str(error), error.fix
        if isinstance(error, MissingKeyError):
            return _missing_key(str(error), error.mapping)
        if isinstance(error, RecursionError | OverflowError):
            return f"the template goes past a limit: {error}", "make the template do less"
        if isinstance(error, TemplateNotFound):
            names = [name.removeprefix("partials/") for name in self.partials if name.startswith("partials/")]
            return f'no partial "{error.name}"', suggest(str(error.name), names, "Files in partials/")
        if isinstance(error, TemplateSyntaxError):
            return f"Jinja cannot read this: {error.message}", _RAW
        if isinstance(error, UndefinedError):
            return self._undefined(str(error))
        cause = str(error) if isinstance(error, TemplateError) else f"{type(error).__name__}: {error}"
        return f"the template failed: {cause}", "correct the expression on this line"

    def _undefined(self, message: str) -> tuple[str, str]:
        if unset := re.fullmatch(r"the variable (\S+) has no value", message):
            return message, f"set it under vars in skillgen.yaml, or with --var {unset[1]}=VALUE"
        if dotted := re.fullmatch(r"'[\w.]+\._(Skill|Pack) object' has no attribute '(\w+)'", message):
            name = f"{dotted[1].lower()}.{dotted[2]}"
            return f'undefined variable "{name}"', f"{suggest(name, BUILT_IN_NAMES)}; {_RAW}"
        if absent := re.fullmatch(r"\S+ object has no element (.+)", message):
            return (
                f"there is no entry {absent[1]} in this list or mapping",
                "check what stands between [ and ]",
            )
        match = _UNDEFINED.fullmatch(message)
        if not match:
            return message, _RAW
        name = match[1] or match[2]
        if match[1] in _NOT_HERE:
            return f'undefined variable "{name}"', f"{_NOT_HERE[name]}; {_RAW}"
        owners = [identifier(it.full_name) for it in self.variables.named(name)]
        if len(owners) > 1 and match[1]:
            return f'several packs have a variable "{name}"', f"write {' or '.join(owners)}"
        declared, pack = self.variables.values, self.names.pack
        bare = [it.name for it in declared if it.pack is pack or len(self.variables.named(it.name)) == 1]
        known = [*bare, *(identifier(it.full_name) for it in declared), *BUILT_IN_NAMES]
        return f'undefined variable "{name}"', f"{suggest(name, known, 'Variables')}; {_RAW}"


def _line(part: Part, source: str, first_line: int, line_in_shape: int) -> int:
    return first_line + part.line_in(source, line_in_shape) - 1


def _encodable(text: Rendered) -> Rendered:
    """An escape in a string, or in JSON, can give half of a character, which no file can hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(
            "a value is not valid Unicode", "check the escapes in the template and its data"
        ) from None
    return text


def _defined(value: Any) -> Any:
    """Raises Jinja's own error for an undefined value, as any use of one does."""
    return str(value) if isinstance(value, Undefined) else value


def _refuse_if_it_varies(destination: Destination, path: str, line: int) -> None:
    if names := sorted(destination.read - {"files", "item"}):
        fix = 'to leave a member out for one target, use "when", or let a verbatim template render to nothing'
        raise fault(path, line, f'"{names[0]}" is not known until the family has its members', fix)


def _missing_key(key: str, mapping: Mapping[str, Any]) -> tuple[str, str]:
    if isinstance(mapping, DataFiles):
        return f"there is no data/{key}.yaml, .json or .toml", suggest(key, mapping, "Data files")
    keys = f"Keys{_where(mapping)}"
    fix = f'{suggest(key, mapping, keys)}; for a key that may be absent, write get("{key}")'
    return f'the data has no key "{key}" here', fix


def _where(mapping: Mapping[str, Any]) -> str:
    """One line of a template may read thousands of mappings, of which only this one lacks the key."""
    path, line = getattr(mapping, "place", ("", None))
    if line:
        return f" at {slashed(path)}:{line}"
    label = label_of(mapping)
    return (f" in {slashed(path)}" if path else "") + (f" ({label})" if label else "")
