"""Changes the text of the user's own overlay or template, leaving its comments and Jinja as typed."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from skillgen.commands.adopt.merge import lines_of, merge
from skillgen.templating.literal import literal

_TOKEN = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|\w+|.")
_OPENS = re.compile(r"\{%[-+]?\s*(?:if|for|raw|macro|call|filter|with|block)\b")
_CLOSES = re.compile(r"\{%[-+]?\s*end")


def escaped(value: Any) -> Any:
    """A value that Jinja renders as it stands."""
    if isinstance(value, str):
        return value if (text := literal(value)) == value else text
    if isinstance(value, Mapping):
        return {key: escaped(item) for key, item in value.items()}
    has_tag = isinstance(value, list | tuple) and any(escaped(item) != item for item in value)
    return [escaped(item) for item in value] if has_tag else value


def apply_to_template(source: str, rendered: str, wanted: str) -> str | None:
    """The template `source`, changed as `rendered` was changed into `wanted`."""
    before, after = _stretches(escaped(rendered)), _stretches(escaped(wanted))
    typed = _stretches(source)
    # A merge takes moved lines for new ones, so each section gets its Jinja back by itself first.
    for key in before.keys() & after.keys() & typed.keys():
        if len(_OPENS.findall(typed[key])) == len(_CLOSES.findall(typed[key])):
            after[key], before[key] = _stretch(before[key], after[key], typed[key]), typed[key]
    merged = _merged("".join(before.values()), "".join(after.values()), source)
    return merged and _with_moved_lines(merged, escaped(rendered), source)


def _stretch(rendered: str, wanted: str, source: str) -> str:
    """Statements leave blank lines behind, so an append is placed without looking at those."""
    rendered, wanted = rendered.lstrip("\n"), wanted.lstrip("\n")
    if rendered == wanted:
        return source
    if not (old := rendered.rstrip()):
        return source + wanted
    if wanted.startswith(f"{old}\n"):
        return source.rstrip() + wanted[len(old) :]
    return _merged(rendered, wanted, source) or wanted


def _with_moved_lines(text: str, rendered: str, source: str) -> str:
    """Gives its variables back to a line that came to stand under another heading."""
    lines, outputs, typed_lines = lines_of(text), lines_of(rendered), lines_of(source)
    for typed in typed_lines:
        words = re.split(r"\{\{.*?\}\}", typed)
        if len(words) > 1 and "{%" not in typed and typed not in lines and "".join(words).strip():
            found = [line for line in outputs if line.startswith(words[0]) and line.endswith(words[-1])]
            found = [line for line in found if line not in typed_lines]
            if len(found) == 1 and lines.count(found[0]) == 1:
                lines[lines.index(found[0])] = typed
    return "".join(lines)


def _stretches(text: str) -> dict[tuple[str, int], str]:
    """The text, cut at what looks like a heading. A wrong cut only makes the alignment worse."""
    found, seen = {}, Counter[str]()
    for stretch in re.split(r"(?m)^(?=#+ )", text):
        heading = stretch.partition("\n")[0].lstrip("#") if stretch.startswith("#") else ""
        seen[heading] += 1
        found[heading, seen[heading]] = stretch
    return found


def _merged(rendered: str, wanted: str, source: str) -> str | None:
    merged = merge(lines_of(rendered), lines_of(wanted), lines_of(source), _by_words)
    return None if merged is None else "".join(merged)


def _by_words(rendered: list[str], wanted: list[str], source: list[str]) -> list[str] | None:
    before, after, typed = (_TOKEN.findall("".join(lines)) for lines in (rendered, wanted, source))
    return merge(before, after, typed, _over_variable)


def _over_variable(rendered: list[str], wanted: list[str], source: list[str]) -> list[str]:
    """The user changed what a variable gave, so it goes. Statements and comments stay."""
    if "".join(rendered).split() == "".join(wanted).split():
        return source
    tags = [token for token in source if token.startswith(("{%", "{#"))]
    return wanted + tags
