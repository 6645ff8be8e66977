"""Applies an overlay to the text that it was written against, and merges that with today's skill."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgen.errors import Report, SkillgenError
from skillgen.files.tree import File
from skillgen.markdown.outline import label, outline
from skillgen.merge.fields import changed_fields
from skillgen.merge.layout import Layout, body_start
from skillgen.merge.line_diff import Hunk, Lines, diff, lines_of, patched
from skillgen.merge.matching import has_words
from skillgen.merge.placed import Placed, Side, joined
from skillgen.merge.three_way import clashes_in, kind_of, merge
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE, Credit, SkillTemplate, text_list
from skillgen.overlays.apply import apply_to_skill
from skillgen.overlays.base import (
    PAGE,
    BasePage,
    base_digest,
    digest_of,
    has_base,
    is_text,
    lines_in,
    read_file_base,
    read_page_base,
    titles_in,
    with_lines,
)
from skillgen.overlays.changes import ResourceChange
from skillgen.overlays.page import fields_of, page_of, with_page
from skillgen.overlays.parse import parse_overlay, replaces_body
from skillgen.overlays.unsettled import Absorbed, Unsettled
from skillgen.templating.render import Renderer


def apply_on_base(
    today: SkillTemplate,
    earlier: tuple[Credit, ...],
    renderer: Renderer,
    draft: Draft,
    report: Report,
    side: Side = "mine",
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    """`today` has the `earlier` edits of the overlays below. Each clash is a warning, and `side` wins it."""
    if not renderer.applies(draft):
        return today, earlier
    own = Report()
    page, text = page_of(today), renderer.body(draft, own)
    stored = read_page_base(draft) if draft.source else None
    base = _with_named_sections(stored, page, draft, text) if stored else page
    old = today if base == page else with_page(today, base, draft.base[PAGE].stored_at or draft.path)
    body = outline(old.content, old.path)
    edits = parse_overlay(renderer, draft, old, body, own)
    own.raise_errors()
    edited = apply_to_skill(old, body, edits, own, earlier)
    own.raise_errors()
    report.warnings += (*draft.warnings, *own.warnings)

    def unsettled(path: str, part: str, cause: str, texts: str = "") -> None:
        problem = Unsettled(path, None, f"{today.id}: {cause}", texts)
        report.warnings.append(problem.about(today.id, renderer.pack, part))

    mine = page_of(edited.skill, draft.head)
    if replaces_body(draft):
        mine[body_start(mine) :] = lines_of(text)
    changes = merge(base, mine, page, "page")
    was, wanted, now = map(fields_of, (old, edited.skill, today))
    is_absorbed = _is_absorbed(base, mine[body_start(mine) :], page, changes)
    is_absorbed |= bool({*changed_fields(was, wanted)} - {*changed_fields(wanted, now)})
    for cause, texts in clashes_in(page, changes, SKILL_FILE):
        unsettled(draft.path, SKILL_FILE, cause, texts)
    try:
        skill = with_page(edited.skill, merged := joined(page, changes, side), draft.path)
    except SkillgenError as error:
        problems = (
            it._replace(line=None, cause=f"once merged with upstream, {it.cause}") for it in error.problems
        )
        raise SkillgenError(*problems) from None
    resources = dict(skill.resources)
    for edit in edits:
        if isinstance(edit, ResourceChange) and has_base(draft, edit.name):
            file, clashes, is_in_file = _merged_file(edit, draft, today.resources.get(edit.name), side)
            is_absorbed |= is_in_file
            resources.pop(edit.name, None)
            resources |= {edit.name: file} if file else {}
            for cause, texts in clashes:
                unsettled(edit.origin.path, edit.name, cause, texts)
    if is_absorbed and renderer.pack.location.kind == "project":
        fix = "run `skillgen adopt` to take it out of the overlay, so that upstream's next change arrives"
        warning = Absorbed(draft.path, None, f"{today.id}: upstream has made an edit of yours too", fix)
        report.warnings.append(warning.about(today.id, renderer.pack, ""))
    skill = evolve(skill, resources=dict(sorted(resources.items())))
    credits = edited.credits
    if base != page or replaces_body(draft):
        sections = _changed_sections(skill, len(merged), changes)
        credits = (
            *(it for it in credits if it.kind != "section" or it.action == "removed"),
            *(Credit("section", it, "changed", renderer.pack.name, draft.path) for it in sections),
        )
    return skill, (*earlier, *credits)


def _is_absorbed(base: Lines, mine: Lines, today: Lines, changes: Sequence[Placed]) -> bool:
    """Whether the merge had no need to add one of the user's new lines, since today's text has it."""
    made_twice = {*mine}.intersection(today).difference(base, *(it.hunk.new for it in changes))
    return any(map(has_words, made_twice))


def _with_named_sections(base: BasePage, page: Lines, draft: Draft, text: str) -> Lines:
    """The base, with each section that upstream has added since and that the user has named by hand."""
    if base.lines == page or replaces_body(draft):
        return base.lines
    values = draft.head.values
    places = list(before.values()) if isinstance(before := values.get("before"), dict) else []
    lists = (values.get("replace", []), values.get("remove", []), places)
    selectors = [it for items in lists for it in text_list("a heading", items, draft.path, None)]
    named = {step.strip().casefold() for selector in selectors for step in selector.split(" > ")}
    named |= titles_in(outline(text, draft.path))
    old = Layout(base.lines)
    if not (missing := named - base.added - titles_in(old.root)):
        return base.lines
    needed = {at for at, trail in old.trails.items() if trail[-1].title.casefold() in named}
    wanted = {
        at + line
        for at, trail in Layout(page).trails.items()
        if trail[-1].title.casefold() in missing
        for line in range(str(trail[-1]).count("\n"))
    }
    hunks, shift = [], 0
    for hunk in diff(base.lines, page):
        if lines := tuple(line for at, line in enumerate(hunk.new, hunk.start + shift) if at in wanted):
            takes_heading = not needed.isdisjoint(range(hunk.start, hunk.end))
            hunks.append(Hunk(hunk.start, hunk.start, lines) if takes_heading else hunk)
        shift += hunk.growth
    return patched(base.lines, hunks)


def _merged_file(
    edit: ResourceChange, draft: Draft, today: File | None, side: Side
) -> tuple[File | None, list[tuple[str, str]], bool]:
    """The file, its clashes, and whether upstream has made some of the edit too."""
    name, mine = edit.name, edit.file
    if mine and today:
        mine = evolve(mine, executable=mine.executable or today.executable)
    was = base_digest(draft, name)
    if f"{name}.txt" in draft.base and mine and today and is_text(mine) and is_text(today):
        is_unchanged = digest_of(today) == was
        # A checkout may have changed the line endings of the overlay's file, so upstream's count.
        if is_unchanged and (b"\r\n" in mine.read()) == (b"\r\n" in today.read()):
            return mine, [], False
        edited, lines = lines_in(mine), lines_in(today)
        old = lines if is_unchanged else read_file_base(draft, name)
        # An empty base may be a damaged one. Merging by it would put one whole text below the other.
        if old or is_unchanged:
            changes = merge(old, edited, lines, kind_of(name))
            merged = with_lines(evolve(today, executable=mine.executable), joined(lines, changes, side))
            return merged, list(clashes_in(lines, changes, name)), _is_absorbed(old, edited, lines, changes)
    if digest_of(today) in (was, digest_of(mine)):
        return mine, [], bool(mine) and digest_of(today) != was
    yours, theirs = (
        ("added" if was == digest_of(None) else "changed") if file else "deleted" for file in (mine, today)
    )
    return (
        (mine if side == "mine" else today),
        [(f'you {yours} "{name}", and upstream {theirs} it', "")],
        False,
    )


def _changed_sections(skill: SkillTemplate, length: int, changes: Sequence[Placed]) -> Iterator[str]:
    """Their names in the merged skill, whose page has `length` lines."""
    content = lines_of(skill.content)
    layout, shift = Layout(["\n", *content]), len(content) + 1 - length
    found: dict[str, None] = {}
    for hunk in (change.hunk for change in changes):
        filled = [at for at, line in enumerate(hunk.new) if not line.isspace()]
        for at in (hunk.start + shift + it for it in filled or [-1]):
            if at > 0:
                found[label(layout.trail_of(at))] = None
        shift += hunk.growth
    yield from found
