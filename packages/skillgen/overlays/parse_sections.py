"""Reads an overlay's sections into changes, by matching their headings with the skill's."""

from typing import Any, Literal

from attrs import evolve

from skillgen.errors import Report, fault, suggest
from skillgen.markdown.outline import (
    Section,
    SectionFinder,
    Trail,
    label,
    missing_end,
    moved,
    outline,
)
from skillgen.model.pack import Draft, Pack
from skillgen.overlays.changes import INTRO, Address, Origin, SectionChange, addresses

_SUGGESTED = 20
"""After this many errors, look less hard for what was meant: it is slow, and nobody reads so many."""


class SectionParser:
    """Call `claim` for each of `replace`, `remove` and `append`, `place` for `before`, then `read`."""

    def __init__(self, pack: Pack, draft: Draft, root: Section, title: str, report: Report) -> None:
        self.pack, self.draft, self.root, self.title, self.report = pack, draft, root, title, report
        self.sections, self.addresses = SectionFinder(root), addresses(root)
        self.inner_sections: dict[Section, SectionFinder] = {}
        self.changes: list[SectionChange] = []
        self.removed: set[Address] = set()
        self.to_replace: dict[Address, tuple[str, int]] = {}
        """What is listed under `replace`, until its new text is found in the body."""
        self.to_append: dict[Address, tuple[str, int]] = {}
        """What is listed under `append`, until its heading is found in the body."""
        self.places: list[tuple[str, Address, int]] = []
        self.new: dict[Section, int] = {}
        """The sections of the overlay that the skill lacks, each with the index of its change."""

    def claim(self, verb: str, selector: str, line: int) -> None:
        if verb == "append":
            trail = self._only(self.sections.find(selector), selector, "append to", line)
            self.to_append[self._address(trail)] = selector, line
            return
        parent, is_intro = without_intro(selector)
        trail = () if is_intro and not parent else self._only(self.sections.find(parent), parent, verb, line)
        address = self._address(trail).intro if is_intro else self._address(trail)
        if verb == "replace":
            self.to_replace[address] = selector, line
        else:
            self.removed.add(address)
            origin, name = Origin(self.pack, self.draft.path, line), selector if is_intro else label(trail)
            self.changes.append(SectionChange(origin, "remove", address, name, Section(0, "", "", "")))

    def place(self, before: Any, line: int) -> None:
        if not (isinstance(before, dict) and all(isinstance(it, str) for it in before.values())):
            cause = '"before" must map new sections to sections of the skill'
            raise fault(self.draft.path, line, cause, "write it as: before: {Our rules: Procedure}")
        for name, selector in before.items():
            with self.report.collecting():
                anchor = self._only(self.sections.find(selector), selector, f'put "{name}" before', line)
                self.places.append((name, self._address(anchor), line))

    def read(self, text: str) -> list[SectionChange]:
        path = self.draft.path
        if missing_end(text):
            cause = "a code fence or HTML block is never closed, and would swallow the sections after it"
            self.report.error(path, self.draft.body_line + text.rstrip().count("\n"), cause, "close it")
        body = outline(text, path)
        self._read_section(body, (), 0)
        sections = SectionFinder(body)
        for name, anchor, line in self.places:
            with self.report.collecting():
                self._anchor(self._new_section(sections, name, line), anchor)
        for selector, line in self.to_replace.values():
            fix = 'write its new text in the body, or list it under "remove"'
            self.report.error(
                path, line, f'"{selector}" is to be replaced, but the overlay has no such section', fix
            )
        for selector, line in self.to_append.values():
            cause = f'"{selector}" is to be appended to, but the overlay has no such section'
            self.report.error(path, line, cause, "write that heading in the body, with the text below it")
        return self.changes

    def _new_section(self, body: SectionFinder, name: str, line: int) -> Section:
        if found := [trail for trail in body.find(name) if trail[-1] in self.new]:
            return self._only(found, name, "place", line)[-1]
        fix = 'write it in the body; to move a section of the skill, also list it under "remove"'
        if self.new and not body.find(name) and len(self.report.errors) < _SUGGESTED:
            fix = suggest(name, [section.title for section in self.new], "Its new sections")
        raise fault(self.draft.path, line, f'"{name}" is no new section of this overlay', fix)

    def _anchor(self, section: Section, anchor: Address) -> None:
        # Inside a removed section, the only place left is that section's own.
        anchor = next((outer for outer in anchor.lineage() if outer in self.removed), anchor)
        at = self.new[section]
        self.changes[at] = evolve(self.changes[at], part=anchor.parent, before=anchor)

    def _read_section(self, section: Section, trail: Trail, by: int) -> None:
        """`trail` leads to the skill's section that `section` matches, which stands `by` levels deeper."""
        part = self._address(trail)
        if self.to_replace.pop(part, None):
            self._change("replace", part, label(trail), moved(section, by))
            return
        self.to_append.pop(part, None)
        if section.text.strip():
            own = Section(section.level, section.title, section.heading, section.text, section.line)
            if intro := self.to_replace.pop(part.intro, None):
                self._change("replace", part.intro, intro[0], own)
            else:
                self._change("append", part, label(trail), own)
        for child in section.children:
            with self.report.collecting():
                if found := self._match(child, trail, by):
                    self._read_section(child, found, found[-1].level - child.level)
                elif not trail and (child.level, child.title) == (1, self.title):
                    # A template's H1 is not in its body, but its readers see one.
                    self._read_section(child, (), 0)
                else:
                    self.new[child] = len(self.changes)
                    self._change("add", part, label(trail), moved(child, by))

    def _match(self, section: Section, parent: Trail, by: int) -> Trail | None:
        """Prefers a section listed under `replace`, then a direct child of `parent`, then the same level."""
        if parent and parent[-1] not in self.inner_sections:
            self.inner_sections[parent[-1]] = SectionFinder(parent[-1])
        sections = self.inner_sections[parent[-1]] if parent else self.sections
        found = [(*parent, *trail) for trail in sections.find(section.title)]
        found = [trail for trail in found if not any(self.addresses[s] in self.removed for s in trail)]
        listed = [
            t
            for t in found
            if self._address(t) in self.to_replace or self._address(t).intro in self.to_replace
        ]
        insisted = [trail for trail in found if self._address(trail) in self.to_append]
        if insisted and not listed:
            return insisted[0]
        nearest = listed or [trail for trail in found if parent and len(trail) == len(parent) + 1] or found
        alike = [trail for trail in nearest if trail[-1].level == section.level + by] or nearest
        if listed or not alike:
            return next(iter(alike), None)
        return self._only(alike, section.title, "append to", self._line(section))

    def _only(self, found: list[Trail], selector: str, verb: str, line: int) -> Trail:
        if len(found) == 1:
            return found[0]
        place = f'"{selector}" to {verb} in {self.draft.id}'
        if not found:
            trails = (
                self.sections.trails if len(self.report.errors) < _SUGGESTED else self.sections.trails[:30]
            )
            titles = [trail[-1].title for trail in trails]
            raise fault(
                self.draft.path, line, f"no section {place}", suggest(selector, titles, "Its sections")
            )
        matches = ", ".join(map(label, found[:30]))
        fix = f'name one as "Parent > Child", or replace their parent. They are: {matches}'
        raise fault(self.draft.path, line, f"{len(found)} sections match {place}", fix)

    def _address(self, trail: Trail) -> Address:
        return self.addresses[trail[-1] if trail else self.root]

    def _line(self, section: Section) -> int:
        return self.draft.body_line + section.line - 1

    def _change(
        self, action: Literal["replace", "append", "add"], part: Address, name: str, section: Section
    ) -> None:
        origin = Origin(self.pack, self.draft.path, self._line(section))
        self.changes.append(SectionChange(origin, action, part, name, section))


def without_intro(selector: str) -> tuple[str, bool]:
    is_intro = selector == INTRO or selector.endswith(f" > {INTRO}")
    return (selector.rpartition(" > ")[0] if is_intro else selector), is_intro
