"""Reads what a verbatim template rendered as a ready-made skill is read."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.read import with_lf
from skillgen.loader.drafts import as_ready_made
from skillgen.markdown.frontmatter import split
from skillgen.model.pack import Draft
from skillgen.yaml.reader import is_null

Ranges = Sequence[tuple[int, int]]

_FRONTMATTER = re.compile(r"(?s)\A\s*+---[ \t]*\n.*?\n---[ \t]*\n")
_DASHES = re.compile(r"(?m)^---[ \t\r]*$")
_MOST_SUSPECTS = 50
_STAND_IN = "skillgenvalue"


def rendered_draft(template: Draft, text: str, values: Ranges) -> Draft:
    """`values` are the ranges of `text` that hold printed values with YAML's syntax in them."""
    # Tags above the frontmatter, such as a `set` or a comment, each leave a line break behind.
    margin = len(text) - len(text.lstrip()) if text.lstrip().startswith("---") else 0
    try:
        draft = as_ready_made(template, with_lf(text[margin:]))
    except SkillgenError as error:
        lines = with_lf(text[margin:]).split("\n")
        raise SkillgenError(*(_quoting(it, lines, template) for it in error.problems)) from None
    if values and draft.head.opening:
        _refuse_added_keys(draft, text, values)
    _check_name(draft)
    return draft


def _quoting(problem: Problem, lines: Sequence[str], template: Draft) -> Problem:
    """The problem's line is one of the rendered text. The author has not seen that, so it is shown."""
    words = lines[min(problem.line or 1, len(lines)) - 1][:100]
    fix = f'{problem.fix}; the filter "yaml" quotes a value. That line of {template.id} renders as: {words}'
    return problem._replace(fix=fix)


def _check_name(draft: Draft) -> None:
    name = draft.head.values.get("name")
    own_id = draft.member.id if draft.member else os.path.basename(os.path.dirname(draft.path))
    if not is_null(name) and name not in (draft.id, own_id):
        cause = f'the name "{name}" differs from the skill\'s id, "{own_id}"'
        raise fault(draft.path, draft.head.values.line("name"), cause, "write name: {{ skill.id }}")


def _refuse_added_keys(draft: Draft, text: str, values: Ranges) -> None:
    """The frontmatter must have the keys that it would have if each value were one plain word."""
    frontmatter = _FRONTMATTER.search(text)
    values = [(start, end) for start, end in values if not frontmatter or start < frontmatter.end()]
    if not values or _stay_values(draft, text, values):
        return
    suspects = (value for value in values[:_MOST_SUSPECTS] if not _stay_values(draft, text, [value]))
    start, end = next(suspects, values[0])
    cause = f"in the frontmatter of {draft.id}, {text[start:end][:80]!r} does not stay one value"
    fix = 'print it as {{ value | yaml }}, with no quotes around it, or with "| safe" if it is meant as YAML'
    raise fault(draft.path, text.count("\n", 0, start) + 1, cause, fix)


def _stay_values(draft: Draft, text: str, values: Ranges) -> bool:
    pieces: list[str] = []
    position = 0
    for number, (start, end) in enumerate(values):
        # The blanks around a value are layout, such as the line break that ends a file's text.
        word = re.sub(r"(?s)\S.*\S|\S", f"{_STAND_IN}{number}x", text[start:end], count=1)
        pieces += text[position:start], word
        position = end
    try:
        plain = split(with_lf("".join([*pieces, text[position:]])).lstrip(), draft.path).head
    except SkillgenError:
        return False
    expected, found = dict(_leaves(plain.values)), dict(_leaves(draft.head.values))
    if expected.keys() != found.keys():
        return False
    for path, leaf in expected.items():
        for number in re.findall(rf"{_STAND_IN}(\d+)x", leaf):
            start, end = values[int(number)] if int(number) < len(values) else (0, 0)
            value = text[start:end]
            # A "#" that is gone has begun a comment, and a line of dashes has ended the frontmatter.
            if value.count("#") > found[path].count("#") or _DASHES.search(value):
                return False
    return True


def _leaves(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """The text under each key, at any depth. A list of words is one leaf: printing may make it longer."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, index))
    else:
        yield path, " ".join(value) if isinstance(value, list) else str(value)
