"""Works out a project's stacks, commands and agents, from the rules that packs and targets carry as data."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.model.pack import PACK_FILE, Pack
from skillgen.model.targets import TARGETS
from skillgen.project.detect_folder import Folder, folded
from skillgen.project.detect_rules import Detect, Rule
from skillgen.yaml.reader import is_null
from skillgen.yaml.schema import structure

_DEEPEST = 2
# What these hold is someone else's code, or an example of it, and not what the project is written in.
_NOT_THE_PROJECT = re.compile(
    r"[._].*|node_modules|vendor|third[_-]party|external|v?env|build|dist|out|target|skills|te?mp"
    r"|(?:doc|example|sample|template|test|fixture)s?|testdata",
    re.IGNORECASE,
)
_LOCK_FILES = ("*.lock*", "*-lock.*")


@frozen
class Chosen:
    name: str
    why: str
    value: Any = None
    """For a variable."""


def project_folders(root: str, report: Report) -> list[Folder]:
    """The project's folder, then those like `frontend/` and `apps/web/`, the shallowest first."""
    found, level = [""], [""]
    for _ in range(_DEEPEST):
        level = [
            f"{above}/{name}".lstrip("/") for above in level for name in _inner(os.path.join(root, above))
        ]
        found += level
    return [Folder(root, path, report) for path in found]


def _inner(folder: str) -> Iterator[str]:
    for name in sorted(next(os.walk(folder or "."), ("", [], []))[1]):
        path = os.path.join(folder, name)
        is_foreign = os.path.islink(path) or os.path.exists(os.path.join(path, "pyvenv.cfg"))
        if not (_NOT_THE_PROJECT.fullmatch(name) or is_foreign):
            yield name


def detect_pack(pack: Pack, folders: Sequence[Folder]) -> tuple[str | None, list[Chosen]]:
    """Why the project needs the pack, if it does, and the values that it shows for the pack's variables."""
    if not pack.file or is_null(pack.file.detect):
        return None, []
    rules = structure(pack.file.detect, Detect, os.path.join(pack.location.folder, PACK_FILE))
    matches = [
        (folder, why)
        for folder in folders
        if (why := next(filter(None, (_evidence(rule, [folder]) for rule in rules.when)), None))
    ]
    homes = [folder for folder, _ in matches] or [folders[0]]
    members, homes = _outermost([home for home in homes if home.path]), _outermost(homes)
    workspace = [folders[0]] if _has_lock(folders[0]) and not any(map(_has_lock, homes)) else []
    variables = []
    for name, declared in pack.file.vars.items():
        own_rules = rules.vars.get(name, [])
        default = declared.get("default") if isinstance(declared, dict) else None
        scripted = [rule for rule in own_rules if rule.script]
        # A workspace may keep a script at its top for all members, or leave it to some of them.
        found = (
            _values(scripted, workspace, folders, None)
            or _values(own_rules if scripted else [], homes, folders, None)
            or _values(own_rules, homes, folders, default if name.endswith("_command") else None)
            or _values(scripted, members, folders, None)
        )
        if found:
            variables.append(_variable(f"{pack.name}.{name}", found))
    return (matches[0][1] if matches else None), variables


def _has_lock(folder: Folder) -> bool:
    return any(map(folder.files, _LOCK_FILES))


def _outermost(folders: list[Folder]) -> list[Folder]:
    return [folder for folder in folders if not any(_is_below(folder, other) for other in folders)]


def _is_below(folder: Folder, other: Folder) -> bool:
    return folder is not other and (not other.path or folder.path.startswith(f"{other.path}/"))


def _values(rules: list[Rule], homes: list[Folder], folders: Sequence[Folder], default: Any) -> list[Chosen]:
    """For each home that gives a value, named by its path."""
    found = []
    for home in homes:
        # A workspace keeps its lock file at the top, and its scripts in each member.
        has_lock = _has_lock(home)
        places = [home, *(folder for folder in reversed(folders) if not has_lock and _is_below(home, folder))]
        hits = (Chosen(home.path, why, rule.value) for rule in rules if (why := _evidence(rule, places)))
        if hit := next(hits, None):
            found.append(hit)
        elif home.path and default:
            found.append(Chosen(home.path, f"the pack's default, run in {home.path}/", default))
    return found


def _variable(name: str, found: list[Chosen]) -> Chosen:
    """Agents run commands from the top of the project."""
    if not (name.endswith("_command") and found[0].name):
        return evolve(found[0], name=name)
    commands = [f"cd {_quoted(it.name)} && {it.value}" for it in found]
    value = commands[0] if len(found) == 1 else " && ".join(f"({command})" for command in commands)
    return Chosen(name, "; ".join(it.why for it in found), value)


def _quoted(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _evidence(rule: Rule, places: list[Folder]) -> str | None:
    """In words; None if the rule does not hold. Only a lock file may be found above the first place."""
    home, facts = places[0], []
    if rule.file:
        is_lock = any(fnmatchcase(rule.file, pattern) for pattern in _LOCK_FILES)
        paths = [path for place in (places if is_lock else [home]) for path in place.files(rule.file)]
        path = next((path for path in paths if not rule.contains or rule.contains in home.text(path)), None)
        if not path:
            return None
        facts.append(f"{path} contains {rule.contains}" if rule.contains else f"found {path}")
    if rule.dependency:
        if not (path := home.dependencies.get(folded(rule.dependency))):
            return None
        facts.append(f"{path} depends on {rule.dependency}")
    if rule.script:
        if not (path := home.scripts.get(rule.script)):
            return None
        facts.append(f'{path} has a "{rule.script}" script')
    return ", and ".join(facts) or "always"


def detect_targets(root: str) -> list[Chosen]:
    found = []
    for target in TARGETS.values():
        if marker := next((m for m in target.markers if os.path.lexists(os.path.join(root, m))), None):
            found.append(Chosen(target.name, f"found {marker}"))
    return found
