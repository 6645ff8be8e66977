"""From the sources that a run names to all that a build depends on. Nothing after this reads a pack."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from attrs import evolve

from skillgen.build import has_fetched
from skillgen.discovery.select import apply_choices
from skillgen.errors import Problem, Remark, Report, fault
from skillgen.files.source import DISK, Source
from skillgen.links.repair import carry_files
from skillgen.loader.drafts import hold_what_builds_read
from skillgen.loader.graph import PackReference, load_alone, load_packs
from skillgen.loader.skills import Needs
from skillgen.model.entry import PackEntry
from skillgen.model.pack import Location, Pack
from skillgen.model.targets import Target
from skillgen.resolver.families import expand_families
from skillgen.resolver.resolve import Loaded
from skillgen.resolver.selection import Named, Selection, select
from skillgen.sources.locate import Session
from skillgen.sources.shapes import built_in_names
from skillgen.sources.traffic import is_ahead, traffic
from skillgen.templating.variables import Setting, settle_variables

_MOST_ROUNDS = 10


class Inputs(NamedTuple):
    """What to load. To try another project, or one source alone, load other inputs."""

    references: Sequence[PackReference]
    targets: Sequence[Target]
    not_input: Sequence[str] = ()
    """The real paths of the folders from which no skill is read."""
    own_pack: Location | None = None
    settings: Sequence[Setting] = ()
    skills: Sequence[Named] = ()
    exclude: Sequence[Named] = ()
    is_of_another_pack: Callable[[str, set[str]], bool] = lambda skill_id, loaded: False
    """Whether a skill that the project changes may come from a pack other than those named."""
    unread: Collection[str] = ()
    """Files that are left out, as if their packs ignored them."""
    disk: Source = DISK
    """What local packs are read from."""


def load(inputs: Inputs, sources: Session, report: Report) -> Loaded:
    """Raises if a pack is missing, since all that follows would be noise. Other faults go to `report`."""
    sources.policies()
    errors_before, warnings_before = len(report.errors), len(report.warnings)
    packs = _at_chosen_pins(inputs, sources, report)
    if len(report.errors) > errors_before:
        report.raise_errors()
    packs = expand_families(packs, inputs.settings, report)
    packs = apply_choices(packs, report)
    packs = carry_files(packs, inputs.not_input, inputs.unread, inputs.targets)
    packs = hold_what_builds_read(packs)
    report.warnings[warnings_before:] = [_standing(it, packs) for it in report.warnings[warnings_before:]]
    values = settle_variables(packs, inputs.settings, report)
    selection = select(packs, inputs.skills, inputs.exclude, report)
    report.warnings += _about_siblings(packs, selection)
    ignored = selection.ignored_overlays | _of_other_packs(packs, inputs)
    loaded = Loaded(packs, values, selection._replace(ignored_overlays=ignored))
    if any(draft.may_be_old for pack in packs for draft in pack.overlays):
        from skillgen.migrate.packs import migrated

        return migrated(loaded, inputs.not_input, inputs.targets, report)
    return loaded


def _at_chosen_pins(inputs: Inputs, sources: Session, report: Report) -> tuple[Pack, ...]:
    """Whose pin a source gets is known only once all packs are read. A wrong guess means another round."""
    for _ in range(_MOST_ROUNDS):
        known, said, wrong = dict(sources.remote), Report(), set[str]()
        packs = _read_packs(inputs, sources, said)
        if sources.pack_pins:
            from skillgen.sources.pack_pins import choose_pins

            chosen, warnings = choose_pins(packs, [it.spec for it in inputs.references], sources)
            said.warnings += warnings
            wrong = sources.repin(chosen)
        if not wrong:
            for key, fetched in sources.remote.items():
                theirs = sources.pack_pins.get(key)
                sources.remote[key] = evolve(fetched, by=theirs.pack if theirs else "")
            report.errors += said.errors
            report.warnings += said.warnings
            return packs
        sources.remote = {key: fetched for key, fetched in known.items() if key not in wrong}
    raise fault(min(wrong), None, "the packs' locks lead to no one pin for it", "list it in skillgen.yaml")


def _read_packs(inputs: Inputs, sources: Session, report: Report) -> tuple[Pack, ...]:
    def locate(spec: str, base: str, parent: Location | None) -> Location:
        found = sources.locate(spec, base, parent)
        return found if found.identity else found._replace(source=inputs.disk)

    needs = Needs(inputs.targets, {it.name for it in inputs.skills}, [it.name for it in inputs.exclude])
    return load_packs(
        inputs.references,
        inputs.own_pack,
        locate,
        inputs.not_input,
        report,
        needs,
        inputs.unread,
        _Rehearsal(inputs, sources, needs).fetch,
    )


def _standing(warning: Problem, packs: Sequence[Pack]) -> Problem:
    """What is amiss in a fetched source, outside its skills, is a remark on all of them."""
    if ids := [it.id for pack in packs if has_fetched(pack, warning.path) for it in pack.skills]:
        return Remark(*warning).about(ids)
    return warning


class _Rehearsal:
    """Loads sources side by side and drops the packs, so that the load that counts finds their files here."""

    def __init__(self, inputs: Inputs, sources: Session, needs: Needs) -> None:
        self.inputs, self.sources, self.needs = inputs, sources, needs
        self.traffic = traffic()
        self.started: set[str] = set()

    def fetch(self, references: Sequence[PackReference], parent: Location | None) -> None:
        if parent and any(it.spec not in built_in_names() for it in references):
            self.sources.guess_pins(parent)
        awaited = [it for it in references if self.sources.expect(it.entry or PackEntry(it.spec))]
        if len(awaited) < 2 and not is_ahead():
            return
        # A fetched pack's neighbour is read from its source too, and may extend others.
        for reference in references if is_ahead() else awaited:
            if (name := repr(reference)) not in self.started:
                self.started.add(name)
                self.traffic.start(partial(self._load, reference, parent))
        if not is_ahead():
            self.traffic.wait()

    def _load(self, reference: PackReference, parent: Location | None) -> None:
        location = self.sources.locate(reference.spec, reference.base, parent)
        # Once there is nothing else to wait for, the load that counts is the quicker way.
        if self.traffic.is_alone or not self.sources.may_lead_to_more(location):
            return
        pack = load_alone(reference, location, self.inputs.not_input, self.needs, self.fetch)
        if not self.traffic.is_alone:
            carry_files((pack,), self.inputs.not_input, self.inputs.unread, self.inputs.targets)


def _about_siblings(packs: Sequence[Pack], selection: Selection) -> Iterator[Problem]:
    given = {it.id for pack in packs for it in pack.skills if it.key not in selection.excluded}
    fetched = {pack.location.folder for pack in packs if pack.location.identity}
    # What a fetched pack leaves out of another is for its author to know.
    for pack in (it for it in packs if any(choice.by not in fetched for choice in it.offer.choices)):
        # What the project's own `exclude` names, `add` would not bring back.
        dropped = (it.id for it in pack.skills if it.key in pack.offer.excluded)
        if missing := {*dropped, *(it.id for it in pack.offer.left_out)} - given:
            from skillgen.discovery.siblings import missing_siblings

            yield from (it for it in missing_siblings(pack, missing) if selection.has(it.skills[0]))


def _of_other_packs(packs: Sequence[Pack], inputs: Inputs) -> set[str]:
    names = {pack.name for pack in packs}
    changed = (it.id for pack in packs if pack.location.kind == "project" for it in pack.overlays)
    return {skill_id for skill_id in changed if inputs.is_of_another_pack(skill_id, names)}
