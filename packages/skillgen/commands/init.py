"""`init`: the only job that looks at a project's code."""

import os
from collections.abc import Iterable

from attrs import frozen

from skillgen.errors import Problem, Report, fault
from skillgen.files.tree import File
from skillgen.loader.graph import PackReference, load_packs
from skillgen.model.pack import CONFIG_FILE, Pack
from skillgen.model.targets import DEFAULT_TARGET, choose_targets
from skillgen.project.config import find_project, personal_project
from skillgen.project.detect import Chosen, detect_pack, detect_targets, project_folders
from skillgen.project.init_file import config_text
from skillgen.project.listed_packs import saved_spelling
from skillgen.request import StrPath, as_list
from skillgen.sources.locate import built_in_names, locate
from skillgen.sources.shapes import is_remote
from skillgen.writer.edits import create_files

_ASKED = "you asked for it"
_START_AGAIN = "edit it, or delete it and run init again"


@frozen
class Setup:
    path: str
    text: str
    packs: tuple[Chosen, ...]
    targets: tuple[Chosen, ...]
    vars: tuple[Chosen, ...]
    warnings: tuple[Problem, ...]


def init(
    folder: StrPath = "",
    *,
    packs: StrPath | Iterable[StrPath] = (),
    targets: str | Iterable[str] = (),
    dry_run: bool = False,
    global_: bool = False,
) -> Setup:
    """Writes a first `skillgen.yaml`. `packs` are added to those detected; `targets` replace them."""
    root, report = os.fspath(folder), Report()
    if global_ and root:
        raise fault(None, None, "a folder and --global both say which project", "give one of them")
    home = os.path.expanduser("~")
    is_personal = global_ or (
        os.path.realpath(root) == os.path.realpath(home) and find_project(root).is_personal
    )
    if is_personal:
        root = personal_project().root
    elif root and not os.path.isdir(root):
        raise fault(root, None, "no such folder", "create it, or give the project's folder")
    for name in (CONFIG_FILE, "skillgen.yml"):
        if os.path.lexists(existing := os.path.join(root, name)):
            raise fault(existing, None, "it exists, and init never overwrites", _START_AGAIN)
    agents = [Chosen(target.name, _ASKED) for target in choose_targets(as_list(targets))] if targets else []
    agents = (
        agents
        or detect_targets(home if is_personal else root)
        or [Chosen(DEFAULT_TARGET.name, "the default: no agent was found")]
    )
    asked = [saved_spelling(it, root, report, False) if is_personal else it for it in as_list(packs)]
    folders = project_folders(root, report)
    chosen, variables = [Chosen("base", "for any project")], []
    loaded = _load(asked, root)
    found = {pack: detect_pack(pack, folders) for pack in loaded}
    needed = [pack for pack in loaded if pack.location.spec in asked or found[pack][0]]
    for pack in loaded:
        if pack in needed and pack.name != "base":
            chosen.append(Chosen(pack.location.spec, found[pack][0] or _ASKED))
        if any(other.sees(pack) for other in needed):
            variables += found[pack][1]
    path, text = os.path.join(root, CONFIG_FILE), config_text(chosen, agents, variables)
    if not dry_run:
        create_files(root, {CONFIG_FILE: File(text.encode())}, _START_AGAIN)
    return Setup(
        path, text, tuple(chosen), tuple(agents), tuple(variables), tuple(dict.fromkeys(report.warnings))
    )


def _load(asked: list[str], root: str) -> tuple[Pack, ...]:
    if any(map(is_remote, asked)):
        fix = "run init without it, then `skillgen add SOURCE`, which pins it and shows its powers"
        raise fault(None, None, "init takes no remote pack", fix)
    own = Report()
    packs = load_packs(
        [PackReference(spec, root) for spec in (*built_in_names(), *asked)], None, locate, (), own
    )
    own.raise_errors()
    return packs
