"""Reads an overlay into edits, each aimed at one part of the skill as the overlay's author sees it."""

from typing import Any, Literal, NamedTuple

from skillgen.errors import Report, fault, nearest, suggest
from skillgen.model.fields import ATTRIBUTES, text_list, typed_value
from skillgen.model.pack import Draft, Pack
from skillgen.model.tree import Stored
from skillgen.resolver.render import Renderer, trimmed
from skillgen.resolver.sections import Index, Trail, fingerprint, label, last_below, moved
from skillgen.text.markdown import Section, outline
from skillgen.text.tool_list import split_tools
from skillgen.text.yaml_reader import is_null

Part = tuple[str, ...]
"""("field", key), ("file", path), or "section" and then the address of each heading down to one."""

_LIST_KEYS = ("allowed-tools", "auto-load-triggers", "preloaded-by", "disallowed-tools", "paths", "arguments")


class Edit(NamedTuple):
    action: Literal["replace", "remove", "append", "add", "change"]
    """`add` puts a new section below the part; `change` adds to and removes from a list."""
    part: Part
    name: str
    value: Any
    pack: Pack
    path: str
    line: int

    @property
    def is_claim(self) -> bool:
        """Whether it decides the whole part, so that another pack's claim on it conflicts."""
        return self.action in ("replace", "remove")


def addresses(root: Section) -> dict[Section, Part]:
    """Names for sections that stay true in another copy of the outline. Equal siblings are counted."""
    found: dict[Section, Part] = {root: ("section",)}
    for parent in (root, *(trail[-1] for trail in root.walk())):
        seen: dict[str, int] = {}
        for child in parent.children:
            seen[child.title] = seen.get(child.title, 0) + 1
            found[child] = (*found[parent], f"{seen[child.title]}:{child.title}")
    return found


def list_items(key: str, value: Any, path: str, line: int) -> tuple[str, ...]:
    if is_null(value):
        return ()
    items = text_list(key, list(value) if isinstance(value, tuple) else value, path, line)
    return split_tools(items) if key.endswith("-tools") else tuple(items)


class OverlayReader:
    """`root` and `fields` are the skill with the overlays of this pack's ancestors applied."""

    def __init__(
        self, renderer: Renderer, draft: Draft, root: Section, fields: dict[str, Any], report: Report
    ) -> None:
        self.renderer, self.draft, self.root, self.fields, self.report = renderer, draft, root, fields, report
        self.index, self.addresses = Index(root), addresses(root)
        self.edits: list[Edit] = []
        self.replaced: dict[Section, tuple[Trail, str, int]] = {}

    def read(self) -> list[Edit]:
        draft, report = self.draft, self.report
        for key, value, line, is_extra in self.renderer.entries(draft, report):
            with report.collecting():
                if is_extra or key not in ("replace", "remove", "based-on"):
                    self._field(key, value, line, is_extra)
                elif key == "based-on":
                    self._warn_if_changed_upstream(value, line)
                else:
                    self._claim(key, text_list(key, value, draft.path, line), line)
        text = self.renderer.body(draft, report)
        self._check_closed(text)
        body = outline(text)
        if body.text.strip():
            self._edit("append", ("section",), "", body)
        for section in body.children:
            with report.collecting():
                self._section(section, ())
        for trail, selector, line in self.replaced.values():
            fix = f'write the new section under "{trail[-1].heading.strip()}", or list it under "remove"'
            report.error(
                draft.path, line, f'"{selector}" is to be replaced, but the overlay has no such section', fix
            )
        for name, file in self.renderer.resources(draft, report).items():
            path = file.data.path if isinstance(file.data, Stored) else draft.path
            self.edits.append(Edit("replace", ("file", name), name, file, self.renderer.pack, path, 1))
        return self.edits

    def _edit(self, action: Any, part: Part, name: str, value: Any, line: int = 0) -> None:
        line = line or self.draft.body_line + value.line - 1
        self.edits.append(Edit(action, part, name, value, self.renderer.pack, self.draft.path, line))

    def _check_closed(self, text: str) -> None:
        if not text.strip():
            return
        if last_below(outline(f"{text}\n\n# \n")).heading != "# \n":
            cause = "a code fence or HTML block is never closed, and would swallow the sections after it"
            self.report.error(
                self.draft.path, self.draft.body_line + text.rstrip().count("\n"), cause, "close it"
            )

    def _field(self, key: str, value: Any, line: int, is_extra: bool) -> None:
        path = self.draft.path
        part = ("field", key if key in ATTRIBUTES and not is_extra else f"extra.{key}")
        current = self.fields.get(part[1])
        is_list = key in _LIST_KEYS or isinstance(current, list)
        if isinstance(value, dict) and is_list:
            if unknown := [name for name in value if name not in ("add", "remove")]:
                raise fault(path, line, f'unknown key "{unknown[0]}"', suggest(unknown[0], ["add", "remove"]))
            add, remove = (list_items(key, value.get(name), path, line) for name in ("add", "remove"))
            self._check_present(key, remove, list_items(key, current, path, line), line)
            self._edit("change", part, key, (add, remove), line)
        elif is_null(value):
            self._edit("remove", part, key, None, line)
        else:
            self._edit("replace", part, key, value if is_extra else typed_value(key, value, path, line), line)

    def _check_present(self, key: str, remove: tuple[str, ...], present: tuple[str, ...], line: int) -> None:
        for item in remove:
            if item not in present:
                # A near miss would leave a tool granted; an item that upstream dropped leaves nothing wrong.
                note = self.report.error if nearest(item, present) else self.report.warn
                note(
                    self.draft.path,
                    line,
                    f'no "{item}" to remove from {key}',
                    suggest(item, present, "It has"),
                )

    def _claim(self, verb: str, selectors: list[str], line: int) -> None:
        for selector in selectors:
            with self.report.collecting():
                trail = self._only(self.index.find(selector), selector, verb, line)
                if verb == "replace":
                    self.replaced[trail[-1]] = trail, selector, line
                else:
                    self._edit("remove", self.addresses[trail[-1]], label(trail), None, line)

    def _only(self, found: list[Trail], selector: str, verb: str, line: int) -> Trail:
        if len(found) == 1:
            return found[0]
        place = f'"{selector}" to {verb} in {self.draft.id}'
        if not found:
            titles = [trail[-1].title for trail in self.index.trails]
            raise fault(
                self.draft.path, line, f"no section {place}", suggest(selector, titles, "Its sections")
            )
        matches = ", ".join(map(label, found[:30]))
        fix = f'name one as "Parent > Child", or replace their parent. They are: {matches}'
        raise fault(self.draft.path, line, f"{len(found)} sections match {place}", fix)

    def _warn_if_changed_upstream(self, based_on: Any, line: int) -> None:
        if not isinstance(based_on, dict):
            raise fault(self.draft.path, line, '"based-on" must map sections to fingerprints', "remove it")
        for selector, known in based_on.items():
            found = self.index.find(selector)
            if len(found) == 1 and (now := fingerprint(found[0][-1])) != known:
                cause = f'"{selector}" of {self.draft.id} has changed upstream, but this overlay replaces it'
                fix = f'compare the two, then set it to "{now}" under "based-on"'
                self.report.warn(self.draft.path, line, cause, fix)

    def _section(self, section: Section, parent: Trail, by: int = 0) -> None:
        """One section of the overlay, which stands below the skill's section `parent`."""
        found = [trail for trail in self.index.find(section.title) if trail[: len(parent)] == parent != trail]
        listed = [trail for trail in found if trail[-1] in self.replaced]
        if parent and not listed:
            found = [trail for trail in found if len(trail) == len(parent) + 1] or found
        alike = [trail for trail in listed or found if trail[-1].level == section.level + by]
        if not found:
            if section.level == 1 and section.title == self.fields["title"] and not parent:
                # A template's H1 is not in its body, but its readers see one.
                self._append(section, (), self.root, 0)
            else:
                self._edit(
                    "add",
                    self.addresses[parent[-1] if parent else self.root],
                    label(parent),
                    moved(section, by),
                )
            return
        line = self.draft.body_line + section.line - 1
        trail = (
            (alike or listed)[0] if listed else self._only(alike or found, section.title, "append to", line)
        )
        target = trail[-1]
        if self.replaced.pop(target, None):
            self._edit(
                "replace", self.addresses[target], label(trail), moved(section, target.level - section.level)
            )
        else:
            self._append(section, trail, target, target.level - section.level)

    def _append(self, section: Section, trail: Trail, target: Section, by: int) -> None:
        if trimmed(section.text):
            self._edit("append", self.addresses[target], label(trail), section)
        for child in section.children:
            with self.report.collecting():
                self._section(child, trail, by)
