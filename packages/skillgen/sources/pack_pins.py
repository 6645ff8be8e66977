"""Whose pin a source gets, where a pack that extends it has a lock of its own.

A source has one pin in a project. A pack's lock is somebody else's input, so it decides only what nobody
else asks for, unless the project trusts that pack.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillgen.errors import Problem, Remark
from skillgen.model.pack import Pack
from skillgen.sources.locate import PackPin, Session
from skillgen.sources.spec import SourceSpec, remote_sources


class _Wish(NamedTuple):
    """One way in which the project comes to a source."""

    source: SourceSpec
    locked: PackPin | None = None
    """None if no pack on that way has it in a lock."""
    is_listed: bool = False
    is_trusted: bool = False


def choose_pins(
    packs: Sequence[Pack], listed: Iterable[str], sources: Session
) -> tuple[dict[str, PackPin | None], list[Problem]]:
    """By key, a pack's pin or None for the project's; and what to say of the sources that they share."""
    by_source: dict[tuple[str, str], list[_Wish]] = {}
    for wish in (*(_Wish(it, is_listed=True) for it in remote_sources(listed)), *_wishes_of(packs, sources)):
        source = wish.source
        # Two spellings of one ref are one source. The identity of a download leaves its version out.
        same = source.identity if source.kind == "git" else source.key
        by_source.setdefault((same, source.ref), []).append(wish)
    chosen: dict[str, PackPin | None] = {it.source.key: None for its in by_source.values() for it in its}
    said: list[Problem] = []
    for wishes in (it for it in by_source.values() if any(wish.locked for wish in it)):
        first, keys = wishes[0], {it.source.key for it in wishes}
        deciding = [it.locked for it in wishes if it.is_trusted] or [it.locked for it in wishes]
        if (winner := deciding[0]) and all(it and it.pin.revision == winner.pin.revision for it in deciding):
            chosen |= dict.fromkeys(keys, winner)
        elif own := sources.remote.get(first.source.key):
            winner = PackPin("", own.pin)
            chosen |= dict.fromkeys(keys - {first.source.key}, winner)
        else:
            continue
        said += _told(wishes, winner, packs, sources)
    return chosen, said


def _wishes_of(packs: Sequence[Pack], sources: Session) -> Iterator[_Wish]:
    """The outermost lock counts, since its pack's author has seen all that is below."""
    own = [None, *(it.location.folder for it in packs if it.location.kind == "project")]
    tops = [pack for pack in packs if any(choice.by in own for choice in pack.offer.choices)]
    for pack in packs:
        for source in remote_sources(pack.file.extends if pack.file else ()):
            if pack.location.kind == "project":
                yield _Wish(source)
            for top in (it for it in tops if it.sees(pack)):
                way = (it for it in (top, *reversed(top.ancestors)) if it.sees(pack))
                # No pack chooses the commit that it is itself read from.
                outside = (it for it in way if source.key not in sources.keys_of(it.location))
                if holder := next((it for it in outside if source.key in sources.pins_of(it.location)), None):
                    locked = PackPin(holder.name, sources.pins_of(holder.location)[source.key])
                    yield _Wish(source, locked, is_trusted=holder.is_trusted)
                else:
                    yield _Wish(source)


def _told(wishes: Sequence[_Wish], winner: PackPin, packs: Sequence[Pack], sources: Session) -> list[Problem]:
    key, revision, is_listed = wishes[0].source.key, winner.pin.revision, wishes[0].is_listed
    whose = f'the pack "{winner.pack}", which you trust' if winner.pack else "this project"
    cause = f"it has one pin, {revision[:12]}, which is that of {whose}"
    locks = dict.fromkeys(it.locked for it in wishes if it.locked)
    if others := [f'"{it.pack}" has {it.pin.revision[:12]}' for it in locks if it.pin.revision != revision]:
        fix = "for a pack's pin, mark that pack alone as `trusted`"
        if is_listed and not winner.pack:
            fix += ", or remove your own entry for this source"
        return [Problem(key, None, f"{cause}; the lock of {', and that of '.join(others)}", fix)]
    if not is_listed:
        return []
    cause = f'you list it, and "{next(iter(locks)).pack}" extends it; {cause}'
    before = sources.pinned(key)
    if key in sources.moving or not before or before.revision != revision:
        return [Problem(key, None, cause)]
    ids = (it.id for pack in packs if key in sources.keys_of(pack.location) for it in pack.skills)
    return [Remark(key, None, cause).about(ids)]
