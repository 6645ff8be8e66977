"""Puts an edit of one's own skill into its source: a merge in which the source is the third text."""

import os
import re
from typing import Any

from skillgen.edits.merge import lines_in
from skillgen.edits.standing import Standing, files_of
from skillgen.errors import ConflictError, Problem
from skillgen.files.read import decode
from skillgen.files.tree import File, Stored, Tree, same_file
from skillgen.markdown.frontmatter import DROP, changed_head, split
from skillgen.markdown.text import OPENING_TITLE, trimmed
from skillgen.merge.fields import changed_fields
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import lines_of
from skillgen.merge.placed import joined
from skillgen.merge.three_way import Kind, kind_of, merge
from skillgen.model.pack import TAG, TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import CLAUDE_KEYS, SKILL_FILE, SPEC_KEYS, SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.page import comments_added, fields_of, page_of, with_page
from skillgen.templating.render import literal
from skillgen.yaml.reader import Items, texts_in

_RAW_TEXT = re.compile(r"\{% raw %\}.*?\{% endraw %\}")
_TOP_LEVEL = ("title", "description", "allowed-tools", *SPEC_KEYS, *CLAUDE_KEYS)


class SourceError(ConflictError):
    """Only the user can make this edit in the source."""


def with_edit(standing: Standing, wanted: Tree, target: Target) -> Draft:
    """The skill's definition, changed so that it renders as `wanted`."""
    draft, skill = standing.definition, standing.upstream(target)
    assert draft
    assert skill
    today, resources, new = files_of(skill), dict(draft.resources), draft
    for name in (it for it in today | wanted if not same_file(today.get(it), wanted.get(it))):
        if name == SKILL_FILE:
            new = _with_text(draft, _page(draft, skill, wanted[name]))
        elif name in wanted:
            resources |= _resource(draft, name, today.get(name), wanted[name])
        else:
            resources.pop(name, None)
            resources.pop(name + TEMPLATE_SUFFIX if draft.templated else name, None)
    new = new._replace(resources=resources)
    result = standing.with_source(new, target)
    files = files_of(result) if result else {}
    if not (result and _says_the_same(result, wanted[SKILL_FILE])):
        typed = draft.source.splitlines()
        pairs = enumerate(zip(typed, new.source.splitlines(), strict=False), 1)
        line = next((at for at, (old, changed) in pairs if old != changed), None)
        # A line that the template has twice may have been found in the branch that is not taken.
        raise _cannot(draft.path, line if line and typed.count(typed[line - 1]) == 1 else None)
    for name in (files.keys() | wanted.keys()) - {SKILL_FILE}:
        if not same_file(files.get(name), wanted.get(name)):
            raise _cannot(os.path.join(os.path.dirname(draft.path), name), None)
    return new


def _says_the_same(skill: SkillTemplate, page: File) -> bool:
    """Blank lines aside, which Jinja often changes."""
    expected = with_page(skill, lines_in(page), str(skill.path))
    one, other = (
        [it for it in lines[body_start(lines) :] if it.strip()] for lines in map(page_of, (skill, expected))
    )
    return one == other and not changed_fields(fields_of(skill), fields_of(expected))


def _with_text(draft: Draft, text: str) -> Draft:
    if draft.verbatim:
        return draft._replace(source=text.encode())
    head, _, body_line, _ = split(text, draft.path)
    return draft._replace(head=head, source=text.encode(), body_line=body_line)


def _page(draft: Draft, skill: SkillTemplate, wanted: File) -> str:
    page, text = page_of(skill), wanted.read().decode()
    if skill.ready_made:
        return _merged(draft.path, 1, draft.source.decode(), "".join(page), text, "page", draft.templated)
    new = with_page(skill, lines_of(text), draft.path)
    if new.ready_made:
        raise SourceError(Problem(draft.path, None, "a template always opens with its title", "put it back"))
    has_own_title = "title" not in draft.head.values and OPENING_TITLE.match(draft.body)
    before, after = (
        trimmed(f"# {it.name}\n\n{it.content}") if has_own_title else it.content for it in (skill, new)
    )
    body = _merged(draft.path, draft.body_line, draft.body, before, after, "markdown", True)
    now = fields_of(skill) | {"title": skill.name}
    fields = fields_of(new) | {"title": skill.name if has_own_title else new.name}
    head = changed_head(draft.head, _entries(draft, now, fields), comments_added(page, lines_of(text)))
    # A body that opens with a rule must not pass for frontmatter.
    return ("---\n---\n" if not head and body.startswith("---") else head) + body


def _entries(draft: Draft, now: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """The entries of a template's frontmatter that change."""
    typed = draft.head.values
    entries: dict[str, Any] = {}
    extra = dict(typed.get("extra") or {})
    for key in changed_fields(now, wanted):
        is_extra = key in extra or key not in _TOP_LEVEL
        if any(map(_has_tag, texts_in((extra if is_extra else typed).get(key) or ()))):
            raise _cannot(draft.path, typed.line("extra" if is_extra else key))
        (extra if is_extra else entries)[key] = _escaped(wanted[key]) if key in wanted else DROP
    if extra != (typed.get("extra") or {}):
        entries["extra"] = {key: value for key, value in extra.items() if value is not DROP} or DROP
    return entries


def _escaped(value: Any) -> Any:
    """A value that Jinja renders as it stands."""
    if isinstance(value, tuple):
        items = Items(flow=True)
        items += map(_escaped, value)
        return items
    if not any(map(TAG.search, texts_in(value))):
        return value
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    return literal(value) if isinstance(value, str) else [_escaped(item) for item in value]


def _resource(draft: Draft, name: str, today: File | None, wanted: File) -> Tree:
    template = draft.resources.get(name + TEMPLATE_SUFFIX)
    if not (draft.templated and (template or name.endswith(TEMPLATE_SUFFIX))):
        return {name: wanted}
    text = decode(wanted.read(), name)
    if template and today:
        path = str(template.stored_at)
        text = _merged(
            path, 1, decode(template.read(), path), decode(today.read(), path), text, kind_of(name), True
        )
    else:
        text = literal(text)
    name, data = name + TEMPLATE_SUFFIX, text.encode()
    stored = Stored(os.path.join(os.path.dirname(draft.path), name), len(data), held=data)
    return {name: File(stored, wanted.executable)}


def _merged(path: str, line: int, source: str, before: str, after: str, kind: Kind, is_jinja: bool) -> str:
    """`source`, which starts at `line` of its file, changed as `before` was changed into `after`."""
    if is_jinja:
        before, after = literal(before), literal(after)
    typed = lines_of(source)
    changes = merge(lines_of(before), lines_of(after), typed, kind)
    for change in changes:
        touched = range(change.hunk.start, change.hunk.end)
        tagged = [at for at in touched if is_jinja and _has_tag(typed[at])]
        if change.clash or tagged:
            was = change.clash.was if change.clash else ()
            printing = [at for at, text in enumerate(typed) if any(_may_print(text, it) for it in was)]
            raise _cannot(path, line + [*printing, *tagged, change.hunk.start][0])
    return "".join(joined(typed, changes))


def _may_print(typed: str, line: str) -> bool:
    start, end = typed.partition("{{")[0], typed.rpartition("}}")[2]
    return "{{" in typed and bool((start + end).strip()) and line.startswith(start) and line.endswith(end)


def _has_tag(text: str) -> bool:
    return bool(TAG.search(_RAW_TEXT.sub("", text)))


def _cannot(path: str, line: int | None) -> SourceError:
    cause = "the edit is in text that is not written here as it reads"
    if line:
        cause = "the edit would change this line, which is not written here as it reads"
    fix = "make the edit in this file, then run `skillgen emit --force`, which saves the edited copy"
    return SourceError(Problem(path, line, cause, fix))
