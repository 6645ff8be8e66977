"""Checks the names in every branch of a pack's Jinja, since a render meets only those that it takes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from attrs import Factory, frozen
from jinja2 import TemplateError, nodes

from skillgen.errors import Report, SkillgenError, suggest
from skillgen.files.read import decode
from skillgen.limits import TEXT_BYTES
from skillgen.linting.load import own_drafts, resource_path
from skillgen.linting.rules import FileHit, Hit
from skillgen.loader.outputs import OUTPUT_NAMES, as_draft, read_outputs
from skillgen.model.pack import TAG, TEMPLATE_SUFFIX, Draft, Pack
from skillgen.model.targets import OTHER_NAMES, TARGETS, may_be_an_agent
from skillgen.templating.jinja import Jinja, parse, tokens
from skillgen.templating.render import Engines, Renderer
from skillgen.yaml.reader import texts_in

_CODE_SPAN = re.compile(r"(?<!`)(`++)([^\n]+?)(?<!`)\1(?!`)")
_ALWAYS_LOCAL = frozenset(["loop", "caller", "varargs", "kwargs", "self", "super"])

_LISTS = (nodes.List, nodes.Tuple)
_GUARDS = ("defined", "undefined", "default", "d")


@frozen
class Uses:
    """Each list holds a name or a constant, and its line."""

    local: set[str] = Factory(set)
    """The names that the template sets itself."""
    guarded: set[str] = Factory(set)
    """The names that it allows to be undefined."""
    names: list[tuple[str, int]] = Factory(list)
    """Each is as long as it goes, such as `data.tools.first`, less a method that is called on it."""
    filters: list[tuple[str, int]] = Factory(list)
    tests: list[tuple[str, int]] = Factory(list)
    partials: list[tuple[str, int]] = Factory(list)
    """Those that must exist."""
    targets: list[tuple[Any, int]] = Factory(list)
    """What `target` is compared with."""


@frozen
class _Text:
    """A piece of a pack that Jinja renders."""

    source: str
    path: str
    line: int
    draft: Draft
    is_partial: bool = False


def all_branches(pack: Pack, engines: Engines) -> Iterator[FileHit]:
    drafts = [draft for draft in own_drafts(pack) if not draft.errors]
    if outputs := read_outputs(pack, Report()):
        drafts.append(as_draft(outputs))
    texts = [text for text in _texts(pack, drafts) if TAG.search(text.source)]
    if not texts:
        return
    renderer, jinja = Renderer(pack, engines), engines.of(pack)
    parsed: list[tuple[_Text, Uses]] = []
    for text in texts:
        try:
            parsed.append((text, uses_in(parse(text.source))))
            yield from ((text.path, text.draft.id, hit) for hit in _comments_in_code(text))
        except (TemplateError, RecursionError):
            yield from ((text.path, None, hit) for hit in _faults(text.source, text, renderer))
    # A partial also sees the names that its includer has set.
    set_anywhere = {"item"}.union(OUTPUT_NAMES if outputs else (), *(uses.local for _, uses in parsed))
    families = {draft.path for draft in pack.family_templates}
    is_target_hidden = any(variable.name == "target" for variable in engines.values)
    for text, uses in parsed:
        local = _ALWAYS_LOCAL | (set_anywhere if text.is_partial else uses.local)
        if text.draft.path in families:
            local = local | {"item"}
        if not text.draft.id:
            local = local | OUTPUT_NAMES
        for probe, line in _probes(uses, local, jinja).items():
            for hit in _faults(probe, text, renderer):
                yield text.path, None, hit._replace(line=text.line + line - 1)
        for hit in () if is_target_hidden else _unknown_targets(text, uses):
            yield text.path, None if text.is_partial else text.draft.id, hit


def _texts(pack: Pack, drafts: Sequence[Draft]) -> Iterator[_Text]:
    for draft in drafts:
        values = draft.head.values
        if isinstance(when := values.get("when"), str) and (draft.templated or draft.is_overlay):
            yield _Text(
                when if "{{" in when else f"{{{{ {when} }}}}", draft.path, values.line("when") or 1, draft
            )
        if not draft.templated:
            continue
        for key in (key for key in values if key != "when"):
            yield from (_Text(it, draft.path, values.line(key) or 1, draft) for it in texts_in(values[key]))
        yield _Text(draft.body, draft.path, draft.body_line, draft)
        for name, file in draft.resources.items():
            if name.endswith(TEMPLATE_SUFFIX) and file.size <= TEXT_BYTES:
                with suppress(SkillgenError):
                    yield _Text(decode(file.read(), name), resource_path(draft, name), 1, draft)
    # A partial is checked as if some template had included it, so that `skill.id` has a value.
    if includer := next((draft for draft in drafts if draft.templated), None):
        for path, data in pack.partials.values():
            with suppress(SkillgenError):
                yield _Text(decode(data, path), path, 1, includer, is_partial=True)


def _probes(uses: Uses, local: frozenset[str], jinja: Jinja) -> dict[str, int]:
    """For each use that may fail, a template that holds it alone, and the line where it is first used.

    Rendering these in the real sandbox gives the words that `emit` would.
    """
    guarded = tuple(f"{name}." for name in uses.guarded)
    probes: dict[str, int] = {}
    for name, line in uses.names:
        steps = name.split(".")
        if steps[0] not in local and not f"{name}.".startswith(guarded):
            # The keys of an item or of a data file may be there only where the branch is taken.
            checked = ".".join(steps[: 1 if steps[0] == "item" else 2])
            probes.setdefault(f"{{% if {checked} %}}{{% endif %}}", line)
    for name, line in uses.partials:
        if name not in jinja.partials:
            probes.setdefault(f"{{% include {name!r} %}}", line)
    for name, line in uses.filters:
        if name not in jinja.sandbox.filters:
            probes.setdefault(f"{{{{ 0 | {name} }}}}", line)
    for name, line in uses.tests:
        if name not in jinja.sandbox.tests:
            probes.setdefault(f"{{{{ 0 is {name} }}}}", line)
    return probes


def _faults(source: str, text: _Text, renderer: Renderer) -> list[Hit]:
    draft = text.draft if text.draft.templated else text.draft._replace(templated=True)
    renderer.engines.of(renderer.pack).restart()
    try:
        renderer.text(source, draft, text.path, text.line)
    except SkillgenError as error:
        return [Hit("invalid", it.line, it.cause, it.fix) for it in error.problems]
    return []


def _comments_in_code(text: _Text) -> Iterator[Hit]:
    """In a code span, `{# #}` is more likely an example than a note, and it would vanish from the skill."""
    # Each line's prose, with a NUL where Jinja finds a comment.
    lines: defaultdict[int, str] = defaultdict(str)
    for first, kind, value in tokens(text.source) if "{#" in text.source else ():
        if kind == "comment_begin":
            lines[first] += "\0"
        for number, part in enumerate(value.split("\n") if kind == "data" else (), first):
            lines[number] += part
    for number, line in lines.items():
        if "\0" in line and any("\0" in span[2] for span in _CODE_SPAN.finditer(line[:2000])):
            fix = "to keep it, put it between {% raw %} and {% endraw %}"
            cause = "Jinja drops this comment from the code span"
            yield Hit("comment-in-code", text.line + number - 1, cause, fix)


def _unknown_targets(text: _Text, uses: Uses) -> Iterator[Hit]:
    for name, line in uses.targets:
        if not may_be_an_agent(str(name)):
            fix = suggest(OTHER_NAMES.get(name, str(name)), TARGETS)
            yield Hit("unknown-target", text.line + line - 1, f'"target" is never "{name}"', fix)


def uses_in(tree: nodes.Template) -> Uses:
    uses = Uses(names=list(_dotted_names(tree)))
    for node in tree.find_all(nodes.Node):
        uses.local.update(_names_set_by(node))
        if isinstance(node, nodes.Filter | nodes.Test):
            (uses.filters if isinstance(node, nodes.Filter) else uses.tests).append((node.name, node.lineno))
            if node.name in _GUARDS and (name := _dotted(node.node)):
                uses.guarded.add(name)
        elif isinstance(node, nodes.Include | nodes.Import | nodes.FromImport):
            name = getattr(node.template, "value", None)
            if isinstance(name, str) and not getattr(node, "ignore_missing", False):
                uses.partials.append((name, node.lineno))
        elif isinstance(node, nodes.Compare):
            uses.targets.extend((value, node.lineno) for value in _compared_with_target(node))
    return uses


def _names_set_by(node: nodes.Node) -> list[str]:
    if isinstance(node, nodes.Macro) or (isinstance(node, nodes.Name) and node.ctx != "load"):
        return [node.name]
    if isinstance(node, nodes.Import):
        return [node.target]
    if isinstance(node, nodes.FromImport):
        return [name if isinstance(name, str) else name[1] for name in node.names]
    return []


def _dotted_names(node: nodes.Node) -> Iterator[tuple[str, int]]:
    if name := _dotted(node):
        yield name, node.lineno
        return
    for child in node.iter_child_nodes():
        if isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr):
            yield from _dotted_names(child.node)
        else:
            yield from _dotted_names(child)


def _dotted(node: nodes.Node | None) -> str | None:
    if isinstance(node, nodes.Getattr):
        return (owner := _dotted(node.node)) and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) and node.ctx == "load" else None


def _compared_with_target(test: nodes.Compare) -> list[Any]:
    sides = [test.expr, *(operand.expr for operand in test.ops)]
    # `"code" in target` and `target in "claude codex"` look for a part of a text.
    is_search = any(it.op in ("in", "notin") and not isinstance(it.expr, _LISTS) for it in test.ops)
    if is_search or "target" not in map(_dotted, sides):
        return []
    lists = (side.items if isinstance(side, _LISTS) else [side] for side in sides)
    return [it.value for items in lists for it in items if isinstance(it, nodes.Const)]
