"""Changes entries of the frontmatter in the user's own overlay or template, leaving the rest as typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from skillgen.commands.adopt.parsed_skill import comments_in
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.yaml.writer import entry, fits_block

DROP: Any = object()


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
            kept = (f"{text}\n" for text in comments_in(head.text[start:end], values[key]))
            pieces += [head.text[position:start], *kept, _spelled(key, new.pop(key))]
            position = end
    pieces += [head.text[position:], *(f"{text}\n" for text in comments if text not in head.text)]
    text = "".join([*pieces, *(_spelled(key, value) for key, value in new.items())])
    return text and (head.opening or "---\n") + text + (head.closing.rstrip("\n") or "---") + "\n"


def _spelled(key: str, value: Any) -> str:
    if value is DROP:
        return ""
    if key == "description" and value and "\n" in value and fits_block(value):
        return "description: |\n" + "".join(f"  {line}\n" if line else "\n" for line in value.split("\n"))
    return entry(key, value) + "\n"
