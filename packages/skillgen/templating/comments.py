"""Tells a Jinja comment from text that only starts like one, which Jinja would drop without a word."""

import re
from collections.abc import Iterable

from jinja2 import TemplateSyntaxError


def refuse_false_comments(tokens: Iterable[tuple[int, str, str]], path: str) -> None:
    """Such as the shell's `${#list[@]}`, Svelte's `{#if x}`, or a heading's `{#anchor}`."""
    before, inside, opened_at = "", "", None
    for line, kind, text in tokens:
        if kind == "comment_begin":
            inside, opened_at = "", line
        elif kind == "comment":
            inside = text
        elif kind == "comment_end" and opened_at:
            if _is_false(before, inside):
                break
            before, opened_at = "", None
        else:
            before = text[-1:]
    if opened_at:
        opening = "${#" if before == "$" else "{#" + re.split(r"[^\w-]", inside[:30])[0]
        raise TemplateSyntaxError(f'"{opening}" opens a Jinja comment', opened_at, path, path)


def _is_false(before: str, inside: str) -> bool:
    """`before` is the character in front of the `{#`, and `inside` is all up to the next `#}`."""
    if before == "$" or before == inside[:1] == "`":
        return True
    # Any one of these signs is also found in real comments, so it takes two.
    signs = [not inside[:1].isspace(), _closes_its_brace(inside), inside.count("{#") > _blocks(inside)]
    return sum(signs) >= 2


def _closes_its_brace(inside: str) -> bool:
    """Whether a plain `}` matches the brace of the `{#`."""
    depth = 1
    for brace in re.finditer("[{}]", inside):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return True
    return False


def _blocks(inside: str) -> int:
    """How many `{#` are closed by a plain `}`. Any other one opens the comment that the `#}` belongs to."""
    return len(re.findall(r"\{#[^{}]*+\}", inside))
