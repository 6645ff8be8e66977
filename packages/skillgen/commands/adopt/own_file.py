"""Changes a template or an overlay of the user's, leaving its comments and Jinja as typed."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from skillgen.errors import ConflictError, Problem, Report
from skillgen.files.read import decode
from skillgen.files.tree import File
from skillgen.markdown.change_head import DROP, as_typed
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.merge.fields import TOOLS, changed_fields, comparable
from skillgen.merge.line_diff import lines_of
from skillgen.merge.three_way import with_changes
from skillgen.model.pack import TAG, TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import CLAUDE_KEYS, SPEC_KEYS
from skillgen.overlays.changes import list_items
from skillgen.templating.literal import literal
from skillgen.templating.render import Renderer
from skillgen.yaml.reader import Items

_RAW_TEXT = re.compile(r"\{% raw %\}.*?\{% endraw %\}")
_TOP_LEVEL = ("title", "description", TOOLS, *SPEC_KEYS, *CLAUDE_KEYS)


class TemplateLineError(ConflictError):
    """The edit would change a line that holds Jinja, which only the user can do safely."""


@frozen
class OwnFile:
    """A draft as it was typed, and as Jinja renders it."""

    draft: Draft
    renderer: Renderer
    values: dict[str, Any]
    body: str

    @classmethod
    def of(cls, draft: Draft, renderer: Renderer) -> "OwnFile":
        report = Report()
        renderer.applies(draft)
        values = {key: value for key, value, _, _ in renderer.entries(draft, report)}
        own = cls(draft, renderer, values, str(renderer.body(draft, report)))
        report.raise_errors()
        return own

    @property
    def typed(self) -> dict[str, Any]:
        return self.draft.head.values

    def literal(self, value: Any) -> Any:
        return _escaped(value) if self.draft.templated else value

    def rewritten(self, head: str, body: str) -> File:
        """The file with this frontmatter, and a body that renders to `body`."""
        draft = self.draft
        if draft.templated:
            body = _apply_to_template(draft.body, self.body, body)
            _check_jinja_kept(draft.path, str(draft.head) + draft.body, head + body, draft.body, self.body)
        # A body that opens with a rule must not pass for frontmatter.
        is_ambiguous = not (head or draft.verbatim) and body.startswith("---")
        return File((("---\n---\n" if is_ambiguous else head) + body).encode())

    def resource(self, name: str, file: File) -> tuple[str, File]:
        """The name and the file under which the draft gives this resource."""
        template = self.draft.resources.get(name + TEMPLATE_SUFFIX)
        if not (self.draft.templated and (template or name.endswith(TEMPLATE_SUFFIX))):
            return name, file
        wanted = decode(file.read(), name)
        text = literal(wanted)
        if template:
            path = str(template.stored_at)
            typed = decode(template.read(), path)
            rendered = self.renderer.resources(self.draft, Report())[name].read().decode()
            text = _apply_to_template(typed, rendered, wanted)
            _check_jinja_kept(path, typed, text, typed, rendered)
        return name + TEMPLATE_SUFFIX, File(text.encode(), file.executable)

    def field_entries(
        self, now: dict[str, Any], wanted: dict[str, Any], spelled: Frontmatter, below: dict[str, Any] | None
    ) -> dict[str, Any]:
        """`spelled` is how the user wrote the fields. `below` has upstream's, and is None for a template."""
        entries: dict[str, Any] = {}
        typed_extra = self.typed.get("extra") or {}
        extra = dict(typed_extra)
        for key in changed_fields(now, wanted):
            value = wanted.get(key)
            is_extra = key in extra or key not in _TOP_LEVEL
            typed = (extra if is_extra else self.typed).get(key)
            if comparable(key, value) == comparable(key, (below or {}).get(key)):
                value = DROP
            elif key == TOOLS:
                value = self.tools(value or (), None if below is None else below.get(key, ()))
            elif self.draft.templated and isinstance(typed, str) and isinstance(value, str):
                ends = (str(text).strip() + "\n" for text in (typed, self.values[key], value))
                value = type(value)(_apply_to_template(*ends).strip())
            elif is_extra or self.literal(value) != value or not (lines := as_typed(spelled, key)):
                value = self.literal(value)
            else:
                value = lines
            (extra if is_extra else entries)[key] = value
        if extra != typed_extra:
            entries["extra"] = {key: value for key, value in extra.items() if value is not DROP} or DROP
        return entries

    def tools(self, tools: tuple[str, ...], below: tuple[str, ...] | None) -> Any:
        typed, rendered = self.typed.get(TOOLS), self.values.get(TOOLS)

        def spelled(wanted: list[str], step: str | None = None) -> Items:
            both = [value.get(step) if step and value else value for value in (typed, rendered)]
            written, shown = (list_items(TOOLS, value, self.draft.path, 1) for value in both)
            known = dict(zip(shown, written, strict=True)) if len(written) == len(shown) else {}
            return flow([known.get(tool) or self.literal(tool) for tool in wanted])

        if below is None or (TOOLS in self.typed and not isinstance(typed, dict)):
            return spelled(list(tools))
        steps = {
            "add": spelled([tool for tool in tools if tool not in below], "add"),
            "remove": spelled([tool for tool in below if tool not in tools], "remove"),
        }
        return {step: items for step, items in steps.items() if items} or DROP


def flow(items: list[str]) -> Items:
    listed = Items(flow=True)
    listed += items
    return listed


def _escaped(value: Any) -> Any:
    """A value that Jinja renders as it stands."""
    if isinstance(value, str):
        return value if (text := literal(value)) == value else text
    if isinstance(value, Mapping):
        return {key: _escaped(item) for key, item in value.items()}
    has_tag = isinstance(value, list | tuple) and any(_escaped(item) != item for item in value)
    return [_escaped(item) for item in value] if has_tag else value


def _apply_to_template(source: str, rendered: str, wanted: str) -> str:
    """`source`, changed as `rendered` was changed into `wanted`. It may lose Jinja: check it."""
    typed, before, after = lines_of(source), lines_of(literal(rendered)), lines_of(literal(wanted))
    # A line that only prints variables gets them back first, so that it keeps them wherever it moves.
    outputs, origins = sorted(set(before) - set(typed)), {}
    changed, touched = set(before) - set(after), set()
    for line in typed:
        words = re.split(r"\{\{.*?\}\}", line)
        if len(words) > 1 and "{%" not in line and "".join(words).strip():
            found = [it for it in outputs if it.startswith(words[0]) and it.endswith(words[-1])]
            if len(found) == 1:
                origins[found[0]] = line
            elif not changed.isdisjoint(found):
                touched.add(line)
    before, after = ([origins.get(line, line) for line in lines] for lines in (before, after))
    merged = with_changes(typed, before, after)
    return "".join(line for line in merged if line not in touched)


def _check_jinja_kept(path: str, source: str, changed: str, body: str, rendered: str) -> None:
    """Raises unless `changed` has each line of `source` that holds a tag, or is in a branch not taken."""
    lines = [line.strip() for line in source.split("\n")]
    typed, shown = (Counter(filter(None, map(str.strip, it.split("\n")))) for it in (body, literal(rendered)))
    unrendered = Counter(line for line in (typed - shown).elements() if not _RAW_TEXT.search(line))
    protected = Counter(line for line in lines if TAG.search(_RAW_TEXT.sub("", line))) | unrendered
    lost = protected - Counter(line.strip() for line in changed.split("\n"))
    # A line that only disappears with the statement around it is not the one to name.
    numbers = sorted(
        (not re.sub(r"\{%.*?%\}", "", line) or not TAG.search(line), number)
        for number, line in enumerate(lines, 1)
        if line in lost
    )
    if numbers:
        raise template_line_error(path, numbers[0][1])


def template_line_error(path: str, line: int | None) -> TemplateLineError:
    cause = "the edit is in text that Jinja makes"
    if line:
        cause = "the edit would change this line, which holds or depends on Jinja"
    fix = "make the edit in this file, then run `skillgen emit --force`, which saves the edited copy"
    return TemplateLineError(Problem(path, line, cause, fix))
