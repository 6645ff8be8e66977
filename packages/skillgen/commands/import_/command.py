"""`import`: makes a pack of existing skills, and never overwrites a file."""

import os
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from skillgen.commands import scaffold
from skillgen.commands.bundle.contents import licences
from skillgen.commands.import_.convert import originals, write_skills
from skillgen.commands.new import ELSEWHERE, typed_path
from skillgen.commands.staging import refuse_existing, staged, write_files
from skillgen.errors import Problem, fault
from skillgen.files.walk import is_within
from skillgen.model.pack import PACK_FILE
from skillgen.request import Options, StrPath, make_request
from skillgen.run import open_run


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
        with staged(out, ELSEWHERE) as scratch:
            write_files(scratch, {PACK_FILE: scaffold.pack_file(name)})
            templates = write_skills(scratch, found)
            write_files(
                scratch, {it: file for it, file in notices.items() if not _holds(out, it, file.read())}
            )
    ready_made = tuple(original.skill.id for original in found if original.skill.id not in templates)
    return Imported(out, name, tuple(sorted(templates)), ready_made, tuple(notices), run.warnings)


def _holds(folder: str, name: str, data: bytes) -> bool:
    return os.path.isfile(path := os.path.join(folder, name)) and Path(path).read_bytes() == data
