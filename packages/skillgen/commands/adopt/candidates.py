"""The ways to record an edit in the project's pack, smallest first. Each still has to be proved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from attrs import frozen

from skillgen.commands.adopt.blocks import ClashError, blocks_of, joined, merge_blocks
from skillgen.commands.adopt.derive import Delta, derive, undone
from skillgen.commands.adopt.entries import (
    OwnFile,
    changed_entry,
    claim_entries,
    claims_named,
    field_entries,
    file_marks,
    places,
    read_source,
)
from skillgen.commands.adopt.parsed_skill import WantedSkill, fields_of
from skillgen.commands.adopt.source_head import changed_head
from skillgen.commands.adopt.source_text import apply_to_template, check_jinja_kept, escaped, unrendered_lines
from skillgen.commands.adopt.verify import Verifier
from skillgen.errors import Report, SkillgenError
from skillgen.files.read import decode
from skillgen.files.tree import File, Tree, same_tree
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.markdown.outline import outline
from skillgen.markdown.sections import Index
from skillgen.markdown.text import OPENING_TITLE, trimmed
from skillgen.model.pack import TEMPLATE_SUFFIX, Draft
from skillgen.model.skill import SkillTemplate

_DEPTHS = (7, 3, 2, 1)


@frozen
class Candidate:
    how: Literal["overlay", "override", "source"]
    files: Tree
    """All that the project's pack is to hold for the skill."""
    retired: tuple[str, ...] = ()
    """Its present files that this replaces and does not merge. They are kept aside."""


def overlays(skill: SkillTemplate, wanted: WantedSkill, verifier: Verifier) -> Iterator[Candidate]:
    title, content = _title_and_content(skill, wanted.body)
    if title is None:
        return
    own_skills, own_overlays = verifier.own(skill.id)
    draft = next(iter(own_overlays), None)
    if not draft or os.path.isdir(draft.path):
        path = os.path.join(verifier.folder, "overlays", f"{skill.id}.md")
        draft = Draft(skill.id, path, NO_FRONTMATTER, b"", 1, False, draft.resources if draft else {})
    source, upstream = read_source(draft, verifier.renderer), skill
    # It fails where the project's overlay settles a conflict between packs.
    with suppress(SkillgenError):
        upstream = verifier.upstream(skill.id) or skill
    now, below = ({**fields_of(version), "title": version.name} for version in (skill, upstream))
    new = {**wanted.fields, "title": title}
    fields = field_entries(source, now, new, {} if upstream is skill and own_overlays else below)
    files = verifier.own_files([*own_skills, *own_overlays])
    files |= _resources(f"overlays/{skill.id}", draft, skill, wanted, verifier)
    marks = file_marks(source, upstream.resources, _edited_files(skill, wanted))
    root = outline(upstream.content)
    index = Index(root)
    replaced = {claim for name in source.selectors("replace") for claim in claims_named(name, index)}
    if skill.ready_made:
        content = _retitled(content, upstream.name)
    old_content = _retitled(skill.content, upstream.name) if skill.ready_made else skill.content
    if trimmed(content) == trimmed(old_content):
        head = changed_head(draft.head, fields | changed_entry(source, "based-on", marks), wanted.comments)
        yield _overlay(files | _file(source, head, draft.body, verifier))
        return
    still_replaced = replaced and replaced - undone(replaced, root, old_content, content)
    # With no upstream to compare with, the delta does not show what the overlay has placed so far.
    placed = source.typed.get("before", {}) if upstream is skill else {}
    for depth in _DEPTHS:
        if delta := derive(root, content, depth, still_replaced):
            before = changed_entry(source, "before", {**placed, **places(source, root, delta)})
            entries = fields | before | claim_entries(source, root, delta, marks)
            head = changed_head(draft.head, entries, wanted.comments)
            for body in _bodies(
                source, derive(root, old_content, depth, replaced) if draft.body else None, delta
            ):
                yield _overlay(files | _file(source, head, body, verifier))


def _overlay(files: Tree) -> Candidate:
    """An overlay that has nothing left to say is deleted."""
    emptied = {name for name, file in files.items() if name.count("/") == 1 and not file.read().strip()}
    return Candidate("overlay", {name: file for name, file in files.items() if name not in emptied})


def own_template(skill: SkillTemplate, wanted: WantedSkill, verifier: Verifier) -> Iterator[Candidate]:
    """The project's own template is changed where it stands: an overlay on it would only split it in two."""
    draft = verifier.own(skill.id)[0][0]
    title, content = _title_and_content(skill, wanted.body)
    source = read_source(draft, verifier.renderer)
    now, new = {**fields_of(skill), "title": skill.name}, {**wanted.fields, "title": title}
    if "title" not in source.typed and OPENING_TITLE.match(source.body):
        content, new["title"] = trimmed(wanted.body), skill.name
    margin = source.body[: len(source.body) - len(source.body.lstrip("\n"))]
    if title is not None:
        body = apply_to_template(draft.body, source.body, margin + content)
        head = changed_head(draft.head, field_entries(source, now, new, None), wanted.comments)
        resources = _resources(verifier.inside(os.path.dirname(draft.path)), draft, skill, wanted, verifier)
        yield Candidate(
            "source", verifier.own_files([draft]) | resources | _file(source, head, body, verifier)
        )


def _title_and_content(skill: SkillTemplate, body: str) -> tuple[str | None, str]:
    """No title if the body of a template's skill no longer opens with one, as its layout always does."""
    opening = OPENING_TITLE.match(body)
    if skill.ready_made:
        return (opening[1].rstrip() if opening and OPENING_TITLE.match(skill.content) else skill.name), body
    return (opening[1].rstrip(), trimmed(body[opening.end() :])) if opening else (None, body)


def _retitled(body: str, title: str) -> str:
    opening = OPENING_TITLE.match(body)
    is_other = opening and opening[1].rstrip() != title
    return body[: opening.start(1)] + title + body[opening.end(1) :] if opening and is_other else body


def _bodies(source: OwnFile, before: Delta | None, after: Delta) -> Iterator[str]:
    """First the overlay as its author laid it out, with only the difference applied; then laid out anew."""
    texts = [after.text]
    if before and source.body.strip():
        base, mine, theirs = (
            blocks_of(text, titled=False) for text in (before.text, after.text, source.body)
        )
        with suppress(ClashError):
            merged = merge_blocks(base, mine, theirs, titled=False)
            texts.insert(0, joined(merged, mine if merged is mine else theirs))
    for text in texts:
        yield apply_to_template(source.draft.body, source.body, text) if source.draft.templated else text


def _file(source: OwnFile, head: str, body: str, verifier: Verifier) -> Tree:
    draft = source.draft
    if head + body == (typed := str(draft.head) + draft.body):
        return {}
    if draft.templated:
        check_jinja_kept(draft.path, typed, head + body, unrendered_lines(draft.body, source.body))
    if not head and body.startswith("---"):
        # A body that opens with a rule must not pass for frontmatter.
        head = "---\n---\n"
    return {verifier.inside(draft.path): File((head + body).encode())}


def _edited_files(skill: SkillTemplate, wanted: WantedSkill) -> Tree:
    return {
        name: file
        for name, file in wanted.resources.items()
        if not (name in skill.resources and same_tree({name: file}, {name: skill.resources[name]}))
    }


def _resources(
    folder: str, draft: Draft, skill: SkillTemplate, wanted: WantedSkill, verifier: Verifier
) -> Tree:
    files = {}
    for name, file in _edited_files(skill, wanted).items():
        template = name + TEMPLATE_SUFFIX
        if draft.templated and (template in draft.resources or name.endswith(TEMPLATE_SUFFIX)):
            text = decode(file.read(), name)
            if template in draft.resources:
                rendered = verifier.renderer.resources(draft, Report())[name].read().decode()
                path = str(draft.resources[template].stored_at)
                source = decode(draft.resources[template].read(), path)
                typed = apply_to_template(source, rendered, text)
                check_jinja_kept(path, source, typed, unrendered_lines(source, rendered))
            else:
                typed = escaped(text)
            name, file = template, File(typed.encode(), file.executable)
        files[f"{folder}/{name}"] = file
    return files
