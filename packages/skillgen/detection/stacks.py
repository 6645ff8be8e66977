"""Works out a project's stacks, commands and agents, and the `skillgen.yaml` that `init` writes for them."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from attrs import evolve, frozen

from skillgen.detection.folder import Folder
from skillgen.detection.rules import Detect, Detector, Rule, Survey, why_needed
from skillgen.errors import Report
from skillgen.model.pack import Pack
from skillgen.model.targets import TARGETS, choose_targets
from skillgen.model.values import Version
from skillgen.project.config import folders_above
from skillgen.yaml.reader import is_null
from skillgen.yaml.schema import structure
from skillgen.yaml.writer import entry, scalar

_DEEPEST = 2
# What these hold is someone else's code, or an example of it, and not what the project is written in.
_NOT_THE_PROJECT = re.compile(
    r"[._].*|node_modules|vendor|third[_-]party|external|v?env|build|dist|out|target|skills|te?mp"
    r"|(?:doc|example|sample|template|test|fixture)s?|testdata",
    re.IGNORECASE,
)


@frozen
class Chosen:
    name: str
    why: str
    value: Any = None
    """For a variable."""
    folder: str = ""
    """For a pack whose skills go to a subfolder."""


class Detected(NamedTuple):
    why: str | None = None
    """Why the project needs the pack, if it does."""
    variables: Sequence[Chosen] = ()
    folder: str = ""
    """The subfolder that holds all that shows the need, if there is one."""


def project_folders(root: str, report: Report) -> list[Folder]:
    """The project's folder, then those like `frontend/` and `apps/web/`, the shallowest first."""
    found = level = [Folder(root, "", report, _workspace_above(root, report))]
    for _ in range(_DEEPEST):
        level = [
            Folder(root, f"{parent.path}/{name}".lstrip("/"), report, parent)
            for parent in level
            for name in _inner(os.path.join(root, parent.path))
        ]
        found = found + level
    return found


def _workspace_above(root: str, report: Report) -> Folder | None:
    """The project's parent, if both lie in one repository or workspace. Other files above are strays."""
    height = len(list(folders_above(os.path.realpath(root)))) - 1
    parent = None
    for steps in range(height, 0, -1):
        folder = Folder(root, "/".join([".."] * steps), report, parent)
        parent = folder if parent or folder.is_top else None
    return parent


def _inner(folder: str) -> Iterator[str]:
    for name in sorted(next(os.walk(folder or "."), ("", [], []))[1]):
        path = os.path.join(folder, name)
        is_foreign = os.path.islink(path) or os.path.exists(os.path.join(path, "pyvenv.cfg"))
        if not (_NOT_THE_PROJECT.fullmatch(name) or is_foreign):
            yield name


def detect_pack(pack: Pack, folders: Sequence[Folder]) -> Detected:
    if not pack.file or is_null(pack.file.detect):
        return Detected()
    detect = structure(pack.file.detect, Detect, pack.file_path)
    top, detector = folders[0], Detector(pack, detect)
    matches = {folder: why for folder in folders if (why := why_needed(detect, folder))}
    survey = cache(lambda folder: Survey(detector, folder))
    homes = [survey(folder) for folder in _outermost(matches or [top])]
    members = [survey(folder) for folder in _outermost([it for it in matches if it is not top])]
    is_workspace = top.has_lock and not any(home.folder.has_lock for home in homes)
    variables = []
    for name, variable in detector.variables.items():
        if name.endswith("_command"):
            workspace = [survey(top)] if is_workspace else []
            rules = detect.vars.get(name, [])
            chosen = _command(name, rules, detector.defaults[name], workspace, homes, members)
        elif variable.type == "version":
            # Advice must hold in every folder, so the lowest version counts.
            versions = _values(name, [survey(folder) for folder in matches or [top]])
            chosen = min(versions, key=lambda it: Version(it.value), default=None)
        else:
            chosen = next(iter(_values(name, homes) or _values(name, members)), None)
        if chosen:
            variables.append(evolve(chosen, name=variable.full_name))
    return Detected(
        next(iter(matches.values()), None), variables, homes[0].folder.path if len(homes) == 1 else ""
    )


def _outermost(folders: Collection[Folder]) -> list[Folder]:
    among = set(folders)
    return [it for it in folders if among.isdisjoint(list(it.upwards())[1:])]


def _values(name: str, surveys: list[Survey]) -> list[Chosen]:
    return [Chosen(name, found.why, found.value) for survey in surveys if (found := survey.known.get(name))]


def _command(
    name: str,
    rules: list[Rule],
    default: Any,
    workspace: list[Survey],
    homes: list[Survey],
    members: list[Survey],
) -> Chosen | None:
    scripted = [rule for rule in rules if rule.script]
    has_none = any(found and found.value == "" for found in (home.known.get(name) for home in homes))
    # A workspace may keep a script at its top for all members, or leave it to some of them.
    found = (
        _commands(name, scripted, workspace, None)
        or _commands(name, rules if scripted else [], homes, None)
        or _commands(name, rules, homes, default)
        or _commands(name, rules if has_none else scripted, members, None)
    )
    if not found:
        return Chosen(name, "none was found", "") if has_none else None
    if not found[0].name:
        return found[0]
    # Agents run commands from the top of the project.
    commands = [f"cd {_quoted(it.name)} && {it.value}" for it in found]
    value = commands[0] if len(found) == 1 else " && ".join(f"({command})" for command in commands)
    return Chosen(name, "; ".join(dict.fromkeys(it.why for it in found)), value)


def _commands(name: str, rules: list[Rule], surveys: list[Survey], default: Any) -> list[Chosen]:
    """For each folder that has the command, named by the folder's path. An empty value means it has none."""
    found = []
    for survey in surveys:
        path, hit = survey.folder.path, survey.first(name, rules)
        if hit and hit.value != "":
            found.append(Chosen(path, hit.why, hit.value))
        elif path and default and not hit:
            found.append(Chosen(path, f"the pack's default, run in {path}/", default))
    return found


def _quoted(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def detect_targets(root: str, is_home: bool = False) -> list[Chosen]:
    """If a named agent uses the shared folder, the generic target `agents` is left out: it is stricter."""
    found = []
    for target in TARGETS.values():
        if marker := next((m for m in target.markers if os.path.lexists(os.path.join(root, m))), None):
            found.append(Chosen(target.name, f"found {marker}"))
    generic, named = TARGETS["agents"], [it for it in found if it.name != "agents"]
    is_served = any(
        it.home == generic.home if is_home else it.folder == generic.folder
        for it in choose_targets(chosen.name for chosen in named)
    )
    return named if is_served else found


def config_text(
    packs: Sequence[Chosen],
    targets: Sequence[Chosen],
    variables: Sequence[Chosen],
    excluded: Sequence[Chosen],
    index_files: Sequence[str],
    has_index: bool,
) -> str:
    """Without `has_index`, the index is offered in a comment."""
    lines = ["# What `skillgen emit` writes. Your own skills and overlays go in .skillgen/.", "packs:"]
    lines[-1] += "" if packs else " []"
    for pack in packs:
        lines.append(f"  - {'source: ' if pack.folder else ''}{scalar(pack.name)}{_comment(pack.why)}")
        lines += [f"    folder: {scalar(pack.folder)}"] if pack.folder else []
    lines += ["targets:", *(f"  - {scalar(target.name)}{_comment(target.why)}" for target in targets)]
    if variables:
        lines.append("vars:")
    for variable in variables:
        first, *rest = entry(variable.name, variable.value).split("\n")
        lines += (f"  {line}" for line in (first + _comment(variable.why), *rest))
    if excluded:
        lines += ["exclude:", *(f"  - {scalar(skill.name)}{_comment(skill.why)}" for skill in excluded)]
    else:
        lines.append("# exclude: [a-skill-id]  # `skillgen list` shows the ids")
    if index_files:
        index = f"index: [{', '.join(index_files)}]  # tells your agents there when to read each skill"
        lines.append(index if has_index else f"# {index}")
    return "\n".join([*lines, ""])


def _comment(text: str) -> str:
    """A folder's name can hold a line break, which would end the comment."""
    return "  # " + "".join(letter if letter.isprintable() else "?" for letter in text)
