"""Makes a pack of existing skills, and never overwrites a file."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from attrs import frozen

from skillgen.authoring import scaffold
from skillgen.authoring.convert import Original, generated_among, originals, write_skills
from skillgen.authoring.scaffold import ELSEWHERE
from skillgen.build import build, reported
from skillgen.discovery.offer import path_in
from skillgen.errors import Problem, Report, fault, first_few
from skillgen.files.atomic import write_tree
from skillgen.files.read import is_within
from skillgen.files.tree import Tree
from skillgen.manifest import SkillRecord
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.publish.contents import licences
from skillgen.request import Options, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import open_run
from skillgen.writer.disk import Disk
from skillgen.writer.user_files import create_files, refuse_existing


@frozen
class Imported:
    folder: str
    name: str
    templates: tuple[str, ...]
    ready_made: tuple[str, ...]
    licences: tuple[str, ...]
    warnings: tuple[Problem, ...]


def import_pack(options: Options, out: str, name: str | None, verbatim: bool) -> Imported:
    """`options` name one source, and may choose among its skills."""
    name = scaffold.pack_name(out, name)
    request = make_request(options | {"project": None}, not_input=())
    with open_run(request) as run:
        loaded = run.load()
        location = (pack := loaded.packs[-1]).location
        if pack.file:
            fix = 'copy it, or name it under "extends" in your own'
            raise fault(location.spec, None, "this is a pack already", fix)
        if is_within(os.path.realpath(out), os.path.realpath(location.folder)):
            cause = "this folder lies inside the source, which is never changed"
            raise fault(out, None, cause, "choose one outside it")
        refuse_existing(out, [PACK_FILE, "skills"], ELSEWHERE)
        generated = generated_among(pack.skills)
        loaded = _without_generated(loaded, generated, run.report)
        built = list(reported(build(loaded, run.folders), run.report))
        found = originals(built, pack, generated)
        _warn_of_copies(pack, {it.skill.path for it in found}, request.exclude, run.report)
        notices = licences(pack, run.report)
        run.report.raise_errors()
        proved = _create_pack(out, name, found, notices, verbatim)
    ready_made = tuple(original.skill.id for original in found if original.skill.id not in proved)
    return Imported(out, name, tuple(sorted(proved)), ready_made, tuple(notices), run.warnings)


def _create_pack(out: str, name: str, skills: Sequence[Original], notices: Tree, verbatim: bool) -> set[str]:
    """Returns the ids that became templates. The forms are tried out in a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        layout = "layout: verbatim\n" if verbatim else ""
        write_tree(scratch, {PACK_FILE: scaffold.pack_file(name, more=layout)})
        proved = write_skills(scratch, skills, verbatim)
        files = {it: file for it, file in notices.items() if not _holds(out, it, file.read())}
        files |= Disk(scratch).tree()
        # Written last, so that what a kill leaves is not taken for a whole pack.
        files[PACK_FILE] = files.pop(PACK_FILE)
        refuse_existing(out, sorted({path.partition("/")[0] for path in files}), ELSEWHERE)
        create_files(out, files, ELSEWHERE, is_copy=True)
    return proved


def _without_generated(loaded: Loaded, generated: Mapping[str, SkillRecord], report: Report) -> Loaded:
    """A copy of another pack's skill would get none of its updates, so it is made only when asked for."""
    pack, selection = loaded.packs[-1], loaded.selection
    if selection.only or not generated:
        return loaded
    owners = ", ".join(sorted({record.pack for record in generated.values()}))
    fix = 'name their packs under "extends" instead; to copy a skill all the same, name it with --skill'
    own = frozenset(draft.id for draft in pack.skills if draft.path not in generated)
    if not own:
        raise fault(pack.location.spec, None, f"skillgen wrote every skill here, from: {owners}", fix)
    skills = "1 skill" if len(generated) == 1 else f"{len(generated):,} skills"
    report.warn(pack.location.spec, None, f"left out {skills} that skillgen wrote, from: {owners}", fix)
    return loaded._replace(selection=selection._replace(only=own))


def _warn_of_copies(
    pack: Pack, taken: Collection[str | None], excluded: Collection[str], report: Report
) -> None:
    """A repository may have a build of a skill for each agent, but a pack has one."""
    unwanted = tuple(f"{name.rstrip('/')}/" for name in excluded)

    def is_wanted(folder: str) -> bool:
        return not f"{pack.name}/{path_in(folder, pack.location.folder)}/".startswith(unwanted)

    copies = pack.offer.copies
    ids = [it.id for it in pack.skills if it.path in taken and any(map(is_wanted, copies.get(it.key, ())))]
    if ids:
        cause = f"took the copy that Claude Code gets of: {first_few(ids)}"
        fix = "if other agents' copies differ, write those differences with `target` in a template"
        report.warn(pack.location.spec, None, cause, fix)


def _holds(folder: str, name: str, data: bytes) -> bool:
    return os.path.isfile(path := os.path.join(folder, name)) and Path(path).read_bytes() == data
