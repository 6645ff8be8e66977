"""What one run has fetched."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from attrs import evolve

from skillgen.errors import Problem, Report, SkillgenError, slashed
from skillgen.files.folder_lock import locked
from skillgen.model.pack import Location
from skillgen.sources.locate import locate
from skillgen.sources.shapes import without_tokens

if TYPE_CHECKING:
    from skillgen.sources.address import Pasted
    from skillgen.sources.fetch import Fetched, Pin
    from skillgen.sources.spec import Source


class Session:
    """Fetches each source once, however many packs it holds. `pinned` gives the pin of a source's key."""

    def __init__(self, pinned: "Callable[[str], Pin | None]", report: Report) -> None:
        self.pinned, self.report = pinned, report
        self.remote: dict[str, Fetched] = {}
        """By the key under which the lock pins it."""
        self.by_entry: dict[str, Fetched] = {}
        self.unpinned: set[str] = set()
        self.failures: dict[str, SkillgenError] = {}
        self.logins: dict[str, str] = {}
        """Addresses with the credentials that were typed for this run, by the key of what is saved."""

    def use_login(self, pasted: "Pasted") -> None:
        if pasted.login:
            from skillgen.sources.spec import parse_remote

            self.logins[parse_remote(pasted.source).key] = pasted.login

    def locate(self, spec: str, base: str, parent: Location | None) -> Location:
        return locate(spec, base, parent, self._obtain)

    def _obtain(self, source: "Source") -> "Fetched":
        from skillgen.sources.fetch import fetch

        is_remote = source.kind != "file"
        is_pinned = is_remote and source.key not in self.unpinned
        known = self.remote.get(source.key)
        if known and source.sha256 in ("", known.pin.revision):
            return known
        if source.spec in self.failures:
            raise self.failures[source.spec]
        source = evolve(source, address=self.logins.get(source.key, source.address))
        try:
            if is_pinned and (pin := self.pinned(source.key)):
                fetched = fetch(source, pin, self.report)
            else:
                earlier = [pin.revision for key in self.unpinned if (pin := self.pinned(key))]
                fetched = fetch(source, None, self.report, earlier)
        except SkillgenError as error:
            self.failures[source.spec] = error
            raise
        # Two refs of one commit are one folder in the cache, and must be on a first run too.
        first = self.by_entry.setdefault(fetched.cache_entry, fetched)
        if first is not fetched:
            _discard(fetched)
            fetched = evolve(first, source=source)
        if is_remote:
            self.remote[source.key] = fetched
        return fetched

    def keys_of(self, location: Location) -> list[str]:
        """The remote sources that hold a pack; none for a local one."""
        folder = location.folder + os.sep
        return [key for key, it in self.remote.items() if folder.startswith(it.unpacked.root + os.sep)]

    def unpin(self, keys: Iterable[str]) -> None:
        """From now on these sources are fetched as they are today, whatever the lock says."""
        self.unpinned.update(keys)
        self.remote = {key: fetched for key, fetched in self.remote.items() if key not in self.unpinned}
        self.failures.clear()

    def save(self, keep_files: bool) -> None:
        """Puts what was fetched in the cache. A cache that cannot be written only costs the next run time.

        Unless `keep_files`, nothing may read the packs' files afterwards.
        """
        if unsaved := [fetched for fetched in self.by_entry.values() if fetched.is_new]:
            from skillgen.sources.cache import cache_folder, prune, store

            try:
                with locked([cache_folder()], writing=True):
                    for fetched in unsaved:
                        store(fetched.unpacked, fetched.cache_entry, keep_files)
                    prune()
            except (OSError, SkillgenError):
                cause = "cannot write to the cache, so the next run fetches again"
                self.report.warn(cache_folder(), None, cause, "check its permissions and the free space")

    def discard(self) -> None:
        """Deletes the scratch copies, once nothing will read the packs' files any more."""
        for fetched in self.by_entry.values():
            _discard(fetched)

    def shown(self, text: str) -> str:
        """Names fetched files by their source, since a cache or scratch path tells nothing."""
        for fetched in self.by_entry.values():
            for root in {fetched.unpacked.root, slashed(fetched.unpacked.root)}:
                text = text.replace(root, fetched.source.key)
        # Git and servers repeat an address in their own messages.
        return without_tokens(text) if self.remote or self.failures else text

    def reworded(self, problems: Iterable[Problem]) -> tuple[Problem, ...]:
        """The problems as the user should see them: each once, and with sources in place of cache paths."""
        shown = self.shown
        found = (
            it._replace(path=it.path and shown(it.path), cause=shown(it.cause), fix=shown(it.fix))
            for it in problems
        )
        return tuple(dict.fromkeys(found))


def _discard(fetched: "Fetched") -> None:
    from skillgen.sources.cache import discard_folder

    if fetched.checkout:
        fetched.checkout.close()
    if fetched.scratch:
        discard_folder(fetched.scratch)
