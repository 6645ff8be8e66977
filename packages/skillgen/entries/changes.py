"""A project's entries and its lock, as `add`, `remove` and `update` change them.

The entries are `packs` in `skillgen.yaml`; or, in a pack's repository, `extends` in `pack.yaml`.
"""

from collections.abc import Sequence
from contextlib import ExitStack

from attrs import evolve, frozen

from skillgen.deliver import Result, deliver, plan_delivery, plan_vendored, refuse_to_lose_work
from skillgen.errors import Problem, SkillgenError, fault, slashed
from skillgen.files.read import read_bytes, read_text
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.markdown.conflict_markers import refuse_conflict
from skillgen.model.entry import PackEntry, as_entry
from skillgen.model.output import Grant, Output
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, Pack
from skillgen.model.pack_file import PackFile
from skillgen.project.config import Project
from skillgen.project.config_file import ConfigFile
from skillgen.project.edit_config import with_entry_added, with_entry_changed, without_items
from skillgen.project.listed_packs import shown
from skillgen.resolver.resolve import Loaded
from skillgen.resolver.selection import DraftFinder
from skillgen.review import about_merge, plan_lock
from skillgen.run import Run
from skillgen.templating.variables import Values
from skillgen.trust.consent import Changed, Moved, Review
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import Seen, look_at, plan_edits
from skillgen.yaml.reader import read_yaml
from skillgen.yaml.schema import read_settings, structure, structure_file

_BOM = "\ufeff"


@frozen
class PackChanges:
    added: tuple[str, ...]
    removed: tuple[str, ...]
    """Like `added`, sources of `skillgen.yaml`, without credentials."""
    settings: tuple[str, ...]
    """The keys of `skillgen.yaml` that changed beside `packs`."""
    pins: tuple[Moved, ...]
    accepted: tuple[Grant, ...]
    changed_scripts: tuple[Changed, ...]
    warnings: tuple[Problem, ...]
    entries: tuple[PackEntry, ...] = ()
    """Those of `packs` whose picks, exclusions or renames changed, as they are now."""
    notes: tuple[str, ...] = ()
    """What was taken, renamed, excluded or left out, and why."""
    ignore_files: tuple[str, ...] = ()
    """The files that now keep a formatter off the generated folders."""
    emitted: Result | None = None
    """What was written to the agents' folders. None if they were left alone."""
    listing: tuple[str, str] = ("packs", CONFIG_FILE)
    """The key and the file that have the entries."""


class ConfigText:
    """The text of the file with the entries as it is being changed, and those entries."""

    def __init__(self, project: Project) -> None:
        self.path, self.key = project.listing.path, project.listing.key
        self.saved = self.text = config_text(project)
        self.entries = listed_entries(project)

    def append(self, entry: PackEntry) -> int:
        """Returns its place."""
        self.text = with_entry_added(self.text, len(self.entries), entry, self.path, self.key)
        self.entries.append(entry)
        return len(self.entries) - 1

    def replace(self, place: int, entry: PackEntry) -> None:
        self.text = with_entry_changed(self.text, place, self.entries[place], entry, self.path, self.key)
        self.entries[place] = entry

    def remove(self, place: int) -> None:
        self.text = without_items(self.text, self.key, [place], self.path)
        del self.entries[place]


def listed_entries(project: Project) -> list[PackEntry]:
    file: ConfigFile | PackFile | None = project.config
    if project.is_pack:
        text, path = config_text(project), project.listing.path
        refuse_conflict(text, path)
        file = structure_file(read_settings(text, path), PackFile, text, path)
    return [as_entry(entry) for entry in file.entries] if file else []


def listed_sources(project: Project) -> list[str]:
    return [entry.source for entry in listed_entries(project)]


def look_at_entries(project: Project) -> Seen:
    """Call it before they are read, and give the result to `save_changes`."""
    return look_at(project.root, [project.listing.name, LOCK_FILE])


def pack_of(entry: PackEntry, loaded: Loaded, project: Project) -> Pack | None:
    """The pack that an entry of the project names."""
    own = {None, *(it.location.folder for it in loaded.packs if project.is_pack and project.owns(it))}
    choices = ((pack, choice) for pack in loaded.packs for choice in pack.offer.choices)
    named = (pack for pack, choice in choices if choice.by in own and choice.entry == entry)
    return next(named, None)


def unmatched_exclusions(project: Project, packs: Sequence[Pack]) -> dict[int, str]:
    """By their places, the names under `exclude` that mean no skill of the packs. Each stops `emit`."""
    finder, excluded = DraftFinder(packs), enumerate(project.listed("exclude"))
    return {
        place: name for place, (name, _) in excluded if not (finder.find(name) or finder.is_left_out(name))
    }


def configured(project: Project) -> Project:
    if not project.names_its_packs:
        missing = slashed(project.config_path) if project.is_personal else f"{CONFIG_FILE} here or above"
        raise fault(None, None, f"there is no {missing}", f"start with `{project.command('add')} SOURCE`")
    project.check_not_empty()
    # The record then says what the entries were, even once they are saved anew.
    return with_config(project, config_text(project)) if project.is_pack else project


def config_text(project: Project) -> str:
    if project.pack_file_text is not None:
        return project.pack_file_text
    if not project.names_its_packs:
        return ""
    read_text(path := project.listing.path)  # It says what is wrong with a file that is not UTF-8.
    return read_bytes(path).decode().removeprefix(_BOM)


def with_config(project: Project, text: str) -> Project:
    """The project as it would be if the file with its entries held this text."""
    if project.is_pack:
        return project._replace(pack_file_text=text)
    raw = read_yaml(text, project.config_path, limit=TEXT_BYTES)
    return project._replace(config=structure(raw, ConfigFile, project.config_path), raw=raw, is_empty=False)


def save_changes(old: Project, run: Run, text: str | None, found: Review, seen: Seen) -> None:
    """`text` is that of the file with the entries, or None to leave it."""
    files = {}
    if text is not None and text != config_text(old):
        had_mark = old.names_its_packs and read_bytes(old.listing.path).startswith(_BOM.encode())
        files[old.listing.name] = File(((_BOM if had_mark else "") + text).encode())
    carry_out([plan_edits(old.root, files, seen), plan_lock(old.root, found, seen)])
    try:
        vendor = plan_vendored(run)
    except SkillgenError as error:
        # `remove` goes through even if another pack is broken.
        cause = f"the vendored files are left as they were: {error.problems[0].cause}"
        run.report.warn(run.sources.vendor, None, cause, f"see to that, then run `{old.command('emit')}`")
    else:
        carry_out(vendor)


def emit_saved(run: Run, outputs: Sequence[Output], values: Values) -> Result | None:
    """Writes the skills of a choice that is saved. What would stop `emit` is a warning: the choice stands."""
    with ExitStack() as held:
        try:
            # With a fault in its folders, a run goes on for the default one.
            run.request.folders(run.project)
            held.enter_context(run.holding_folders(writing=True))
            delivery = plan_delivery(run, outputs, values)
            refuse_to_lose_work(run, delivery)
        except SkillgenError as error:
            warn_not_emitted(run, error.problems)
            return None
        return deliver(run, delivery)


def warn_not_emitted(run: Run, obstacles: Sequence[Problem]) -> None:
    run.report.warnings += obstacles
    fix = f"see to the above, then run `{run.project.command('emit')}`"
    run.report.warn(None, None, "your choice is saved, but no skill is written", fix)


def changes_made(
    old: Project, run: Run, found: Review, notes: Sequence[str], emitted: Result | None, is_saved: bool = True
) -> PackChanges:
    new = run.project
    before, after = (list(map(shown, listed_sources(project))) for project in (old, new))
    was, now = (
        dict((read_settings(config_text(it), it.listing.path) if it.is_pack else it.raw) or ())
        for it in (old, new)
    )
    chosen = [evolve(entry, source=shown(entry.source)) for entry in listed_entries(old)]
    entries = [evolve(entry, source=shown(entry.source)) for entry in listed_entries(new)]
    return PackChanges(
        tuple(spec for spec in after if spec not in before),
        tuple(spec for spec in before if spec not in after),
        tuple(key for key in ("targets", "skills", "exclude", "vars") if was.get(key) != now.get(key)),
        found.moved,
        found.new,
        found.changed,
        (*run.warnings, *about_merge(run, found, is_saved)),
        tuple(it for it in entries if it not in chosen and (it.source in before or not it.is_plain)),
        tuple(notes),
        emitted=emitted,
        listing=(old.listing.key, old.listing.name),
    )
