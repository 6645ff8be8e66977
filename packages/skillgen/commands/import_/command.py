"""`import`: makes a pack of existing skills, and never overwrites a file."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from skillgen.commands import scaffold
from skillgen.commands.bundle.contents import licences
from skillgen.commands.import_.convert import originals, write_skills
from skillgen.commands.new import ELSEWHERE, typed_path
from skillgen.errors import Problem, fault
from skillgen.files.atomic import write_tree
from skillgen.files.walk import is_within
from skillgen.model.pack import PACK_FILE
from skillgen.request import Options, StrPath, make_request
from skillgen.run import open_run
from skillgen.writer.disk import Disk
from skillgen.writer.edits import create_files, refuse_existing


@frozen
class Imported:
    folder: str
    name: str
    templates: tuple[str, ...]
    ready_made: tuple[str, ...]
    licences: tuple[str, ...]
    warnings: tuple[Problem, ...]


def import_skills(
    source: StrPath,
    out: StrPath,
    *,
    name: str | None = None,
    skills: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
) -> Imported:
    """Makes a pack of existing skills. A skill becomes a template if that renders the same bytes."""
    out = typed_path(out)
    name = scaffold.pack_name(out, name)
    options = Options(packs=source, project=None, skills=skills, exclude=exclude)
    with open_run(make_request(options, not_input=())) as run:
        loaded = run.load()
        location = (pack := loaded.packs[-1]).location
        if pack.file:
            fix = 'copy it, or name it under "extends" in your own'
            raise fault(location.spec, None, "this is a pack already", fix)
        if is_within(os.path.realpath(out), os.path.realpath(location.folder)):
            cause = "this folder lies inside the source, which is never changed"
            raise fault(out, None, cause, "choose one outside it")
        refuse_existing(out, [PACK_FILE, "skills"], ELSEWHERE)
        found = originals(list(run.skills(loaded)))
        notices = licences(pack, run.report)
        run.report.raise_errors()
        with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
            write_tree(scratch, {PACK_FILE: scaffold.pack_file(name)})
            templates = write_skills(scratch, found)
            files = {it: file for it, file in notices.items() if not _holds(out, it, file.read())}
            files |= Disk(scratch).tree()
            # Written last, so that what a kill leaves is not taken for a whole pack.
            files[PACK_FILE] = files.pop(PACK_FILE)
            refuse_existing(out, sorted({path.partition("/")[0] for path in files}), ELSEWHERE)
            create_files(out, files, ELSEWHERE, is_copy=True)
    ready_made = tuple(original.skill.id for original in found if original.skill.id not in templates)
    return Imported(out, name, tuple(sorted(templates)), ready_made, tuple(notices), run.warnings)


def _holds(folder: str, name: str, data: bytes) -> bool:
    return os.path.isfile(path := os.path.join(folder, name)) and Path(path).read_bytes() == data
