"""From loaded packs to the contents of a bundle: withholds what is private, renders, and checks the rest."""

from collections.abc import Sequence

from attrs import evolve

from skillgen.commands.bundle.about import about
from skillgen.commands.bundle.checks import check_leaks, refuse_lint_errors
from skillgen.commands.bundle.contents import Contents
from skillgen.commands.bundle.formats import Format
from skillgen.commands.bundle.licences import folder_above, licences_of_skills
from skillgen.commands.bundle.source import local_packs
from skillgen.commands.bundle.withheld import Withheld, is_authored, without_internal
from skillgen.commands.lint.load import LintInput
from skillgen.commands.lint.silence import silenced
from skillgen.commands.stand_ins import with_stand_ins
from skillgen.errors import Report, fault
from skillgen.files.tree import Tree
from skillgen.model.pack import Pack
from skillgen.resolver.resolve import Loaded
from skillgen.run import Built, Run
from skillgen.sources.as_committed import Committed, restored, tracked


def gather(run: Run, loaded: Loaded, ignoring: Report, chosen: Format, scratch: str) -> tuple[Contents, int]:
    """The contents, and the number of skills that users get. Raises if they must not be published.

    `loaded` and `ignoring` are from `load_unignored`.
    """
    report, everything = run.report, loaded
    report.warnings += ignoring.warnings
    if chosen.holds_sources:
        # An archive may leave a variable to its users.
        loaded = with_stand_ins(loaded)
    loaded, built = _rendered(run, loaded)
    pack = loaded.packs[-1]
    if chosen.holds_sources:
        _refuse_split_families(everything, loaded)
    if report.errors:
        # A template may have failed for want of a file that was withheld.
        report.errors += ignoring.warnings
    off = silenced(pack, pack.location.folder, ())
    lint_input = LintInput(pack, [it.skill for it in built])
    refuse_lint_errors(lint_input, loaded.selection, off.union(chosen.waived_rules), report)
    report.raise_errors()
    if not (any(it.skills for it in loaded.packs) if chosen.holds_sources else built):
        report.errors += [it for it in report.warnings if isinstance(it, Withheld)]
        report.error(pack.location.folder, None, "there is no skill to bundle", "add or select one")
        report.raise_errors()
    skills = [] if chosen.holds_sources else built
    licences = {} if chosen.holds_sources else licences_of_skills(pack, skills, report)
    files = {}
    if chosen.own_files:
        # Of a repository, the loader has fetched only what the skills need.
        pack.location.bring([pack.location.folder])
        files = chosen.own_files(pack, report)
    contents = Contents(pack, about(pack, report), skills, licences, files, scratch)
    check_leaks(contents, chosen.holds_sources, off, report)
    report.raise_errors()
    return _as_committed(contents, everything.packs), len(built)


def _rendered(run: Run, loaded: Loaded) -> tuple[Loaded, list[Built]]:
    """Without the internal skills. Only rendering shows a mark that an overlay or a variable sets."""
    loaded = without_internal(loaded, (), run.report)
    while True:
        trial = evolve(run, report=Report())
        built = list(trial.skills(loaded))
        if (fewer := without_internal(loaded, built, run.report)) is loaded:
            run.report.errors += trial.report.errors
            run.report.warnings += trial.report.warnings
            return loaded, built
        loaded = fewer


def _refuse_split_families(everything: Loaded, kept: Loaded) -> None:
    """A source archive holds a family's template and data, from which users would get every member."""
    keys = {draft.key for pack in kept.packs for draft in pack.skills}
    for draft in (draft for pack in local_packs(everything.packs[-1]) for draft in pack.skills):
        if draft.member and draft.key not in keys:
            cause = f'"{draft.id}" is marked metadata.internal, but a source archive holds its whole family'
            raise fault(draft.path, None, cause, "move it to a pack that you do not publish")


def _as_committed(contents: Contents, packs: Sequence[Pack]) -> Contents:
    """Git may have checked files out with CRLF on any system. What was rendered is left as it is."""
    known: dict[str, Committed] = {}
    for pack in filter(is_authored, packs):
        known |= tracked(pack.location.folder)
        if above := folder_above(pack):
            known |= tracked(above, ":(glob)*")

    def mended(files: Tree) -> Tree:
        return {name: restored(file, known) for name, file in files.items()}

    skills = [it._replace(files=mended(it.files)) for it in contents.skills]
    return evolve(contents, skills=skills, licences=mended(contents.licences), files=mended(contents.files))
