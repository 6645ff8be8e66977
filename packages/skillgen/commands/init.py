"""`init`: the only job that looks at a project's code."""

import os
from collections.abc import Iterable, Sequence

from attrs import Factory, evolve, frozen

from skillgen.detection.stacks import Chosen, config_text, detect_pack, detect_targets, project_folders
from skillgen.errors import Problem, Report, fault, slashed
from skillgen.files.read import read_bytes, read_text
from skillgen.files.tree import File
from skillgen.model.output import Ask, Grant
from skillgen.model.pack import CONFIG_FILE, Pack, PackEntry
from skillgen.model.targets import DEFAULT_TARGET, TARGETS, choose_targets
from skillgen.move_in.installed import Installed, installed_skills
from skillgen.move_in.take_over import MovedIn, move_in
from skillgen.project.config import Project, find_project, folders_above, is_home, personal_project
from skillgen.project.edit_config import with_entry_added
from skillgen.project.formatters import plan_ignores
from skillgen.project.listed_packs import saved_spelling
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.sources.address import Pasted, read_address
from skillgen.sources.shapes import built_in_names, is_remote
from skillgen.writer.apply import carry_out
from skillgen.writer.user_files import create_files, look_at, plan_edits
from skillgen.yaml.reader import as_flag

_ASKED = "you asked for it"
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


def init(
    folder: StrPath = "",
    *,
    packs: StrPath | Iterable[StrPath] = (),
    targets: str | Iterable[str] = (),
    index: bool = False,
    import_: bool = False,
    dry_run: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    global_: bool = False,
) -> Setup:
    """Writes a first `skillgen.yaml`. `packs` are added to those detected; `targets` replace them.

    With `import_`, the skills of `npx skills` and `gh skill` are taken over, also into an existing project.
    """
    project, report = _project_at(os.path.expanduser(folder), global_), Report()
    existing = tuple(installed_skills(project, report))
    if index and project.is_personal:
        cause = "--index does not go with --global, since it knows only a project's instructions files"
        path = slashed(project.config_path)
        fix = f"leave it out, then name the files in {path}, as in `index: [~/.claude/CLAUDE.md]`"
        raise fault(None, None, cause, fix)
    if import_ and os.path.lexists(project.config_path) and not (packs or targets or index):
        setup = Setup(project.config_path, "", (), (), (), ())
    else:
        if not dry_run:
            _check_unconfigured(project, report)
        pasted = {text: read_address(text, report) for text in as_list(packs)}
        remote = {text: it for text, it in pasted.items() if is_remote(it.source)}
        local = [text for text in pasted if text not in remote]
        setup = _detected(project, local, as_list(targets), existing, index, report)
        agents = choose_targets(agent.name for agent in setup.targets)
        ignores = plan_ignores(project, [it.folder for it in agents], report)
        setup = evolve(
            setup,
            packs=(*setup.packs, *(Chosen(it.source, _ASKED) for it in remote.values())),
            ignore_files=tuple(change.path for change in ignores.changes),
        )
        if not dry_run:
            setup = _saved(project, setup, list(remote), yes, ask, report)
            carry_out([ignores])
        else:
            setup = _previewed(setup, list(remote.values()))
    if import_ and not dry_run:
        moved = move_in(project, existing, yes, ask, report)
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


def _detected(
    project: Project,
    asked: list[str],
    targets: list[str],
    existing: Sequence[Installed],
    index: bool,
    report: Report,
) -> Setup:
    root = project.root
    if targets:
        agents = [Chosen(target.name, _ASKED) for target in choose_targets(targets)]
    else:
        agents = detect_targets(os.path.expanduser("~") if project.is_personal else root, project.is_personal)
    agents = agents or [Chosen(DEFAULT_TARGET.name, "the default: no agent was found")]
    loaded, folders = _load(asked), project_folders(root, report)
    found = {pack: detect_pack(pack, folders) for pack in loaded}
    # A pack that one of these extends comes with it, and is not listed.
    listable = [pack for pack in loaded if pack.location.spec in (*built_in_names(), *asked)]
    needed = [pack for pack in listable if pack.location.spec in ("base", *asked) or found[pack][0]]
    used = [pack for pack in loaded if any(other.sees(pack) for other in needed)]
    chosen = [Chosen("base", "for any project")]
    for pack in (it for it in needed if it.location.spec != "base"):
        source = saved_spelling(pack.location.spec, root, not project.is_personal)
        chosen.append(Chosen(source, found[pack][0] or _ASKED))
    variables = [variable for pack in used for variable in found[pack][1]]
    files = () if project.is_personal else _index_files(root, agents)
    excluded = _in_the_way(project, used, existing, report)
    text = config_text(chosen, agents, variables, excluded, files, index)
    return Setup(project.config_path, text, tuple(chosen), tuple(agents), tuple(variables), (), files)


def _load(asked: list[str]) -> Sequence[Pack]:
    """Every built-in pack, and those asked for."""
    request = make_request({"packs": [*built_in_names(), *asked], "project": None}, not_input=())
    with open_run(request) as run:
        return run.load().packs


def _in_the_way(
    project: Project, packs: Sequence[Pack], existing: Sequence[Installed], report: Report
) -> list[Chosen]:
    """The packs' skills that would replace one that the project has already."""
    paths, excluded = {skill.id: skill.paths[0] for skill in existing}, []
    # A built-in skill is written by us alone, but a local pack may be where these skills came from.
    for pack in (pack for pack in packs if pack.location.spec in built_in_names()):
        for draft in (draft for draft in (*pack.skills, *pack.overlays) if draft.id in paths):
            if as_flag(draft.head.values.get("required")):
                cause = f'the pack "{pack.name}" requires its own skill of this name'
                report.warn(paths[draft.id], None, cause, "rename yours, or keep it with `skillgen adopt`")
            else:
                place = paths[draft.id]
                if not project.is_personal:
                    place = slashed(os.path.relpath(place, project.root or os.curdir))
                excluded.append(Chosen(f"{pack.name}/{draft.id}", f"you have {place}"))
    return excluded


def _index_files(root: str, agents: Sequence[Chosen]) -> tuple[str, ...]:
    """Each agent's instructions file, but for one that only includes AGENTS.md."""
    names = dict.fromkeys(TARGETS[agent.name].instructions for agent in agents)
    for name in list(names):
        if os.path.isfile(path := os.path.join(root, name)) and b"@AGENTS.md" in read_bytes(path).split():
            del names[name]
            names["AGENTS.md"] = None
    return tuple(names)


def _previewed(setup: Setup, remote: Sequence[Pasted]) -> Setup:
    """Lists the remote packs as `add` would, without fetching them."""
    text = setup.text
    for place, it in enumerate(remote, len(setup.packs) - len(remote)):
        text = with_entry_added(text, place, PackEntry(it.source, list(it.skills) or None), setup.path)
    return evolve(setup, text=text)


def _saved(
    project: Project, setup: Setup, remote: list[str], yes: bool, ask: Ask | None, report: Report
) -> Setup:
    """Remote packs go through `add`, which pins them and asks for consent. If it fails, nothing is left."""
    create_files(project.root, {CONFIG_FILE: File(setup.text.encode())}, _START_AGAIN)
    if not remote:
        return setup
    from skillgen.commands.add import add

    seen = look_at(project.root, [CONFIG_FILE])
    try:
        changes = add(remote, yes=yes, ask=ask, project=project.root, global_=project.is_personal)
    except BaseException:
        carry_out([plan_edits(project.root, {CONFIG_FILE: None}, seen)])
        raise
    report.warnings += changes.warnings
    return evolve(setup, text=read_text(setup.path), accepted=changes.accepted)
