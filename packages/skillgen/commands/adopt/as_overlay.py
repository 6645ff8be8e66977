"""The overlays that could record an edit, smallest first. Each is written against today's upstream."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from skillgen.commands.adopt.derive import Claim, Delta, derive
from skillgen.commands.adopt.merge_edits import Wanted
from skillgen.commands.adopt.own_file import OwnFile, TemplateLineError, flow
from skillgen.commands.adopt.verify import Proposal, Verifier
from skillgen.files.tree import File, Tree, same_file
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.markdown.change_head import DROP, changed_head
from skillgen.markdown.frontmatter import split
from skillgen.markdown.outline import Index, label, outline
from skillgen.markdown.text import OPENING_TITLE, with_title
from skillgen.merge.fields import TOOLS, changed_fields
from skillgen.merge.line_diff import lines_of
from skillgen.merge.three_way import with_changes
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft, base_mark
from skillgen.model.skill import SkillTemplate, text_list
from skillgen.overlays.base import (
    FOLDER,
    NEEDS_BASE,
    PAGE,
    PARTS,
    base_names,
    file_base,
    page_base,
    parts_base,
    read_page_base,
)
from skillgen.overlays.changes import FILE, INTRO, WHOLE_BODY
from skillgen.overlays.page import body_of, comments_added, fields_of, page_of, with_page
from skillgen.overlays.parse import replaces_body


class OverlayWriter:
    def __init__(self, skill: SkillTemplate, wanted: Wanted, verifier: Verifier) -> None:
        self.skill, self.wanted, self.verifier = skill, wanted, verifier
        draft = verifier.overlay
        if not draft or os.path.isdir(draft.path):
            path = os.path.join(verifier.home.location.folder, "overlays", f"{skill.id}.md")
            resources, base = (draft.resources, draft.base) if draft else ({}, {})
            draft = Draft(skill.id, path, NO_FRONTMATTER, b"", 1, False, resources, base=base)
        self.own = OwnFile.of(draft, verifier.renderer(verifier.home))
        self.lacks_upstream = not verifier.upstream
        """Whether the skill fails to render without the overlay. Its own text then serves as upstream's."""
        self.upstream = verifier.upstream or skill
        stored = read_page_base(draft) if draft.source else None
        self.has_moved = bool(verifier.is_outdated or (stored and stored.lines != page_of(self.upstream)))
        self.root = outline(self.upstream.content)
        self.index = Index(self.root)
        self.new = with_page(skill, wanted.page, draft.path)
        head, self.whole_body, _, _ = split("".join(wanted.page), draft.path)
        # A template's fields are laid out anew for each target, so their spelling is not the user's.
        self.spelled = head if skill.ready_made else NO_FRONTMATTER
        self.files, self.removed_files = self._resources()
        self.refusal: TemplateLineError | None = None
        """Why a candidate was passed over, if one was."""

    def by_section(self) -> Iterator[Proposal]:
        if self.new.ready_made != self.upstream.ready_made:
            return
        old, content = (self._under_upstream_title(it) for it in (self.skill, self.new))
        fields = self._fields(self.new.name)
        if old == content and not self.has_moved:
            names = (name for verb in ("replace", "remove") for _, name in self._listed(verb))
            parts = self._texts(claim for name in names for claim in self._claims(name))
            parts += [body_of(self.upstream)] if replaces_body(self.own.draft) else []
            yield from self._candidate(fields | self._selectors("remove", None), self.own.body, parts)
        replaced = {
            claim
            for _, name in self._listed("replace")
            for claim in self._claims(name)
            if self.lacks_upstream
        }
        # An append always starts a paragraph or a list item of its own, which the edit may not.
        for appends in (True, False):
            after = derive(self.root, content, replaced, appends)
            entries = fields | self._places(after) | self._selectors("replace", after.replace)
            entries |= self._selectors("remove", after.remove) | self._still_appended(after)
            parts = self._texts([*after.replace, *after.remove])
            if self.own.body.strip() and not replaces_body(self.own.draft):
                # First the overlay as its author laid it out, with only the difference applied.
                before = derive(self.root, old, replaced, appends)
                lines = with_changes(lines_of(self.own.body), lines_of(before.text), lines_of(after.text))
                yield from self._candidate(entries, "".join(lines), parts)
            yield from self._candidate(entries, after.text, parts)

    def whole(self) -> Iterator[Proposal]:
        """For what no heading can name. With its base, it follows upstream like any other."""
        entries = self._fields(self.upstream.name) | self._selectors("remove", [])
        entries |= {"replace": flow([WHOLE_BODY]), "before": DROP, "append": DROP}
        if not self.lacks_upstream:
            yield from self._candidate(entries, self.whole_body, [body_of(self.upstream)])

    def _candidate(self, entries: dict[str, Any], body: str, parts: list[str]) -> Iterator[Proposal]:
        """`parts` are the texts of upstream's sections that the overlay replaces or removes."""
        draft, files = self.own.draft, dict(self.files)
        typed = self.own.typed
        has_entries = any(it is not DROP for key, it in {**typed, **entries}.items() if key != "based-on")
        if not self.lacks_upstream:
            entries = entries | {"based-on": NEEDS_BASE if has_entries or body.strip() else DROP}
        elif typed.get("based-on") == NEEDS_BASE:
            entries = entries | {"based-on": DROP}
        head = changed_head(draft.head, entries, comments_added(page_of(self.skill), self.wanted.page))
        try:
            file = self.own.rewritten(head, body)
        except TemplateLineError as error:
            self.refusal = self.refusal or error
            return
        name, bases = f"overlays/{os.path.basename(draft.path)}", f"{FOLDER}/{draft.id}/"
        # An overlay that has nothing left to say is deleted.
        for old in (name, bases + PAGE, bases + PARTS):
            files.pop(old, None)
        if file.read().strip():
            files[name] = file
            if not self.lacks_upstream:
                page = page_of(self.upstream)
                files[bases + PAGE] = page_base(page, body)
                files[bases + PARTS] = parts_base(page, [*self._replaced_values(), *parts])
        yield Proposal("overlay", files)

    def _texts(self, claims: Iterable[Claim]) -> list[str]:
        sections = ((it.trail[-1] if it.trail else self.root, it.is_intro) for it in claims)
        return [section.text if is_intro else str(section) for section, is_intro in sections]

    def _replaced_values(self) -> list[str]:
        """Upstream's, of the text fields that the overlay sets. Others are changed item by item."""
        new = fields_of(self.new)
        return [
            it for key, it in fields_of(self.upstream).items() if isinstance(it, str) and it != new.get(key)
        ]

    def _resources(self) -> tuple[Tree, list[str]]:
        """The user's files with the resources and their bases up to date, and the resources to remove."""
        draft, files, removed = self.own.draft, dict(self.verifier.files), []
        below, folder, bases = self.upstream.resources, f"overlays/{draft.id}/", f"{FOLDER}/{draft.id}/"
        in_question = {it.part.removeprefix(FILE) for it in self.verifier.questions}
        with_base = {it.rpartition(".")[0] for it in draft.base if it not in (PAGE, PARTS)}
        to_rewrite = with_base | in_question
        for name in sorted(
            with_base.union(below, self.skill.resources, self.wanted.resources, draft.resources)
        ):
            file = self.wanted.resources.get(name)
            if not file and name in below:
                removed.append(name)
            if same_file(file, self.skill.resources.get(name)) and name not in to_rewrite:
                continue
            spellings = (name, name + TEMPLATE_SUFFIX) if draft.templated else (name,)
            stored = (*spellings, *map(base_mark, spellings))
            for old in (*(folder + it for it in stored), *(bases + it for it in base_names(name))):
                files.pop(old, None)
            if same_file(file, below.get(name)):
                continue
            if file:
                spelled, own = self.own.resource(name, file)
                files[folder + spelled] = own
                if not self.lacks_upstream:
                    files[folder + base_mark(spelled)] = File(b"")
            if not self.lacks_upstream:
                files |= {bases + it: kept for it, kept in file_base(name, below.get(name), file).items()}
        return files, removed

    def _under_upstream_title(self, skill: SkillTemplate) -> str:
        """A new title is the overlay's `title`, so that the sections below it keep their names."""
        if (
            skill.ready_made
            and skill.name != self.upstream.name
            and OPENING_TITLE.match(self.upstream.content)
        ):
            return with_title(skill.content, self.upstream.name)
        return skill.content

    def _fields(self, title: str) -> dict[str, Any]:
        own = self.own
        now, below = ({**fields_of(it), "title": it.name} for it in (self.skill, self.upstream))
        wanted = {**fields_of(self.new), "title": title}
        if self.has_moved:
            # What the overlay would give on today's upstream, with no merge.
            said = {key: it for key, it in own.values.items() if key in now | below | wanted}
            changes = {
                key for key, it in said.items() if isinstance(it, dict) and it.keys() <= {"add", "remove"}
            }
            now = below | said | {key: now.get(key) for key in changes}
            # A value that upstream now has too counts as changed, which drops it from the overlay.
            now |= dict.fromkeys(said.keys() - changed_fields(said, below))
        entries = own.field_entries(now, wanted, self.spelled, {} if self.lacks_upstream else below)
        if self.has_moved and isinstance(own.typed.get(TOOLS), dict):
            entries[TOOLS] = own.tools(wanted.get(TOOLS, ()), below.get(TOOLS, ()))
        return entries

    def _claims(self, selector: str) -> list[Claim]:
        parent = selector.removesuffix(INTRO).removesuffix(" > ")
        return [Claim(trail, parent != selector) for trail in (self.index.find(parent) if parent else [()])]

    def _listed(self, verb: str) -> list[tuple[str, str]]:
        """Each selector of the overlay's, as typed and as rendered."""
        own = self.own
        typed, rendered = (
            text_list(verb, it.get(verb, []), own.draft.path, None) for it in (own.typed, own.values)
        )
        return list(zip(typed, rendered, strict=True))

    def _selectors(self, verb: str, claims: list[Claim] | None) -> dict[str, Any]:
        """`replace` or `remove`. A claim that is already there keeps its words; with None, all stay."""
        listed, kept, found = self._listed(verb), [], []
        for typed, name in listed:
            at = self._claims(name)
            if not name.startswith(FILE) and (
                claims is None or (at[0] in claims if at else self.lacks_upstream)
            ):
                kept.append(typed)
                found += at
        new = [self._selector(claim) for claim in claims or () if claim not in found]
        if verb == "remove":
            new += (FILE + name for name in self.removed_files)
        items = kept + [self.own.literal(name) for name in new]
        return {} if sorted(items) == sorted(typed for typed, _ in listed) else {verb: flow(items) or DROP}

    def _still_appended(self, delta: Delta) -> dict[str, Any]:
        body, listed = Index(outline(delta.text)), self._listed("append")
        kept = [
            typed for typed, name in listed if self.index.find(name) and body.find(name.rpartition(" > ")[2])
        ]
        return {} if len(kept) == len(listed) else {"append": flow(kept) or DROP}

    def _places(self, delta: Delta) -> dict[str, Any]:
        """`before`. A place that is already there keeps its words."""
        body, typed = Index(outline(delta.text)), self.own.typed.get("before") or {}
        names = {label(trail): name for name in typed for trail in body.find(name)}
        found = dict(typed) if self.lacks_upstream else {}
        for new, anchor in delta.before:
            name = names.get(label(new)) or label(new[-1:] if len(body.find(new[-1].title)) == 1 else new)
            is_same = name in typed and self.index.find(self.own.values["before"][name]) == [anchor]
            found[name] = typed[name] if is_same else self.own.literal(self._selector(Claim(anchor)))
        return {} if found == typed else {"before": found or DROP}

    def _selector(self, claim: Claim) -> str:
        """The shortest name that finds the section and no other."""
        trail = claim.trail
        names = (label(trail[start:]) for start in reversed(range(len(trail))))
        name = next((name for name in names if self.index.find(name) == [trail]), label(trail))
        return " > ".join(filter(None, [name, INTRO if claim.is_intro else ""]))
