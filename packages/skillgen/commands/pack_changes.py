"""The steps that `add`, `remove` and `update` share. None of the three emits."""

from attrs import evolve, frozen

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.pinning import plan_lock, review_of
from skillgen.errors import Problem, fault
from skillgen.files.read import read_bytes
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.pack import CONFIG_FILE
from skillgen.model.powers import Ask, Grant
from skillgen.project.config import Project
from skillgen.project.config_file import ConfigFile
from skillgen.project.listed_packs import shown
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.trust.consent import Changed, Moved, Review, obtain_consent
from skillgen.writer.apply import carry_out
from skillgen.writer.edits import Seen, plan_edits
from skillgen.yaml.reader import read_yaml
from skillgen.yaml.schema import structure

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


def consented_build(run: Run, loaded: Loaded, yes: bool, ask: Ask | None) -> Review:
    """Raises unless the project builds, and its new powers are accepted."""
    outputs = run.build(loaded)
    warn_if_over_budget(outputs, run.report)
    found = review_of(run, outputs)
    obtain_consent(found.new, yes, ask)
    return found


def configured(project: Project) -> Project:
    if not project.config:
        missing = project.config_path if project.is_personal else f"{CONFIG_FILE} here or above"
        raise fault(None, None, f"there is no {missing}", f"start with `{project.command('add')} SOURCE`")
    project.check_not_empty()
    return project


def config_text(project: Project) -> str:
    return read_bytes(project.config_path).decode().removeprefix(_BOM) if project.config else ""


def as_edited(project: Project, text: str) -> Project:
    raw = read_yaml(text, project.config_path, limit=TEXT_BYTES)
    return evolve(project, config=structure(raw, ConfigFile, project.config_path), raw=raw, is_empty=False)


def save_changes(old: Project, text: str | None, found: Review, seen: Seen) -> None:
    """`text` is that of `skillgen.yaml`, or None to leave it."""
    files = {}
    if text is not None and text != config_text(old):
        had_mark = bool(old.config) and read_bytes(old.config_path).startswith(_BOM.encode())
        files[CONFIG_FILE] = File(((_BOM if had_mark else "") + text).encode())
    carry_out([plan_edits(old.root, files, seen), plan_lock(old.root, found, seen)])


def changes_made(old: Project, run: Run, found: Review) -> PackChanges:
    new = run.project
    before, after = ([shown(spec) for spec, _ in project.listed("packs")] for project in (old, new))
    was, now = (dict(project.raw or ()) for project in (old, new))
    return PackChanges(
        tuple(spec for spec in after if spec not in before),
        tuple(spec for spec in before if spec not in after),
        tuple(key for key in ("exclude", "vars") if was.get(key) != now.get(key)),
        found.moved,
        found.new,
        found.changed,
        run.warnings,
    )
