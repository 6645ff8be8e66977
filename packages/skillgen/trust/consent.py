"""Compares what a run fetched with the lock, and asks for the consent that is missing."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from attrs import evolve, frozen

from skillgen.errors import ConflictError, Problem, SkillgenError
from skillgen.files.tree import File, stored_file
from skillgen.model.output import Ask, Grant, Output, Power
from skillgen.sources.cache import entry_for
from skillgen.sources.fetch import Fetched
from skillgen.sources.spec import parse_remote
from skillgen.trust.lockfile import Digests, Lock, Locked, Powers, united
from skillgen.writer.plan import Change

_SCRIPTS_NAMED = 3


@frozen
class Moved:
    """A pin that changes; `old` or `new` is None for a source that comes or goes."""

    source: str
    old: str | None
    new: str | None


@frozen
class Changed:
    """A script that was accepted with other content."""

    source: str
    script: str
    """As `SKILL/PATH`."""


@frozen
class Review:
    before: Lock
    after: Lock
    new: tuple[Grant, ...]
    """The powers that nobody has accepted yet."""

    @property
    def is_merge(self) -> bool:
        """Whether the file holds a merge conflict, which writing `after` ends."""
        return any(it.sides for it in self.before.values())

    @property
    def moved(self) -> tuple[Moved, ...]:
        old, new = ({key: it.pin.revision for key, it in lock.items()} for lock in (self.before, self.after))
        moves = (Moved(key, old.get(key), new.get(key)) for key in sorted(old | new))
        return tuple(move for move in moves if move.old != move.new)

    @property
    def changed(self) -> tuple[Changed, ...]:
        scripts = (it for it in self.new if it.changed and it.power.startswith("script "))
        return tuple(
            dict.fromkeys(Changed(it.source, f"{it.skill}/{it.power.partition(' ')[2]}") for it in scripts)
        )


class EarlierCopies:
    """The lock holds only digests. The bytes are looked for in the output folders, and then in the cache."""

    def __init__(self, output_folders: Iterable[str], cache_entries: Iterable[str]) -> None:
        self.output_folders, self.cache_entries = list(output_folders), list(cache_entries)

    def diff(self, name: str, new: File, accepted: Collection[str]) -> str:
        """`name` is `SKILL/PATH`, and `accepted` has the digests that were accepted under it."""
        from skillgen.writer.diff import unified_diff

        old = (
            next((it for it in self._candidates(name) if it.digest() in accepted), None) if accepted else None
        )
        note = (
            f"{name}: the accepted copy is not at hand, so here is all of it\n"
            if accepted and not old
            else ""
        )
        return note + unified_diff(Change("update", name, new, old), name)

    def _candidates(self, name: str) -> Iterator[File]:
        emitted = (os.path.join(folder, name) for folder in self.output_folders)
        yield from (stored_file(path, os.stat(path)) for path in emitted if os.path.isfile(path))
        cached = self._cached_by_name.get(os.path.basename(name), [])
        yield from (stored_file(path, os.stat(path)) for path in cached if os.path.isfile(path))

    @cached_property
    def _cached_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self.cache_entries:
            for folder, _, names in os.walk(entry):
                for name in names:
                    found.setdefault(name, []).append(os.path.join(folder, name))
        return found


class _Used(NamedTuple):
    """A power of one skill, as the lock records it."""

    skill: str
    power: Power
    digest: str | None
    is_trusted: bool

    @property
    def name(self) -> str:
        return f"{self.skill}/{self.power.printable_path}"


def review(
    before: Lock,
    fetched: Mapping[str, Fetched],
    outputs: Sequence[Output],
    of_project: bool,
    is_whole: bool,
) -> Review:
    """Only a run `of_project`'s own packs adds and drops pins; only one that `is_whole` saw every power."""
    after = {} if of_project else dict(before)
    new: list[Grant] = []
    by_identity: dict[str, list[Locked]] = {}
    for key, locked in before.items():
        by_identity.setdefault(parse_remote(key).identity, []).append(locked)
    for key, source in sorted(fetched.items()):
        # Consent is to what a source gives, so it carries over to another ref or version of that source.
        identity = parse_remote(key).identity
        twins = by_identity.get(identity, [])
        if (old := before.get(key)) and old.sides:
            # A merge can leave two refs of a source, and what one side accepted is not for the other's pin.
            twins = [old]
        used = _used(outputs, key)
        cached = (entry_for(identity, it.pin.revision, partial) for it in twins for partial in (True, False))
        earlier = EarlierCopies((output.folder for output in outputs), cached)
        new += _unaccepted(key, used, twins, earlier)
        now = Locked(
            source.pin,
            united({it.skill: frozenset([str(it.power)])} for it in used),
            united({it.name: frozenset([it.digest])} for it in used if it.digest),
            by=old.by if old and not of_project else source.by,
        )
        if old and old.pin == source.pin:
            # Runs with other variables or targets add to the lock, and never undo each other.
            after[key] = now.joined([old])
        elif of_project:
            after[key] = now if is_whole else now.joined(twins)
    return Review(before, after, tuple(new))


def _used(outputs: Sequence[Output], key: str) -> list[_Used]:
    """What one source is behind, in all output folders together."""
    found = dict.fromkeys(
        (skill_id, power, power in skill.powers.trusted)
        for output in outputs
        for skill_id, skill in output.skills.items()
        if skill.powers and key in skill.powers.sources
        for power in skill.powers.powers
    )
    used = [
        _Used(skill_id, power, power.file.digest() if power.file else None, is_trusted)
        for skill_id, power, is_trusted in found
    ]
    return sorted(used, key=lambda it: it.skill)


def _unaccepted(
    key: str, used: Iterable[_Used], accepted: Sequence[Locked], earlier: EarlierCopies
) -> Iterator[Grant]:
    powers: Powers = united(it.powers for it in accepted)
    digests: Digests = united(it.digests for it in accepted)
    missing: dict[tuple[str, str], list[_Used]] = {}
    for it in used:
        is_listed = str(it.power) in powers.get(it.skill, ())
        if not is_listed or (it.digest and it.digest not in digests.get(it.name, ())):
            missing.setdefault((it.skill, str(it.power)), []).append(it)
    # A templated file has a version for each target, and is asked about once.
    for (skill_id, line), versions in missing.items():
        name = versions[0].name
        files = {it.digest: it.power.file for it in versions if it.power.file}
        known = digests.get(name, frozenset()) - files.keys()
        diff = "".join(earlier.diff(name, file, known) for file in files.values())
        yield Grant(key, skill_id, line, bool(files and known), diff, all(it.is_trusted for it in versions))


def obtain_consent(grants: Sequence[Grant], yes: bool, ask: Ask | None) -> None:
    grants = [it for it in grants if not it.trusted]
    if not grants or yes:
        return
    if ask is None:
        raise SkillgenError(*listed(grants))
    if not ask(grants):
        raise SkillgenError(Problem(None, None, "the powers were not accepted, so nothing was changed"))


def insist_on_lock(found: Review, fetched: Collection[str], path: str) -> None:
    """What `--locked` does."""
    if found.is_merge:
        fix = "run `skillgen emit` without --locked, which merges its two sides, and commit the lock"
        raise ConflictError(Problem(path, None, "--locked: it holds a merge conflict", fix))
    moved = {move.source for move in found.moved if move.new} | {*fetched} - {*found.before}
    moved |= {key for key, it in found.before.items() if not it.pin.files}
    causes = [f"{key} is not pinned as it is used" for key in sorted(moved)]
    causes += (f"{key} is pinned, but no longer used" for key in sorted(found.before.keys() - found.after))
    for key in sorted(fetched):
        new = [grant for grant in found.new if grant.source == key]
        if new or (
            key not in moved and evolve(found.before[key], by=found.after[key].by) != found.after[key]
        ):
            causes.append(f"{key} has powers that the lock does not list{skill_lines(new)}")
    if causes:
        fix = "run `skillgen emit` without --locked, and commit the lock"
        if any(key not in found.after for key in fetched):
            fix = f"list the source in skillgen.yaml, {fix}"
        raise ConflictError(*(Problem(path, None, f"--locked: {cause}", fix) for cause in causes))


def by_source(grants: Iterable[Grant]) -> dict[str, list[Grant]]:
    found: dict[str, list[Grant]] = {}
    for grant in grants:
        found.setdefault(grant.source, []).append(grant)
    return found


def skill_lines(grants: Iterable[Grant]) -> str:
    """Each line is indented, and has a line break before it."""
    skills = groupby(sorted(grants, key=lambda grant: grant.skill), lambda grant: grant.skill)
    return "".join(f"\n    {skill}: {'; '.join(_phrases(list(own)))}" for skill, own in skills)


def listed(grants: Iterable[Grant]) -> Iterator[Problem]:
    """One problem a source, for the powers that need an answer."""
    for source, own in by_source(it for it in grants if not it.trusted).items():
        fix = "if you trust it with them, accept them with --yes"
        if any(grant.diff for grant in own):
            fix += "; --diff shows the files"
        yield Problem(source, None, f"it asks for powers that you have not accepted:{skill_lines(own)}", fix)


def _phrases(grants: Sequence[Grant]) -> Iterator[str]:
    """Only new scripts are ever counted instead of named: they are many, and none runs by itself."""
    scripts = [grant for grant in grants if grant.power.startswith("script ") and not grant.changed]
    counted = set(scripts) if len(scripts) > _SCRIPTS_NAMED else set()
    for grant in grants:
        if grant not in counted:
            yield f"changed {grant.power}" if grant.changed else grant.power
    if counted:
        paths = (grant.power.removeprefix("script ") for grant in scripts)
        places = dict.fromkeys("".join(path.partition("/")[:2]) for path in paths)
        yield f"{len(scripts)} scripts ({', '.join(places)})"
