"""The format of `skillgen.lock`, which is read even with git's conflict markers in it."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, asdict, evolve, frozen

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.read import decode, read_bytes
from skillgen.files.tree import File
from skillgen.limits import RESOURCE_BYTES
from skillgen.markdown.conflict_markers import conflict_sides, marker_line
from skillgen.model.pack import CONFIG_FILE
from skillgen.sources.fetch import Pin
from skillgen.sources.shapes import is_remote, masked, without_tokens
from skillgen.sources.spec import parse_remote
from skillgen.yaml.reader import Map, is_null, read_yaml
from skillgen.yaml.schema import structure
from skillgen.yaml.writer import entry

FORMAT = 1
_HEADER = f"# Written by skillgen. Commit it beside {CONFIG_FILE}; `skillgen update` moves the pins.\n"
_FOOTER = "# End of the lock.\n"
_SHA1, _SHA256 = "[0-9a-f]{40}", "[0-9a-f]{64}"
_FIX = "restore it from git, or delete it to pin every source afresh"

Powers = dict[str, frozenset[str]]
"""By skill id."""
Digests = dict[str, frozenset[str]]
"""The SHA-256 of each accepted version of a file, by `SKILL/PATH`. The lock lists them under `scripts`."""

_BY_HAND = "edit it so that each source has one whole entry, or restore it from git"


@frozen
class Locked:
    pin: Pin
    powers: Powers
    digests: Digests
    sides: tuple[str, ...] = ()
    """If it was read from a merge conflict, the revisions that the two sides pin."""
    by: str = ""
    """The pack whose lock decides this pin. It tells tools such as Renovate to leave the entry alone."""

    def joined(self, others: "Sequence[Locked]") -> "Locked":
        """This pin, with what the others accept too."""
        parts = [self, *others]
        powers, digests = united(it.powers for it in parts), united(it.digests for it in parts)
        return Locked(self.pin, powers, digests, by=self.by)


Lock = dict[str, Locked]
"""By source, without its credentials and its `#` part."""


@frozen(kw_only=True)
class _Entry:
    by: str = ""
    commit: str = ""
    sha256: str = ""
    files: str = ""
    powers: dict[str, list[str]] = Factory(dict)
    scripts: list[str] = Factory(list)


@frozen
class _LockFile:
    format: int
    sources: dict[str, _Entry]


def united(parts: Iterable[Mapping[str, frozenset[str]]]) -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = {}
    for part in parts:
        for name, values in part.items():
            found.setdefault(name, set()).update(values)
    return {name: frozenset(values) for name, values in found.items()}


def read_lock(path: str) -> Lock:
    if not os.path.lexists(path):
        return {}
    text = decode(read_bytes(path, RESOURCE_BYTES), path)
    if line := marker_line(text):
        return _merged_lock(text, path, line)
    return parse_lock(text, path)


def parse_lock(text: str, path: str) -> Lock:
    try:
        raw = read_yaml(text, path, limit=RESOURCE_BYTES)
        if isinstance(raw, Map) and raw.keys() <= {"format", "sources"} and is_null(raw.get("sources")):
            raise fault(path, 1, "the lock is empty, and skillgen never writes an empty one")
        version = raw.get("format") if isinstance(raw, Map) else None
        is_other = isinstance(version, str) and version.isdigit() and version != str(FORMAT)
        sources = {} if is_other else structure(raw, _LockFile, path).sources
    except SkillgenError as error:
        raise SkillgenError(*(problem._replace(fix=_FIX) for problem in error.problems)) from None
    if is_other:
        cause = f"lock format {version} is not known to this skillgen, which reads {FORMAT}"
        raise fault(path, raw.line("format"), cause, "upgrade skillgen")
    # A lock of an earlier release may spell out a token in an address's path.
    return {
        without_tokens(key): _locked(key, found, path, raw["sources"].line(key))
        for key, found in sources.items()
    }


def _locked(key: str, found: _Entry, path: str, line: int | None) -> Locked:
    try:
        kind = parse_remote(key).kind if is_remote(key) else None
    except SkillgenError:
        kind = None
    revision = found.commit if kind == "git" else found.sha256
    is_revision = re.fullmatch(_SHA256, revision) or (kind == "git" and re.fullmatch(_SHA1, revision))
    has_files = re.fullmatch(_SHA256, found.files) or (kind == "git" and not found.files)
    if not (kind and is_revision and has_files):
        raise fault(path, line, f'the pin of "{masked(key)}" is damaged', _FIX)
    powers = {skill_id: frozenset(lines) for skill_id, lines in found.powers.items() if lines}
    digests: Digests = {}
    for digest, _, name in (line.partition(" ") for line in found.scripts):
        digests[name] = digests.get(name, frozenset()) | {digest}
    return Locked(Pin(revision, found.files), powers, digests, by=found.by)


def dump_lock(lock: Lock) -> File | None:
    """A project with no remote source has no lock."""
    if not lock:
        return None
    entries = (
        entry(key, asdict(_entry(key, lock[key]), filter=lambda _, value: bool(value)))
        for key in sorted(lock)
    )
    # git merges two changes only if a line that neither touches stands between them.
    sources = "".join("  " + text.replace("\n", "\n  ") + "\n\n" for text in entries)
    return File(f"{_HEADER}format: {FORMAT}\nsources:\n{sources}{_FOOTER}".encode())


def _entry(key: str, locked: Locked) -> _Entry:
    revision, is_commit = locked.pin.revision, parse_remote(key).kind == "git"
    return _Entry(
        by=locked.by,
        commit=revision if is_commit else "",
        sha256="" if is_commit else revision,
        files=locked.pin.files,
        powers={skill_id: sorted(powers) for skill_id, powers in sorted(locked.powers.items())},
        scripts=[
            f"{digest} {name}" for name, known in sorted(locked.digests.items()) for digest in sorted(known)
        ],
    )


class _Sides(NamedTuple):
    ours: Lock
    theirs: Lock
    base: Lock | None
    """None if the sides were cut from the marked text. Each then holds lines of the other that git merged."""


def _merged_lock(text: str, path: str, line: int) -> Lock:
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
    # A run from the cache starts no process, and should not pay for the import.
    from skillgen.files.git import run_git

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
    sides = conflict_sides(text.encode())
    if not sides:
        raise fault(path, None, "its conflict markers do not pair up")
    ours, theirs = (parse_lock(side.decode(), path) for side in sides)
    return _Sides(ours, theirs, None)


def _with_common_powers(first: Locked, second: Locked) -> Locked:
    """Only what both accept, for when it is not known which pin a power was accepted for."""
    powers, digests = (
        {name: both for name in one if (both := one[name] & other.get(name, frozenset()))}
        for one, other in ((first.powers, second.powers), (first.digests, second.digests))
    )
    return Locked(first.pin, powers, digests)
