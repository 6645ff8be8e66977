"""Readies the project's overlays for newer packs. Those of release 0.1.0 need their base text found."""

import os
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from skillgen.commands.adopt.history import versions_in_git
from skillgen.commands.adopt.scope import lacking_a_skill, without_orphans
from skillgen.commands.adopt.verify import Verifier, workspace
from skillgen.errors import ConflictError, Problem, Report, first_few
from skillgen.files.tree import File, Tree
from skillgen.markdown.outline import part_digest
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import Lines, diff
from skillgen.merge.matching import has_words
from skillgen.model.output import Output
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.overlays.base import FOLDER, PAGE, file_base, has_base, lines_in, page_base
from skillgen.overlays.changes import FILE
from skillgen.overlays.on_base import apply_on_base
from skillgen.overlays.page import page_of, with_page
from skillgen.overlays.unsettled import StaleReplacement, Unsettled
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.writer.generated import plan_skills
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import look_at, plan_edits


def with_found_bases(run: Run, loaded: Loaded, ids: list[str]) -> Loaded:
    """For `adopt`, which saves them with the rest."""
    chosen = (it for it in _overlaid(run, loaded) if it.id in ids or not ids)
    return _with_bases(loaded, {it.id: _found(it, it, run) for it in chosen})


def upgrade_overlays(run: Run, old: Loaded, outputs: Sequence[Output], new: Loaded) -> tuple[Loaded, Plan]:
    """For `update`, where the old pins have the text. The plan saves it. `outputs` are those of `old`.

    An overlay whose skill has gone is a conflict. As an error it would hold the pins where they are, and at
    those `adopt` and `settle` find nothing to do.
    """
    _insist_on_last_copies(run, outputs, new)
    new, orphans = without_orphans(run, new)
    for draft in orphans:
        cause = f"{draft.id}: you changed this skill, and upstream removed or renamed it"
        fix = "if it has a new id, rename the overlay, and its folders in overlays/ and overlays/.base/"
        conflict = Unsettled(draft.path, None, cause, fix)
        run.report.warnings.append(conflict.about(draft.id, new.packs[-1], SKILL_FILE))
    space = workspace(new, run.project)
    bases = {it.id: _found(it, Verifier(space, it.id, it.target), run) for it in _overlaid(run, old)}
    files = {
        f"{FOLDER}/{skill_id}/{name}": it for skill_id, base in bases.items() for name, it in base.items()
    }
    folder = run.project.own_pack.folder
    return _with_bases(new, bases), plan_edits(folder, files, look_at(folder, files))


def _insist_on_last_copies(run: Run, outputs: Sequence[Output], new: Loaded) -> None:
    """Once the pins have moved, an edited skill that has gone can be kept only from its generated files."""
    if not (gone := {it.id for it in lacking_a_skill(new)}):
        return
    changes = (it for output in outputs for it in plan_skills(output).changes)
    if stale := sorted({it.skill_id for it in changes if it.skill_id in gone and not it.conflict}):
        cause = (
            f"upstream removed a skill that you changed, and its files are out of date: {first_few(stale)}"
        )
        fix = f"run `{run.project.command('emit')}` so that you can keep your version, then update again"
        raise ConflictError(Problem(None, None, cause, fix))


def _overlaid(run: Run, loaded: Loaded) -> list[Verifier]:
    space, target = workspace(loaded, run.project), next(iter(run.folders.values()))
    drafts = (
        it for it in space.project.overlays if it.source and not it.errors and not has_base(it, SKILL_FILE)
    )
    return [Verifier(space, draft.id, target) for draft in drafts]


def _found(verifier: Verifier, after: Verifier, run: Run) -> Tree:
    """`after` has the packs that the overlay is about to meet.

    An overlay with no fingerprints may be hand-written. It gets a base only if a heading that it appends to
    is gone, and so would come back as a new section.
    """
    draft, below = verifier.overlay, verifier.upstream
    marks = draft.head.values.get("based-on", {}) if draft else None
    if not (draft and below and after.upstream and isinstance(marks, dict)):
        return {}
    now = _sections(after.upstream, draft, verifier)
    if not (marks or now is None or "added" in now):
        return {}
    base: Tree = {}
    for name in (it for it in draft.resources if FILE + it in marks and not has_base(draft, it)):
        versions = _versions(name, below.resources.get(name), verifier, run)
        if old := next((it for it in versions if part_digest(it) == marks[FILE + name]), None):
            base |= file_base(name, old, draft.resources[name])
    today = page_of(below)
    for file in _versions(SKILL_FILE, File("".join(today).encode()), verifier, run):
        page = [*today[: body_start(today)], *(lines := lines_in(file))[body_start(lines) :]]
        then = _sections(with_page(below, page, draft.path), draft, verifier, today)
        if then is not None and (marks or then.count("appended") > (now or []).count("appended")):
            return base | {PAGE: page_base(page, verifier.renderer(verifier.home).body(draft, Report()))}
    return base


def _sections(skill: SkillTemplate, draft: Draft, verifier: Verifier, today: Lines = ()) -> list[str] | None:
    """What the overlay does to each section, or None if it does not fit the skill.

    An old version that has the overlay's own lines, where `today` has not, was generated with the overlay.
    It is no base, and so does not fit.
    """
    report = Report()
    with report.collecting():
        edited, credits = apply_on_base(skill, (), verifier.renderer(verifier.home), draft, report)
        page = page_of(skill)
        added = {line for hunk in diff(page, page_of(edited)) for line in hunk.new if has_words(line)}
        is_changed = any(
            isinstance(it, StaleReplacement) and not it.part.startswith(FILE) for it in report.warnings
        )
        if not is_changed and added.isdisjoint({*page} - {*(today or page)}):
            return [it.action for it in credits if it.kind == "section"]
    return None


def _versions(name: str, today: File | None, verifier: Verifier, run: Run) -> Iterator[File]:
    """Today's, then those that git has of the generated file, and of a local pack's ready-made source."""
    if today:
        yield today
    folders = [os.path.join(folder, verifier.id) for folder in run.folders]
    folders += (
        os.path.dirname(draft.path) for _, draft in verifier.drafts.definitions if not draft.templated
    )
    for folder in folders:
        yield from versions_in_git(folder, [name])[name]


def _with_bases(loaded: Loaded, bases: Mapping[str, Tree]) -> Loaded:
    if not any(bases.values()):
        return loaded
    old = loaded.packs[-1]
    new = evolve(old, overlays=tuple(evolve(it, base=it.base | bases.get(it.id, {})) for it in old.overlays))
    values = {evolve(key, pack=new) if key.pack is old else key: it for key, it in loaded.values.items()}
    return evolve(loaded, packs=(*loaded.packs[:-1], new), values=values)
