"""Reads a pack's data/ folder, and the files from elsewhere that `data` in `pack.yaml` adds to it."""

import os

from skillgen.errors import Problem, Report, SkillgenError, fault, slashed
from skillgen.files.read import check_size, exists, is_too_long, is_within
from skillgen.files.tree import Tree
from skillgen.limits import DATA_FOLDER_BYTES, RESOURCE_BYTES, TEXT_BYTES
from skillgen.loader.resources import (
    Bounds,
    checked_target,
    held,
    read_folder,
    read_resources,
    refuse_damaged,
)
from skillgen.model.pack import Data, Pack, stored_paths
from skillgen.sources.shapes import SOURCE_FOLDER

_SUFFIXES = (".yaml", ".yml", ".json", ".toml")


def read_data(pack: Pack, bounds: Bounds) -> Data:
    """Never raises. A pack may keep anything in a folder of this name, and no template need read it."""
    folder, report = os.path.join(pack.location.folder, "data"), Report()
    with report.collecting():
        if bounds.source.is_link(folder):
            checked_target(folder, bounds)
        has_folder = bounds.source.kind(folder) in ("folder", "other")
        files = read_folder(folder, bounds, report) if has_folder else {}
        for typed in pack.file.data if pack.file else ():
            files |= _from_elsewhere(typed, pack, files, bounds, report)
        if has_folder or files:
            return _parsed(folder, files, report)
    return Data(errors=tuple(report.errors))


def _from_elsewhere(typed: str, pack: Pack, so_far: Tree, bounds: Bounds, report: Report) -> Tree:
    """A file or a folder, by the paths that it would have in data/. It must be in every clone."""
    from skillgen.files.git import ignored_by_git

    def refusal(cause: str, fix: str) -> SkillgenError:
        return fault(pack.file_path, pack.raw.line("data") if pack.raw else None, f'"{typed}" {cause}', fix)

    if is_too_long(typed):
        raise refusal("is too long for a path", "give a path from the pack's folder")
    source, top = bounds.source, _repository_of(pack, bounds)
    path = os.path.normpath(os.path.join(bounds.pack, typed.replace("\\", "/")))
    parent, name = os.path.split(path)
    real = source.real(path)
    is_inside = is_within(source.real(parent), top) and is_within(real, top)
    is_inside = (
        is_inside and not os.path.isabs(typed) and ".git" not in real[len(top) :].lower().split(os.sep)
    )
    is_there = is_inside and source.kind(path) != "nothing"
    if any(it.partition("/")[0] == name for it in so_far):
        if is_there:
            raise refusal(f"would be a second data/{name}", "rename or remove one of the two")
        # A source archive has no repository around it, and holds a copy.
        return {}
    if not is_inside:
        raise refusal(
            "is not in the pack's git repository", "give a path from the pack's folder, or copy it to data/"
        )
    if not is_there:
        raise refusal("does not exist", "give a path from the pack's folder")
    source.read_ahead([path])
    entries = [it for it in source.entries(parent) if it.name == name]
    if not (files := read_resources(parent, entries, bounds._replace(root=top), report)):
        raise refusal("holds nothing to read: it is empty, private or ignored", "name another path")
    if not pack.location.identity and (ignored := ignored_by_git(stored_paths(files.values()))):
        if all(file.stored_at in ignored for file in files.values()):
            raise refusal("is ignored by git, so a clone would lack it", "track it, or write it into data/")
        return {name: file for name, file in files.items() if file.stored_at not in ignored}
    return files


def _repository_of(pack: Pack, bounds: Bounds) -> str:
    """An installed pack has none, though it may lie in someone's. Nor does a home folder count as one."""
    if pack.location.identity:
        return bounds.boundary
    folder, home = bounds.pack, os.path.realpath(os.path.expanduser("~"))
    while folder not in (home, os.path.dirname(folder)):
        if exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    above, name = os.path.split(bounds.pack)
    return above if name == SOURCE_FOLDER and above != home else bounds.pack


def _parsed(folder: str, files: Tree, report: Report) -> Data:
    from skillgen.loader.data_formats import parse_data

    named = {
        name: file for name, file in files.items() if "/" not in name and name.lower().endswith(_SUFFIXES)
    }
    with report.collecting():
        check_size(sum(file.size for file in named.values()), DATA_FOLDER_BYTES, folder)
        # A template may ask for any file that is small enough to be text.
        check_size(sum(it.size for it in files.values() if it.size <= TEXT_BYTES), RESOURCE_BYTES, folder)
    if report.errors:
        return Data(files, errors=tuple(report.errors))
    files = {name: held(file) for name, file in files.items()}
    values = {}
    # A file that was left out as a secret is named when a template asks for it.
    unreadable: dict[str, tuple[Problem, ...]] = {
        os.path.splitext(os.path.basename(it.path))[0]: (it,)
        for it in report.warnings
        if it.path and it.path.endswith(_SUFFIXES) and os.path.dirname(it.path) == folder
    }
    paths: dict[str, str] = {}
    for file_name in named:
        name, path = os.path.splitext(file_name)[0], str(files[file_name].stored_at)
        try:
            if paths.setdefault(name, path) != path:
                raise fault(path, None, f"{slashed(paths[name])} is data.{name} too", "rename one of the two")
            check_size(files[file_name].size, TEXT_BYTES, path)
            data = files[file_name].read()
            refuse_damaged(data, path, "write [] or {} in it, or a comment in TOML")
            values[name] = parse_data(data, path)
        except SkillgenError as error:
            values.pop(name, None)
            unreadable[name] = error.problems
    return Data(files, values, unreadable)
