"""Changes entries of frontmatter, leaving the rest as typed."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from skillgen.markdown.frontmatter import Frontmatter
from skillgen.yaml.reader import texts_in
from skillgen.yaml.writer import entry, fits_block

DROP: Any = object()


class AsTyped(str):
    """An entry's own lines, key included, to be written as they are."""


def as_typed(head: Frontmatter, key: str) -> AsTyped | None:
    """None if the entry's lines would not mean the same in other frontmatter."""
    if key not in head.values.spans or head.values.flow or head.values.aliased:
        return None
    _, start, end = head.values.spans[key]
    is_at_margin = not start or head.text[start - 1] == "\n"
    return AsTyped(head.text[start : head.text.find("\n", end - 1) + 1]) if is_at_margin else None


def changed_head(head: Frontmatter, entries: Mapping[str, Any], comments: Iterable[str] = ()) -> str:
    """The frontmatter with these entries set, or dropped for DROP. Every other line keeps its bytes."""
    values, new = head.values, dict(entries)
    pieces, position = [], 0
    if values.flow or values.aliased:
        new = {**values, **entries} if entries else {}
        pieces = [f"{text}\n" for text in comments_in(head.text, values)] if entries else [head.text]
        position = len(head.text)
    for key, (_, start, end) in values.spans.items() if not position else ():
        if key in new:
            end = head.text.find("\n", end - 1) + 1
            kept = (
                f"{text}\n"
                for text in comments_in(head.text[start:end], values[key])
                if text not in str(new[key])
            )
            pieces += [head.text[position:start], *kept, _spelled(key, new[key])]
            del new[key]
            position = end
    pieces += [head.text[position:], *(f"{text}\n" for text in comments if text not in head.text)]
    text = "".join([*pieces, *(_spelled(key, value) for key, value in new.items())])
    return text and (head.opening or "---\n") + text + (head.closing.rstrip("\n") or "---") + "\n"


def _spelled(key: str, value: Any) -> str:
    if value is DROP:
        return ""
    if isinstance(value, AsTyped):
        return value
    if key == "description" and value and "\n" in value and fits_block(value):
        return "description: |\n" + "".join(f"  {line}\n" if line else "\n" for line in value.split("\n"))
    return entry(key, value) + "\n"


def comments_in(text: str, values: Any) -> list[str]:
    """The YAML comments in a stretch of frontmatter, which reads as `values`."""
    said = " ".join(" ".join(texts_in(values)).split())
    found = []
    for line in text.split("\n"):
        rests = (line[mark.start() :].rstrip() for mark in re.finditer(r"(?<!\S)#", line))
        # A "#" inside a value is followed by that value's words, and perhaps by its closing quote.
        found += [
            rest for rest in rests if " ".join(rest.split()).rstrip("\"']}") not in said or rest == "#"
        ][:1]
    return found
