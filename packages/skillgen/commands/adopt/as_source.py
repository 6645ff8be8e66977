"""Records an edit in a skill that the user owns: in its source, or by taking the whole skill in."""

import os
from collections.abc import Sequence

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.merge_edits import Wanted, edited_differently, read_page
from skillgen.commands.adopt.own_file import OwnFile
from skillgen.commands.adopt.verify import Proposal, Verifier
from skillgen.errors import fault
from skillgen.files.tree import File, same_file
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.markdown.change_head import changed_head
from skillgen.markdown.frontmatter import split
from skillgen.markdown.text import OPENING_TITLE, trimmed
from skillgen.merge.line_diff import lines_of
from skillgen.merge.three_way import with_changes
from skillgen.model.pack import TEMPLATE_SUFFIX
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.overlays.page import comments_added, fields_of, page_of, with_page


def in_source(skill: SkillTemplate, wanted: Wanted, verifier: Verifier) -> Proposal:
    """An overlay on the user's own skill would only split it in two."""
    draft = verifier.definition
    assert draft
    own, folder = OwnFile.of(draft, verifier.renderer(verifier.definer)), f"skills/{skill.id}"
    files, path = dict(verifier.files), f"{folder}/{os.path.basename(draft.path)}"
    for name in {**skill.resources, **wanted.resources}:
        if not (file := wanted.resources.get(name)):
            files.pop(f"{folder}/{name}", None)
            files.pop(f"{folder}/{name}{TEMPLATE_SUFFIX}" if draft.templated else "", None)
        elif not same_file(file, skill.resources.get(name)):
            stored, file = own.resource(name, file)
            files[f"{folder}/{stored}"] = file
    if (page := page_of(skill)) == wanted.page:
        return Proposal("source", files)
    if skill.ready_made:
        source = lines_of(own.body if draft.verbatim else draft.source.decode())
        text = "".join(with_changes(source, page, wanted.page, "page"))
        files[path] = own.rewritten("", text) if draft.verbatim else File(text.encode())
        return Proposal("source", files)
    new, body = with_page(skill, wanted.page, draft.path), split("".join(wanted.page), draft.path).body
    has_own_title = "title" not in own.typed and OPENING_TITLE.match(own.body)
    now = fields_of(skill) | {"title": skill.name}
    fields = fields_of(new) | {"title": skill.name if has_own_title else new.name}
    entries = own.field_entries(now, fields, NO_FRONTMATTER, None)
    head = changed_head(draft.head, entries, comments_added(page, wanted.page))
    margin = own.body[: len(own.body) - len(own.body.lstrip("\n"))]
    files[path] = own.rewritten(head, margin + (trimmed(body) if has_own_title else new.content))
    return Proposal("source", files)


def whole_folder(copies: Sequence[Copy]) -> Wanted:
    """For a skill that no pack has, and for the user's own in the place of a pack's."""
    if not (whole := [copy for copy in copies if SKILL_FILE in copy.files]):
        cause = f"no pack has this skill any more, and its {SKILL_FILE} is gone"
        raise fault(f"{copies[0].folder}/{copies[0].id}", None, cause, "move the files that you want to keep")
    first = min(whole, key=lambda copy: SKILL_FILE not in copy.changed)
    page, resources = read_page(first), dict(first.files)
    edited: dict[str, Copy] = {}
    for copy in copies:
        for name in copy.changed:
            if edited.setdefault(name, copy).changed[name] != copy.changed[name]:
                raise edited_differently([edited[name], copy], [name])
            resources[name] = copy.files[name]
    del resources[SKILL_FILE]
    return Wanted(page, resources)


def as_whole_skill(wanted: Wanted, copies: Sequence[Copy], verifier: Verifier) -> Proposal:
    """An overlay keeps the triggers, roles and `required` flag, which a finished SKILL.md does not show."""
    unseen: tuple[object, ...] = next(
        ((it.record.triggers, it.record.roles) for it in copies if it.record), ()
    )
    if skill := verifier.current():
        unseen = skill.auto_load_triggers, skill.preloaded_by, skill.required
    keys = ("auto-load-triggers", "preloaded-by", "required")
    own = {SKILL_FILE: File("".join(wanted.page).encode()), **wanted.resources}
    files = {f"skills/{verifier.id}/{name}": file for name, file in own.items()}
    if entries := {key: value for key, value in zip(keys, unseen, strict=False) if value}:
        files[f"overlays/{verifier.id}.md"] = File(changed_head(NO_FRONTMATTER, entries).encode())
    return Proposal("override", files, tuple(verifier.files))
