"""Reads what a verbatim template rendered as a ready-made skill is read."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.read import with_lf
from skillgen.loader.drafts import as_ready_made
from skillgen.markdown.frontmatter import split
from skillgen.model.names import is_id
from skillgen.model.pack import Draft
from skillgen.yaml.reader import Items, Map, is_null

Ranges = Sequence[tuple[int, int]]

FRONTMATTER = re.compile(r"(?s)\s*+---[ \t]*(\n.*?\n)---[ \t]*(?:\n|\Z)")
_DASHES = re.compile(r"(?m)^---[ \t\r]*$")
MOST_SUSPECTS = 50
STAND_IN = re.compile(r"skillgenvalue(\d+)x")


def rendered_draft(template: Draft, text: str, values: Ranges) -> Draft:
    """`values` are the ranges of `text` that hold printed values with YAML's syntax in them."""
    frontmatter = FRONTMATTER.match(text)
    values = [(start, end) for start, end in values if not frontmatter or start < frontmatter.end()]
    try:
        draft = as_ready_made(template, as_file(text))
    except SkillgenError as error:
        for value in values[:MOST_SUSPECTS]:
            if _with_plain_words(text, [value]) is not None:
                raise _refusal(template, text, value) from None
        lines = as_file(text).split("\n")
        raise SkillgenError(*(_quoting(it, lines, template) for it in error.problems)) from None
    if values and draft.head.opening and not _stay_values(draft, text, values):
        suspects = (value for value in values[:MOST_SUSPECTS] if not _stay_values(draft, text, [value]))
        raise _refusal(template, text, next(suspects, values[0]))
    return draft._replace(head=draft.head._replace(is_verbatim=True, keeps_name=_keeps_name(draft)))


def as_file(text: str) -> str:
    """Tags above the frontmatter, such as a `set` or a comment, each leave a line break behind."""
    return with_lf(stripped if (stripped := text.lstrip()).startswith("---") else text)


def _quoting(problem: Problem, lines: Sequence[str], template: Draft) -> Problem:
    """The problem's line is one of the rendered text. The author has not seen that, so it is shown."""
    words = lines[min(problem.line or 1, len(lines)) - 1][:100]
    fix = f'{problem.fix}; the filter "yaml" quotes a value. That line of {template.id} renders as: {words}'
    return problem._replace(fix=fix)


def _keeps_name(draft: Draft) -> bool:
    """A name of its own is kept unless an entry renames the skill. A family's members would all share one."""
    name = draft.head.values.get("name")
    own_id = draft.member.id if draft.member else os.path.basename(os.path.dirname(draft.path))
    if is_null(name) or name in (draft.id, own_id):
        return False
    if draft.member or not is_id(name):
        cause = f'the name "{name}" differs from the skill\'s id, "{own_id}"'
        raise fault(draft.path, draft.head.values.line("name"), cause, "write name: {{ skill.id }}")
    return draft.id == own_id


def _refusal(template: Draft, text: str, value: tuple[int, int]) -> SkillgenError:
    start, end = value
    cause = f"in the frontmatter of {template.id}, {text[start:end][:80]!r} does not stay one value"
    fix = 'print it as {{ value | yaml }}, with no quotes around it, or with "| safe" if it is meant as YAML'
    return fault(template.path, as_file(text[:start]).count("\n") + 1, cause, fix)


def with_stand_ins(text: str, values: Ranges, but: tuple[int, int] | None = None) -> str:
    """The text with a numbered word in place of each value, but that one."""
    pieces: list[str] = []
    position = 0
    for number, (start, end) in enumerate(values):
        if (start, end) == but:
            continue
        # The blanks around a value are layout, such as the line break that ends a file's text.
        word = re.sub(r"(?s)\S.*\S|\S", f"skillgenvalue{number}x", text[start:end], count=1)
        pieces += text[position:start], word
        position = end
    return "".join([*pieces, text[position:]])


def _with_plain_words(text: str, values: Ranges) -> Map | None:
    """The frontmatter as it would be with stand-ins. None if that is faulty."""
    try:
        return split(as_file(with_stand_ins(text, values)), "").head.values
    except SkillgenError:
        return None


def _stay_values(draft: Draft, text: str, values: Ranges) -> bool:
    """Whether the frontmatter has the keys that it would have if each value were one plain word."""
    if (plain := _with_plain_words(text, values)) is None:
        return False
    expected, found = dict(_leaves(plain)), dict(_leaves(draft.head.values))
    if expected.keys() != found.keys():
        return False
    for path, leaf in expected.items():
        for number in STAND_IN.findall(leaf):
            start, end = values[int(number)] if int(number) < len(values) else (0, 0)
            value = text[start:end]
            # A "#" that is gone has begun a comment, and a line of dashes has ended the frontmatter.
            if value.count("#") > found[path].count("#") or _DASHES.search(value):
                return False
    return True


def _leaves(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """The text under each key, at any depth. A `[list]` of words is one leaf: a list prints as `a, b`."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, Items) and not (value.flow and all(isinstance(item, str) for item in value)):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, index))
    else:
        yield path, " ".join(value) if isinstance(value, list) else str(value)
