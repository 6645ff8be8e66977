"""Runs one pack's Jinja, and words its failures for the pack's author."""

import re
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from types import CodeType
from typing import Any, TypeVar, cast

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

from skillgen.errors import SkillgenError, fault, slashed, suggest
from skillgen.files.read import decode
from skillgen.loader.resources import refuse_damaged_partial
from skillgen.model.pack import Pack
from skillgen.model.values import label_of
from skillgen.templating.budget import LimitError, UsageError
from skillgen.templating.names import BUILT_IN_NAMES, DataFiles, Names
from skillgen.templating.printing import Rendered
from skillgen.templating.sandbox import MissingKeyError, Sandbox
from skillgen.templating.variables import Destination, VariableFinder, identifier
from skillgen.yaml.reader import as_flag

T = TypeVar("T")

_ANY_TEMPLATE = "<template>"
"""What compiled code is called. Files with the same text share it."""
_UNDEFINED = re.compile(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'")
_KEPT_COMPILED = 4096
_RAW = "if this is not meant as Jinja, put it between {% raw %} and {% endraw %}"
_NOT_HERE = {
    "data": "put a .yaml, .json or .toml file in the pack's data/ folder",
    "item": 'only a template that pack.yaml lists under "families" has an item',
    "skill": 'a template in outputs/ is part of no skill: loop over "skills"',
}


class Jinja:
    """`spend_time` is told the seconds that each text took, and its path. It may raise, to stop the run."""

    def __init__(
        self, pack: Pack, variables: VariableFinder, spend_time: Callable[[float, str], None]
    ) -> None:
        self.variables, self.names = variables, Names(pack, variables)
        self.spend_time = spend_time
        self.destination: Destination | None = None
        """That of the text which is being rendered."""
        self.partials: dict[str, tuple[str, bytes]] = {}
        for owner in (*pack.ancestors, pack):
            for name, file in owner.partials.items():
                self.partials |= dict.fromkeys([name, f"partials/{name}", f"{owner.name}/{name}"], file)
        self.sandbox = Sandbox(self._partial, self._find_name)
        self.template = lru_cache(_KEPT_COMPILED)(self._template)
        self.expression = lru_cache(_KEPT_COMPILED)(self._expression)

    def restart(self) -> None:
        """Gives the next template a budget of its own."""
        self.sandbox.budget.reset()

    def render(self, source: str, path: str, line: int, destination: Destination) -> Rendered:
        """`source` starts at that line of the file at `path`."""

        def run() -> Rendered:
            return _encodable(cast("Rendered", self.template(source).render()))

        return self._run(run, path, line, destination)

    def holds(self, expression: str, path: str, line: int, destination: Destination) -> bool:
        if re.search(r"""&&|\|\||!(?!=)""", re.sub(r"""'[^']*'|"[^"]*\"""", "", expression)):
            raise fault(path, line, '"when" is a Jinja expression', 'write "and", "or" and "not"')
        flag = as_flag(expression)
        return bool(self.evaluate(expression, path, line, destination)) if flag is None else flag

    def evaluate(self, expression: str, path: str, line: int, destination: Destination) -> Any:
        def run() -> Any:
            template = self.expression(expression)
            try:
                return _defined(vars(template.make_module())["result"])
            except Exception:
                # As `render` does: it turns the lines of the compiled code into those of the template.
                self.sandbox.handle_exception()

        return self._run(run, path, line, destination)

    def _template(self, source: str) -> Template:
        return Template.from_code(self.sandbox, _code(source), {})

    def _expression(self, expression: str) -> Template:
        """A template that sets `result` to the expression's value."""
        inner = re.fullmatch(r"(?s)\s*\{\{(.*)\}\}\s*", expression)
        parser = Parser(self.sandbox, inner[1] if inner else expression, None, _ANY_TEMPLATE, "variable")
        value = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f'unexpected "{parser.stream.current.value}" after the expression')
        template = nodes.Template([nodes.Assign(nodes.Name("result", "store"), value)])
        template.set_lineno(1)
        return Template.from_code(self.sandbox, self.sandbox.code(template, _ANY_TEMPLATE, _ANY_TEMPLATE), {})

    def _run(self, run: Callable[[], T], path: str, line: int, destination: Destination) -> T:
        """Runs can nest: the first use of `item` works out the family's `for-each`."""
        self.spend_time(0, path)
        outer, self.destination = self.destination, destination
        start = time.monotonic()
        try:
            return run()
        except SkillgenError:
            raise
        except Exception as error:
            # A template can provoke any of Python's errors, and each is its author's to fix.
            raise fault(*self._place(error, path, line), *self._explained(error)) from None
        finally:
            self.destination = outer
            self.spend_time(time.monotonic() - start, path)

    def _find_name(self, name: str) -> Any:
        assert self.destination
        return self.names.find(name, self.destination)

    def _partial(self, name: str) -> tuple[nodes.Template, str] | None:
        if name not in self.partials:
            return None
        path, data = self.partials[name]
        refuse_damaged_partial(data, path)
        return parse(decode(data, path), path), path

    def _place(self, error: Exception, path: str, first_line: int) -> tuple[str, int]:
        """Where it failed: in a partial, or else in the text that starts at `first_line` of `path`."""
        ours = {_ANY_TEMPLATE, *(partial_path for partial_path, _ in self.partials.values())}
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, TemplateSyntaxError):
            frames.append((error.filename or _ANY_TEMPLATE, error.lineno))
        place, line = next((frame for frame in reversed(frames) if frame[0] in ours), (_ANY_TEMPLATE, 1))
        return (path, first_line + line - 1) if place == _ANY_TEMPLATE else (place, line)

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


def tokens(source: str, path: str = _ANY_TEMPLATE) -> Iterator[tuple[int, str, str]]:
    """The line, the kind and the text of each."""
    return _compiler().lex(source, path, path)


def parse(source: str, path: str = _ANY_TEMPLATE) -> nodes.Template:
    if "{#" in source:
        _refuse_false_comments(tokens(source, path), path)
    return _compiler().parse(source, path, path)


@lru_cache(_KEPT_COMPILED)
def _code(source: str) -> CodeType:
    """It depends on the text alone, so it serves every build of a process, as under `emit --watch`."""
    return _compiler().code(parse(source), _ANY_TEMPLATE, _ANY_TEMPLATE)


@cache
def _compiler() -> Sandbox:
    """One that renders nothing, and so needs no partials and no names."""
    return Sandbox(lambda _: None, lambda _: None)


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


def _refuse_false_comments(tokens: Iterable[tuple[int, str, str]], path: str) -> None:
    """Text that only starts like a comment, which Jinja would drop without a word.

    Such as the shell's `${#list[@]}`, Svelte's `{#if x}`, or a heading's `{#anchor}`.
    """
    before, inside, opened_at = "", "", None
    for line, kind, text in tokens:
        if kind == "comment_begin":
            inside, opened_at = "", line
        elif kind == "comment":
            inside = text
        elif kind == "comment_end" and opened_at:
            if _is_false_comment(before, inside):
                break
            before, opened_at = "", None
        else:
            before = text[-1:]
    if opened_at:
        opening = "${#" if before == "$" else "{#" + re.split(r"[^\w-]", inside[:30])[0]
        raise TemplateSyntaxError(f'"{opening}" opens a Jinja comment', opened_at, path, path)


def _is_false_comment(before: str, inside: str) -> bool:
    """`before` is the character in front of the `{#`, and `inside` is all up to the next `#}`."""
    if before == "$" or before == inside[:1] == "`":
        return True
    # Any one of these signs is also found in real comments, so it takes two.
    signs = [not inside[:1].isspace(), _closes_its_brace(inside), inside.count("{#") > _blocks(inside)]
    return sum(signs) >= 2


def _closes_its_brace(inside: str) -> bool:
    """Whether a plain `}` matches the brace of the `{#`."""
    depth = 1
    for brace in re.finditer("[{}]", inside):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return True
    return False


def _blocks(inside: str) -> int:
    """How many `{#` are closed by a plain `}`. Any other one opens the comment that the `#}` belongs to."""
    return len(re.findall(r"\{#[^{}]*+\}", inside))
