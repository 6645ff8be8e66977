"""Applies edits to a skill."""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from skillgen.markdown.outline import Section
from skillgen.markdown.sections import append_text, label, last_below, moved, spliced
from skillgen.markdown.text import OPENING_TITLE, trimmed
from skillgen.model.credit import Credit
from skillgen.model.fields import ATTRIBUTES
from skillgen.model.names import title_of
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.edits import INTRO, Edit, Part, addresses
from skillgen.overlays.field_edits import changed


class Patched:
    """A working copy of a skill. `fields` has its attributes by their keys, and the rest as `extra.<key>`."""

    def __init__(self, skill: SkillTemplate, body: Section, edits: Iterable[Edit]) -> None:
        self.skill = skill
        self.root = Section(0, "", "", body.text, children=[moved(child, 0) for child in body.children])
        self.sections = {part: section for section, part in addresses(self.root).items()}
        self.fields: dict[str, Any] = {key: getattr(skill, name) for key, name in ATTRIBUTES.items()}
        self.fields |= {f"extra.{key}": value for key, value in skill.fields.items()}
        self.resources = dict(skill.resources)
        self.touched: set[Section] = set()
        self.added: set[Section] = set()
        self.credits: list[Credit] = []
        self.section_credits: dict[Section, list[Credit]] = {}
        self.added_under: dict[tuple[Section, str], Section] = {}
        self.rows: dict[Section, list[Section]] = {}
        """Each parent's sections with the removed ones still in place, so that a new one can go there."""
        self.removed: dict[Part, tuple[Section, str]] = {}
        """Each with the path of the overlay that removed it."""
        self.lost: list[Edit] = []
        """Replacements of sections that another edit took away."""
        for edit in edits:
            {"field": self._field, "file": self._file, "section": self._section}[edit.part[0]](edit)

    def result(self) -> tuple[SkillTemplate, tuple[Credit, ...]]:
        skill, fields = self.skill, self.fields
        content = spliced(self.root, self.touched, self.added)
        title = fields.get("title") or title_of(skill.id)
        if not skill.ready_made:
            content = trimmed(content)
        elif title != skill.name and (old := OPENING_TITLE.match(content)):
            content = content[: old.start(1)] + title + content[old.end(1) :]
        names = {self.root: "", **{trail[-1]: label(trail) for trail in self.root.walk()}}
        credits = [
            evolve(c, name=name) for at, name in names.items() for c in self.section_credits.get(at, ())
        ]
        patched = evolve(
            skill,
            name=title,
            content=content,
            description=fields.get("description"),
            allowed_tools=fields.get("allowed-tools"),
            auto_load_triggers=fields.get("auto-load-triggers") or (),
            preloaded_by=fields.get("preloaded-by") or (),
            required=bool(fields.get("required")),
            fields={
                key.removeprefix("extra."): value for key, value in fields.items() if key not in ATTRIBUTES
            },
            resources=dict(sorted(self.resources.items())),
        )
        return patched, (*self.credits, *credits)

    def _field(self, edit: Edit) -> None:
        key = edit.part[1]
        action: Any = "replaced" if self.fields.get(key) else "added"
        if edit.action == "replace":
            self.fields[key] = edit.value
        elif edit.action == "remove":
            self.fields.pop(key, None)
            action = "removed"
        else:
            action = "changed"
            self.fields[key] = changed(edit, self.fields.get(key))
        self.credits.append(Credit("field", edit.name, action, edit.pack.name, edit.path))

    def _file(self, edit: Edit) -> None:
        action: Any = "replaced" if edit.name in self.resources else "added"
        self.resources[edit.name] = edit.value
        self.credits.append(Credit("file", edit.name, action, edit.pack.name, edit.path))

    def _section(self, edit: Edit) -> None:
        part = edit.part[:-1] if edit.part[-1] == INTRO else edit.part
        target = self._find(part)
        if edit.is_claim:
            if target and part != edit.part:
                self._set_intro(target, edit)
            elif target:
                self._claim(target, edit)
            elif edit.action == "replace":
                self.lost.append(edit)
        elif edit.action == "add":
            self._add(target or self.root, edit.value, edit, self._anchor(edit) if edit.before else None)
        elif target:
            self._append(target, edit.value.text, edit)
        else:
            # An unrelated pack removed the section, and appends are kept.
            self._add(self.root, edit.value, edit)

    def _find(self, part: Part) -> Section | None:
        if part not in self.sections:
            self.sections = {address: section for section, address in addresses(self.root).items()}
        return self.sections.get(part)

    def _anchor(self, edit: Edit) -> Section | None:
        # An overlay that moves a section means the old one, though its new one has the same address.
        gone, path = self.removed.get(edit.before, (None, None))
        return gone if path == edit.path else self._find(edit.before) or gone

    def _row(self, parent: Section) -> list[Section]:
        self.rows[parent] = list(dict.fromkeys([*self.rows.get(parent, ()), *parent.children]))
        return self.rows[parent]

    def _set_intro(self, target: Section, edit: Edit) -> None:
        text = trimmed(edit.value.text) if edit.value else ""
        target.heading = target.heading and target.heading.removesuffix("\n") + "\n"
        is_tight = target.text[:1].strip() or (target is self.root and not self.skill.ready_made)
        target.text = ("" if is_tight else "\n") + text
        self.touched.add(target)
        self._credit(target, "changed", edit)

    def _claim(self, target: Section, edit: Edit) -> None:
        for part in addresses(target, edit.part).values():
            self.sections.pop(part, None)
        if edit.action == "remove":
            was_last = last_below(self.root) is last_below(target)
            parent = self.sections[edit.part[:-1]]
            self._row(parent)
            self.removed[edit.part] = target, edit.path
            parent.children.remove(target)
            if was_last:
                self.touched.add(last_below(self.root))
            self.credits.append(Credit("section", edit.name, "removed", edit.pack.name, edit.path))
            return
        new = moved(edit.value, 0)
        target.heading = target.heading.removesuffix("\n") + "\n"
        target.text, target.children = new.text, new.children
        self.sections[edit.part] = target
        self.section_credits.pop(target, None)
        self._note(target, "replaced", edit)

    def _append(self, target: Section, text: str, edit: Edit) -> None:
        # Prose below a subsection that another overlay added would read as part of that subsection.
        end = target
        while own := [child for child in end.children if target is self.root or child not in self.added]:
            end = own[-1]
        append_text(end, text)
        self.touched.add(end)
        self._credit(target, "appended", edit)

    def _add(self, parent: Section, section: Section, edit: Edit, anchor: Section | None = None) -> None:
        anchor = anchor if anchor and anchor in self._row(parent) else None
        while not anchor and parent.children and parent.children[-1].level < section.level:
            parent = parent.children[-1]
        twin = self.added_under.get((parent, section.title))
        if twin and self.section_credits[twin][0].path != edit.path and twin in parent.children:
            if section.text.strip():
                self._append(twin, section.text, edit)
            for child in section.children:
                self._add(twin, child, edit)
            return
        # A heading above the anchor's level would make the anchor its subsection.
        parent.children.append(new := moved(section, max(anchor.level - section.level, 0) if anchor else 0))
        if anchor:
            row, present = self.rows[parent], set(parent.children)
            row.insert(row.index(anchor), new)
            parent.children = [child for child in row if child in present]
        self.added.add(new)
        self.added_under[parent, new.title] = new
        self._note(new, "added", edit)

    def _note(self, section: Section, action: Any, edit: Edit) -> None:
        self.touched.add(last_below(section))
        for at in (section, *(trail[-1] for trail in section.walk())):
            self._credit(at, action, edit)

    def _credit(self, section: Section, action: Any, edit: Edit) -> None:
        self.section_credits.setdefault(section, []).append(
            Credit("section", "", action, edit.pack.name, edit.path)
        )
