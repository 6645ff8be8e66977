"""Runs one pack's Jinja, and words its failures for the pack's author."""

import re
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from attrs import evolve
from jinja2 import (
    Template,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    UndefinedError,
    nodes,
)
from jinja2.parser import Parser

from skillgen.errors import Report, SkillgenError, fault, suggest
from skillgen.files.read import decode, with_lf
from skillgen.loader.damage import refuse_damaged_partial
from skillgen.model.pack import TAG, Pack
from skillgen.templating.budget import LimitError
from skillgen.templating.destination import Destination
from skillgen.templating.names import BUILT_IN_NAMES, Names
from skillgen.templating.sandbox import Sandbox
from skillgen.templating.variables import VariableIndex, identifier
from skillgen.yaml.reader import as_flag

T = TypeVar("T")

_LONE_TAG = re.compile(r"""(\{\{ *[\w.]+ *\}\}|\{% *include +["'][\w./-]+["'] *%\})""")
_UNDEFINED = re.compile(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'")
_MOST_FAULTS = 20
_KEPT_COMPILED = 64
_RAW = "if this is not meant as Jinja, put it between {% raw %} and {% endraw %}"


class Jinja:
    def __init__(self, pack: Pack, variables: VariableIndex) -> None:
        self.variables, self.names = variables, Names(pack, variables)
        self.destination: Destination | None = None
        """That of the text which is being rendered."""
        self.lone_tags: dict[str, str] = {}
        """What each tag gave, if it read nothing of its destination and so holds for the whole pack."""
        self.partials: dict[str, tuple[str, bytes]] = {}
        for owner in (*pack.ancestors, pack):
            for name, partial in owner.partials.items():
                self.partials |= dict.fromkeys([name, f"partials/{name}", f"{owner.name}/{name}"], partial)
        self.sandbox = Sandbox(self._partial, self._find_name)
        self.compiled = lru_cache(_KEPT_COMPILED)(self.sandbox.build)

    def restart(self) -> None:
        """Gives the next template a budget of its own."""
        self.sandbox.budget.reset()

    def render(self, source: str, path: str, line: int, destination: Destination) -> str:
        """Line endings become LF here and nowhere below, so that both ways of rendering give one result."""
        source = with_lf(source)
        pieces = _LONE_TAG.split(source)
        if any(map(TAG.search, pieces[::2])) or any(text.endswith("{") for text in pieces[:-1:2]):
            text = self._as_user_error(
                lambda: self._run(self.compiled(source, path), destination), path, line
            )
        else:
            text = self._render_by_tag(pieces, path, line, destination)
        return with_lf(text)

    def _render_by_tag(self, pieces: list[str], path: str, first_line: int, destination: Destination) -> str:
        """Compiling is slow, so tags that cannot affect each other are rendered apart and remembered.

        `pieces` has plain text and tags in turn.
        """
        report, line = Report(), first_line
        rendered: dict[str, str] = {}
        for index, piece in enumerate(pieces):
            if index % 2 and piece not in rendered and len(report.errors) < _MOST_FAULTS:
                with report.collecting():
                    rendered[piece] = self._lone_tag(piece, path, line, destination)
            line += piece.count("\n")
        report.raise_errors()
        pieces[1::2] = map(rendered.__getitem__, pieces[1::2])
        return self._as_user_error(lambda: self.sandbox.concat(pieces), path, first_line)

    def _lone_tag(self, tag: str, path: str, line: int, destination: Destination) -> str:
        if tag in self.lone_tags:
            return self.lone_tags[tag]
        apart = evolve(destination, read=set())
        try:
            text = self._as_user_error(lambda: self._run(self.compiled(tag, "<tag>"), apart), path, line)
        finally:
            # A fault, too, may hold for one target only.
            destination.read.update(apart.read)
        if not apart.read:
            self.lone_tags[tag] = text
        return text

    def holds(self, expression: str, path: str, line: int, destination: Destination) -> bool:
        def run() -> bool:
            inner = re.fullmatch(r"(?s)\s*\{\{(.*)\}\}\s*", expression)
            parser = Parser(self.sandbox, inner[1] if inner else expression, path, path, "variable")
            test = parser.parse_expression()
            if not parser.stream.eos:
                parser.fail(f'unexpected "{parser.stream.current.value}" after the expression')
            body = nodes.If(test, [nodes.Output([nodes.TemplateData("1")])], [], [])
            (template := nodes.Template([body])).set_lineno(1)
            return bool(self._run(self.sandbox.build(template, path), destination))

        if re.search(r"""&&|\|\||!(?!=)""", re.sub(r"""'[^']*'|"[^"]*\"""", "", expression)):
            raise fault(path, line, '"when" is a Jinja expression', 'write "and", "or" and "not"')
        flag = as_flag(expression)
        return self._as_user_error(run, path, line) if flag is None else flag

    def _run(self, template: Template, destination: Destination) -> str:
        self.destination = destination
        return template.render()

    def _find_name(self, name: str) -> Any:
        assert self.destination
        return self.names.find(name, self.destination)

    def _partial(self, name: str) -> tuple[str, str] | None:
        if name not in self.partials:
            return None
        path, data = self.partials[name]
        refuse_damaged_partial(data, path)
        return decode(data, path), path

    def _as_user_error(self, run: Callable[[], T], path: str, first_line: int) -> T:
        try:
            return run()
        except SkillgenError:
            raise
        except Exception as error:
            # A template can provoke any of Python's errors, and each is its author's to fix.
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
        if of_skill := re.fullmatch(r"'[\w.]+_Skill object' has no attribute '(\w+)'", message):
            name = f"skill.{of_skill[1]}"
            return f'undefined variable "{name}"', f"{suggest(name, BUILT_IN_NAMES)}; {_RAW}"
        match = _UNDEFINED.fullmatch(message)
        if not match:
            return message, _RAW
        name = match[1] or match[2]
        owners = [identifier(it.full_name) for it in self.variables.named(name)]
        if len(owners) > 1 and match[1]:
            return f'several packs have a variable "{name}"', f"write {' or '.join(owners)}"
        declared, pack = self.variables.values, self.names.pack
        bare = [it.name for it in declared if it.pack is pack or len(self.variables.named(it.name)) == 1]
        known = [*bare, *(identifier(it.full_name) for it in declared), *BUILT_IN_NAMES]
        return f'undefined variable "{name}"', f"{suggest(name, known, 'Variables')}; {_RAW}"
