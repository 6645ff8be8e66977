"""Finds the folder that a source names, and keeps what one run has fetched.

What fetches is imported only for a source that needs it.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from attrs import evolve

from skillgen.errors import Problem, Report, SkillgenError, fault, slashed, suggest
from skillgen.files.folder_lock import locked
from skillgen.files.read import is_too_long
from skillgen.files.source import DISK
from skillgen.model.entry import PackEntry
from skillgen.model.pack import PACK_FILE, Location
from skillgen.sources.shapes import (
    BUILT_IN,
    SOURCE_FOLDER,
    built_in_names,
    is_remote,
    masked,
    path_of,
    without_tokens,
)
from skillgen.sources.traffic import Once, is_ahead, traffic

if TYPE_CHECKING:
    from skillgen.sources.address import Pasted
    from skillgen.sources.fetch import Fetched, Pin
    from skillgen.sources.spec import SourceSpec

GROUP = "skillgen.packs"
INSTALLED = "installed:"
"""How the identity of an installed pack starts."""
_COMMAND_ON_A_PROJECT = r"`skillgen (?:add|remove|update|emit|check|list|adopt|settle)\b(?! --global)"


class Gate(Protocol):
    def admit(self, source: "SourceSpec | str") -> None:
        """Raises if the source is forbidden. Text is the name of an installed pack."""


class PackPin(NamedTuple):
    """A pin that comes from a pack's lock."""

    pack: str
    """Empty where it is the project's own pin of another spelling of the source."""
    pin: "Pin"


class Session:
    """Fetches each source once, however many packs it holds.

    `pinned` gives the project's pin of a source's key, and `pins_in` those in the lock of a pack.
    """

    def __init__(
        self,
        pinned: "Callable[[str], Pin | None]",
        report: Report,
        pins_in: "Callable[[Location], Mapping[str, Pin]]" = lambda location: {},
    ) -> None:
        self.pinned, self.report, self._pins_in = pinned, report, pins_in
        self._locks: dict[str, Mapping[str, Pin]] = {}
        self.pack_pins: dict[str, PackPin | None] = {}
        """By key; None where the project's pin counts. While packs are being loaded, it is a guess."""
        self.remote: dict[str, Fetched] = {}
        """By the key under which the lock pins it."""
        self.by_entry: dict[str, Fetched] = {}
        self.moving: set[str] = set()
        """The keys whose pins may move."""
        self.asked_early: set[str] = set()
        """When one of these is read at its pin, its host is asked what it holds now."""
        self.arrivals: Once[tuple[str, str, Pin | None], Fetched] = Once()
        """By key, digest and pin: whatever was fetched, ahead of its turn or in it."""
        self.taken: dict[str, PackEntry] = {}
        """By key, what is likely to be taken from a source that is still to come."""
        self.logins: dict[str, str] = {}
        """Addresses with the credentials that were typed for this run, by the key of what is saved."""
        self.policies: Callable[[], Iterable[Gate]] = tuple
        """The first call may fetch packs, so it must come from the run's own thread."""
        self.vendor = ""
        """The project's folder of copies."""
        self.is_personal = False
        """Whether the project is the one that a command finds only with --global."""

    def admit(self, source: "SourceSpec | str") -> None:
        """Raises if a policy forbids the source. Call it before any request."""
        for policy in self.policies():
            policy.admit(source)

    def use_login(self, pasted: "Pasted") -> None:
        if pasted.login:
            from skillgen.sources.spec import parse_remote

            self.logins[parse_remote(pasted.source).key] = pasted.login

    def locate(self, spec: str, base: str, parent: Location | None) -> Location:
        """Every source passes here before any request for it, also one that is fetched ahead of its turn."""

        def obtain(source: "SourceSpec") -> "Fetched":
            if source.kind != "file":
                self.admit(source)
            return self._arrive(source, self._pin_of(source)) if is_ahead() else self._obtain(source)

        location = locate(spec, base, parent, obtain)
        if location.identity.startswith(INSTALLED):
            self.admit(spec)
        return location

    def pins_of(self, pack: Location) -> "Mapping[str, Pin]":
        if pack.folder not in self._locks:
            self._locks[pack.folder] = self._pins_in(pack)
        return self._locks[pack.folder]

    def guess_pins(self, extending: Location) -> None:
        """The first to ask for a source is likely to decide its pin, which saves fetching another commit."""
        for key, pin in self.pins_of(extending).items():
            self.pack_pins.setdefault(key, PackPin(extending.name, pin))

    def repin(self, chosen: Mapping[str, PackPin | None]) -> set[str]:
        """Returns the keys that may have been read at another pin."""
        wrong = set()
        for key, now in chosen.items():
            was, fetched = self.pack_pins.get(key), self.remote.get(key)
            if now and fetched:
                is_right = fetched.pin.revision == now.pin.revision
            else:
                is_right = (was and was.pin) == (now and now.pin)
            if not is_right:
                wrong.add(key)
        self.pack_pins |= chosen
        return wrong

    def expect(self, entry: PackEntry) -> bool:
        """Notes what will be taken. Returns whether the source is one to wait for. Makes no request."""
        if not is_remote(entry.source):
            return False
        from skillgen.sources.fetch import is_cached
        from skillgen.sources.spec import parse_remote

        try:
            source = parse_remote(entry.source)
            self.pack_pins.setdefault(source.key, None)
            pin = self._pin_of(source)
        except SkillgenError:
            return False
        self.taken.setdefault(source.key, entry)
        return not (source.key in self.remote or is_cached(source, pin))

    def may_lead_to_more(self, location: Location) -> bool:
        """Whether reading a pack is likely to need a request: for its own files, or for what it extends."""
        found = [it for it in list(self.arrivals.values.values()) if it.unpacked.root == location.root]
        return any(
            (it.is_new and it.commit) or any(name.endswith(PACK_FILE) for name in it.unpacked.listing)
            for it in found
        )

    def _pin_of(self, source: "SourceSpec") -> "Pin | None":
        own = None if source.kind == "file" else self.pinned(source.key)
        if not (theirs := self.pack_pins.get(source.key)):
            return own
        # Two locks may hold different kinds of digest for one commit, and the project's then stays as it is.
        return own if own and not own.dispute and own.revision == theirs.pin.revision else theirs.pin

    def _arrive(self, source: "SourceSpec", pin: "Pin | None") -> "Fetched":
        """Any thread may call it, so it decides nothing that depends on the order of sources."""
        from skillgen.sources.fetch import fetch

        read = list(self.by_entry.values())
        earlier = [it for it in read if it.source.identity == source.identity and not it.is_vendored]
        source = evolve(source, address=self.logins.get(source.key, source.address))
        return self.arrivals.get(
            (source.address if source.kind == "file" else source.key, source.sha256, pin),
            lambda: fetch(source, pin, self.report, earlier, self.taken.get(source.key), self.vendor),
        )

    def _obtain(self, source: "SourceSpec") -> "Fetched":
        known = self.remote.get(source.key)
        if known and source.sha256 in ("", known.pin.revision):
            return known
        fetched = self._arrive(source, self._pin_of(source))
        self.report.warnings += fetched.warnings
        if fetched.replaces_damaged:
            cause = "the cached copy did not match the pin, so it was fetched again"
            self.report.warn(source.key, None, cause)
        # Two refs of one commit are one folder in the cache, and must be on a first run too.
        first = self.by_entry.setdefault(fetched.cache_entry, fetched)
        fetched = evolve(first, source=evolve(source, address=fetched.source.address))
        if source.kind != "file":
            self.remote[source.key] = fetched
        if source.key in self.asked_early and self._may_move(source.key):
            traffic().start(lambda: self._arrive(source, None))
        return fetched

    def _may_move(self, key: str) -> bool:
        return key in self.moving and self.pinned(key) is not None and not self.pack_pins.get(key)

    def has_newest(self) -> bool:
        """Waits for the hosts. Whether each source that may move is known to hold what was read of it."""
        traffic().wait()
        moving = {key: it for key, it in self.remote.items() if self._may_move(key)}
        if not moving.keys() <= self.asked_early:
            return False
        try:
            return all(self._arrive(it.source, None).pin == it.pin for it in moving.values())
        except SkillgenError:
            return False  # The load that needs the answer says why.

    def keys_of(self, location: Location) -> list[str]:
        """The remote sources that hold a pack; none for a local one."""
        folder = location.folder + os.sep
        return [key for key, it in self.remote.items() if folder.startswith(it.unpacked.root + os.sep)]

    def forget_reads(self) -> None:
        """After this, each commit's `asked` tells what the next load reads."""
        self._locks.clear()
        for fetched in self.by_entry.values():
            if fetched.commit:
                fetched.commit.asked.clear()

    def start_over(self, pins: "Mapping[str, Pin]") -> None:
        """The next load is at these pins. Nothing that has arrived is fetched again."""
        self.pinned, self.remote, self.pack_pins = pins.get, {}, {}
        for fetched in self.by_entry.values():
            if fetched.commit:
                fetched.commit.warned_of.clear()
        # Only the old lock vouches for a project's copy, so it must not stand in for what a host sends.
        self.by_entry = {entry: it for entry, it in self.by_entry.items() if not it.is_vendored}

    def save(self, keep_files: bool) -> None:
        """Puts what was fetched in the cache. A cache that cannot be written only costs the next run time.

        Unless `keep_files`, nothing may read the packs' files afterwards.
        """
        if unsaved := [fetched for fetched in self.by_entry.values() if fetched.is_new]:
            from skillgen.sources.cache import cache_folder, store

            try:
                with locked([cache_folder()], writing=True):
                    for fetched in unsaved:
                        store(fetched.unpacked, fetched.cache_entry, keep_files)
            except (OSError, SkillgenError):
                cause = "cannot write to the cache, so the next run fetches again"
                self.report.warn(cache_folder(), None, cause, "check its permissions and the free space")

    def discard(self) -> None:
        """Deletes the scratch copies, once nothing will read the packs' files any more."""
        for fetched in list(self.arrivals.values.values()):
            _discard(fetched)

    def shown(self, text: str) -> str:
        """Names fetched files by their source, since a cache or scratch path tells nothing."""
        for fetched in self.by_entry.values():
            for root in {fetched.unpacked.root, slashed(fetched.unpacked.root)}:
                text = text.replace(root, fetched.source.key)
        # Git and servers repeat an address in their own messages.
        return without_tokens(text) if self.remote or self.arrivals.faults else text

    def reworded(self, problems: Iterable[Problem]) -> tuple[Problem, ...]:
        """Each problem once, with sources in place of cache paths, and commands that act on this project."""
        shown = self.shown
        found = (
            it._replace(path=it.path and shown(it.path), cause=shown(it.cause), fix=shown(it.fix))
            for it in problems
        )
        if self.is_personal:
            found = (
                it._replace(fix=re.sub(_COMMAND_ON_A_PROJECT, r"\g<0> --global", it.fix)) for it in found
            )
        return tuple(dict.fromkeys(found))


def _discard(fetched: "Fetched") -> None:
    from skillgen.sources.cache import discard_folder

    if fetched.commit:
        fetched.commit.close()
    if fetched.scratch:
        discard_folder(fetched.scratch)


def locate(
    spec: str,
    base: str,
    parent: Location | None = None,
    obtain: "Callable[[SourceSpec], Fetched] | None" = None,
) -> Location:
    """`base` is the folder that a relative path starts from; `parent` is the pack that extends this one.

    Without `obtain`, a repository or an archive is fetched as it is now, with no pin.
    """
    if spec in built_in_names():
        return Location(os.path.join(BUILT_IN, spec), spec, spec, "core" if spec == "base" else "stack-pack")
    if is_remote(spec):
        from skillgen.sources.fetch import check_reach, location_in
        from skillgen.sources.spec import parse_remote

        try:
            source = parse_remote(spec)
        except SkillgenError as error:
            fix = _respelling(spec)
            raise SkillgenError(*(it._replace(fix=fix or it.fix) for it in error.problems)) from None
        check_reach(source, parent)
        return location_in((obtain or _unpinned)(source), source)
    if not spec or "\0" in spec or not _can_be_a_path(spec):
        raise _unknown(spec)
    path = path_of(spec, base)
    # The identity of a pack in an archive or a repository ends in "#" and its folder there.
    unpacked = parent if parent and "#" in parent.identity else None
    if unpacked:
        from skillgen.sources.fetch import confined

        if (sibling := confined(path, spec, unpacked)) is not None:
            return sibling
    if not unpacked and os.path.isdir(path):
        return Location(path, spec, _name_of(path))
    files = unpacked.source if unpacked else DISK
    name, _, fragment = (spec, "", "") if files.kind(path) == "file" else spec.rpartition("#")
    if name and files.kind(path := path_of(name, base)) == "file":
        from skillgen.sources.fetch import location_in
        from skillgen.sources.spec import parse_archive

        if unpacked:
            raise fault(None, None, f'a fetched pack cannot extend the archive "{spec}"', "give its URL")
        source = parse_archive(path, spec, fragment)
        return location_in((obtain or _unpinned)(source), source)

    if spec in installed_names():
        return locate_installed(spec)
    raise _unknown(spec)


def _can_be_a_path(spec: str) -> bool:
    try:
        os.fsencode(spec)
    except UnicodeError:
        return False
    return not is_too_long(spec)


def _name_of(folder: str) -> str:
    parent, name = os.path.split(os.path.abspath(folder))
    return os.path.basename(parent) if name == SOURCE_FOLDER else name


def _unpinned(source: "SourceSpec") -> "Fetched":
    from skillgen.sources.fetch import fetch

    return fetch(source, None, Report())


def _respelling(spec: str) -> str | None:
    from skillgen.sources.address import respelling

    return respelling(spec)


def _unknown(spec: str) -> SkillgenError:

    names = [*built_in_names(), *installed_names()]
    fix = suggest(spec, names, "Give the path of a folder or an archive, a URL, or one of")
    if respelled := _respelling(spec):
        fix = f"there is no such folder or archive; if it is an address, {respelled}"
    return fault(None, None, f'unknown pack "{masked(spec)}"', fix)


def installed_names() -> list[str]:
    from importlib.metadata import entry_points  # It is slow to import.

    return sorted(entry_points(group=GROUP).names)


def locate_installed(name: str) -> Location:
    """An entry point's value is the dotted path of a folder. None of the distribution's code is imported."""
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    points = list(entry_points(group=GROUP, name=name))
    owners = " and ".join(sorted(point.dist.name for point in points if point.dist))
    if len({point.value for point in points}) > 1:
        raise fault(None, None, f'{owners} each install a pack named "{name}"', "uninstall one of them")
    value = points[0].value
    top, *below = value.split(".")
    # Asking for a dotted name would import its parents; asking for the top one imports nothing.
    spec = find_spec(top) if re.fullmatch(r"\w+(?:\.[\w-]+)*", value) else None
    for place in (spec and spec.submodule_search_locations) or ():
        if os.path.isdir(folder := os.path.join(place, *below)):
            return Location(folder, name, name, identity=INSTALLED + name)
    cause = f'{owners} offers the pack "{name}" at "{value}", which is not a folder of an installed package'
    raise fault(None, None, cause, "reinstall it, or ask its author to ship the folder as package data")
