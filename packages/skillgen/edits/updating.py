"""What must be seen to before the pins move, so that no edit is stranded."""

from collections.abc import Iterator, Sequence

from skillgen.edits.history import versions_in_git
from skillgen.edits.scope import lacking_a_skill, without_orphans
from skillgen.errors import ConflictError, Problem, Report, first_few
from skillgen.manifest import NOTICES
from skillgen.model.output import Output
from skillgen.model.pack import EditConflict
from skillgen.model.skill import SKILL_FILE
from skillgen.resolver.resolve import Loaded, Resolver
from skillgen.run import Run
from skillgen.writer.generated import plan_skills


def without_gone_skills(run: Run, old: Sequence[Output], new: Loaded) -> tuple[Loaded, list[EditConflict]]:
    """An edit whose skill has gone is a conflict.

    As an error it would hold the pins where they are, and at those `adopt` and `settle` find nothing to do.
    """
    # Once the pins have moved, such a skill can be kept only from its generated files.
    gone = {it.id for it in lacking_a_skill(run, new)}
    changes = [it for output in old if gone for it in plan_skills(output).changes]
    if stale := sorted({it.skill_id for it in changes if it.skill_id in gone and not it.conflict}):
        cause = (
            f"upstream removed a skill that you changed, and its files are out of date: {first_few(stale)}"
        )
        fix = f"run `{run.project.command('emit')}` so that you can keep your version, then update again"
        raise ConflictError(Problem(None, None, cause, fix))
    new, orphans = without_orphans(run, new)
    conflicts = []
    for draft in orphans:
        cause = f"{draft.id}: you changed this skill, and upstream removed or renamed it"
        problem = Problem(draft.path, None, cause, "if it has a new id, give this that name")
        conflicts.append(EditConflict(draft.id, new.packs[-1], SKILL_FILE, problem))
    return new, conflicts


def insist_on_adopted(run: Run, old: Sequence[Output], new: Sequence[Output]) -> None:
    """Once the pins have moved, only git can tell what a hand edit was made to."""
    trees = {output.folder: output.tree() for output in new}
    stranded: set[str] = set()
    for plan in map(plan_skills, old):
        files = trees.get(plan.folder, {})
        changing = {
            it.path: it.new.digest()
            for it in plan.changes
            if it.conflict == "edited"
            and it.skill_id != NOTICES
            and it.new
            and it.path in files
            and files[it.path].digest() != it.new.digest()
        }
        for path, versions in versions_in_git(plan.folder, changing).items():
            if not any(it.digest() == changing[path] for it in versions):
                stranded.add(path.partition("/")[0])
    if stranded:
        cause = f"upstream changes skills whose hand edits are not adopted yet: {first_few(sorted(stranded))}"
        fix = f"run `{run.project.command('adopt')}` first, so that they can be merged; then run this again"
        raise ConflictError(Problem(None, None, cause, fix))


def stranded_appends(run: Run, old: Loaded, new: Loaded) -> Iterator[Problem]:
    """Warns where an overlay of the user's appended to a section, and now adds one of that name."""
    resolvers, target = [Resolver(old), Resolver(new)], next(iter(run.folders.values()))._replace(serves=None)
    own = (it for pack in filter(run.project.owns, new.packs) for it in pack.overlays if it.source)
    for draft in (it for it in own if new.selection.has(it.id)):
        skills = (it.merge(it.drafts_of(draft.id), target, Report()) for it in resolvers)
        was, now = (
            {
                (it.name.rpartition(" > ")[2], it.action)
                for it in (skill.credits() if skill else ())
                if it.kind == "section" and it.path == draft.path
            }
            for skill in skills
        )
        for title in sorted(it for it, _ in was if (it, "appended") in was - now and (it, "added") in now):
            cause = f'{draft.id} has no section "{title}" any more, so your text becomes a section of its own'
            yield Problem(draft.path, None, cause, "if upstream renamed it, write the new heading here")
