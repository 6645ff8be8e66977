"""Remembers the generated texts that the last few runs replaced, so that `adopt` knows one that is put back.

An editor that had the file open does that on its next save. No output depends on this record.
"""

import hashlib
import os
import time
import zipfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from platformdirs import user_state_dir

from skillgen.files.tree import File, looks_like_text
from skillgen.limits import KIB
from skillgen.model.output import Output
from skillgen.writer.plan import Plan

_RUNS, _FILES, _BYTES = 20, 500, 256 * KIB


def remember_replaced(plan: Plan) -> None:
    _remember(
        plan.folder, ((it.path, it.old) for it in plan.changes if it.old and it.new and not it.conflict)
    )


def remember_outputs(outputs: Iterable[Output], ids: Collection[str]) -> None:
    """For `update`: once the pins have moved, nothing can render the text that a hand edit was made to."""
    for output in outputs if ids else ():
        _remember(output.folder, (it for it in output.tree().items() if it[0].partition("/")[0] in ids))


def _remember(output: str, files: Iterable[tuple[str, File]]) -> None:
    texts = ((path, data) for path, it in files if it.size <= _BYTES and looks_like_text(data := it.read()))
    folder = _folder_for(output)
    with suppress(OSError, UnicodeError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with zipfile.ZipFile(os.path.join(folder, f"{time.time_ns()}.zip"), "w") as archive:
            for path, data in islice(texts, _FILES):
                archive.writestr(path, data)
        for name in sorted(os.listdir(folder))[:-_RUNS]:
            os.remove(os.path.join(folder, name))


def replaced_versions(output: str, paths: Collection[str]) -> dict[str, list[File]]:
    """By their paths in the output folder."""
    found: dict[str, list[File]] = {path: [] for path in paths}
    folder = _folder_for(output)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(os.path.join(folder, name)) as archive:
            for path in found.keys() & archive.namelist():
                found[path].append(File(archive.read(path)))
    return found


def _folder_for(output: str) -> str:
    key = hashlib.sha256(os.fsencode(os.path.realpath(output))).hexdigest()[:16]
    return os.path.join(user_state_dir("skillgen", appauthor=False), "replaced", key)
