"""Changes the user's own overlay or template, leaving its comments and its Jinja as they were typed."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from skillgen.adoption.merge import lines_of, merge
from skillgen.adoption.pages import comments_in
from skillgen.authoring.templating import literal
from skillgen.text.frontmatter import Frontmatter
from skillgen.text.yaml_writer import entry, fits_block

DROP: Any = object()
_TOKEN = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|\w+|.")


def escaped(value: Any) -> Any:
    """A value that Jinja renders as it stands."""
    if isinstance(value, str):
        return value if (text := literal(value)) == value else text
    if isinstance(value, Mapping):
        return {key: escaped(item) for key, item in value.items()}
    has_tag = isinstance(value, list | tuple) and any(escaped(item) != item for item in value)
    return [escaped(item) for item in value] if has_tag else value


def carried(source: str, rendered: str, wanted: str) -> str | None:
    """The template `source`, changed as `rendered` was changed into `wanted`."""
    merged = merge(lines_of(escaped(rendered)), lines_of(escaped(wanted)), lines_of(source), _by_words)
    return None if merged is None else "".join(merged)


def _by_words(rendered: list[str], wanted: list[str], source: list[str]) -> list[str] | None:
    before, after, typed = (_TOKEN.findall("".join(lines)) for lines in (rendered, wanted, source))
    return merge(before, after, typed, _over_variable)


def _over_variable(rendered: list[str], wanted: list[str], source: list[str]) -> list[str]:
    """The user changed what a variable gave, so it goes. Statements and comments stay."""
    tags = [token for token in source if token.startswith(("{%", "{#"))]
    return wanted + tags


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
