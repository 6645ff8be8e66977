"""`add`: lists packs in `skillgen.yaml`, pins them, and writes the skills."""

from collections.abc import Iterable, Mapping

from attrs import evolve

from skillgen.deliver import conflicts_in, to_settle, warn_if_over_budget
from skillgen.edits.updating import insist_on_adopted
from skillgen.entries.adding import (
    Sending,
    faults_as_typed,
    fit_entries,
    list_agents,
    list_source,
    news,
    save_exclusions,
    saved_source,
    trust,
)
from skillgen.entries.changes import (
    ConfigText,
    PackChanges,
    changes_made,
    configured,
    emit_saved,
    listed_entries,
    look_at_entries,
    save_changes,
    with_config,
)
from skillgen.entries.updating import saved_outputs
from skillgen.errors import Report, fault
from skillgen.model.entry import PackEntry
from skillgen.model.output import Ask
from skillgen.model.pack import CONFIG_FILE
from skillgen.project.edit_config import with_values
from skillgen.project.formatters import plan_ignores
from skillgen.request import StrPath, as_list, make_request, typed_path
from skillgen.review import review_of
from skillgen.run import open_run
from skillgen.trust.consent import obtain_consent
from skillgen.writer.apply import carry_out


def add(
    sources: StrPath | Iterable[StrPath],
    *,
    skills: str | Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    name: str | None = None,
    exclude: str | Iterable[str] = (),
    vars: Mapping[str, str] | None = None,
    targets: str | Iterable[str] = (),
    folder: StrPath | None = None,
    only_for: str | Iterable[str] = (),
    trusted: bool = False,
    emit: bool = True,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Lists packs in `skillgen.yaml` if the project still resolves with them, pins them, and emits.

    `skills` are picks, which extend those of a listed source. `rename` maps a skill to its new id, and `name`
    is the new id of the one skill that is picked. Of a source that is taken whole, what would stop `emit` is
    renamed or excluded. Another ref of a listed source takes its place. `exclude`, `vars` and `targets` are
    saved too. `folder` and `only_for` become the entry's own `folder` and `targets`, and `trusted` goes there
    too. Without `emit`, no skill is written.
    """
    specs, picks = as_list(sources), as_list(skills)
    if len(specs) > 1 and (picks or rename or name):
        raise fault(None, None, "--skill and --as go with one source", "add each source by itself")
    request, agents = make_request({"project": project, "global_": global_}), as_list(targets)
    sending = Sending(None if folder is None else typed_path(folder), as_list(only_for))
    with open_run(request, "configure") as run:
        seen = look_at_entries(run.project)
        old = configured(run.project) if run.project.is_pack else run.project
        edit = ConfigText(old)
        if old.is_pack and (agents or trusted or sending.is_given):
            cause = "this is a pack's repository, and a pack cannot choose agents, folders or whom to trust"
            raise fault(None, None, cause, f"leave the flag out: each project says so in its {CONFIG_FILE}")
        places: list[int] = []
        widens = not (exclude or vars or targets or trusted or sending.is_given)
        for spec in specs:
            source, picked = saved_source(spec, run, may_be_a_skill=bool(places))
            wanted = PackEntry(source, [*picked, *picks] or None, rename=dict(rename or {}))
            places.append(list_source(edit, run, wanted, name, widens, sending))
        if agents:
            list_agents(edit, run, agents)
            run.use(with_config(run.project, edit.text))
        if trusted:
            trust(edit, places)
        save_exclusions(edit, old, places, list(dict.fromkeys(as_list(exclude))))
        edit.text = with_values(edit.text, "vars", vars or {}, edit.path)
        with faults_as_typed(run, edit):
            outputs, values, notes = fit_entries(run, edit, list(dict.fromkeys(places)))
        run.report.raise_errors()
        warn_if_over_budget(outputs, run.report)
        if conflicts := conflicts_in(outputs):
            # They have nothing to do with `add`, so one line reminds of them all.
            run.report.warnings.append(to_settle({it.skill_id for it in conflicts}, run))
        found = review_of(run, outputs)
        if any(it.old for it in found.moved):
            with saved_outputs(run) as before:
                insist_on_adopted(run, before, outputs)
        obtain_consent(found.new, yes, ask)
        # A formatter that has no ignore file is named only when the project gains a folder.
        advice = run.report if targets or sending.is_given or not old.config else Report()
        ignores = plan_ignores(run.project, [it.path for it in run.folders.values()], advice)
        save_changes(old, run, edit.text, found, seen)
        carry_out([ignores])
        emitted = emit_saved(run, outputs, values) if emit else None
        if agents:
            # To an agent that joins a folder every skill is new, though no file changes.
            run.report.changed = None
    changes = changes_made(old, run, found, [*news(listed_entries(old), edit.entries), *notes], emitted)
    return evolve(changes, ignore_files=tuple(change.path for change in ignores.changes))
