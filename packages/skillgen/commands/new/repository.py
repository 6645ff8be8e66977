"""`new pack --repo`: a repository that every installer reads, built and ready to commit."""

import os
from collections.abc import Callable, Sequence

from skillgen.commands.bundle.about import about
from skillgen.commands.bundle.command import bundle
from skillgen.commands.bundle.contents import below
from skillgen.commands.bundle.plugin import SKILLS, plugin_name
from skillgen.commands.bundle.plugin_names import is_reserved
from skillgen.commands.new import scaffold
from skillgen.commands.new.scaffold_repository import BUILD, SNAPSHOT, TEST, repository_files
from skillgen.commands.render_committed import render_committed
from skillgen.errors import Problem, Report, SkillgenError, fault
from skillgen.files.tree import Tree
from skillgen.manifest.records import MANIFEST
from skillgen.model.pack import PACK_FILE
from skillgen.request import make_request
from skillgen.run import open_run
from skillgen.sources.locate import SOURCE_FOLDER
from skillgen.writer.edits import create_files, refuse_existing

_ABOUT = """\
# Fill these in before you publish:
# author: Your Name
# license: MIT
# repository: https://github.com/OWNER/REPO
# keywords: [changelog]
"""
_MOVE_IT = "move it away, then run again"


def new_repository(
    folder: str, name: str | None, extends: Sequence[str], warn: Callable[[Sequence[Problem]], None]
) -> list[str]:
    """Returns the new paths. A pack that is in `.pack/` already is kept, as is a README or a git setting."""
    source = os.path.join(folder, SOURCE_FOLDER)
    fix = f"move the pack's files into {SOURCE_FOLDER}/, then run again"
    refuse_existing(folder, [PACK_FILE], fix)
    if not os.path.exists(os.path.join(folder, SKILLS, MANIFEST)):
        fix = f"move the skills into {SOURCE_FOLDER}/skills/ beside a {PACK_FILE}, then run again"
        refuse_existing(folder, [SKILLS], fix)
    if not os.path.exists(os.path.join(source, PACK_FILE)):
        files = _first_files(folder, scaffold.pack_name(folder, name), extends)
    elif name or extends:
        raise fault(source, None, "this pack exists, so --name and --extends do not apply", "drop them")
    else:
        files = _files_around(source)
    files = {path: file for path, file in files.items() if not os.path.lexists(os.path.join(folder, path))}
    create_files(folder, files, _MOVE_IT)
    created = list(files)
    try:
        built = bundle(source, format="plugin", out=folder)
        warn(built.warnings)
        created += built.written
        if TEST in files:
            snapshot = below(SNAPSHOT, render_committed({"packs": source, "project": None}))
            create_files(folder, snapshot, _MOVE_IT, is_copy=True)
            created += snapshot
    except SkillgenError as error:
        fix = f"fix that, then run `{BUILD}` and `pytest --snapshot-update` there"
        raise type(error)(*error.problems, Problem(folder, None, "created, but not built", fix)) from None
    return [os.path.normpath(os.path.join(folder, path)) for path in created]


def _first_files(folder: str, name: str, extends: Sequence[str]) -> Tree:
    if is_reserved(name):
        raise fault(folder, None, f'Claude Code reserves the name "{name}"', "give another with --name")
    refuse_existing(folder, [SOURCE_FOLDER], f"add a {PACK_FILE} to it, or {_MOVE_IT}")
    pack = scaffold.pack_files(name, extends, _ABOUT)
    del pack["README.md"]
    return below(SOURCE_FOLDER, pack) | repository_files(name, "")


def _files_around(source: str) -> Tree:
    with open_run(make_request({"packs": source, "project": None}, not_input=())) as run:
        pack = run.load().packs[-1]
        name, repository = plugin_name(pack, Report()), about(pack, run.report).repository
        run.report.raise_errors()
    return repository_files(name, repository)
