"""Checks the names in every branch of a pack's Jinja, since a render meets only those that it takes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import evolve, frozen
from jinja2 import TemplateError, nodes

from skillgen.commands.lint.authoring_rules import comments_in_code
from skillgen.commands.lint.load import own_drafts
from skillgen.commands.lint.rules import FileHit, Hit
from skillgen.errors import SkillgenError, suggest
from skillgen.files.read import decode
from skillgen.limits import TEXT_BYTES
from skillgen.model.agent_folders import OTHER_NAMES
from skillgen.model.pack import TAG, TEMPLATE_SUFFIX, Draft, Pack
from skillgen.model.targets import TARGETS
from skillgen.templating.render import Engines, Renderer
from skillgen.templating.variables import Values
from skillgen.yaml.reader import texts_in

_ALWAYS_LOCAL = frozenset(["loop", "caller", "varargs", "kwargs", "self", "super"])
_LISTS = (nodes.List, nodes.Tuple)
_GUARDS = ("defined", "undefined", "default", "d")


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
    texts = [text for text in _texts(pack, drafts) if TAG.search(text.source)]
    if not texts:
        return
    renderer, trees = Renderer(pack, engines), []
    for text in texts:
        yield from ((text.path, text.draft.id, hit) for hit in comments_in_code(text.source, text.line))
        try:
            trees.append((text, engines.of(pack).sandbox.parse(text.source)))
        except (TemplateError, RecursionError):
            yield from ((text.path, None, hit) for hit in _faults(text.source, text, renderer, text.line))
    # A partial also sees the names that its includer has set.
    set_anywhere = {name for _, tree in trees for name in _local_names(tree)} | {"item"}
    families = {draft.path for draft in pack.family_templates}
    for text, tree in trees:
        local = set_anywhere if text.is_partial else _local_names(tree)
        if text.draft.path in families:
            local = local | {"item"}
        for hit in (*_unknown_names(tree, local, text, renderer), *_unknown_targets(tree, engines.values)):
            line = hit.line and hit.line + text.line - 1
            is_shared = text.is_partial or hit.rule == "invalid"
            yield text.path, None if is_shared else text.draft.id, hit._replace(line=line)


def _texts(pack: Pack, drafts: Sequence[Draft]) -> Iterator[_Text]:
    for draft in drafts:
        values = draft.head.values
        if isinstance(when := values.get("when"), str) and (draft.templated or draft.is_overlay):
            yield _Text(
                when if "{{" in when else f"{{{{ {when} }}}}", draft.path, values.line("when") or 1, draft
            )
        if not draft.templated:
            continue
        for key in values.keys() - {"when"}:
            yield from (_Text(it, draft.path, values.line(key) or 1, draft) for it in texts_in(values[key]))
        yield _Text(draft.body, draft.path, draft.body_line, draft)
        for name, file in draft.resources.items():
            if name.endswith(TEMPLATE_SUFFIX) and file.size <= TEXT_BYTES:
                with suppress(SkillgenError):
                    yield _Text(decode(file.read(), name), file.stored_at or draft.path, 1, draft)
    # A partial is checked as if some template had included it, so that `skill.id` has a value.
    for draft in [draft for draft in drafts if draft.templated][:1]:
        for path, data in pack.partials.values():
            with suppress(SkillgenError):
                yield _Text(decode(data, path), path, 1, draft, is_partial=True)


def _local_names(tree: nodes.Template) -> set[str]:
    names = {it.name for it in tree.find_all(nodes.Name) if it.ctx != "load"}
    names |= {it.name for it in tree.find_all(nodes.Macro)} | {
        it.target for it in tree.find_all(nodes.Import)
    }
    for statement in tree.find_all(nodes.FromImport):
        names |= {name if isinstance(name, str) else name[1] for name in statement.names}
    return names | _ALWAYS_LOCAL


def _unknown_names(tree: nodes.Template, local: set[str], text: _Text, renderer: Renderer) -> Iterator[Hit]:
    """Each name is tried alone in the real sandbox, so that the words are those that `emit` would give."""
    jinja = renderer.engines.of(renderer.pack)
    guarded = {_dotted(it.node) for it in tree.find_all((nodes.Test, nodes.Filter)) if it.name in _GUARDS}
    probes: dict[str, int] = {}
    for name, line in _dotted_names(tree):
        root = name.partition(".")[0]
        if root not in local and not any(f"{name}.".startswith(f"{it}.") for it in guarded if it):
            # The keys of an item or of a data file may be there only where the branch is taken.
            checked = root if root == "item" else ".".join(name.split(".")[:2])
            probes.setdefault(f"{{% if {checked} %}}{{% endif %}}", line)
    for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport)):
        partial = getattr(node.template, "value", None)  # type: ignore[attr-defined]
        if (
            isinstance(partial, str)
            and partial not in jinja.partials
            and not getattr(node, "ignore_missing", False)
        ):
            probes.setdefault(f"{{% include {partial!r} %}}", node.lineno)
    for used in tree.find_all(nodes.Filter):
        if used.name not in jinja.sandbox.filters:
            probes.setdefault(f"{{{{ 0 | {used.name} }}}}", used.lineno)
    for probe, line in probes.items():
        yield from (hit._replace(line=line) for hit in _faults(probe, text, renderer, 1))


def _faults(source: str, text: _Text, renderer: Renderer, first_line: int) -> list[Hit]:
    try:
        renderer.text(source, evolve(text.draft, templated=True), text.path, first_line)
    except SkillgenError as error:
        return [Hit("invalid", it.line, it.cause, it.fix) for it in error.problems]
    return []


def _dotted_names(node: nodes.Node) -> Iterator[tuple[str, int]]:
    """Each longest name such as `data.tools.first`, less a method that is called on it."""
    if name := _dotted(node):
        yield name, node.lineno
        return
    for child in node.iter_child_nodes():
        is_method = isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr)
        yield from _dotted_names(child.node if is_method else child)  # type: ignore[attr-defined]


def _dotted(node: nodes.Node | None) -> str | None:
    if isinstance(node, nodes.Getattr):
        return (owner := _dotted(node.node)) and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) and node.ctx == "load" else None


def _unknown_targets(tree: nodes.Template, values: Values) -> Iterator[Hit]:
    if any(variable.name == "target" for variable in values):
        return
    for test in tree.find_all(nodes.Compare):
        sides = [test.expr, *(operand.expr for operand in test.ops)]
        # `"code" in target` and `target in "claude codex"` look for a part of a text.
        is_search = any(it.op in ("in", "notin") and not isinstance(it.expr, _LISTS) for it in test.ops)
        if "target" in map(_dotted, sides) and not is_search:
            lists = (side.items if isinstance(side, _LISTS) else [side] for side in sides)
            for name in (it.value for items in lists for it in items if isinstance(it, nodes.Const)):
                if name not in TARGETS:
                    fix = suggest(OTHER_NAMES.get(name, str(name)), TARGETS)
                    yield Hit("unknown-target", test.lineno, f'"target" is never "{name}"', fix)
