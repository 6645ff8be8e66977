"""`init`: the only job that looks at a project's code."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from attrs import Factory, evolve, frozen

from skillgen.commands.add import add
from skillgen.commands.emit import emit
from skillgen.detection.first_config import Wishes, first_config
from skillgen.detection.stacks import Chosen
from skillgen.entries.adding import fit_entries, trust
from skillgen.entries.changes import ConfigText, PackChanges, listed_entries, with_config
from skillgen.errors import Problem, Report, fault, slashed
from skillgen.files.read import read_text
from skillgen.files.tree import File
from skillgen.model.output import Ask, Grant
from skillgen.model.pack import CONFIG_FILE
from skillgen.move_in.installed import Installed, installed_skills
from skillgen.move_in.take_over import Command, MovedIn, move_in
from skillgen.project.config import Project, find_project, folders_above, is_home, personal_project
from skillgen.project.formatters import plan_ignores
from skillgen.request import Options, StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.sources.address import read_address
from skillgen.sources.shapes import built_in_names
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import create_files, look_at, plan_edits

_START_AGAIN = "add packs with `skillgen add`, or edit it; `init --dry-run` prints what is detected now"


@frozen
class Setup:
    path: str
    text: str
    packs: tuple[Chosen, ...]
    targets: tuple[Chosen, ...]
    vars: tuple[Chosen, ...]
    warnings: tuple[Problem, ...]
    index: tuple[str, ...] = ()
    """The files that suit an index of the skills, whether or not it was asked for."""
    existing: tuple[Installed, ...] = ()
    """The skills that were there before, and that skillgen did not write."""
    ignore_files: tuple[str, ...] = ()
    """The files that now keep a formatter off the generated folders."""
    imported: MovedIn = Factory(MovedIn)
    accepted: tuple[Grant, ...] = ()
    notes: tuple[str, ...] = ()
    """What was renamed, excluded or left out of the packs that were asked for, and why."""


def init(
    folder: StrPath = "",
    *,
    packs: StrPath | Iterable[StrPath] = (),
    targets: str | Iterable[str] = (),
    vars: Mapping[str, str] | None = None,
    built_in: bool = True,
    trusted: bool = False,
    index: bool = False,
    import_: bool = False,
    dry_run: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    global_: bool = False,
) -> Setup:
    """Writes a first `skillgen.yaml`. `packs` are added to those detected; `targets` replace them.

    Without `built_in`, no pack is detected, and only `packs` are listed. `vars` win over what is detected.
    `trusted` applies to each of `packs`.
    With `import_`, the skills of `npx skills` and `gh skill` are taken over, also into an existing project.
    """
    project, report = _project_at(os.path.expanduser(folder), global_), Report()
    here: Options = {"project": project.root, "global_": project.is_personal}
    add_here = partial(add, emit=False, yes=yes, ask=ask, project=project.root, global_=project.is_personal)
    existing = tuple(installed_skills(project, of_locks := Report()))
    if import_:
        of_locks.raise_errors()
    report.warnings += of_locks.errors
    if index and project.is_personal:
        cause = "--index does not go with --global, since it knows only a project's instructions files"
        path = slashed(project.config_path)
        fix = f"leave it out, then name the files in {path}, as in `index: [~/.claude/CLAUDE.md]`"
        raise fault(None, None, cause, fix)
    if import_ and os.path.lexists(project.config_path) and not (packs or targets or vars or index):
        setup = Setup(project.config_path, "", (), (), (), ())
    else:
        if not dry_run:
            _check_unconfigured(project, report)
        pasted = {text: read_address(text, report) for text in as_list(packs)}
        wishes = Wishes(pasted, as_list(targets), vars or {}, built_in, index)
        if trusted and not pasted:
            raise fault(None, None, "--trusted applies to the packs of --pack, and there is none", "give one")
        add_packs = None if dry_run else partial(add_here, trusted=trusted)
        setup = _configured(project, wishes, trusted, existing, add_packs, report)
    if import_ and not dry_run:
        # Its settings may name more folders that the skills are written to.
        project = personal_project() if project.is_personal else find_project(project.root)
        existing = tuple(installed_skills(project, report))
        moved = move_in(project, existing, add_here, partial(emit, **here), ask, report)
        setup = evolve(setup, imported=moved, accepted=setup.accepted + moved.accepted)
    return evolve(setup, existing=existing, warnings=tuple(dict.fromkeys(report.warnings)))


def _project_at(folder: str, is_personal: bool) -> Project:
    if is_personal and folder:
        raise fault(None, None, "a folder and --global both say which project", "give one of them")
    if folder and not os.path.isdir(folder):
        is_pack = folder in built_in_names()
        fix = f"for the pack, write --pack {folder}" if is_pack else "create it, or give the project's folder"
        raise fault(folder, None, "no such folder", fix)
    if is_personal or (is_home(folder) and find_project(folder).is_personal):
        return personal_project()
    return Project(folder)


def _check_unconfigured(project: Project, report: Report) -> None:
    if os.path.lexists(project.config_path):
        raise fault(project.config_path, None, "it exists, and init never overwrites", _START_AGAIN)
    if os.path.lexists(path := os.path.join(project.root, "skillgen.yml")):
        raise fault(path, None, "this file is not read", f"rename it to {CONFIG_FILE}")
    above = [] if project.is_personal else list(folders_above(project.root))[1:]
    if outer := next(filter(os.path.isfile, (os.path.join(it, CONFIG_FILE) for it in above)), None):
        cause = "the new project lies inside this one, and takes none of its settings"
        report.warn(outer, None, cause, f"if you meant this one, delete the new {CONFIG_FILE}")


def _configured(
    project: Project,
    wishes: Wishes,
    trusted: bool,
    existing: Sequence[Installed],
    add_packs: Command | None,
    report: Report,
) -> Setup:
    """Without `add_packs` it is a dry run."""
    config = first_config(project, wishes, {it.id: it.paths[0] for it in existing}, report)
    folders = [it.path for it in with_config(project, config.text).all_targets()]
    ignores = plan_ignores(project, folders, report)
    setup = Setup(
        project.config_path,
        config.text,
        config.packs,
        config.targets,
        config.vars,
        warnings=(),
        index=config.index_files,
        ignore_files=tuple(change.path for change in ignores.changes),
    )
    added = [text for text, it in wishes.packs.items() if it.source not in built_in_names()]
    if not add_packs:
        return _previewed(project, setup, wishes, trusted) if added else setup
    setup = _saved(project, setup, partial(add_packs, added) if added else None, report)
    # `add` may have written them already.
    carry_out([plan_ignores(project, folders, Report())])
    return setup


def _previewed(project: Project, setup: Setup, wishes: Wishes, trusted: bool) -> Setup:
    """With the renames and exclusions that `add` would make."""
    with open_run(make_request({"project": None})) as run:
        for pasted in wishes.packs.values():
            run.sources.use_login(pasted)
        edit = ConfigText(project)
        edit.text, edit.entries = setup.text, listed_entries(with_config(project, setup.text))
        run.use(with_config(project, setup.text))
        places = [place for place, it in enumerate(edit.entries) if it.source not in built_in_names()]
        if trusted:
            trust(edit, places)
        *_, notes = fit_entries(run, edit, places)
    return evolve(setup, text=edit.text, notes=tuple(notes))


def _saved(
    project: Project, setup: Setup, add_packs: Callable[[], PackChanges] | None, report: Report
) -> Setup:
    """`add` settles clashes, pins and asks for consent. If it fails, nothing is left."""
    create_files(project.root, {CONFIG_FILE: File(setup.text.encode())}, _START_AGAIN)
    if not add_packs:
        return setup
    seen = look_at(project.root, [CONFIG_FILE])
    try:
        changes = add_packs()
    except BaseException:
        carry_out([plan_edits(project.root, {CONFIG_FILE: None}, seen)])
        raise
    report.warnings += changes.warnings
    return evolve(setup, text=read_text(setup.path), accepted=changes.accepted, notes=changes.notes)
