"""Merges the edits of one SKILL.md into today's render, leaving out what upstream changed."""

from attrs import evolve

from skillgen.commands.adopt.blocks import (
    ClashError,
    blocks_of,
    differing,
    joined,
    merge_blocks,
    name_of,
    taken,
)
from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.originals import before_appends
from skillgen.commands.adopt.parsed_skill import (
    CLASH,
    ParsedSkill,
    WantedSkill,
    comments_in,
    given,
    merge_fields,
    read_page,
)
from skillgen.commands.adopt.user_choices import UserChoices, cannot_tell, clash
from skillgen.errors import ConflictError, Problem, Report, fault
from skillgen.files.tree import File
from skillgen.model.skill import SKILL_FILE


def with_page_edits(
    today: WantedSkill, copy: Copy, rendered: File, original: File | None, names: UserChoices, report: Report
) -> WantedSkill:
    path = copy.path()
    mine, now = read_page(copy.files[SKILL_FILE].read(), path), read_page(rendered.read(), path)
    if mine.fields.get("name", copy.id) != copy.id:
        fix = f'put "{copy.id}" back; for a new skill, copy the folder into .skillgen/skills/'
        raise fault(path, mine.head.values.line("name"), "a skill's name must equal its folder", fix)
    mine.fields["name"] = copy.id
    my_blocks, blocks = blocks_of(mine.body), blocks_of(today.body)
    parts = names.parts(mine.body, today.body)
    original = original or (before_appends(copy, mine, parts, blocks) if parts else None)
    base = read_page(original.read(), path) if original else now
    if not original:
        mine = _named_only(mine, now, names, copy, report)
        my_blocks = taken(blocks, my_blocks, parts)
    fields = merge_fields(base.fields, mine.fields, today.fields, now.fields)
    fields |= {key: mine.fields.get(key) for key in names.fields if fields.get(key) is CLASH}
    base_blocks = blocks_of(base.body) if original else blocks
    clashing: list[str] = []
    try:
        try:
            merged = merge_blocks(base_blocks, my_blocks, blocks)
        except ClashError as error:
            merged = merge_blocks(base_blocks, my_blocks, taken(blocks, my_blocks, parts & {*error.parts}))
    except ClashError as error:
        clashing = [name_of(part) for part in error.parts]
        if not clashing:
            fix = "put the sections back in their order, adopt the other edits, then move them again"
            raise ConflictError(Problem(path, None, "you and upstream both moved sections", fix)) from None
    if (keys := [key for key, value in fields.items() if value is CLASH]) or clashing:
        raise clash(path, UserChoices(clashing, keys))
    known = comments_in(base.head.text, base.head.values)
    comments = tuple(text for text in comments_in(mine.head.text, mine.head.values) if text not in known)
    body = joined(merged, my_blocks if merged == my_blocks and original else blocks)
    return WantedSkill(given(fields), body, today.resources, comments, mine.head)


def _named_only(
    mine: ParsedSkill, now: ParsedSkill, names: UserChoices, copy: Copy, report: Report
) -> ParsedSkill:
    """With no original, a difference is the user's only where the user says so."""
    my_blocks, blocks = blocks_of(mine.body), blocks_of(now.body)
    parts = names.parts(mine.body, now.body)
    keys = [key for key in mine.fields | now.fields if mine.fields.get(key) != now.fields.get(key)]
    others = UserChoices(
        [name_of(part) for part in differing(my_blocks, blocks) if part not in parts],
        [key for key in keys if key not in names.fields],
    )
    if others.flags and not (names.sections or names.fields):
        raise cannot_tell(copy.path(), others, bool(copy.entry))
    if others.flags:
        report.warn(copy.path(), None, f"not named, so taken from the pack: {others.words}")
    return evolve(mine, fields=given(now.fields | {key: mine.fields.get(key) for key in names.fields}))
