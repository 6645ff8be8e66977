"""Finds the paths that a skill's text refers to."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from skillgen.loader.texts import PLUGIN_ROOT
from skillgen.markdown.text import fence_around, fences

# The patterns are compiled on first use, since few texts need them all.
_LINK = (
    r"""(?m)\]\([ \t]*+(?:<([^<>\n#]++)|((?:[^\s()<>#?]|\([^\s()]*+\))++))"""
    r"""|^ {0,3}\[(?!\^)[^\]\n]{1,200}+\]:[ \t]*+<?([^\s<>#?]++)"""
    r"""|\b(?:src|href)=["']([^"'\n#?]++)"""
)
_NAMES = r"[\w.@+/-]*+"
# A path that climbs, alone or after a variable such as ${CLAUDE_SKILL_DIR} or $(dirname "$0").
_CLIMB = rf"""(?:(?<![\w./-])|(?P<anchor>[$<{{][\w{{-]++[}}>]?|[)}}])"?/)(?P<path>(?:\./)?\.\./{_NAMES})"""
_DOWNWARD = rf"(?<![\w./}}~-])[\w.-]++/{_NAMES}"
_IN_PLUGIN = rf"""(?:\$\{{{PLUGIN_ROOT}(?::-[^{{}}\n]*+)?\}}|\${PLUGIN_ROOT}\b)(?:/({_NAMES}))?"""
_NOT_A_PATH = r"[A-Za-z][\w+.-]*:|//|[$~{]"

Kind = Literal["link", "mention", "downward", "plugin"]


class Reference(NamedTuple):
    start: int
    end: int
    path: str
    kind: Kind
    """A link that a reader can follow; a path in prose or code that climbs, or that does not; or one that
    starts at the plugin's root."""
    is_from_skill: bool = False
    """Whether it follows a variable that stands for the skill's folder."""
    is_url: bool = False

    @property
    def is_image(self) -> bool:
        return self.path.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"))

    def spelled(self, path: str) -> str:
        """Another path, as it is written in this place."""
        path += "/" if self.path.endswith("/") else ""
        if not (self.is_url and re.search(r"[\s()%#?]", path)):
            return path
        from urllib.parse import quote

        return quote(path, safe="/@+")


def references(text: str, is_markdown: bool, with_downward: bool = False) -> list[Reference]:
    """In order, and none inside another."""
    found = [*_in_plugin(text), *_links(text)] if is_markdown else []
    for match in _matches(_CLIMB, text, "../"):
        anchor = match["anchor"] or ""
        is_from_skill = bool(re.search("(?i)skill|base", anchor))
        if is_from_skill or not (anchor and is_markdown):
            found.append(_trimmed(match.start("path"), match["path"], "mention", is_from_skill))
    if with_downward and is_markdown:
        found += (_trimmed(match.start(), match[0], "downward") for match in re.finditer(_DOWNWARD, text))
    kept: list[Reference] = []
    for reference in sorted(found, key=lambda it: it.start):
        if not kept or reference.start >= kept[-1].end:
            kept.append(reference)
    return kept


def _matches(pattern: str, text: str, *marks: str) -> Iterator[re.Match[str]]:
    """For a pattern whose matches lie within a line and hold one of the marks. Other lines are not tried."""
    lines: set[tuple[int, int]] = set()
    for mark in marks:
        end = 0
        while (at := text.find(mark, end)) >= 0:
            end = text.find("\n", at) + 1 or len(text)
            lines.add((text.rfind("\n", 0, at) + 1, end))
    for start, end in sorted(lines):
        yield from re.compile(pattern).finditer(text, start, end)


def _trimmed(start: int, path: str, kind: Kind, is_from_skill: bool = False) -> Reference:
    """A full stop after a path ends the sentence."""
    path = re.sub(r"(?<=\w)\.+\Z", "", path)
    return Reference(start, start + len(path), path, kind, is_from_skill)


def _in_plugin(text: str) -> Iterator[Reference]:
    for match in re.finditer(_IN_PLUGIN, text) if PLUGIN_ROOT in text else ():
        typed = match[1] or ""
        path = typed.rstrip(".")
        end = match.end() - (len(typed) - len(path) if path else len(typed) + (match[1] is not None))
        yield Reference(match.start(), end, path, "plugin")


def _links(text: str) -> Iterator[Reference]:
    """A link inside a code fence is an example, and so only a mention."""
    code = None
    for match in _matches(_LINK, text, "](", "]:", "src=", "href="):
        group = match.lastindex or 0
        if re.match(_NOT_A_PATH, match[group]) or not (path := _unquoted(match[group])).isprintable():
            continue
        code = fences(text) if code is None else code
        if not fence_around(code, match.start()):
            yield Reference(*match.span(group), path, "link", is_url=group != 1)


def _unquoted(url: str) -> str:
    if "%" not in url:
        return url
    from urllib.parse import unquote  # It is slow to import.

    return unquote(url)
