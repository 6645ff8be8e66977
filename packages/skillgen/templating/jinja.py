"""Runs one pack's Jinja, and words its failures for the pack's author."""

import re
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from jinja2 import (
    FunctionLoader,
    StrictUndefined,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    UndefinedError,
    nodes,
)
from jinja2.parser import Parser

from skillgen.errors import Report, SkillgenError, fault, suggest
from skillgen.files.read import decode, with_lf
from skillgen.model.pack import TAG, Pack
from skillgen.templating.budget import LimitError
from skillgen.templating.sandbox import Sandbox
from skillgen.templating.variables import Declared, Values, visible_from
from skillgen.yaml.reader import as_flag

T = TypeVar("T")

_LONE_TAG = re.compile(r"""(\{\{ *[\w.]+ *\}\}|\{% *include +["'][\w./-]+["'] *%\})""")
_MOST_FAULTS = 20
_RAW = "if this is not meant as Jinja, put it between {% raw %} and {% endraw %}"


class Jinja:
    def __init__(self, pack: Pack, values: Values) -> None:
        self.values = values
        self.lone_tags: dict[str, str] = {}
        self.partials: dict[str, tuple[str, bytes]] = {}
        for owner in (*pack.ancestors, pack):
            for name, partial in owner.partials.items():
                self.partials |= dict.fromkeys([name, f"partials/{name}", f"{owner.name}/{name}"], partial)
        self.sandbox = Sandbox(FunctionLoader(self._partial))
        names = self.sandbox.globals
        for declared, value in values.items():
            of_pack = names.setdefault(_identifier(declared.pack), {})
            if isinstance(of_pack, dict):
                of_pack[declared.name] = _or_unset(declared, value)
        names |= {
            name: _or_unset(declared, values[declared])
            for name, declared in visible_from(pack, values).items()
        }

    def restart(self) -> None:
        """Gives the next template a budget of its own."""
        self.sandbox.budget.reset()

    def render(self, source: str, path: str, line: int) -> str:
        """Compiling is slow, so tags that cannot affect each other are each rendered once for the pack."""
        pieces = _LONE_TAG.split(source)
        if any(map(TAG.search, pieces[::2])) or any(text.endswith("{") for text in pieces[:-1:2]):
            return self._render_whole(source, path, line)
        report = Report()
        for index, piece in enumerate(pieces):
            if index % 2 and piece not in self.lone_tags and len(report.errors) < _MOST_FAULTS:
                with report.collecting():
                    self.lone_tags[piece] = self._render_whole(piece, path, line)
            line += piece.count("\n")
        report.raise_errors()
        pieces[1::2] = map(self.lone_tags.__getitem__, pieces[1::2])
        return self._as_user_error(lambda: self.sandbox.concat(pieces), path, 1)

    def _render_whole(self, source: str, path: str, line: int) -> str:
        def run() -> str:
            self._refuse_shell_comment(source, path)
            return with_lf(self.sandbox.build(source, path).render())

        return self._as_user_error(run, path, line)

    def holds(self, expression: str, path: str, line: int) -> bool:
        def run() -> bool:
            inner = re.fullmatch(r"(?s)\s*\{\{(.*)\}\}\s*", expression)
            parser = Parser(self.sandbox, inner[1] if inner else expression, path, path, "variable")
            test = parser.parse_expression()
            if not parser.stream.eos:
                parser.fail(f'unexpected "{parser.stream.current.value}" after the expression')
            body = nodes.If(test, [nodes.Output([nodes.TemplateData("1")])], [], [])
            (template := nodes.Template([body])).set_lineno(1)
            return bool(self.sandbox.build(template, path).render())

        if re.search(r"""&&|\|\||!(?!=)""", re.sub(r"""'[^']*'|"[^"]*\"""", "", expression)):
            raise fault(path, line, '"when" is a Jinja expression', 'write "and", "or" and "not"')
        flag = as_flag(expression)
        return self._as_user_error(run, path, line) if flag is None else flag

    def _partial(self, name: str) -> tuple[str, str, None] | None:
        if name not in self.partials:
            return None
        path, data = self.partials[name]
        source = decode(data, path)
        self._refuse_shell_comment(source, path)
        return source, path, None

    def _refuse_shell_comment(self, source: str, path: str) -> None:
        """Jinja would silently drop everything from the `{#` of `${#list[@]}` to the next `#}`."""
        after_dollar = False
        for line, kind, text in self.sandbox.lex(source, path, path) if "${#" in source else ():
            if kind == "comment_begin" and after_dollar:
                raise TemplateSyntaxError('"${#" opens a Jinja comment', line, path, path)
            after_dollar = text.endswith("$")

    def _as_user_error(self, run: Callable[[], T], path: str, first_line: int) -> T:
        try:
            return run()
        except SkillgenError:
            raise
        except (
            Exception
        ) as error:  # A template can provoke any of Python's errors, and each is its author's to fix.
            ours = {path, *(partial_path for partial_path, _ in self.partials.values())}
            frames = [
                (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
            ]
            if isinstance(error, TemplateSyntaxError):
                frames.append((error.filename or path, error.lineno))
            place, line = next((frame for frame in reversed(frames) if frame[0] in ours), (path, 1))
            raise fault(
                place, line + first_line - 1 if place == path else line, *self._explained(error)
            ) from None

    def _explained(self, error: Exception) -> tuple[str, str]:
        if isinstance(error, LimitError):
            return str(error), "make the template do less"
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
        match = re.fullmatch(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'", message)
        if not match:
            return message, _RAW
        name = match[1] or match[2]
        full_names = {f"{_identifier(d.pack)}.{d.name}": d.name for d in self.values}
        owners = [full for full, bare in full_names.items() if bare == name]
        if len(owners) > 1 and match[1]:
            return f'several packs have a variable "{name}"', f"write {' or '.join(owners)}"
        known = [*(bare for bare in full_names.values() if bare in self.sandbox.globals), *full_names]
        return f'undefined variable "{name}"', f"{suggest(name, known, 'Variables in pack.yaml')}; {_RAW}"


def _identifier(pack: Pack) -> str:
    """In Jinja `node-ts.x` is a subtraction, so it is written `node_ts.x`."""
    return pack.name.replace("-", "_")


def _or_unset(declared: Declared, value: Any) -> Any:
    return StrictUndefined(f"the variable {declared.full_name} has no value") if value is None else value
