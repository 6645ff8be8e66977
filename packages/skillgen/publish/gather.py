"""From loaded packs to the contents of a bundle: withholds what is private, renders, and checks the rest."""

import json
import os
from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgen.build import Built, Unsettled, build, reported
from skillgen.errors import Report, fault
from skillgen.files.git import ignored_by_git
from skillgen.files.tree import File, Tree
from skillgen.linting.findings import findings, gating_hits
from skillgen.linting.load import LintInput, with_stand_ins
from skillgen.linting.pack_rules import logins
from skillgen.linting.rules import is_silenced, silenced
from skillgen.model.pack import Pack
from skillgen.publish.contents import Contents, about, folder_above, licences_of_skills
from skillgen.publish.formats import Format
from skillgen.publish.leaks import Published, leaks_in, refuse_unfit
from skillgen.publish.pack_archive import local_packs
from skillgen.publish.plugin_parts import outputs_of
from skillgen.publish.third_party import carried_lock
from skillgen.publish.withheld import Withheld, is_authored, without_internal
from skillgen.resolver.resolve import Loaded
from skillgen.resolver.selection import Selection
from skillgen.run import Run
from skillgen.sources.as_committed import Committed, restored, tracked


def gather(
    run: Run, loaded: Loaded, ignoring: Report, chosen: Format, scratch: str
) -> tuple[Contents, list[Built]]:
    """The contents, and the skills that users get. Raises if they must not be published.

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
    if any(isinstance(it, Unsettled) for it in report.errors):
        refuse_unfit(report.errors)
    if report.errors:
        # A template may have failed for want of a file that was withheld.
        report.errors += ignoring.warnings
    off = silenced(pack, pack.location.folder, ())
    lint_input = LintInput(pack, [it.skill for it in built])
    _refuse_lint_errors(lint_input, loaded.selection, off.union(chosen.waived_rules), report)
    report.raise_errors()
    if not (any(it.skills for it in loaded.packs) if chosen.holds_sources else built):
        report.errors += [it for it in report.warnings if isinstance(it, Withheld)]
        report.error(pack.location.folder, None, "there is no skill to bundle", "add or select one")
        report.raise_errors()
    skills = [] if chosen.holds_sources else built
    licences = {} if chosen.holds_sources else licences_of_skills(pack, skills, report)
    files = {}
    if chosen.own_files:
        pack.location.source.read_ahead([pack.location.folder])
        files = chosen.own_files(pack, report)
    if chosen.holds_sources:
        files |= carried_lock(pack, run)
    outputs = outputs_of(pack, report) if chosen.name in ("plugin", "evals") else {}
    details, folder = about(pack, report), str(run.request.out)
    contents = Contents(
        pack, details, skills, licences, files, scratch, folder, outputs, loaded.values, chosen.target
    )
    _check_leaks(contents, chosen.holds_sources, off, report)
    report.raise_errors()
    return _as_committed(contents, everything.packs), built


def _rendered(run: Run, loaded: Loaded) -> tuple[Loaded, list[Built]]:
    """Without the internal skills. Only rendering shows a mark that an overlay or a variable sets."""
    loaded = without_internal(loaded, (), run.report)
    while True:
        built = list(reported(build(loaded, run.folders), trial := Report(), must_be_settled=True))
        if (fewer := without_internal(loaded, built, run.report)) is loaded:
            run.report.errors += trial.errors
            run.report.warnings += trial.warnings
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
    licences, files, outputs = map(mended, (contents.licences, contents.files, contents.outputs))
    return evolve(contents, skills=skills, licences=licences, files=files, outputs=outputs)


def _refuse_lint_errors(
    lint_input: LintInput, selection: Selection, off: frozenset[str], report: Report
) -> None:
    """Lints the pack as it is already loaded. `report` has the faults of rendering, which are shown too."""
    pack = lint_input.pack
    found = findings(gating_hits(lint_input), is_pack=True)
    errors = [it for it in found if it.severity == "error" and not is_silenced(it, off)]
    if selection.only or selection.excluded:
        drafts = (*pack.skills, *pack.overlays)
        kept = {it.id for it in drafts if selection.has(it.id) and it.key not in selection.excluded}
        # Lint does not say which skill is invalid; rendering has found the selected ones that are.
        errors = [it for it in errors if it.rule != "invalid" and (not it.skill or it.skill in kept)]
    if is_authored(pack):
        # Lint reads the README and the licence by itself, even those that are withheld.
        ignored = ignored_by_git(it.path for it in errors)
        errors = [it for it in errors if it.path not in ignored]
    if errors:
        places = {(os.path.normpath(it.path), it.line) for it in errors}
        others = [it for it in report.errors if (os.path.normpath(it.path or ""), it.line) not in places]
        refuse_unfit([*(it.problem for it in errors), *others])


def _check_leaks(contents: Contents, as_sources: bool, off: frozenset[str], report: Report) -> None:
    """In all that would be published, extended packs and variables included."""
    packs = local_packs(contents.pack) if as_sources else []
    found = [hit.as_problem(path) for pack in packs for path, _, hit in logins(pack)]
    refuse_unfit(found + leaks_in(_published(contents, as_sources), off, report))


def _published(contents: Contents, as_sources: bool) -> Iterator[Published]:
    pack = contents.pack
    owners = {
        path: draft.id
        for member in (*pack.ancestors, pack)
        for draft in (*member.skills, *member.overlays)
        for path in (draft.path, *(file.stored_at for file in draft.resources.values()))
    }
    pack_file = pack.file_path
    for name, file in (*(contents.licences | contents.files).items(), *contents.outputs.items()):
        yield Published(pack_file, name, file, owners.get(file.stored_at))
    if not as_sources:
        yield Published(pack_file, "", File(json.dumps(contents.about.given(), ensure_ascii=False).encode()))
    for built in contents.skills:
        skill = built.skill
        yield from (Published(skill.path, name, file, skill.id) for name, file in built.files.items())
        # A manifest or a catalogue shows these, though no file of the skill holds them.
        listed = "\n".join([*skill.auto_load_triggers, *skill.preloaded_by])
        yield Published(skill.path, "", File(listed.encode()), skill.id)
