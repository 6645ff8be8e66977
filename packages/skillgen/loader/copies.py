"""Tells copies of one skill from different skills that share an id, and chooses among the copies."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillgen.model.targets import OTHER_NAMES, TARGETS, Target

_SHARED = "agents"
_OTHER_NAMES = OTHER_NAMES | {"github": "copilot"}


class Copies(NamedTuple):
    """The paths of one skill in its source."""

    main: str
    others: tuple[str, ...] = ()
    builds: tuple[tuple[str, str], ...] = ()
    """The name of each target that takes another than `main`, and the path that it takes."""


def sort_out(paths: Sequence[str], targets: Sequence[Target], shunned: Collection[str] = ()) -> list[Copies]:
    """`paths` are of skills with one id. More than one result is a clash. No copy in `shunned` is taken."""
    usable = [path for path in paths if path not in shunned] or list(paths)
    agents = {path: _agent_of(path) for path in usable}
    are_builds = len(set(agents.values()) - {""}) > 1
    builds = {path: agent for path, agent in agents.items() if agent and (are_builds or _is_hidden(path))}
    plain = [path for path in usable if path not in builds]
    published = [path for path in plain if path.startswith("skills/")]
    mains = published or [path for path in plain if not _is_hidden(path)] or plain
    if len(mains) > 1 and "." in mains:
        mains.remove(".")  # The copy in a folder of its own has just the skill's files.
    for_targets: dict[str, str] = {}
    if not mains or (are_builds and not published and len(mains) == 1):
        by_agent = {builds[path]: path for path in sorted(builds, key=_depth, reverse=True)}
        mains = mains or [by_agent.get(_SHARED) or by_agent.get("claude") or min(builds, key=_depth)]
        for target in targets:
            own = (by_agent[name] for name in _build_names(target) if name in by_agent)
            for_targets[target.name] = next(own, mains[0])
        mains = list(for_targets.values())[:1] or mains
    other_builds = tuple((name, path) for name, path in for_targets.items() if path != mains[0])
    first = Copies(mains[0], tuple(path for path in paths if path not in mains), other_builds)
    return [first, *map(Copies, mains[1:])]


def _build_names(target: Target) -> list[str]:
    """The agents whose builds suit a target, best first."""
    own = _canonical(target.name)
    by_folder = _canonical(target.folder.partition("/")[0].lstrip("."))
    if own == "claude":
        return [own]
    return [by_folder, _SHARED, own] if target.also_for else [own, by_folder, _SHARED]


def _agent_of(path: str) -> str:
    """Whose build a path looks like: `.cursor/skills/a` and `dist/cursor/a` are both Cursor's."""
    above = path.split("/")[:-1]
    for name, below in reversed(list(zip(above, [*above[1:], ""], strict=True)) if above else []):
        bare = name.lstrip(".").removesuffix("-plugin")
        if (name.startswith(".") and below == "skills") or bare in TARGETS or bare in _OTHER_NAMES:
            return _canonical(bare)
    return ""


def _canonical(agent: str) -> str:
    return _OTHER_NAMES.get(agent, agent)


def _is_hidden(path: str) -> bool:
    return any(name.startswith(".") for name in path.split("/")[:-1])


def _depth(path: str) -> tuple[int, str]:
    return path.count("/"), path
