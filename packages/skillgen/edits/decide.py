"""Works out which files of the user's packs hold each skill's edits. Writes nothing."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from attrs import Factory, evolve, frozen

from skillgen.deliver import to_settle
from skillgen.edits.copies import Copy, edited_skills, find_copies, refuse_emptied
from skillgen.edits.merge import MergedFile, is_text, lines_in, merge_edits, merge_file, with_lines
from skillgen.edits.originals import Originals
from skillgen.edits.own_skill import SourceError, with_edit
from skillgen.edits.scope import check_not_left_out
from skillgen.edits.standing import Homes, Standing, files_for, files_of
from skillgen.edits.store import Update, plan_update
from skillgen.edits.wanted import HandEdits, UndecidedError, whole_folder
from skillgen.errors import ConflictError, Problem, SkillgenError, fault, suggest
from skillgen.files.tree import File, Tree, same_file
from skillgen.loader.drafts import NO_FRONTMATTER, unportable_files
from skillgen.markdown.frontmatter import changed_head
from skillgen.merge.placed import Side, joined, with_markers
from skillgen.merge.three_way import kind_of, merge
from skillgen.model.output import Output
from skillgen.model.pack import EDITS, Draft, EditedFile
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.page import with_page
from skillgen.run import Run
from skillgen.trust.powers import find_powers, powers_of
from skillgen.writer.plan import Plan

Keep = Literal["mine", "upstream", "markers"]


@frozen
class Decided:
    how: Literal["edit", "source", "override"]
    copies: Sequence[Copy]
    update: Update
    before: Tree = Factory(dict)
    """The skill's files until now, in the form that edits are kept in."""
    marked: Tree = Factory(dict)
    """The generated files that get conflict markers, by their full paths."""


@frozen
class Adopter:
    run: Run
    homes: Homes
    orphans: Collection[str]
    """The generated skills that have edits or an overlay, and that no pack defines any more."""
    keep: Keep | None
    may_add_powers: bool

    def decide(
        self, outputs: Sequence[Output], plans: Sequence[Plan], ids: Collection[str]
    ) -> dict[str, Decided]:
        """For the skills `ids`, or for all that need it. Raises with the problems of every skill."""
        report, targets = self.run.report, list(self.run.folders.values())
        known = {skill_id: None for plan in plans for skill_id in (*plan.after, *plan.before)}
        for skill_id in (it for it in ids if it not in known):
            report.error(None, None, f'unknown skill "{skill_id}"', suggest(skill_id, known, "Skills"))
        built = {skill_id for output in outputs for skill_id in output.skills}
        stored = self.homes.edited_ids() & built & set(ids or built)
        outdated = {it for it in stored if self._is_outdated(Standing(self.homes, it), targets)}
        chosen = set(ids) or edited_skills(plans) | outdated | set(self.orphans)
        found = find_copies(outputs, plans, chosen, self.homes.project.location.folder, report)
        report.raise_errors()
        if downgrades := [problem for plan in plans for problem in plan.downgrades]:
            raise ConflictError(*(it._replace(fix="update the pack first") for it in downgrades))
        originals = Originals([copy for copies in found.values() for copy in copies])
        decided: dict[str, Decided] = {}
        failures: dict[str, SkillgenError] = {}
        for skill_id, copies in found.items():
            if not (skill_id in outdated or skill_id in self.orphans or any(it.is_edited for it in copies)):
                continue
            standing = Standing(self.homes, skill_id)
            if self.keep and not ids and not self._needs_settling(standing, copies, originals):
                continue
            try:
                decided[skill_id] = self._decided(standing, copies, originals)
            except SkillgenError as error:
                failures[skill_id] = error
        if failures:
            problems = [problem for failure in failures.values() for problem in failure.problems]
            if undecided := [key for key, it in failures.items() if isinstance(it, UndecidedError)]:
                problems.append(to_settle(undecided, self.run, "nothing was adopted"))
            raise type(max(failures.values(), key=lambda failure: failure.exit_code))(*problems)
        return decided

    def _is_outdated(self, standing: Standing, targets: Sequence[Target]) -> bool:
        """Whether its stored edits are to be written again, even if no generated file was edited."""
        merged = [it for target in targets for it in standing.merged(target).values()]
        if any(it.clashes for it in merged):
            return self.keep is not None
        return any(it.is_absorbed for it in merged) or any(same_file(*it) for it in standing.edits.values())

    def _needs_settling(self, standing: Standing, copies: list[Copy], originals: Originals) -> bool:
        """Whether upstream removed the skill, or `adopt` would stop and ask for a side."""
        if standing.id in self.orphans:
            return True
        try:
            evolve(self, keep=None)._decided(standing, copies, originals)
        except SkillgenError as error:
            return isinstance(error, UndecidedError)
        return False

    def _decided(self, standing: Standing, copies: list[Copy], originals: Originals) -> Decided:
        if standing.id in self.orphans and self.keep == "upstream":
            dropped = dict.fromkeys(_own_files(standing))
            return Decided("edit", copies, plan_update(dropped, standing, copies, is_lossy=True))
        if copies:
            check_not_left_out(copies[0], self.run)
        for copy in copies:
            refuse_emptied(copy)
        targets = dict.fromkeys([*(it.target for it in copies if it.is_edited), *self.run.folders.values()])
        reached = [it for it in targets if standing.upstream(it)]
        if not reached or any(_is_another_skill(it, standing.upstream(reached[0])) for it in copies):
            if not reached:
                _check_stays_in_place(copies, self.run)
            files = _as_own_skill(standing, copies, standing.current(reached[0]) if reached else None)
            return Decided("override", copies, plan_update(files, standing, copies, is_lossy=True))
        clashes = {it: standing.conflicts(it) for it in reached}
        target = next((it for it in reached if clashes[it]), reached[0])
        if clashes[target] and not self.keep:
            raise UndecidedError(*clashes[target])
        edits = HandEdits(standing, copies, originals, target)
        side: Side | None = "mine" if self.keep == "markers" else self.keep
        wanted, marked = edits.wanted(side, is_final=self.keep == "mine"), {}
        _check_names(wanted, copies)
        if self.keep in ("upstream", "markers"):
            mine, theirs = (_skill_with(standing, edits.wanted(it), target) for it in ("mine", "upstream"))
            if not self.may_add_powers:
                _check_no_new_powers(mine, theirs)
            folders = [folder for folder, it in self.run.folders.items() if it == target]
            if self.keep == "markers" and folders:
                marked = _marked_files(mine, theirs, folders[0], target)
        source = standing.definition
        if source and not (standing.edits or source.builds or source.is_rewritten):
            try:
                files = _source_files(source, with_edit(standing, wanted, target))
                return Decided("source", copies, plan_update(files, standing, copies), marked=marked)
            except SourceError:
                # The edited lines may be an overlay's, and adopt never rewrites one.
                if not any(draft.source or draft.resources for _, draft in standing.drafts.overlays):
                    raise
        new = _as_edits(standing, wanted, target)
        _check_for_targets(standing, new, reached, next((it.path() for it in copies if it.is_edited), None))
        folder = os.path.join(standing.home.location.folder, EDITS, standing.id)
        files = dict.fromkeys(_stored(standing.edits, folder)) | _stored(new, folder)
        update = plan_update(files, standing, copies, is_lossy=bool(clashes[target]))
        return Decided("edit", copies, update, standing.files(target), marked)


def _as_edits(standing: Standing, wanted: Tree, target: Target) -> dict[str, EditedFile]:
    skill, merged, edits = standing.upstream(target), standing.merged(target), {}
    assert skill
    upstream = files_of(skill)
    for name in sorted(upstream | wanted):
        today, mine = upstream.get(name), wanted.get(name)
        if name == SKILL_FILE and today and mine:
            # A field that only a target's layout has spelled anew is no edit.
            page = lines_in(today)
            mine = with_lines(today, joined(page, merge(page, lines_in(mine), page, "page")))
        if not same_file(today, mine):
            kept = name in merged and _on_old_base(name, standing.edits[name], merged[name], today, mine)
            edits[name] = kept or EditedFile(today, mine)
    return edits


def _on_old_base(
    name: str, stored: EditedFile, now: MergedFile, today: File | None, wanted: File | None
) -> EditedFile | None:
    """The stored edit with the new changes, if it then gives `wanted` from `today`.

    With the base kept, two branches differ only in the users' own lines. That matters where a git host merges
    the file itself: if one branch had upstream's moves too, it could put a line under the wrong heading.
    """
    # An edited script gets today's base, since one that runs just as it is stored needs no consent.
    if kind_of(name) == "text" and not same_file(now.file, wanted):
        return None
    carried = merge_file(name, now.file, wanted, stored.mine)
    again = merge_file(name, stored.base, carried.file, today)
    is_clean = not any(it.clashes or it.is_absorbed for it in (now, carried, again))
    return EditedFile(stored.base, carried.file) if is_clean and same_file(again.file, wanted) else None


def _stored(edits: Mapping[str, EditedFile], folder: str) -> dict[str, File | None]:
    files = (it for name, edit in edits.items() for it in edit.stored(name).items())
    return {os.path.join(folder, path): file for path, file in files}


def _check_names(files: Tree, copies: Sequence[Copy]) -> None:
    """Once it is stored, a name that the loader refuses would stop every command."""
    names = {name: file for name, file in files.items() if name != SKILL_FILE}
    for copy in copies:
        # Of two names that clash, the later is blamed, so the user's new files come last.
        in_order = {name: names[name] for name in sorted(names, key=copy.new.__contains__)}
        new_paths = {os.path.join(copy.path(""), name) for name in copy.new}
        if problems := [it for it in unportable_files(in_order, copy.path("")) if it.path in new_paths]:
            raise SkillgenError(*problems)


def _check_for_targets(
    standing: Standing, edits: Mapping[str, EditedFile], targets: Sequence[Target], place: str | None
) -> None:
    """Raises if a target refuses the skill, or if the edit would undo what a template says to its agent."""
    for target in targets:
        upstream = standing.upstream(target)
        assert upstream
        try:
            skill, merged = merge_edits(upstream, edits)
            files_for(skill, target)
        except SkillgenError as error:
            problems = (
                Problem(place, None, f"cannot be adopted: {it.cause}", it.fix) for it in error.problems
            )
            raise SkillgenError(*problems) from None
        if any(it.clashes for it in merged.values()):
            cause = f"the edit is in a part that reads differently for {target.name}, and would replace that"
            fix = f"write it in .skillgen/overlays/{standing.id}.md.jinja, where it can test `target`"
            raise fault(place, None, cause, fix)


def _source_files(old: Draft, new: Draft) -> dict[str, File | None]:
    folder = os.path.dirname(old.path)
    names = [it for it in old.resources | new.resources if old.resources.get(it) is not new.resources.get(it)]
    files = {os.path.join(folder, name): new.resources.get(name) for name in names}
    return files | ({old.path: File(new.source)} if new.source != old.source else {})


def _is_another_skill(copy: Copy, skill: SkillTemplate | None) -> bool:
    """Whether a SKILL.md that no manifest lists is the user's own, and no version of the pack's."""
    if SKILL_FILE not in copy.changed or copy.recorded(SKILL_FILE):
        return False
    if not skill or skill.source == "project":
        return True
    lines = {line.strip() for line in skill.content.encode().splitlines()} - {b""}
    shared = lines & {line.strip() for line in copy.files[SKILL_FILE].read().splitlines()}
    return 2 * len(shared) <= len(lines)


def _own_files(standing: Standing) -> list[str]:
    """The paths of all that its keeper has for the skill."""
    drafts = (*standing.drafts.definitions, *standing.drafts.overlays)
    own = [draft for pack, draft in drafts if pack is standing.keeper and not draft.member]
    files = [file for it in own for file in (*it.resources.values(), *it.edit_files.values())]
    return [it.path for it in own if it.source] + [it.stored_at for it in files if it.stored_at]


def _check_stays_in_place(copies: Sequence[Copy], run: Run) -> None:
    """The project's own skills go to its usual folders. Only an entry sends a skill elsewhere."""
    for copy in copies:
        if copy.folder in run.folders and not run.folders[copy.folder].is_usual:
            settle, add = map(run.project.command, ("settle", "add"))
            fix = f"copy it out of the agents' folders, run `{settle} --upstream {copy.id}`, "
            fix += f"and then `{add}` the copy with --folder or --only-for"
            cause = "as a skill of your own, it would leave this folder"
            raise fault(f"{copy.folder}/{copy.id}", None, cause, fix)


def _as_own_skill(
    standing: Standing, copies: Sequence[Copy], skill: SkillTemplate | None
) -> dict[str, File | None]:
    """An overlay keeps the triggers, roles and `required` flag, which a finished SKILL.md does not show."""
    folder, files = standing.keeper.location.folder, dict[str, File | None].fromkeys(_own_files(standing))
    whole = whole_folder(copies)
    _check_names(whole, copies)
    for name, file in whole.items():
        files[os.path.join(folder, "skills", standing.id, name)] = file
    triggers, roles = next(((it.record.triggers, it.record.roles) for it in copies if it.record), ((), ()))
    if skill:
        triggers, roles = skill.auto_load_triggers, skill.preloaded_by
    unseen = {"auto-load-triggers": triggers, "preloaded-by": roles, "required": skill and skill.required}
    if entries := {key: value for key, value in unseen.items() if value}:
        overlay = os.path.join(folder, "overlays", f"{standing.id}.md")
        files[overlay] = File(changed_head(NO_FRONTMATTER, entries).encode())
    return files


def _skill_with(standing: Standing, files: Tree, target: Target) -> SkillTemplate:
    skill, resources = standing.upstream(target), dict(files)
    assert skill
    return evolve(with_page(skill, lines_in(resources.pop(SKILL_FILE)), skill.id), resources=resources)


def _check_no_new_powers(mine: SkillTemplate, theirs: SkillTemplate) -> None:
    """Consent never saw the lines of upstream's that the user's replaced, so their powers need it now."""
    files = (it for it in find_powers(theirs) if it.file)
    scripts = {f"script {it.path}" for it in files if not same_file(it.file, mine.resources.get(it.path))}
    if new := {*powers_of(theirs)} - {*powers_of(mine)} | scripts:
        cause = f"upstream's side of {mine.id} adds or changes powers: {', '.join(sorted(new))}"
        raise fault(None, None, cause, "read it with `skillgen check`, and accept it with --yes")


def _marked_files(mine: SkillTemplate, theirs: SkillTemplate, folder: str, target: Target) -> Tree:
    """The generated files with both sides of each conflict, by their full paths."""
    ours, others, marked = files_for(mine, target), files_for(theirs, target), {}
    for name in (it for it in ours | others if not same_file(ours.get(it), others.get(it))):
        one, other, path = ours.get(name), others.get(name), f"{folder}/{mine.id}/{name}"
        if not (one and is_text(one) and (not other or is_text(other))):
            raise fault(
                path, None, "this conflict is over a whole file", "settle it with --mine or --upstream"
            )
        marked[path] = with_lines(one, with_markers(lines_in(one), lines_in(other or File(b""))))
    return marked
