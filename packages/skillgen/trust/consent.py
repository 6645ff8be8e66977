"""Compares what a run fetched with the lock, and asks for the consent that is missing."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import frozen

from skillgen.errors import ConflictError, Problem, SkillgenError
from skillgen.model.output import Output
from skillgen.model.powers import Ask, Grant
from skillgen.sources.fetch import Fetched
from skillgen.sources.spec import parse_remote
from skillgen.trust.lockfile import Lock, Locked, Powers, Scripts


@frozen
class Moved:
    """A pin that changes; `old` or `new` is None for a source that comes or goes."""

    source: str
    old: str | None
    new: str | None


@frozen
class Changed:
    """An accepted script whose bytes change as its source's pin moves."""

    source: str
    script: str
    """As `SKILL/PATH`."""


@frozen
class Review:
    before: Lock
    after: Lock
    new: tuple[Grant, ...]
    """The powers that nobody has accepted yet."""
    changed: tuple[Changed, ...] = ()

    @property
    def moved(self) -> tuple[Moved, ...]:
        old, new = ({key: it.pin.revision for key, it in lock.items()} for lock in (self.before, self.after))
        moves = (Moved(key, old.get(key), new.get(key)) for key in sorted(old | new))
        return tuple(move for move in moves if move.old != move.new)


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
    changed: list[Changed] = []
    for key, source in sorted(fetched.items()):
        (accepted, known), (used, scripts) = _accepted(before, key), _used(outputs, key)
        for skill_id, lines in sorted(used.items()):
            new += (
                Grant(key, skill_id, line) for line in sorted(lines.difference(accepted.get(skill_id, ())))
            )
        if (old := before.get(key)) and old.pin == source.pin:
            # A variable may change a script's bytes, and must not change the lock by that.
            after[key] = Locked(source.pin, _merged([old.powers, used]), scripts | old.scripts)
        elif of_project:
            changed += (
                Changed(key, it) for it in sorted(scripts) if known.get(it) not in (None, scripts[it])
            )
            kept = (used, scripts) if is_whole else (_merged([accepted, used]), known | scripts)
            after[key] = Locked(source.pin, *kept)
    return Review(before, after, tuple(new), tuple(changed))


def _used(outputs: Sequence[Output], key: str) -> tuple[Powers, Scripts]:
    """What one source is behind, in all output folders together."""
    found = [
        (skill_id, skill.powers)
        for output in outputs
        for skill_id, skill in output.skills.items()
        if skill.powers and key in skill.powers.sources
    ]
    scripts = {f"{skill_id}/{path}": digest for skill_id, it in found for path, digest in it.scripts.items()}
    return _merged([{skill_id: it.lines} for skill_id, it in found]), scripts


def _accepted(lock: Lock, key: str) -> tuple[Powers, Scripts]:
    """Consent is to a source's powers, so it carries over to another ref or version of that source."""
    identity = parse_remote(key).identity
    twins = [it for other, it in lock.items() if parse_remote(other).identity == identity]
    scripts = {name: digest for it in (*twins, lock.get(key)) if it for name, digest in it.scripts.items()}
    return _merged([it.powers for it in twins]), scripts


def _merged(parts: Sequence[Powers]) -> Powers:
    merged: Powers = {}
    for part in parts:
        for skill_id, lines in part.items():
            merged[skill_id] = lines.union(merged.get(skill_id, ()))
    return merged


def listed(grants: Collection[Grant]) -> Iterator[Problem]:
    """One problem a source, with a line for each power."""
    for source in dict.fromkeys(grant.source for grant in grants):
        lines = "".join(f"\n    {it.skill}: {it.power}" for it in grants if it.source == source)
        fix = "if you trust it with them, accept them with --yes"
        yield Problem(source, None, f"it asks for powers that you have not accepted:{lines}", fix)


def obtain_consent(grants: Sequence[Grant], yes: bool, ask: Ask | None) -> None:
    if not grants or yes:
        return
    if ask is None:
        raise SkillgenError(*listed(grants))
    if not ask(grants):
        raise SkillgenError(Problem(None, None, "the powers were not accepted, so nothing was changed"))


def insist_on_lock(found: Review, fetched: Collection[str], path: str) -> None:
    """What `--locked` does."""
    moved = {move.source for move in found.moved if move.new} | {*fetched} - {*found.before}
    causes = [f"{key} is not pinned as it is used" for key in sorted(moved)]
    causes += (f"{key} is pinned, but no longer used" for key in sorted(found.before.keys() - found.after))
    for key in sorted({*fetched} - moved):
        if found.after[key] != found.before[key] or any(grant.source == key for grant in found.new):
            lines = "".join(f"\n    {it.skill}: {it.power}" for it in found.new if it.source == key)
            causes.append(f"{key} has powers that the lock does not list{lines}")
    if causes:
        fix = "list the source in skillgen.yaml, run `skillgen emit` without --locked, and commit the lock"
        fix = fix if {*fetched} - {*found.after} else fix.partition(", ")[2]
        raise ConflictError(*(Problem(path, None, f"--locked: {cause}", fix) for cause in causes))
