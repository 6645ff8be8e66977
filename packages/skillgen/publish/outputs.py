"""Renders a plugin's other files: the pack's outputs/, and the built-in manifests and README."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from attrs import evolve

import skillgen_templates
from skillgen.build import Built
from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.loader.data_formats import as_data, parse_data
from skillgen.loader.outputs import as_draft
from skillgen.markdown.text import is_markdown, on_one_line
from skillgen.model.pack import TEMPLATE_SUFFIX
from skillgen.model.values import Series
from skillgen.publish.contents import Contents
from skillgen.templating.printing import Rendered
from skillgen.templating.render import Engines
from skillgen.templating.variables import Destination
from skillgen.templating.verbatim import FRONTMATTER, MOST_SUSPECTS, STAND_IN, as_file, with_stand_ins
from skillgen.writer.disk import Disk
from skillgen.yaml.repair import with_pairs_joined

_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
_QUOTING = "print a value as {{ value | json }} or {{ value | yaml }}, with no quotes around it"


@cache
def built_in_outputs() -> Tree:
    """As `path_of` names them."""
    found = Disk(os.path.join(os.path.dirname(skillgen_templates.__file__), "plugin")).tree()
    return {path_of(name): File(file.data) for name, file in found.items()}


def path_of(name: str) -> str:
    """Where a file of outputs/ goes in the plugin."""
    return name.removesuffix(TEMPLATE_SUFFIX)


class Outputs:
    """Renders with the pack's variables, data and partials, and within the limits of any template."""

    def __init__(self, contents: Contents) -> None:
        assert contents.target
        self.pack, self.target, self.engines = contents.pack, contents.target, Engines(contents.values)
        self.beside = as_draft(contents.outputs)
        self.skills = Series(map(_as_seen, contents.skills))

    def render(self, sources: Tree, plugin: Mapping[str, Any], report: Report) -> Tree:
        """`sources` are by their paths in the plugin. A template that gives only blanks gives no file."""
        # Through JSON, text from pack.yaml stays text, even where it looks like a number.
        names = {"skills": self.skills, "plugin": as_data(json.loads(json.dumps(plugin)), "")}
        destination = Destination(self.beside, self.target, set(), names=names)
        tree = {}
        for name, file in sources.items():
            with report.collecting():
                if not str(file.stored_at).endswith(TEMPLATE_SUFFIX):
                    tree[name] = file
                elif (text := self._text(name, file, destination)).strip():
                    tree[name] = evolve(file, data=text.encode())
        return tree

    def _text(self, name: str, file: File, destination: Destination) -> str:
        path, jinja = str(file.stored_at), self.engines.of(self.pack)
        check_size(file.size, TEXT_BYTES, path)
        jinja.restart()
        text = jinja.render(decode(file.read(), path), path, 1, destination)
        self.engines.allowance.spend_text(text, path)
        if text.strip():
            _check_values(text, name, path)
        return as_file(text) if is_markdown(name) else _as_written(text, name)


def _as_written(text: str, name: str) -> str:
    """The filter `json` serves TOML too, which does not read JSON's two escapes for an emoji."""
    return with_pairs_joined(text) if name.lower().endswith(".toml") else text


def _as_seen(built: Built) -> Any:
    skill = built.skill
    fields = dict(skill.fields)
    if skill.allowed_tools:
        fields["allowed-tools"] = list(skill.allowed_tools)
    seen = {"id": skill.id, "description": built.description, "fields": fields, "files": sorted(built.files)}
    return as_data(seen, str(skill.path))


def _check_values(text: Rendered, name: str, path: str) -> None:
    """JSON must parse. In any format that has values, one that is printed must read back as it was."""
    suffix = os.path.splitext(name)[1].lower()
    values = text.ranges

    def data_in(text: str) -> str:
        if is_markdown(name):
            return found[1] if (found := FRONTMATTER.match(text)) else ""
        return _as_written(text, name) if suffix in _DATA_SUFFIXES else ""

    plain = with_stand_ins(text, values)
    if suffix != ".json" and not STAND_IN.search(data_in(plain)):
        return
    printed = {str(number): text[start:end].strip() for number, (start, end) in enumerate(values)}

    def read(text: str) -> Any:
        return _filled(parse_data(data_in(text).encode(), name), printed)

    def reads_as_expected(text: str) -> bool:
        with suppress(SkillgenError):
            return bool(read(text) == expected)
        return False

    try:
        expected = read(plain)
    except SkillgenError as error:
        first = error.problems[0]
        cause = f"line {first.line or 1} of the rendered {name}: {first.cause}"
        raise fault(path, None, cause, f"{first.fix}; {_QUOTING}") from None
    if values and not reads_as_expected(text):
        alone = (
            it for it in values[:MOST_SUSPECTS] if not reads_as_expected(with_stand_ins(text, values, it))
        )
        start, end = next(alone, values[0])
        cause = f"in the rendered {name}, {text[start:end][:80]!r} does not stay one value"
        raise fault(path, None, cause, _QUOTING)


def _filled(value: Any, printed: Mapping[str, str]) -> Any:
    """With each stand-in as what it stands for. Line breaks count as spaces, since YAML folds them."""
    if isinstance(value, dict):
        return {_filled(key, printed): _filled(item, printed) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, printed) for item in value]
    if not isinstance(value, str):
        return value
    return on_one_line(STAND_IN.sub(lambda it: printed.get(it[1], it[0]), value))
