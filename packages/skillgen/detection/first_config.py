"""Chooses the packs, agents and variables of a first `skillgen.yaml`."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgen.detection.stacks import Chosen, config_text, detect_pack, detect_targets, project_folders
from skillgen.errors import Report, slashed
from skillgen.files.read import read_bytes
from skillgen.load import Inputs, load
from skillgen.loader.graph import PackReference
from skillgen.manifest import generated_ids
from skillgen.model.entry import PackEntry
from skillgen.model.pack import Pack
from skillgen.model.targets import DEFAULT_TARGET, TARGETS, Target, choose_targets
from skillgen.project.config import Project, pack_at
from skillgen.project.edit_config import with_entry_changed
from skillgen.project.listed_packs import saved_spelling
from skillgen.request import make_request
from skillgen.run import open_run
from skillgen.sources.address import Pasted
from skillgen.sources.shapes import built_in_names
from skillgen.templating.variables import Setting, settle_variables
from skillgen.yaml.reader import as_flag

ASKED = "you asked for it"


class FirstConfig(NamedTuple):
    text: str
    packs: tuple[Chosen, ...]
    targets: tuple[Chosen, ...]
    vars: tuple[Chosen, ...]
    index_files: tuple[str, ...]
    """The files that suit an index of the skills, whether or not it was asked for."""


class Wishes(NamedTuple):
    packs: Mapping[str, Pasted]
    """By the text that was typed."""
    targets: Sequence[str]
    vars: Mapping[str, str]
    built_in: bool
    """Whether the built-in packs that fit are listed too."""
    has_index: bool


def first_config(
    project: Project, wishes: Wishes, existing: Mapping[str, str], report: Report
) -> FirstConfig:
    """`existing` has the folder of each skill that is there already."""
    root = project.root
    if wishes.targets:
        agents = [
            Chosen(name, ASKED) for it in choose_targets(wishes.targets) for name in (it.name, *it.also_for)
        ]
    else:
        agents = detect_targets(os.path.expanduser("~") if project.is_personal else root, project.is_personal)
    agents = agents or [Chosen(DEFAULT_TARGET.name, "the default: no agent was found")]
    targets = choose_targets(agent.name for agent in agents)
    asked = {it.source: list(it.skills) or None for it in wishes.packs.values()}
    listable, folders = _load(asked, wishes), project_folders(root, report)
    loaded = dict.fromkeys(it for pack in listable.values() for it in (*pack.ancestors, pack))
    found = {pack: detect_pack(pack, folders) for pack in loaded}
    needed = {name: pack for name, pack in listable.items() if name in ("base", *asked) or found[pack].why}
    # A pack that is at the top, if only because another extends it, has no need of a folder too.
    at_top = [pack for name, pack in needed.items() if name in asked or not found[pack].folder]
    chosen, existing = [], dict(existing)
    for name, pack in needed.items():
        folder = found[pack].folder
        if any(it.sees(pack) for it in at_top) or not _may_hold_skills(folder, project, targets):
            folder = ""
        why = "for any project" if name == "base" else found[pack].why or ASKED
        chosen.append(Chosen(saved_spelling(name, root, not project.is_personal), why, folder=folder))
        existing |= _hand_written(pack, [os.path.join(root, folder, it.folder) for it in targets if folder])
    used = [pack for pack in loaded if any(it.sees(pack) for it in needed.values())]
    _check_given(wishes.vars, used, project)
    variables = _with_given([it for pack in used for it in found[pack].variables], wishes.vars)
    files = () if project.is_personal else _index_files(root, agents)
    excluded = _in_the_way(project, used, existing, report)
    text = config_text(chosen, agents, variables, excluded, files, wishes.has_index)
    for place, name in enumerate(needed):
        source = chosen[place].name
        picked = PackEntry(source, asked.get(name))
        text = with_entry_changed(text, place, PackEntry(source), picked, project.config_path)
    return FirstConfig(text, tuple(chosen), tuple(agents), tuple(variables), files)


def _check_given(given: Mapping[str, str], packs: Sequence[Pack], project: Project) -> None:
    """`emit` would refuse the file, and `init` cannot be run again over it."""
    # The project's own pack is not loaded here, and may declare more variables.
    may_be_own = pack_at(project.root) is not None
    settings = [Setting(name, value, optional=may_be_own) for name, value in given.items()]
    settle_variables(packs, settings, report := Report())
    report.raise_errors()


def _with_given(detected: Sequence[Chosen], given: Mapping[str, str]) -> list[Chosen]:
    """A variable may be given with or without its pack's name."""
    kept = [it for it in detected if it.name not in given and it.name.rpartition(".")[2] not in given]
    return kept + [Chosen(name, ASKED, value) for name, value in given.items()]


def _load(asked: Mapping[str, list[str] | None], wishes: Wishes) -> dict[str, Pack]:
    """The packs that may be listed, by source, each after those that it extends. `asked` has their picks."""
    entries = dict.fromkeys(built_in_names() if wishes.built_in else ()) | dict(asked)
    with open_run(make_request({"project": None})) as run:
        for pasted in wishes.packs.values():
            run.sources.use_login(pasted)
        references = [PackReference(it, entry=PackEntry(it, picks)) for it, picks in entries.items()]
        packs = load(Inputs(references, list(run.folders.values())), run.sources, Report()).packs
    names = {pack: it.entry.source for pack in packs for it in pack.offer.choices if it.by is None}
    return {names[pack]: pack for pack in sorted(names, key=lambda it: names[it] != "base")}


def _may_hold_skills(folder: str, project: Project, targets: Sequence[Target]) -> bool:
    """An agent that looks only where it is started would miss them in every session at the top."""
    is_plain = folder.isprintable() and folder == folder.strip() and "\\" not in folder
    with Report().collecting():
        project.check_subfolder(folder)
        return is_plain and all(it.looks_down and not it.also_for for it in targets)
    return False


def _hand_written(pack: Pack, folders: Sequence[str]) -> dict[str, str]:
    """The folder of each skill there that has the id of one of the pack's."""
    return {
        draft.id: path
        for folder in folders
        for draft in pack.skills
        if os.path.isdir(path := os.path.join(folder, draft.id)) and draft.id not in generated_ids(folder)
    }


def _in_the_way(
    project: Project, packs: Sequence[Pack], existing: Mapping[str, str], report: Report
) -> list[Chosen]:
    """The packs' skills that would replace one that the project has already."""
    excluded = []
    # A built-in skill is written by us alone, but a local pack may be where these skills came from.
    for pack in (pack for pack in packs if pack.location.spec in built_in_names()):
        for draft in (draft for draft in (*pack.skills, *pack.overlays) if draft.id in existing):
            if as_flag(draft.head.values.get("required")):
                cause = f'the pack "{pack.name}" requires its own skill of this name'
                report.warn(existing[draft.id], None, cause, "rename yours, or keep it with `skillgen adopt`")
            else:
                place = existing[draft.id]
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
