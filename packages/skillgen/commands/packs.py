"""`add`, `remove` and `update`: the jobs that change which packs a project uses. None of them emits."""

import os
from collections.abc import Iterable, Mapping

from attrs import evolve, frozen

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.pinning import plan_lock, review_of
from skillgen.errors import Problem, Report, fault
from skillgen.files.read import read_bytes
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.loader.graph import PackReference
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.powers import Ask, Grant
from skillgen.project.config import Project
from skillgen.project.config_file import ConfigFile
from skillgen.project.edit import with_item, with_item_replaced, with_value, without_item
from skillgen.project.listed_packs import identity_of, matching, saved_spelling, shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run, open_run
from skillgen.sources.locate import path_of
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import Changed, Moved, Review, obtain_consent
from skillgen.trust.lockfile import read_lock
from skillgen.writer.apply import carry_out
from skillgen.writer.edits import Seen, look_at, plan_edits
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


def add(
    sources: StrPath | Iterable[StrPath],
    *,
    exclude: str | Iterable[str] = (),
    vars: Mapping[str, str] | None = None,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Lists packs in `skillgen.yaml` and pins them, if the project still resolves with them.

    Another ref or version of a listed source takes its place. `exclude` and `vars` are saved too.
    """
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = run.project
        text, typed = _with_sources(old, as_list(sources), run.report)
        for name in dict.fromkeys(as_list(exclude)):
            if name not in dict(old.listed("exclude")):
                text = with_item(text, "exclude", name, old.config_path)
        for name, value in (vars or {}).items():
            text = with_value(text, "vars", name, value, old.config_path)
        edited = evolve(run, project=_as_edited(old, text))
        # This run still fetches with the credentials that were typed, and a new source has no line yet.
        references = [
            PackReference(typed[it.spec], it.base) if it.spec in typed else it
            for it in run.request.inputs.references(edited.project)
        ]
        found = _consented(edited, edited.load(references), yes, ask)
        _save(old, text, found, seen)
    return _changes(old, edited, found)


def remove(
    packs: StrPath | Iterable[StrPath], *, project: StrPath = "", global_: bool = False
) -> PackChanges:
    """Takes packs, given by name or source, out of `skillgen.yaml` and the lock. A broken one goes too."""
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = _configured(run.project)
        text, before = _text_of(old), read_lock(old.lock_path)
        for index in sorted(matching(as_list(packs), old, run.sources), reverse=True):
            text = without_item(text, "packs", index, old.config_path)
        edited = evolve(run, project=_as_edited(old, text), report=Report())
        unused = _keys(old) - _keys(edited.project)
        with edited.report.collecting():
            loaded = edited.load()
            unused = before.keys() - {key for it in loaded.packs for key in run.sources.keys_of(it.location)}
            overlaid = frozenset(draft.id for pack in loaded.packs for draft in pack.overlays)
            list(edited.resolve(evolve(loaded, selection=evolve(loaded.selection, only=overlaid))))
        # These stop the next emit: an overlay, a variable or an exclusion that names the removed pack.
        run.report.warnings += edited.report.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        _save(old, text, found, seen)
    return _changes(old, evolve(run, project=edited.project), found)


def update(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Pins remote packs, all or those given by name or source, to what their refs and URLs hold now."""
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old, names = _configured(run.project), as_list(packs)
        lock, listed = read_lock(old.lock_path), old.listed("packs")
        # A source that only another pack extends is named as the lock names it.
        keys = {name for name in names if name in lock}
        for index in matching([name for name in names if name not in keys], old, run.sources):
            if is_remote(spec := listed[index][0]):
                keys.add(parse_remote(spec).key)
            else:
                run.report.warn(None, None, f'"{spec}" is not a remote pack, so it has no pin to move')
        run.sources.unpin(keys if names else lock)
        found = _consented(run, run.load(), yes, ask)
        _save(old, None, found, seen)
    return _changes(old, run, found)


def _with_sources(project: Project, specs: list[str], report: Report) -> tuple[str, dict[str, str]]:
    """The new text of `skillgen.yaml`, and how each source that it gained was typed."""
    path, root, text = project.config_path, project.root, _text_of(project)
    listed = [spec for spec, _ in project.listed("packs")]
    typed = {}
    for spec in specs:
        saved = saved_spelling(spec, root, report, not project.is_personal)
        typed[saved] = spec.strip() if is_remote(spec) else saved
        twins = [n for n, it in enumerate(listed) if identity_of(it, root) == identity_of(saved, root)]
        if not twins:
            text = with_item(text, "packs", saved, path)
            listed.append(saved)
        elif shown(listed[twins[0]]) != shown(saved) and not os.path.isdir(path_of(saved, root)):
            text = with_item_replaced(text, "packs", twins[0], saved, path)
            listed[twins[0]] = saved
    return text, typed


def _consented(run: Run, loaded: Loaded, yes: bool, ask: Ask | None) -> Review:
    """Raises unless the project builds, and its new powers are accepted."""
    outputs = run.build(loaded)
    warn_if_over_budget(outputs, run.report)
    found = review_of(run, outputs)
    obtain_consent(found.new, yes, ask)
    return found


def _configured(project: Project) -> Project:
    if not project.config:
        missing = project.config_path if project.is_personal else f"{CONFIG_FILE} here or above"
        raise fault(None, None, f"there is no {missing}", f"start with `{project.command('add')} SOURCE`")
    project.check_not_empty()
    return project


def _text_of(project: Project) -> str:
    return read_bytes(project.config_path).decode().removeprefix(_BOM) if project.config else ""


def _as_edited(project: Project, text: str) -> Project:
    raw = read_yaml(text, project.config_path, limit=TEXT_BYTES)
    return evolve(project, config=structure(raw, ConfigFile, project.config_path), raw=raw, is_empty=False)


def _save(old: Project, text: str | None, found: Review, seen: Seen) -> None:
    """`text` is that of `skillgen.yaml`, or None to leave it."""
    files = {}
    if text is not None and text != _text_of(old):
        had_mark = bool(old.config) and read_bytes(old.config_path).startswith(_BOM.encode())
        files[CONFIG_FILE] = File(((_BOM if had_mark else "") + text).encode())
    carry_out([plan_edits(old.root, files, seen), plan_lock(old.root, found, seen)])


def _keys(project: Project) -> set[str]:
    return {shown(spec).partition("#")[0] for spec, _ in project.listed("packs")}


def _changes(old: Project, run: Run, found: Review) -> PackChanges:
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
