"""Applies the changes of overlays to a skill."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.files.tree import Tree
from skillgen.markdown.outline import Section, append_text, label, last_below, missing_end, moved, spliced
from skillgen.markdown.text import trimmed, with_title
from skillgen.model.names import title_of
from skillgen.model.skill import Action, Credit, SkillTemplate
from skillgen.overlays.changes import (
    Address,
    Change,
    FieldChange,
    FieldName,
    ResourceChange,
    SectionChange,
    addresses,
    credit_for,
    field_values,
    list_items,
)


@frozen
class Patched:
    skill: SkillTemplate
    body: Section
    credits: tuple[Credit, ...]


def apply_to_skill(
    skill: SkillTemplate,
    body: Section,
    changes: Iterable[Change],
    report: Report,
    earlier: Iterable[Credit] = (),
) -> Patched:
    """`body` is the outline of the skill's content, and stays as it is. It has the `earlier` changes."""
    fields, resources = field_values(skill), dict(skill.resources)
    changer = BodyChanger(skill, body, report, {it.name for it in earlier if it.action == "added"})
    credits = []
    for change in changes:
        if isinstance(change, FieldChange):
            credits.append(_apply_to_fields(change, fields))
        elif isinstance(change, ResourceChange):
            credits.append(_apply_to_files(change, resources))
        else:
            changer.apply(change)
            if change.action == "remove" and change.part in changer.removed:
                credits.append(credit_for(change, "removed"))
    attributes = {name.key: value for name, value in fields.items() if name.is_attribute}
    title = attributes.get("title") or title_of(skill.id)
    patched = evolve(
        skill,
        name=title,
        content=_content(skill, changer.text(), title),
        description=attributes.get("description"),
        allowed_tools=attributes.get("allowed-tools"),
        auto_load_triggers=attributes.get("auto-load-triggers") or (),
        preloaded_by=attributes.get("preloaded-by") or (),
        required=bool(attributes.get("required")),
        fields={name.key: value for name, value in fields.items() if not name.is_attribute},
        resources=dict(sorted(resources.items())),
    )
    return Patched(patched, changer.root, (*credits, *changer.credits()))


def _apply_to_fields(change: FieldChange, fields: dict[FieldName, Any]) -> Credit:
    current = fields.get(change.part)
    if change.action == "remove":
        fields.pop(change.part, None)
        return credit_for(change, "removed")
    if change.action == "replace":
        fields[change.part] = change.value
        return credit_for(change, "replaced" if current else "added")
    if isinstance(change.added, Mapping):
        entries = {**(current if isinstance(current, dict) else {}), **change.added}
        fields[change.part] = {key: value for key, value in entries.items() if key not in change.removed}
    else:
        items = [*list_items(change.name, current, change.origin.path, change.origin.line), *change.added]
        fields[change.part] = [item for item in dict.fromkeys(items) if item not in change.removed]
    return credit_for(change, "changed")


def _apply_to_files(change: ResourceChange, resources: Tree) -> Credit:
    old = resources.pop(change.name, None)
    if not change.file:
        return credit_for(change, "removed")
    resources[change.name] = change.file
    return credit_for(change, "replaced" if old else "added")


def _content(skill: SkillTemplate, text: str, title: str) -> str:
    """A ready-made skill's body holds its own title. A template's does not."""
    if not skill.ready_made:
        return trimmed(text)
    return text if title == skill.name else with_title(text, title)


class BodyChanger:
    """Call `apply` with each change in order, then `text` and `credits`."""

    def __init__(self, skill: SkillTemplate, body: Section, report: Report, added: set[str]) -> None:
        """`added` names the sections of `body` that overlays have added."""
        self.skill, self.report = skill, report
        self.root = Section(0, "", "", body.text, children=[moved(child, 0) for child in body.children])
        self.sections = _by_address(self.root)
        self.last: Section | None = last_below(self.root)
        """The skill's last section, until it is known to leave no code fence open."""
        self.touched: set[Section] = set()
        self.added: set[Section] = set()
        self.added_earlier = {trail[-1] for trail in self.root.walk() if added and label(trail) in added}
        self.added_under: dict[tuple[Section, str], Section] = {}
        """The added sections, by parent and title."""
        self.removed: dict[Address, tuple[Section, str]] = {}
        """Each with the path of the overlay that removed it."""
        self.slots: dict[Section, list[Section]] = {}
        """Each parent's sections with the removed ones still in place, so that a new one can go there."""
        self.section_credits: dict[Section, list[Credit]] = {}

    def apply(self, change: SectionChange) -> None:
        target = self._find(change.part.section)
        if change.action == "add":
            self._add(target or self.root, change.section, change, self._anchor(change))
        elif not target:
            self._apply_without_target(change)
        elif change.action == "append":
            self._append(target, change.section.text, change)
        elif change.part.is_intro:
            self._set_intro(target, change)
        elif change.action == "remove":
            self._remove(target, change)
        else:
            self._replace(target, change)

    def text(self) -> str:
        if self.last is not last_below(self.root) and self.last in addresses(self.root):
            self._close_last()
        return spliced(self.root, self.touched, self.added)

    def credits(self) -> list[Credit]:
        names = {self.root: "", **{trail[-1]: label(trail) for trail in self.root.walk()}}
        return [
            evolve(it, name=name) for at, name in names.items() for it in self.section_credits.get(at, ())
        ]

    def _apply_without_target(self, change: SectionChange) -> None:
        """Another change took the section away. An append is kept, as a new section."""
        if change.action == "append":
            self._add(self.root, change.section, change)
        elif change.action == "replace":
            cause = (
                f'"{change.name}" of {self.skill.id} is gone, as a section around it is replaced or removed'
            )
            self.report.errors.append(change.origin.problem(cause, "replace that outer section"))

    def _set_intro(self, target: Section, change: SectionChange) -> None:
        if target.heading:
            _end_heading(target)
        is_tight = target.text[:1].strip() or (target is self.root and not self.skill.ready_made)
        target.text = ("" if is_tight else "\n") + trimmed(change.section.text)
        self.touched.add(target)
        self._credit(target, "changed", change)

    def _remove(self, target: Section, change: SectionChange) -> None:
        self._forget(target, change.part)
        was_last = last_below(self.root) is last_below(target)
        parent = self.sections[change.part.parent]
        self._update_slots(parent)
        self.removed[change.part] = target, change.origin.path
        parent.children.remove(target)
        if was_last:
            self.touched.add(last_below(self.root))

    def _replace(self, target: Section, change: SectionChange) -> None:
        self._forget(target, change.part)
        new = moved(change.section, 0)
        _end_heading(target)
        target.text, target.children = new.text, new.children
        self.sections[change.part] = target
        self.section_credits.pop(target, None)
        self._credit_all(target, "replaced", change)

    def _append(self, target: Section, text: str, change: SectionChange) -> None:
        # Prose below a subsection that another overlay added would read as part of that subsection.
        end = target
        while own := [child for child in end.children if target is self.root or not self._is_added(child)]:
            end = own[-1]
        if end is self.last:
            self._close_last()
        append_text(end, text)
        self.touched.add(end)
        self._credit(target, "appended", change)

    def _is_added(self, section: Section) -> bool:
        return section in self.added or section in self.added_earlier

    def _add(
        self, parent: Section, section: Section, change: SectionChange, anchor: Section | None = None
    ) -> None:
        if anchor and anchor not in self._update_slots(parent):
            anchor = None
        while not anchor and parent.children and parent.children[-1].level < section.level:
            parent = parent.children[-1]
        # Two overlays that add one heading share it.
        twin = self.added_under.get((parent, section.title))
        if twin and self.section_credits[twin][0].path != change.origin.path and twin in parent.children:
            if section.text.strip():
                self._append(twin, section.text, change)
            for child in section.children:
                self._add(twin, child, change)
            return
        # A heading above the anchor's level would make the anchor its subsection.
        new = moved(section, max(anchor.level - section.level, 0) if anchor else 0)
        parent.children.append(new)
        if anchor:
            slots, present = self.slots[parent], set(parent.children)
            slots.insert(slots.index(anchor), new)
            parent.children = [child for child in slots if child in present]
        self.added.add(new)
        self.added_under[parent, new.title] = new
        self._credit_all(new, "added", change)

    def _close_last(self) -> None:
        """A body may end inside a code fence, which would swallow whatever is put after it."""
        last, self.last = self.last, None
        if last and (end := missing_end(last.text)):
            last.text = last.text.rstrip("\n") + f"\n{end}\n"
            cause = f"a code fence or HTML block is never closed, so {end} was put above an overlay's text"
            self.report.warn(self.skill.path, None, cause, "close it at the end of this file")

    def _find(self, address: Address) -> Section | None:
        if address not in self.sections:
            self.sections = _by_address(self.root)
        return self.sections.get(address)

    def _forget(self, section: Section, address: Address) -> None:
        for inner in addresses(section, address).values():
            self.sections.pop(inner, None)

    def _anchor(self, change: SectionChange) -> Section | None:
        if not change.before:
            return None
        # An overlay that moves a section means the old one, though its new one has the same address.
        gone, path = self.removed.get(change.before, (None, None))
        return gone if path == change.origin.path else self._find(change.before) or gone

    def _update_slots(self, parent: Section) -> list[Section]:
        self.slots[parent] = list(dict.fromkeys([*self.slots.get(parent, ()), *parent.children]))
        return self.slots[parent]

    def _credit_all(self, section: Section, action: Action, change: SectionChange) -> None:
        self.touched.add(last_below(section))
        for at in (section, *(trail[-1] for trail in section.walk())):
            self._credit(at, action, change)

    def _credit(self, section: Section, action: Action, change: SectionChange) -> None:
        self.section_credits.setdefault(section, []).append(credit_for(change, action))


def _by_address(root: Section) -> dict[Address, Section]:
    return {address: section for section, address in addresses(root).items()}


def _end_heading(section: Section) -> None:
    """A heading on the last line of a file may have no newline."""
    section.heading = section.heading.removesuffix("\n") + "\n"
