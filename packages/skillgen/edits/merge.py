"""Merges a pack's edits of a skill with what the skill is today. A conflict is a value, never an error."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Problem, Report, SkillgenError
from skillgen.files.read import decode
from skillgen.files.tree import File, looks_like_text, same_file
from skillgen.limits import TEXT_BYTES
from skillgen.loader.drafts import unportable_files
from skillgen.loader.resources import is_page
from skillgen.markdown.outline import label
from skillgen.merge.fields import changed_fields
from skillgen.merge.layout import Layout, has_words
from skillgen.merge.line_diff import Lines, diff, lines_of, unchanged
from skillgen.merge.placed import Placed, Side, joined
from skillgen.merge.three_way import clashes_in, kind_of, merge
from skillgen.model.pack import Draft, EditConflict, EditedFile, Pack
from skillgen.model.skill import SKILL_FILE, Action, Credit, SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.combine import Overlays, apply_overlays, live_overlays, stands_in_line
from skillgen.overlays.page import fields_of, page_of, with_page


class MergedFile(NamedTuple):
    file: File | None
    clashes: Sequence[tuple[str, str]] = ()
    """For each: a cause, and the texts to print below it."""
    is_absorbed: bool = False
    """Whether upstream has made some of the edit too."""
    astray: str = ""
    """After a clash: a line that neither side touched, and that `file` lacks or has twice."""


class Edited(NamedTuple):
    skill: SkillTemplate
    credits: Callable[[], tuple[Credit, ...]] = tuple
    """Worked out on demand, since naming the edited sections takes far longer than the merge."""
    conflicts: tuple[EditConflict, ...] = ()


def apply_changes(
    skill: SkillTemplate, definers: Sequence[Pack], overlays: Overlays, report: Report
) -> Edited:
    """Each pack's edits follow its overlay, so that a pack which extends it finds the edited skill.

    Among packs that do not extend each other, all overlays come first.
    """
    live, edited, start = live_overlays(overlays, definers), Edited(skill), 0
    for end in range(1, len(live) + 1):
        is_last = end == len(live)
        draft, is_in_line = live[end - 1][1], stands_in_line(end - 1, live, definers)
        if not (is_last or (is_in_line and (draft.edits or draft.in_steps))):
            continue
        try:
            apply = _apply_in_steps if is_in_line and draft.in_steps else _apply_group
            edited = apply(edited, definers, live[start:end], report)
            start = end
        except SkillgenError:
            # A later overlay may be what settles a conflict between these packs.
            if is_last:
                raise
    if problems := unportable_files(dict(edited.skill.resources), skill.id):
        raise SkillgenError(*problems)
    return edited


def _apply_in_steps(edited: Edited, definers: Sequence[Pack], overlays: Overlays, report: Report) -> Edited:
    *below, (renderer, draft) = overlays
    assert draft.in_steps
    edited = _apply_group(edited, definers, below, report)
    for step in draft.in_steps(draft, renderer, edited.skill, edited.credits()):
        after = _apply_group(edited._replace(conflicts=()), definers, [(renderer, step)], report)
        conflicts = after.conflicts if step.edits is draft.edits else map(_in_overlay, after.conflicts)
        edited = after._replace(conflicts=(*edited.conflicts, *conflicts))
    return edited


def _in_overlay(conflict: EditConflict) -> EditConflict:
    fix = f"{conflict.problem.fix}\n" if conflict.problem.fix else ""
    fix += "settle cannot change an overlay: take that part out of it, run emit, and adopt the edit again"
    return conflict._replace(problem=conflict.problem._replace(fix=fix))


def _apply_group(edited: Edited, definers: Sequence[Pack], overlays: Overlays, report: Report) -> Edited:
    own, (skill, credits, conflicts) = Report(), edited
    if written := [(by, it) for by, it in overlays if it.source or it.resources or it.errors or it.warnings]:
        skill, so_far = apply_overlays(skill, definers, written, own, credits())
        credits = partial(tuple, so_far)
    for renderer, draft in overlays:
        if draft.edits:
            today, pack = skill, renderer.pack
            skill, merged = merge_edits(today, draft.edits)
            credits = partial(_with_credits, credits, today, skill, pack, draft)
            conflicts += tuple(
                EditConflict(skill.id, pack, name, problem._replace(path=problem.path or draft.path))
                for name, it in merged.items()
                for problem in problems_of(skill.id, draft.edits[name], it)
            )
            if pack.location.kind == "project" and any(it.is_absorbed for it in merged.values()):
                fix = "run `skillgen adopt` to drop it, so that upstream's next change arrives"
                own.warn(None, None, f"{skill.id}: upstream has made an edit of yours too", fix)
    report.warnings += own.warnings
    return Edited(skill, credits, conflicts)


def merge_edits(
    today: SkillTemplate, edits: Mapping[str, EditedFile], side: Side = "mine"
) -> tuple[SkillTemplate, dict[str, MergedFile]]:
    """The edited skill, and how each file merged. `side` wins each conflict."""
    skill, merged, resources = today, {}, dict(today.resources)
    for name, (base, mine) in edits.items():
        if name == SKILL_FILE:
            assert base
            assert mine
            merged[name] = merge_file(name, _as_page(base), _as_page(mine), page_file(today), side)
            skill = _with_merged_page(skill, merged[name], mine)
            continue
        merged[name] = merge_file(name, base, mine, resources.pop(name, None), side)
        if file := merged[name].file:
            resources[name] = file
    return evolve(skill, resources=dict(sorted(resources.items()))), merged


def as_typed(file: File, name: str, typed: File, skill: SkillTemplate, target: Target) -> File:
    """A version of the skill's file `typed`, with the paths that `target` gets back as they were typed."""
    if not (is_page(name) and is_text(file) and is_text(typed)):
        return file
    from skillgen.links.spell import Speller

    text = "".join(lines_in(file))
    new = Speller(skill, target).as_typed(text, "".join(lines_in(typed)), name)
    return file if new == text else with_lines(file, lines_of(new))


def merge_file(
    name: str, base: File | None, mine: File | None, today: File | None, side: Side = "mine"
) -> MergedFile:
    """`today`, changed as `base` was changed into `mine`. None stands for a file that is not there."""
    if same_file(base, mine):
        return MergedFile(today)
    if mine and today:
        is_set_by_edit = not base or base.executable != mine.executable
        mine = evolve(mine, executable=(mine if is_set_by_edit else today).executable)
    if base and mine and today and all(map(is_text, (base, mine, today))):
        was, wanted, now = lines_in(base), lines_in(mine), lines_in(today)
        today = evolve(today, executable=mine.executable)
        if was == now:
            # A checkout may have changed the line endings of the stored file, so upstream's count.
            return MergedFile(mine if _has_crlf(mine) == _has_crlf(today) else with_lines(today, wanted))
        changes, clashes = _changes(name, base.read(), mine.read(), today.read())
        made_twice = {*wanted}.intersection(now).difference(was, *(it.hunk.new for it in changes))
        lines = joined(now, changes, side)
        is_absorbed = any(map(has_words, made_twice)) or (was != wanted and not changes)
        astray = _astray(lines, was, wanted, now) if clashes else ""
        return MergedFile(with_lines(today, lines), clashes, is_absorbed, astray)
    old, own, new = (file and file.digest() for file in (base, mine, today))
    if new in (old, own):
        return MergedFile(mine, (), new != old)
    if old == own and mine and today:
        return MergedFile(evolve(today, executable=mine.executable))
    yours, theirs = (("changed" if base else "added") if file else "deleted" for file in (mine, today))
    clash = f'you {yours} "{name}", and upstream {theirs} it', ""
    return MergedFile(mine if side == "mine" else today, [clash])


def _astray(merged: Lines, *versions: Lines) -> str:
    """The first line that each version has once, and the merged text has not."""
    counts, result = [Counter(it) for it in versions], Counter(merged)
    untouched = (line for line in versions[0] if all(count[line] == 1 for count in counts))
    return next((line.strip() for line in untouched if result[line] != 1 and has_words(line)), "")


@lru_cache(maxsize=1024)
def _changes(
    name: str, base: bytes, mine: bytes, today: bytes
) -> tuple[Sequence[Placed], Sequence[tuple[str, str]]]:
    """The placed changes and their clashes. `adopt` and `settle` ask for the same merge several times."""
    was, wanted, now = (lines_in(File(it)) for it in (base, mine, today))
    changes = tuple(merge(was, wanted, now, kind_of(name)))
    return changes, tuple(clashes_in(now, changes, name))


def problems_of(skill_id: str, edit: EditedFile, merged: MergedFile) -> list[Problem]:
    return [Problem(_path(edit), None, f"{skill_id}: {why}", texts) for why, texts in merged.clashes]


def page_file(skill: SkillTemplate) -> File:
    """Its SKILL.md in the form that edits are kept in, which is the same for every target."""
    return File("".join(page_of(skill)).encode())


def _as_page(file: File) -> File:
    return File(decode(file.read(), file.stored_at or SKILL_FILE).encode())


def _with_merged_page(skill: SkillTemplate, merged: MergedFile, mine: File) -> SkillTemplate:
    assert merged.file
    try:
        return with_page(skill, lines_in(merged.file), mine.stored_at or str(skill.path))
    except SkillgenError as error:
        if merged.file.digest() == mine.digest():
            raise
        problems = (
            it._replace(line=None, cause=f"once merged with upstream, {it.cause}") for it in error.problems
        )
        raise SkillgenError(*problems) from None


def is_text(file: File) -> bool:
    return file.size <= TEXT_BYTES and looks_like_text(file.read())


def lines_in(file: File) -> list[str]:
    """Whatever the encoding, `with_lines` gives the same bytes back."""
    return lines_of(file.read().replace(b"\r\n", b"\n").decode(errors="surrogateescape"))


def with_lines(file: File, lines: Lines) -> File:
    """The file with other text. Each line keeps its line ending, and a new one gets the file's usual one."""
    old = file.read()
    ended, was = re.findall(r"[^\n]*\n", old.decode(errors="surrogateescape")), lines_in(file)
    usual = "\r\n" if 2 * old.count(b"\r\n") > len(ended) else "\n"
    written = [line.replace("\n", usual) for line in lines]
    if 0 < old.count(b"\r\n") < len(ended):
        places = unchanged(len(was), diff(was, lines))
        for number, line in enumerate(ended):
            if number in places:
                written[places[number]] = line
    if old and not old.endswith(b"\n") and lines[-1:] == was[-1:]:
        written[-1] = lines[-1].removesuffix("\n")
    return File("".join(written).encode(errors="surrogateescape"), file.executable)


def _has_crlf(file: File) -> bool:
    return b"\r\n" in file.read()


def _path(edit: EditedFile) -> str | None:
    """The stored file that stands for an edit in messages."""
    file = edit.mine or edit.base
    return file.stored_at if file else None


def _with_credits(
    earlier: Callable[[], tuple[Credit, ...]],
    before: SkillTemplate,
    after: SkillTemplate,
    pack: Pack,
    draft: Draft,
) -> tuple[Credit, ...]:
    return *earlier(), *_credits(before, after, pack, draft)


def _credits(before: SkillTemplate, after: SkillTemplate, pack: Pack, draft: Draft) -> Iterator[Credit]:
    for name, edit in draft.edits.items():
        path, old, new = _path(edit) or draft.path, before.resources.get(name), after.resources.get(name)
        if name == SKILL_FILE:
            was, now = ({**fields_of(it), "title": it.name} for it in (before, after))
            for key in changed_fields(was, now):
                yield Credit("field", key, _action(key in was, key in now), pack.name, path)
            for section, action in _changed_sections(before.content, after.content).items():
                yield Credit("section", section, action, pack.name, path)
        elif not same_file(old, new):
            yield Credit("file", name, _action(bool(old), bool(new)), pack.name, path)


def _changed_sections(before: str, after: str) -> dict[str, Action]:
    # The blank line keeps a body that opens with a rule from passing for frontmatter.
    old, new = (Layout(["\n", *lines_of(it)]) for it in (before, after))
    was, now = ({"", *map(label, it.trails.values())} for it in (old, new))
    names: list[str] = []
    shift = 0
    for hunk in diff(old.lines, new.lines):
        added = range(hunk.start + shift, hunk.start + shift + len(hunk.new))
        for layout, lines in ((old, range(hunk.start, hunk.end)), (new, added)):
            names += (label(layout.trail_of(at)) for at in lines if not layout.lines[at].isspace())
        shift += hunk.growth
    return {name: _action(name in was, name in now) for name in names}


def _action(was_there: bool, is_there: bool) -> Action:
    return ("changed" if was_there else "added") if is_there else "removed"
