"""The frontmatter entries that an overlay or a template of the project needs, to give the wanted fields."""

from collections.abc import Collection, Mapping
from typing import Any

from attrs import frozen

from skillgen.commands.adopt.derive import Claim, Delta
from skillgen.commands.adopt.parsed_skill import TOOLS, same_value
from skillgen.commands.adopt.source_head import DROP
from skillgen.commands.adopt.source_text import apply_to_template, escaped
from skillgen.errors import Report
from skillgen.files.tree import File
from skillgen.markdown.outline import Section, outline
from skillgen.markdown.sections import Index, fingerprint, label
from skillgen.model.fields import CLAUDE_KEYS, SPEC_KEYS, text_list
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.overlays.edits import FILE, INTRO, list_items
from skillgen.templating.render import Renderer
from skillgen.yaml.reader import Items

_TOP_LEVEL = ("title", "description", TOOLS, *SPEC_KEYS, *CLAUDE_KEYS)


@frozen
class OwnFile:
    """A file of the project's pack, as it was typed and as Jinja renders it."""

    draft: Draft
    values: dict[str, Any]
    body: str

    @property
    def typed(self) -> dict[str, Any]:
        return self.draft.head.values

    def literal(self, value: Any) -> Any:
        return escaped(value) if self.draft.templated else value

    def selectors(self, verb: str) -> list[str]:
        return text_list(verb, self.values.get(verb, []), self.draft.path, None)


def read_source(draft: Draft, renderer: Renderer) -> OwnFile:
    report = Report()
    renderer.applies(draft)
    values = {key: value for key, value, _, _ in renderer.entries(draft, report)}
    source = OwnFile(draft, values, renderer.body(draft, report))
    report.raise_errors()
    return source


def field_entries(
    source: OwnFile, now: dict[str, Any], wanted: dict[str, Any], upstream: dict[str, Any] | None
) -> dict[str, Any]:
    """`upstream` has the fields below an overlay, and is None for a template."""
    entries: dict[str, Any] = {}
    typed_extra = source.typed.get("extra") or {}
    extra = dict(typed_extra)
    for key in now | wanted:
        value = wanted.get(key)
        if same_value(key, now.get(key), value) and (key == TOOLS or now.get(key) == value):
            continue
        is_extra = key in extra or key not in _TOP_LEVEL
        typed = (extra if is_extra else source.typed).get(key)
        if value == (upstream or {}).get(key):
            value = DROP
        elif key == TOOLS:
            value = _tools(source, value or (), None if upstream is None else upstream.get(key, ()))
        elif source.draft.templated and isinstance(typed, str) and isinstance(value, str):
            ends = (str(text).strip() + "\n" for text in (typed, source.values[key], value))
            value = type(value)(apply_to_template(*ends).strip())
        else:
            value = source.literal(value)
        (extra if is_extra else entries)[key] = value
    if extra != typed_extra:
        entries["extra"] = {key: value for key, value in extra.items() if value is not DROP} or DROP
    return entries


def _tools(source: OwnFile, tools: tuple[str, ...], upstream: tuple[str, ...] | None) -> Any:
    typed, rendered = source.typed.get(TOOLS), source.values.get(TOOLS)

    def spelled(wanted: list[str], step: str | None = None) -> Items:
        both = [value.get(step) if step and value else value for value in (typed, rendered)]
        as_typed, as_rendered = (list_items(TOOLS, value, source.draft.path, 1) for value in both)
        known = dict(zip(as_rendered, as_typed, strict=True)) if len(as_typed) == len(as_rendered) else {}
        return _flow([known.get(tool) or source.literal(tool) for tool in wanted])

    if upstream is None or not (TOOLS not in source.typed or isinstance(typed, dict)):
        return spelled(list(tools))
    steps = {
        "add": spelled([tool for tool in tools if tool not in upstream], "add"),
        "remove": spelled([tool for tool in upstream if tool not in tools], "remove"),
    }
    return {step: items for step, items in steps.items() if items} or DROP


def claims_named(selector: str, index: Index) -> list[Claim]:
    parent = selector.removesuffix(INTRO).removesuffix(" > ")
    return [Claim(trail, parent != selector) for trail in (index.find(parent) if parent else [()])]


def file_marks(source: OwnFile, upstream: Mapping[str, File], edited: Collection[str]) -> dict[str, str]:
    """The overlay's `based-on`, with a mark for each of upstream's files that it is about to replace."""
    held = {name.removesuffix(TEMPLATE_SUFFIX * source.draft.templated) for name in source.draft.resources}
    new = {
        FILE + name: fingerprint(upstream[name]) for name in edited if name in upstream and name not in held
    }
    return {**(source.typed.get("based-on") or {}), **new}


def claim_entries(source: OwnFile, root: Section, delta: Delta, marks: dict[str, str]) -> dict[str, Any]:
    """`replace`, `remove` and `based-on`. A claim that is already there keeps its words and its mark."""
    entries: dict[str, Any] = {}
    index, marks = Index(root), dict(marks)
    in_use = {name for name in marks if name.startswith(FILE)}
    for verb, claims in (("replace", delta.replace), ("remove", delta.remove)):
        typed = text_list(verb, source.typed.get(verb, []), source.draft.path, None)
        found = [claims_named(selector, index) for selector in source.selectors(verb)]
        kept = [text for text, at in zip(typed, found, strict=True) if not at or at[0] in claims]
        new = {_selector(index, claim): claim for claim in claims if [claim] not in found}
        for name, (trail, is_intro) in new.items():
            section = trail[-1] if trail else root
            marks.setdefault(name, fingerprint(section.text if is_intro else section))
        in_use |= {*kept, *new}
        if new or kept != typed:
            entries[verb] = _flow(kept + [source.literal(name) for name in new]) or DROP
    if entries:
        marks = {name: mark for name, mark in marks.items() if name in in_use}
    return entries | changed_entry(source, "based-on", marks)


def places(source: OwnFile, root: Section, delta: Delta) -> dict[str, str]:
    """What `before` is to hold. A place that is already there keeps its words."""
    index, body, typed = Index(root), Index(outline(delta.text)), source.typed.get("before") or {}
    names = {label(trail): name for name in typed for trail in body.find(name)}
    found = {}
    for new, anchor in delta.before:
        name = names.get(label(new)) or label(new[-1:] if len(body.find(new[-1].title)) == 1 else new)
        is_same = name in typed and index.find(source.values["before"][name]) == [anchor]
        found[name] = typed[name] if is_same else source.literal(_selector(index, Claim(anchor)))
    return found


def changed_entry(source: OwnFile, key: str, mapping: dict[str, str]) -> dict[str, Any]:
    return {} if mapping == (source.typed.get(key) or {}) else {key: mapping or DROP}


def _selector(index: Index, claim: Claim) -> str:
    """The shortest name that finds the section and no other."""
    trail = claim.trail
    names = (label(trail[start:]) for start in reversed(range(len(trail))))
    name = next((name for name in names if index.find(name) == [trail]), label(trail))
    return " > ".join(filter(None, [name, INTRO * claim.is_intro]))


def _flow(items: list[str]) -> Items:
    flow = Items(flow=True)
    flow += items
    return flow
