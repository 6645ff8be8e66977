"""Chooses the packs, agents and variables of a first `skillgen.yaml`."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgen.detection.stacks import Chosen, config_text, detect_pack, detect_targets, project_folders
from skillgen.errors import Report, slashed
from skillgen.files.read import read_bytes
from skillgen.model.pack import Pack
from skillgen.model.targets import DEFAULT_TARGET, TARGETS, choose_targets
from skillgen.project.config import Project
from skillgen.project.listed_packs import saved_spelling
from skillgen.request import make_request
from skillgen.run import open_run
from skillgen.sources.shapes import built_in_names
from skillgen.yaml.reader import as_flag

ASKED = "you asked for it"


class FirstConfig(NamedTuple):
    text: str
    packs: tuple[Chosen, ...]
    targets: tuple[Chosen, ...]
    vars: tuple[Chosen, ...]
    index_files: tuple[str, ...]
    """The files that suit an index of the skills, whether or not it was asked for."""


def first_config(
    project: Project,
    asked: list[str],
    targets: list[str],
    existing: Mapping[str, str],
    index: bool,
    report: Report,
) -> FirstConfig:
    """`asked` are local packs to list too. `existing` has the folder of each skill that is there already."""
    root = project.root
    if targets:
        agents = [Chosen(target.name, ASKED) for target in choose_targets(targets)]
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
        chosen.append(Chosen(source, found[pack][0] or ASKED))
    variables = [variable for pack in used for variable in found[pack][1]]
    files = () if project.is_personal else _index_files(root, agents)
    excluded = _in_the_way(project, used, existing, report)
    text = config_text(chosen, agents, variables, excluded, files, index)
    return FirstConfig(text, tuple(chosen), tuple(agents), tuple(variables), files)


def _load(asked: list[str]) -> Sequence[Pack]:
    """Every built-in pack, and those asked for."""
    request = make_request({"packs": [*built_in_names(), *asked], "project": None}, not_input=())
    with open_run(request) as run:
        return run.load().packs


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
