"""Splits a Markdown file into its frontmatter and its body."""

import re
import sys
from typing import NamedTuple

from skillgen.errors import fault
from skillgen.limits import FRONTMATTER_BYTES, spell_size
from skillgen.yaml.ambiguity import ambiguity, refuse_merging_keys
from skillgen.yaml.reader import Map
from skillgen.yaml.repair import explained, read_repaired

_OPENING = re.compile(r"---[ \t]*(?:\n|\Z)")
_CLOSING = re.compile(r"\n(---[ \t]*(?:\n|\Z))")
# Blank lines, comments or a title that were put above real frontmatter, where they break every client.
_PREAMBLE = r"(?:\s|<!--(?s:.*?)-->|#[^\n]*\n)*+(?=---[ \t]*\n)"
_NAMED = r"---[ \t]*\n(?:(?!---).*\n)*?(?:name|description):"


class Frontmatter(NamedTuple):
    """The head of a file as it was spelled. The spans of `values` point into `text`."""

    opening: str
    text: str
    closing: str
    values: Map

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
    opening = _OPENING.match(text, start)
    if not opening:
        return Document(Frontmatter("", "", "", Map()), text, 1, [])
    line = text.count("\n", 0, start) + 1
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        raise fault(path, line, "the frontmatter is never closed", 'end it with a line that is only "---"')
    typed = text[opening.end() : closing.start(1)]
    if len(typed.encode()) > FRONTMATTER_BYTES:
        cause = f"the frontmatter is over the limit of {spell_size(FRONTMATTER_BYTES)}"
        raise fault(path, line, cause, "move the long text into the body")
    repaired, values = read_repaired(typed, path, line + 1, repairs)
    if not isinstance(values, Map):
        fix = 'write one "key: value" a line, with a space after the colon'
        error = fault(path, line + 1, "the frontmatter is not a mapping", fix)
        raise explained(error, typed, path, line + 1)
    refuse_merging_keys(values, path, line)
    if odd := ambiguity(repaired):
        values.aliased = values.ambiguous = True
        repairs.append(
            (line + 1 + odd[0], f'rewrote what is between the "---" lines: agents differ on {odd[1]}')
        )
    body = text[closing.end() :]
    if moved := text[:start].strip():
        body = f"{moved}\n{body}"
    body_line = line + typed.count("\n") + 2
    head = Frontmatter(sys.intern(opening[0]), repaired, sys.intern(closing[1]), values)
    return Document(head, body, body_line, repairs)
