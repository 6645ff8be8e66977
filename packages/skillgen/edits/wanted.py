"""What a skill should become: today's files, with the hand edits of every generated copy merged into them."""

from collections.abc import Sequence

from attrs import evolve, frozen

from skillgen.edits.copies import Copy
from skillgen.edits.merge import MergedFile, as_typed, lines_in, merge_file
from skillgen.edits.originals import Originals
from skillgen.edits.standing import Standing, files_for
from skillgen.errors import ConflictError, Problem, fault, slashed
from skillgen.files.read import check_size, decode
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.loader.resources import is_page
from skillgen.markdown.frontmatter import split
from skillgen.merge.layout import body_start
from skillgen.merge.placed import Side, joined
from skillgen.merge.three_way import merge
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target, target_named


class UndecidedError(ConflictError):
    """The user's text and upstream's conflict, and no side was chosen."""


@frozen
class HandEdits:
    """The generated copies of one skill. The result is written in the words that `target` gets."""

    standing: Standing
    copies: Sequence[Copy]
    originals: Originals
    target: Target

    def wanted(self, side: Side | None, is_final: bool = False) -> Tree:
        """`side` wins wherever the user's text and upstream's conflict. With none, that is an error.

        If it `is_final`, nobody reads the result, so one that drops or repeats another line is an error too.
        """
        for name, stored in self.standing.merged(self.target).items() if is_final else ():
            self._refuse_astray(name, stored)
        today = self.standing.files(self.target, side or "mine")
        files: dict[str, File | None] = dict(today)
        undecided: list[Problem] = []
        merged: list[Copy] = []
        for copy in (it for it in self.copies if it.is_edited):
            rendered = files_for(self.standing.current(copy.target, side or "mine"), copy.target)
            for name in sorted({*copy.changed, *copy.deleted}):
                # Each copy is merged with upstream first, so that a clash names the two sides that caused it.
                own = self._with_upstream(copy, name, rendered.get(name), side or "mine")
                if is_final:
                    self._refuse_astray(name, own)
                undecided += [Problem(copy.path(name), None, f"{copy.id}: {a}", b) for a, b in own.clashes]
                file = self._as_kept(copy, name, rendered.get(name), own.file, today.get(name))
                together = merge_file(name, today.get(name), file, files.get(name))
                if together.clashes:
                    raise edited_differently([*merged, copy], name)
                files[name] = together.file
            merged.append(copy)
        if undecided and not side:
            raise UndecidedError(*undecided)
        return {name: file for name, file in files.items() if file}

    def _refuse_astray(self, name: str, merged: MergedFile) -> None:
        if merged.astray:
            cause = f'keeping your side of {name} would drop or repeat the line "{merged.astray[:80]}"'
            fix = f"merge it by hand with `skillgen settle --edit {self.standing.id}`"
            raise ConflictError(Problem(None, None, f"{self.standing.id}: {cause}", fix))

    def _with_upstream(self, copy: Copy, name: str, now: File | None, side: Side) -> MergedFile:
        """The copy's file with what the packs have changed since it was generated. `now` is today's."""
        if name in copy.deleted:
            is_changed = now and now.digest() != copy.recorded(name)
            return _whole(
                None, now, side, f'you deleted "{name}", and upstream changed it' if is_changed else ""
            )
        mine = read_page(copy, now) if name == SKILL_FILE else copy.files[name]
        if not now or (copy.record and not copy.recorded(name)):
            is_gone = not now and copy.recorded(name)
            clash = f'you changed "{name}", and upstream deleted it' if is_gone else ""
            return _whole(mine, now, side, f'you added "{name}", and the pack has it too' if now else clash)
        if not (last := self.originals.last_generated(copy, name, self.copies, self.standing)):
            cause = "the pack has changed since this was generated, and git does not have the generated text"
            if not copy.record:
                cause = "this is a version of the pack's file, but no manifest says which"
            fix = "so your edit cannot be told from upstream's changes; `settle --mine` keeps the file whole"
            return MergedFile(mine if side == "mine" else now, [(cause, fix)])
        assert copy.record
        last = evolve(last, executable=copy.record.files[name].executable)
        if not (older := self.originals.older(copy, name, last, mine, self.standing)):
            return merge_file(name, last, mine, now, side)
        base = last if side == "mine" else evolve(older, executable=last.executable)
        cause = "this was saved from an older generated version, so keeping it would undo upstream's changes"
        return merge_file(name, base, mine, now, side)._replace(clashes=[(cause, "")])

    def _as_kept(
        self, copy: Copy, name: str, now: File | None, edited: File | None, today: File | None
    ) -> File | None:
        """From the layout and paths of the copy's target, which gives `now`, to the form of stored edits."""
        if not (now and edited and today):
            return edited
        skill = self.standing.current(copy.target)
        assert skill
        now, edited = (as_typed(it, name, today, skill, copy.target) for it in (now, edited))
        if name != SKILL_FILE:
            return merge_file(name, now, edited, today).file
        # A field may clash here only because the target made it up.
        page = lines_in(today)
        changes = merge(lines_in(now), lines_in(edited), page, "page")
        if copy.target != self.target and any(
            it.clash and it.hunk.start >= body_start(page) for it in changes
        ):
            cause = "another agent's copy is edited too, and the skill differs for the two agents here"
            raise fault(
                copy.path(), None, cause, "make the edits in one folder; adopt takes them to the other"
            )
        return File("".join(joined(page, changes)).encode())


def _whole(mine: File | None, now: File | None, side: Side, clash: str) -> MergedFile:
    return MergedFile(mine if side == "mine" else now, [(clash, "")]) if clash else MergedFile(mine)


def read_page(copy: Copy, now: File | None = None) -> File:
    """`now` is today's generated page, whose name a verbatim pack may have set apart from the folder's."""
    check_size(copy.files[SKILL_FILE].size, TEXT_BYTES, copy.path())
    head, body, _, _ = split(decode(copy.files[SKILL_FILE].read(), copy.path()), copy.path())
    name = split(now.read().decode(), copy.path()).head.values.get("name") if now else copy.id
    if head.values.get("name", name) != name and copy.recorded(SKILL_FILE):
        cause = "a skill's name must equal its folder" if name == copy.id else "an edit cannot rename a skill"
        fix = f'put "{name}" back; for a new skill, copy the folder into .skillgen/skills/'
        raise fault(copy.path(), head.values.line("name"), cause, fix)
    return File(f"{head}{body}".encode())


def whole_folder(copies: Sequence[Copy]) -> Tree:
    """For a skill that no pack has, and for the user's own in the place of a pack's."""
    if not (whole := [copy for copy in copies if SKILL_FILE in copy.files]):
        cause = f"no pack has this skill any more, and its {SKILL_FILE} is gone"
        raise fault(f"{copies[0].folder}/{copies[0].id}", None, cause, "move the files that you want to keep")
    first = min(whole, key=lambda copy: SKILL_FILE not in copy.changed)
    files = dict(first.files)
    edited: dict[str, Copy] = {}
    for copy in copies:
        for name in copy.changed:
            if edited.setdefault(name, copy).changed[name] != copy.changed[name]:
                raise edited_differently([edited[name], copy], name)
            files[name] = copy.files[name]
    files[SKILL_FILE] = read_page(first)
    return {name: _out_of_subfolder(file, first) if is_page(name) else file for name, file in files.items()}


def _out_of_subfolder(page: File, copy: Copy) -> File:
    """A path through the subfolder that the skill leaves. Without that, it is spelled anew where it lands."""
    usual = target_named(copy.target.name).folder
    if copy.target.path.startswith(("~", "/")) or not copy.target.path.endswith(f"/{usual}"):
        return page
    old, new = (f"{folder}/{copy.id}/".encode() for folder in (copy.target.path, usual))
    return evolve(page, data=page.read().replace(old, new))


def edited_differently(copies: Sequence[Copy], name: str) -> ConflictError:
    *earlier, last = (slashed(f"{copy.folder}/{copy.id}") for copy in copies)
    cause = f"edited differently here and in {', '.join(earlier)}: {name}"
    return ConflictError(Problem(last, None, cause, "make the copies agree, or delete the one not needed"))
