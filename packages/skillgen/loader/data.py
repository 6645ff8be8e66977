"""Reads a pack's data/ folder."""

import os

from skillgen.errors import Problem, Report, SkillgenError, fault, slashed
from skillgen.files.read import check_size
from skillgen.limits import DATA_FOLDER_BYTES, RESOURCE_BYTES, TEXT_BYTES
from skillgen.loader.resources import Bounds, checked_target, held, read_folder, refuse_damaged
from skillgen.model.pack import Data

_SUFFIXES = (".yaml", ".yml", ".json", ".toml")


def read_data(pack_folder: str, bounds: Bounds) -> Data:
    """Never raises. A pack may keep anything in a folder of this name, and no template need read it."""
    folder, report = os.path.join(pack_folder, "data"), Report()
    with report.collecting():
        if bounds.source.is_link(folder):
            checked_target(folder, bounds)
        if bounds.source.kind(folder) in ("folder", "other"):
            return _read_folder(folder, bounds)
    return Data(errors=tuple(report.errors))


def _read_folder(folder: str, bounds: Bounds) -> Data:
    from skillgen.loader.data_formats import parse_data

    report = Report()
    files = read_folder(folder, bounds, report)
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
        if it.path and os.path.dirname(it.path) == folder and it.path.endswith(_SUFFIXES)
    }
    paths: dict[str, str] = {}
    for file_name in named:
        name, path = os.path.splitext(file_name)[0], os.path.join(folder, file_name)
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
