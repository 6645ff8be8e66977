"""Finds files in the listing of a commit, and follows its links, with none of them on disk."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from skillgen.model.entry import PackEntry
from skillgen.model.names import is_licence
from skillgen.model.pack import LOCK_FILE, PACK_FILE, PARTS
from skillgen.model.skill import SKILL_FILE
from skillgen.sources.unpack import Listing

_MOST_LINKS = 40
_DESCRIBES = re.compile(
    r"skill\.md(?:\.jinja)?|pack\.yaml|\.skillgen-\w+\.json|plugin\.json|marketplace\.json", re.IGNORECASE
)
_TERMS = re.compile("licen[cs]e|notice|copying|copyright|patents", re.IGNORECASE)


class Followed(NamedTuple):
    real: str | None
    """Where a path really leads; None if it loops."""
    links: set[str]
    """Those on the way."""
    leaves: bool = False
    """Whether it leads out of the commit. `real` is then absolute, or starts with ".."."""


class CommitPaths:
    """Paths start at the commit's top, which is the empty path."""

    def __init__(self, listing: Listing) -> None:
        self.listing, self.names = listing, sorted(listing)

    def below(self, path: str) -> list[str]:
        """The file at a path, or all those below it. No link is followed."""
        if not path or path in self.listing:
            return [path] if path else self.names
        # "0" is the character after "/".
        return self.names[bisect_left(self.names, f"{path}/") : bisect_left(self.names, f"{path}0")]

    def follow(self, path: str) -> Followed:
        left, real, links, followed = path.split("/")[::-1], "", set[str](), 0
        while left:
            part = left.pop()
            if part == "..":
                if not real:
                    return Followed("/".join([part, *reversed(left)]), links, leaves=True)
                real = real.rpartition("/")[0]
            elif part not in ("", "."):
                step = f"{real}/{part}" if real else part
                kind, target = self.listing.get(step, ("", ""))
                if kind != "link":
                    real = step
                    continue
                links.add(step)
                if (followed := followed + 1) > _MOST_LINKS or not target or "\0" in target:
                    return Followed(None, links)
                if target.startswith("/"):
                    return Followed("/".join([target, *reversed(left)]), links, leaves=True)
                left += target.split("/")[::-1]
        return Followed(real, links)

    def reached(self, paths: Iterable[str], keep: Callable[[str], object] = bool) -> set[str]:
        """The files at and below the paths, through links too, for which `keep` holds; and those links."""
        found: set[str] = set()
        waiting, searched = list(paths), set()
        while waiting:
            real, links, leaves = self.follow(path := waiting.pop())
            if real is None or leaves:
                continue
            if real in self.listing:
                if keep(path):
                    found |= {*links, real}
                continue
            found |= links
            if real not in searched:
                searched.add(real)
                for name in self.below(real):
                    if self.listing[name][0] == "link":
                        waiting.append(name)
                    elif keep(name):
                        found.add(name)
        return found

    def read_first(self, folder: str) -> tuple[set[str], set[str]]:
        """The small files that say what a folder offers, which one request gets. No result depends on it.

        Where there is no pack, each SKILL.md is in the second set: a pick reads only its own.
        """
        found = self.reached([folder], lambda name: _DESCRIBES.fullmatch(name.rpartition("/")[2]))
        packs = {posixpath.dirname(name) for name in found if posixpath.basename(name) == PACK_FILE}
        packs = packs & {folder} or packs
        found |= self.reached(
            name
            for top in {"", folder, posixpath.dirname(folder), *packs}
            for name in self.below(top)
            if is_licence(name.rpartition("/")[2]) and name.rpartition("/")[0] == top
        )
        found = {name for name in found if self.listing[name][0] != "submodule"}
        if packs:
            parts = (posixpath.join(pack, part) for pack in packs for part in PARTS if part != "skills")
            locks = (
                posixpath.join(it, LOCK_FILE) for pack in packs for it in (pack, posixpath.dirname(pack))
            )
            return found | self.reached([*parts, *locks]), set()
        pages = {name for name in found if name.endswith(f"/{SKILL_FILE}")}
        return found - pages, pages

    def likely_taken(self, folder: str, entry: PackEntry) -> set[str]:
        """The files and notices of the skills that the entry seems to take. No result depends on it."""
        start = len(folder) + 1 if folder else 0
        pages = (name for name in self.below(folder) if name.endswith(f"/{SKILL_FILE}"))
        skills = [it for it in map(posixpath.dirname, pages) if not _is_named(it[start:], entry.exclude)]
        if entry.takes_all:
            # Skills that are hidden, or that lie beside a `skills` folder, are often not on offer.
            shown = [it for it in skills if "/." not in f"/{it[start:]}"]
            skills = [it for it in shown if it.startswith("skills/", start)] or shown
        else:
            skills = [it for it in skills if _is_named(it[start:], entry.picks)]
        above = {it[: slash.start()] for it in skills for slash in re.finditer("^|/", it)}
        # A file in a `LICENSES` folder counts as one beside that folder.
        places = {it: posixpath.split(it.replace("LICENSES/", "LICENSES-")) for it in self.names}
        terms = (it for it, (place, name) in places.items() if place in above and _TERMS.search(name))
        return self.reached([*skills, *terms])


def _is_named(path: str, names: Iterable[str]) -> bool:
    return any(f"/{path}".endswith(f"/{name}") or path.startswith(f"{name}/") for name in names)
