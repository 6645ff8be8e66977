"""`add`, `remove` and `update`: the jobs that change which packs a project uses. None of them emits."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from skillgen.commands.pinned import pinned_run
from skillgen.errors import Problem, Report, fault
from skillgen.files.atomic import write_file
from skillgen.files.folder_lock import locked
from skillgen.files.read import read_bytes
from skillgen.files.tree import File
from skillgen.limits import TEXT_BYTES
from skillgen.model.pack import CONFIG_FILE
from skillgen.project.config import Project, find_project
from skillgen.project.config_file import ConfigFile
from skillgen.project.edit import with_item, with_item_replaced, with_value, without_item
from skillgen.project.listed_packs import identity_of, matching, saved_spelling, shown
from skillgen.request import Request, StrPath, as_list, make_request
from skillgen.run import keep_fetched, load
from skillgen.sources.locate import path_of
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import Ask, Changed, Grant, Moved, Review, obtain_consent
from skillgen.trust.lockfile import read_lock, write_lock
from skillgen.yaml.reader import read_yaml
from skillgen.yaml.schema import structure

_BOM = "\ufeff"


class PackChanges(NamedTuple):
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
) -> PackChanges:
    """Lists packs in `skillgen.yaml` and pins them, if the project still resolves with them.

    Another ref or version of a listed source takes its place. `exclude` and `vars` are saved too.
    """
    report = Report()
    with _held(project, needs_config=False) as old:
        path, text, listed = old.config_path, _text_of(old), [spec for spec, _ in old.listed("packs")]
        typed: dict[str, str] = {}
        for spec in as_list(sources):
            saved = saved_spelling(spec, old.root, report)
            typed[saved] = spec.strip() if is_remote(spec) else saved
            twins = [
                n for n, it in enumerate(listed) if identity_of(it, old.root) == identity_of(saved, old.root)
            ]
            if not twins:
                text = with_item(text, "packs", saved, path)
                listed.append(saved)
            elif shown(listed[twins[0]]) != shown(saved) and not os.path.isdir(path_of(saved, old.root)):
                text = with_item_replaced(text, "packs", twins[0], saved, path)
                listed[twins[0]] = saved
        for name in dict.fromkeys(as_list(exclude)):
            if name not in dict(old.listed("exclude")):
                text = with_item(text, "exclude", name, path)
        for name, value in (vars or {}).items():
            text = with_value(text, "vars", name, value, path)
        request = _request(_as_edited(old, text), report)
        # This run still fetches with the credentials that were typed, and a new source has no line yet.
        wanted = [
            w._replace(spec=typed[w.spec], path=None, line=None) if w.spec in typed else w
            for w in request.packs
        ]
        with pinned_run(request._replace(packs=wanted), report) as run:
            obtain_consent((found := run.review()).new, yes, ask)
            _save(old, text, request, found)
    return _changes(old, request.project, found, report)


def remove(packs: StrPath | Iterable[StrPath], *, project: StrPath = "") -> PackChanges:
    """Takes packs, given by name or source, out of `skillgen.yaml` and the lock. A broken one goes too."""
    report = Report()
    with _held(project) as old:
        text = _text_of(old)
        before = read_lock(_request(old, Report()).lock_path)
        for index in sorted(matching(as_list(packs), old, before), reverse=True):
            text = without_item(text, "packs", index, old.config_path)
        request = _request(_as_edited(old, text), report)
        unused = _keys(old) - _keys(request.project)
        own = Report()
        with own.collecting():
            sources = load(request, own).sources
            unused = before.keys() - sources.remote
            keep_fetched(sources, own)
        # Such as a variable or an exclusion that names the removed pack.
        report.warnings += own.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        _save(old, text, request, found)
    return _changes(old, request.project, found, report)


def update(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
) -> PackChanges:
    """Pins remote packs, all or those given by name or source, to what their refs and URLs hold now."""
    report = Report()
    with _held(project) as old:
        request, names = _request(old, report), as_list(packs)
        lock = read_lock(request.lock_path)
        # A source that only another pack extends is named as the lock names it.
        keys = {name for name in names if name in lock}
        for index in matching([name for name in names if name not in keys], old, lock):
            if is_remote(spec := request.packs[index].spec):
                keys.add(parse_remote(spec).key)
            else:
                report.warn(None, None, f'"{spec}" is not a remote pack, so it has no pin to move')
        with pinned_run(request._replace(unpinned=frozenset(keys if names else lock)), report) as run:
            obtain_consent((found := run.review()).new, yes, ask)
            _save(old, _text_of(old), request, found)
    return _changes(old, old, found, report)


@contextmanager
def _held(start: StrPath, needs_config: bool = True) -> Iterator[Project]:
    """The project, read once other runs that change it have ended."""
    root = find_project(os.fspath(start)).root
    with locked([root], writing=True):
        project = find_project(root)
        if needs_config and not project.config:
            raise fault(
                None, None, f"there is no {CONFIG_FILE} here or above", "start with `skillgen add SOURCE`"
            )
        yield project


def _request(project: Project, report: Report) -> Request:
    return make_request({}, report, project=project)


def _text_of(project: Project) -> str:
    return read_bytes(project.config_path).decode().removeprefix(_BOM) if project.config else ""


def _as_edited(project: Project, text: str) -> Project:
    raw = read_yaml(text, project.config_path, limit=TEXT_BYTES)
    return project._replace(config=structure(raw, ConfigFile, project.config_path), raw=raw)


def _save(old: Project, text: str, request: Request, found: Review) -> None:
    if text != _text_of(old):
        path = os.path.realpath(old.config_path)
        had_mark = bool(old.config) and read_bytes(path).startswith(_BOM.encode())
        mode = os.stat(path).st_mode if old.config else None
        write_file(path, File((_BOM * had_mark + text).encode()))
        if mode is not None and os.stat(path).st_mode != mode:
            os.chmod(path, mode)
    if found.after != found.before:
        write_lock(request.lock_path, found.after)


def _keys(project: Project) -> set[str]:
    return {shown(spec).partition("#")[0] for spec, _ in project.listed("packs")}


def _changes(old: Project, new: Project, found: Review, report: Report) -> PackChanges:
    before, after = ([shown(spec) for spec, _ in project.listed("packs")] for project in (old, new))
    was, now = (dict(project.raw or ()) for project in (old, new))
    return PackChanges(
        tuple(spec for spec in after if spec not in before),
        tuple(spec for spec in before if spec not in after),
        tuple(key for key in ("exclude", "vars") if was.get(key) != now.get(key)),
        found.moved,
        found.new,
        found.changed,
        tuple(dict.fromkeys(report.warnings)),
    )
