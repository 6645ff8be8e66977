"""Reads a lock that git left with conflict markers, as the one lock that its two sides make."""

import os
import re
import shlex
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.read import decode
from skillgen.sources.git_command import run_git
from skillgen.trust.lockfile import Lock, Locked, parse_lock

_CONFLICT = r"(?ms)^<{7,} [^\n]*\n(.*?)(?:^\|{7,}[^\n]*\n.*?)?^={7,}\n(.*?)^>{7,}[^\n]*\n?"
_BY_HAND = "edit it so that each source has one whole entry, or restore it from git"


class _Sides(NamedTuple):
    ours: Lock
    theirs: Lock
    base: Lock | None
    """None if the sides were cut from the marked text. Each then holds lines of the other that git merged."""


def merged_lock(text: str, path: str, line: int) -> Lock:
    """Keeps each source of either side, since only `skillgen.yaml` can tell which are still used."""
    try:
        ours, theirs, base = _sides_in_git(path) or _sides_in_text(text, path)
    except SkillgenError:
        cause = "it holds a merge conflict, and one side of it cannot be read"
        raise fault(path, line, cause, _BY_HAND) from None
    lock, disputed = {}, []
    for key in sorted(ours | theirs):
        first, second = ours.get(key) or theirs[key], theirs.get(key) or ours[key]
        sides = tuple(dict.fromkeys([first.pin.revision, second.pin.revision]))
        was = base[key].pin.revision if base and key in base else None
        if len(sides) == 1:
            entry = _with_common_powers(first, second) if base is None else first.joined([second])
        elif was in sides:
            # What the other side accepted was for the old pin, so it is asked again.
            entry = second if first.pin.revision == was else first
        else:
            entry = _with_common_powers(first, second)
            disputed.append(key)
        lock[key] = evolve(entry, sides=sides)
    command = shlex.join(["skillgen", "update", *disputed])
    for key in disputed:
        pins = " and ".join(revision[:12] for revision in lock[key].sides)
        cause = f"the two sides of its merge conflict pin {key} differently, at {pins}"
        fix = f"run `{command}` to move on to the newest, or merge the whole lock by hand"
        lock[key] = evolve(lock[key], pin=evolve(lock[key].pin, dispute=Problem(path, None, cause, fix)))
    return lock


def _sides_in_git(path: str) -> _Sides | None:
    """Git keeps the three versions of a file until its conflict is marked as resolved."""
    folder, name = os.path.split(os.path.realpath(path))
    try:
        shown = [run_git(folder, "cat-file", "blob", f":{stage}:./{name}") for stage in (1, 2, 3)]
    except OSError:
        return None
    if any(it.returncode for it in shown[1:]):
        return None
    ours, theirs = (parse_lock(decode(it.stdout, path), path) for it in shown[1:])
    try:
        return _Sides(ours, theirs, parse_lock(decode(shown[0].stdout, path), path))
    except SkillgenError:
        # Both sides made the lock, or the base is itself a conflict between several ancestors.
        return _Sides(ours, theirs, {})


def _sides_in_text(text: str, path: str) -> _Sides:
    ours, theirs = (parse_lock(re.sub(_CONFLICT, side, text), path) for side in (r"\1", r"\2"))
    return _Sides(ours, theirs, None)


def _with_common_powers(first: Locked, second: Locked) -> Locked:
    """Only what both accept, for when it is not known which pin a power was accepted for."""
    powers, digests = (
        {name: both for name in one if (both := one[name] & other.get(name, frozenset()))}
        for one, other in ((first.powers, second.powers), (first.digests, second.digests))
    )
    return Locked(first.pin, powers, digests)
