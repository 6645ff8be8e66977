"""What a skill should become: today's render, with the hand edits of every copy merged into it."""

from collections.abc import Sequence

from attrs import evolve, frozen

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.originals import Originals
from skillgen.commands.adopt.user_choices import (
    PagePart,
    UserChoices,
    cannot_tell,
    differing,
    parts_of,
    taken,
)
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.errors import ConflictError, Problem, Report, fault, slashed
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree, same_file
from skillgen.limits import TEXT_BYTES
from skillgen.markdown.frontmatter import split
from skillgen.merge.layout import Layout, body_start
from skillgen.merge.line_diff import Lines, lines_of
from skillgen.merge.placed import Placed, Side, joined
from skillgen.merge.three_way import clashes_in, kind_of, merge
from skillgen.model.skill import SKILL_FILE
from skillgen.overlays.base import is_text, lines_in, with_lines
from skillgen.overlays.changes import FILE
from skillgen.overlays.page import page_of
from skillgen.overlays.unsettled import StaleReplacement


class UndecidedError(ConflictError):
    """The user's text and upstream's conflict, and no side was chosen."""


@frozen
class Wanted:
    """What a skill should become."""

    page: Lines
    resources: Tree


@frozen
class Wishes:
    """`side` wins wherever the user's text and upstream's conflict. With none, a conflict is an error."""

    names: UserChoices
    side: Side | None
    originals: Originals
    report: Report


def wanted_from(copies: Sequence[Copy], verifier: Verifier, wishes: Wishes) -> Wanted:
    if verifier.questions and not wishes.side:
        raise UndecidedError(*verifier.questions)
    today = wanted = _today(verifier, wishes.side)
    if any(wishes.names):
        pages = [today.page, *(read_page(it) for it in copies if SKILL_FILE in it.files)]
        wishes.names.check(
            copies[0].path(), pages, [name for it in copies for name in (*it.files, *it.deleted)]
        )
    merged: list[Copy] = []
    for copy in (it for it in copies if it.is_edited):
        # Each copy is merged with upstream first, so that a clash names the two sides that caused it.
        own = _EditedCopy(copy, copies, verifier.for_target(copy.target), wishes).merged_into(today)
        wanted = _together(today, own, wanted, [*merged, copy]) if merged else own
        merged.append(copy)
    return wanted


def read_page(copy: Copy) -> list[str]:
    check_size(copy.files[SKILL_FILE].size, TEXT_BYTES, copy.path())
    head, body, _, _ = split(decode(copy.files[SKILL_FILE].read(), copy.path()), copy.path())
    if head.values.get("name", copy.id) != copy.id and copy.recorded(SKILL_FILE):
        fix = f'put "{copy.id}" back; for a new skill, copy the folder into .skillgen/skills/'
        raise fault(copy.path(), head.values.line("name"), "a skill's name must equal its folder", fix)
    return lines_of(f"{head}{body}")


def _today(verifier: Verifier, side: Side | None) -> Wanted:
    skill = verifier.current(side or "mine")
    assert skill
    page, resources = page_of(skill), dict(skill.resources)
    if side == "upstream" and verifier.upstream:
        below = verifier.upstream
        for part in (it.part for it in verifier.questions if isinstance(it, StaleReplacement)):
            if part.startswith(FILE):
                resources[part.removeprefix(FILE)] = below.resources[part.removeprefix(FILE)]
            else:
                page = taken(page, page_of(below), UserChoices([part]).parts(page, page_of(below)))
    return Wanted(page, resources)


class _EditedCopy:
    def __init__(self, copy: Copy, copies: Sequence[Copy], verifier: Verifier, wishes: Wishes) -> None:
        self.copy, self.copies, self.verifier, self.wishes = copy, copies, verifier, wishes
        self.rendered = files_for(verifier.current(wishes.side or "mine"), copy.target)
        self.clashes: list[Problem] = []

    def merged_into(self, today: Wanted) -> Wanted:
        page, resources = today.page, dict(today.resources)
        for name in self.copy.deleted & resources.keys():
            is_unchanged = resources[name].digest() == self.copy.recorded(name)
            if is_unchanged or self._is_mine(name, f'you deleted "{name}", and upstream changed it'):
                del resources[name]
        for name in self.copy.changed:
            if name == SKILL_FILE:
                page = self._page(page)
            elif file := self._file(name):
                resources[name] = file
        if self.clashes:
            raise UndecidedError(*self.clashes)
        return Wanted(page, resources)

    def _original(self, name: str) -> File | None:
        return self.wishes.originals.last_generated(self.copy, name, self.copies, self.verifier)

    def _page(self, today: Lines) -> Lines:
        copy, names = self.copy, self.wishes.names
        mine, now = read_page(copy), lines_in(self.rendered.get(SKILL_FILE, File(b"")))
        if original := self._original(SKILL_FILE):
            edited = self._merged(SKILL_FILE, lines_in(original), mine, now)
        else:
            parts = names.parts(mine, now)
            others = [part for part in differing(mine, now) if part not in parts]
            if others and not parts:
                raise cannot_tell(copy.path(), others, bool(copy.record))
            if others:
                words = ", ".join(f'the {it.kind} "{it.name}"' for it in others)
                self.wishes.report.warn(copy.path(), None, f"not named, so taken from the pack: {words}")
            edited = taken(now, mine, parts)
        # From the target's layout to the one page. A field may clash here only because the target made it up.
        changes = merge(now, edited, today, "page")
        if any(it.clash and it.hunk.start >= body_start(today) > 0 for it in changes):
            cause = "another agent's copy is edited too, and the skill differs for the two agents here"
            fix = "make the edits in one folder; adopt takes them to the other"
            raise fault(copy.path(), None, cause, fix)
        return joined(today, changes)

    def _file(self, name: str) -> File | None:
        copy, now = self.copy, self.rendered.get(name)
        file, recorded = copy.files[name], copy.recorded(name)
        if now and recorded and copy.record and copy.record.files[name].executable == file.executable:
            file = evolve(file, executable=now.executable)
        if not now or (copy.record and not recorded):
            return file
        original = self._original(name)
        if original and all(map(is_text, (original, file, now))):
            lines = self._merged(name, lines_in(original), lines_in(file), lines_in(now))
            return evolve(with_lines(now, lines), executable=file.executable)
        if now.digest() in (recorded, copy.changed[name]):
            return file
        if is_text(file) and name not in self.wishes.names.files:
            raise cannot_tell(copy.path(name), [PagePart("file", name)], bool(copy.record))
        return file if self._is_mine(name, f'you and upstream both changed "{name}"') else None

    def _merged(self, name: str, last: Lines, mine: Lines, now: Lines) -> Lines:
        copy, wishes = self.copy, self.wishes
        below = files_for(self.verifier.upstream, copy.target).get(name)
        older = wishes.originals.pasted(copy, name, last, mine, lines_in(below) if below else now)
        cause = "this was saved from an older generated version, so keeping it would undo upstream's changes"
        if older is not None and not self._is_mine(name, cause):
            last = older
        changes = [self._unless_named(it, name, now) for it in merge(last, mine, now, kind_of(name))]
        if not wishes.side:
            found = clashes_in(now, changes, name)
            self.clashes += (
                Problem(copy.path(name), None, f"{copy.id}: {why}", texts) for why, texts in found
            )
        return joined(now, changes, wishes.side or "mine")

    def _unless_named(self, change: Placed, name: str, now: Lines) -> Placed:
        """In a part that the user has named, their version wins."""
        names = self.wishes.names
        if change.clash and name == SKILL_FILE and any(names):
            named, places, hunk = names.parts(now), parts_of(Layout(now)), change.hunk
            if hunk.start == hunk.end or any(hunk.start in places.get(part, ()) for part in named):
                return Placed(hunk)
        return Placed(change.hunk) if name in names.files else change

    def _is_mine(self, name: str, cause: str) -> bool:
        """Decides a conflict over a whole file."""
        if name in self.wishes.names.files:
            return True
        if not self.wishes.side:
            self.clashes.append(Problem(self.copy.path(name), None, f"{self.copy.id}: {cause}"))
        return self.wishes.side == "mine"


def _together(today: Wanted, mine: Wanted, theirs: Wanted, copies: list[Copy]) -> Wanted:
    """The edits of one more copy, added to those of the copies before it."""
    changes = merge(today.page, mine.page, theirs.page, "page")
    places = parts_of(Layout(theirs.page)) if any(it.clash for it in changes) else {}
    starts = [min(it.hunk.start, len(theirs.page) - 1) for it in changes if it.clash]
    clashes = [
        next((part.name for part, lines in places.items() if at in lines), SKILL_FILE) for at in starts
    ]
    resources = dict(theirs.resources)
    for name in today.resources | mine.resources:
        was, file, other = (it.resources.get(name) for it in (today, mine, theirs))
        if same_file(file, was) or same_file(file, other):
            continue
        if same_file(other, was):
            resources.pop(name, None)
            resources |= {name: file} if file else {}
        elif was and file and other and all(map(is_text, (was, file, other))):
            in_file = merge(lines_in(was), lines_in(file), lines_in(other), kind_of(name))
            resources[name] = with_lines(other, joined(lines_in(other), in_file))
            clashes += (name for it in in_file if it.clash)
        else:
            clashes.append(name)
    if clashes:
        raise edited_differently(copies, clashes)
    return Wanted(joined(theirs.page, changes), resources)


def edited_differently(copies: Sequence[Copy], parts: Sequence[str]) -> ConflictError:
    *earlier, last = (slashed(f"{copy.folder}/{copy.id}") for copy in copies)
    cause = f"edited differently here and in {', '.join(earlier)}: {', '.join(dict.fromkeys(parts))}"
    return ConflictError(Problem(last, None, cause, "make the copies agree, or delete the one not needed"))
