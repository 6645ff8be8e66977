"""What a skill should become: today's render, with the edits of every copy merged into it."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from skillgen.commands.adopt.blocks import ClashError, blocks_of, joined, merge_blocks, name_of
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.file_edits import edited_files, merged_file
from skillgen.commands.adopt.originals import Originals
from skillgen.commands.adopt.page_edits import with_page_edits
from skillgen.commands.adopt.parsed_skill import (
    CLASH,
    ParsedSkill,
    WantedSkill,
    body_of,
    comments_in,
    fields_of,
    given,
    merge_fields,
    read_page,
)
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import files_for
from skillgen.errors import ConflictError, Problem, Report, fault
from skillgen.files.tree import File
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.model.skill import SKILL_FILE, SkillTemplate


def wanted_from_edits(
    skill: SkillTemplate, copies: Sequence[Copy], originals: Originals, names: UserChoices, report: Report
) -> WantedSkill:
    today = wanted = WantedSkill(fields_of(skill), body_of(skill), dict(skill.resources))
    if any(names):
        pages = [read_page(it.files[SKILL_FILE].read(), it.path()) for it in copies if SKILL_FILE in it.files]
        pages.append(ParsedSkill(NO_FRONTMATTER, today.fields, today.body))
        names.check(copies[0].path(), pages, [name for copy in copies for name in copy.files])
    merged: list[Copy] = []
    for copy in (copy for copy in copies if copy.changed):
        rendered = files_for(skill, copy.target)
        # Each copy meets upstream alone first, so that a clash is laid at the right door.
        own = evolve(today, resources=today.resources | edited_files(copy, rendered, originals, names))
        if SKILL_FILE in copy.changed:
            own = with_page_edits(own, copy, rendered[SKILL_FILE], originals.get(copy.path()), names, report)
        wanted = _together(today, own, wanted, [*merged, copy]) if merged else own
        merged.append(copy)
    return wanted


def wanted_whole(copies: Sequence[Copy], originals: Originals) -> WantedSkill:
    """For the user's own skill, and for one that no pack has: the folder as it stands."""
    whole = [copy for copy in copies if SKILL_FILE in copy.files]
    if not whole:
        cause = f"no pack has this skill any more, and its {SKILL_FILE} is gone"
        raise fault(f"{copies[0].folder}/{copies[0].id}", None, cause, "move the files that you want to keep")
    first, *others = sorted(whole, key=lambda copy: SKILL_FILE not in copy.changed)
    page = read_page(first.files[SKILL_FILE].read(), first.path())
    resources = {name: file for name, file in first.files.items() if name != SKILL_FILE}
    wanted = WantedSkill(page.fields, page.body, resources, head=page.head)
    for other in others:
        if SKILL_FILE in other.changed:
            mine = read_page(other.files[SKILL_FILE].read(), other.path())
            original = originals.get(other.path())
            base = read_page(original.read(), other.path()) if original else None
            if not base and mine.body.strip() != page.body.strip():
                raise _differently([first, other], ["the text"])
            before = WantedSkill(base.fields, base.body, {}) if base else WantedSkill({}, mine.body, {})
            comments = tuple(comments_in(mine.head.text, mine.head.values))
            own = WantedSkill(mine.fields, mine.body, {}, comments)
            wanted = _together(before, own, wanted, [first, other])
    edited: dict[str, Copy] = {}
    for copy in copies:
        for name in sorted(copy.changed.keys() - {SKILL_FILE}):
            if edited.setdefault(name, copy).changed[name] != copy.changed[name]:
                raise _differently([edited[name], copy], [name])
            wanted.resources[name] = copy.files[name]
    return evolve(wanted, fields={key: value for key, value in wanted.fields.items() if key != "name"})


def _together(base: WantedSkill, mine: WantedSkill, theirs: WantedSkill, copies: list[Copy]) -> WantedSkill:
    """The edits of one more copy, added to those of the copies before it."""
    fields = merge_fields(base.fields, mine.fields, theirs.fields, theirs.fields)
    resources: dict[str, File | None] = dict(theirs.resources)
    for name, file in mine.resources.items():
        before, other = base.resources.get(name), theirs.resources.get(name)
        if file is not before:
            is_free = not other or other is before or other.digest() == file.digest()
            resources[name] = file if is_free else before and other and merged_file(before, file, other)
    clashes = [
        key
        for key, value in (fields | resources).items()
        if value is CLASH or (key in resources and not value)
    ]
    blocks = blocks_of(theirs.body)
    try:
        body = joined(merge_blocks(blocks_of(base.body), blocks_of(mine.body), blocks), blocks)
    except ClashError as error:
        clashes += [name_of(part) for part in error.parts] or ["the order of sections"]
    if clashes:
        raise _differently(copies, clashes)
    files = {name: file for name, file in resources.items() if file}
    return WantedSkill(given(fields), body, files, theirs.comments + mine.comments, theirs.head or mine.head)


def _differently(copies: list[Copy], parts: Iterable[str]) -> ConflictError:
    *earlier, last = (f"{copy.folder}/{copy.id}" for copy in copies)
    cause = f"edited differently here and in {', '.join(earlier)}: {', '.join(parts)}"
    return ConflictError(Problem(last, None, cause, "make the copies agree, or delete the one not needed"))
