"""Splits a Markdown file into frontmatter and body, and changes entries with the rest left as typed."""

import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skillgen.errors import fault
from skillgen.limits import FRONTMATTER_BYTES, spell_size
from skillgen.yaml.ambiguity import ambiguity, refuse_merging_keys
from skillgen.yaml.reader import Map, comments_in
from skillgen.yaml.repair import explained, read_repaired
from skillgen.yaml.writer import entry, fits_block

_OPENING = re.compile(r"---[ \t]*(?:\n|\Z)")
_GLUED = re.compile(r"---[ \t]*(?=[A-Za-z][\w-]*:(?:\s|\Z))")
"""An opening line that has lost its line break, and so runs into the first field."""
_CLOSING = re.compile(r"\n(---[ \t]*(?:\n|\Z))")
# Blank lines, comments or a title that were put above real frontmatter, where they break every client.
_PREAMBLE = r"(?:\s|<!--(?s:.*?)-->|#[^\n]*\n)*+(?=---(?:[ \t]*\n|name:))"
_NAMED = r"---(?:[ \t]*\n(?:(?!---).*\n)*?)?(?:name|description):"

DROP: Any = object()


class Frontmatter(NamedTuple):
    """The head of a file as it was spelled. The spans of `values` point into `text`."""

    opening: str
    text: str
    closing: str
    values: Map
    is_verbatim: bool = False
    """Whether it is a verbatim pack's, whose fields are not respelled for a target."""
    keeps_name: bool = False
    """Whether its `name` stays, though the skill's id and folder differ from it."""

    def __str__(self) -> str:
        return self.opening + self.text + self.closing

    def body_of(self, source: bytes) -> str:
        """What follows it in its file."""
        return source.decode()[len(self.opening) + len(self.text) + len(self.closing) :]


class Document(NamedTuple):
    head: Frontmatter
    body: str
    body_line: int
    repairs: list[tuple[int, str]]


def split(text: str, path: str) -> Document:
    """Reads the frontmatter, repairing mistakes whose meaning is plain. With none, `head` is empty."""
    start, repairs = 0, []
    preamble = not text.startswith("---") and re.match(_PREAMBLE, text[:4096])
    # Below a title, "---" is more often a rule than frontmatter.
    if preamble and (preamble[0].isspace() or re.match(_NAMED, text[preamble.end() : 8192])):
        start = preamble.end()
        repairs.append((1, 'moved what stood before the opening "---" below the frontmatter'))
    opening = _OPENING.match(text, start) or _GLUED.match(text, start)
    if not opening:
        return Document(Frontmatter("", "", "", Map()), text, 1, [])
    line = text.count("\n", 0, start) + 1
    first_line, spelled = line + 1, opening[0]
    if opening.re is _GLUED:
        first_line, spelled = line, "---\n"
        repairs.append((line, 'put the opening "---" on a line of its own'))
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        raise fault(path, line, "the frontmatter is never closed", 'end it with a line that is only "---"')
    typed = text[opening.end() : closing.start(1)]
    if len(typed.encode()) > FRONTMATTER_BYTES:
        cause = f"the frontmatter is over the limit of {spell_size(FRONTMATTER_BYTES)}"
        raise fault(path, line, cause, "move the long text into the body")
    repaired, values = read_repaired(typed, path, first_line, repairs)
    if not isinstance(values, Map):
        fix = 'write one "key: value" a line, with a space after the colon'
        error = fault(path, first_line, "the frontmatter is not a mapping", fix)
        raise explained(error, typed, path, first_line)
    refuse_merging_keys(values, path, line)
    if odd := ambiguity(repaired):
        values.aliased = values.ambiguous = True
        repairs.append(
            (first_line + odd[0], f'rewrote what is between the "---" lines: agents differ on {odd[1]}')
        )
    body = text[closing.end() :]
    if moved := text[:start].strip():
        body = f"{moved}\n{body}"
    body_line = first_line + typed.count("\n") + 1
    head = Frontmatter(sys.intern(spelled), repaired, sys.intern(closing[1]), values)
    return Document(head, body, body_line, repairs)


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
        pieces = [f"{text}\n" for text in comments_in(head.text)] if entries else [head.text]
        position = len(head.text)
    for key, (_, start, end) in values.spans.items() if not position else ():
        if key in new:
            end = head.text.find("\n", end - 1) + 1
            kept = (f"{text}\n" for text in comments_in(head.text[start:end]) if text not in str(new[key]))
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
