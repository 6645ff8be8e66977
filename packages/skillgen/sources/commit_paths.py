"""Finds files in the listing of a commit, and follows its links, with none of them on disk."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from skillgen.sources.unpack import Listing

_MOST_LINKS = 40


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

    def follow(self, path: str) -> tuple[str | None, set[str]]:
        """Where a path really leads, or None if it leaves or loops; and the links on the way."""
        left, real, links, followed = path.split("/")[::-1], "", set[str](), 0
        while left:
            part = left.pop()
            if part == "..":
                if not real:
                    return None, links
                real = real.rpartition("/")[0]
            elif part not in ("", "."):
                step = f"{real}/{part}" if real else part
                kind, target = self.listing.get(step, ("", ""))
                if kind != "link":
                    real = step
                    continue
                links.add(step)
                if (followed := followed + 1) > _MOST_LINKS or not target or target.startswith("/"):
                    return None, links
                left += target.split("/")[::-1]
        return real, links

    def folder_at(self, path: str) -> str | None:
        """The folder that a path really leads to, if it leads to one."""
        real, _ = self.follow(path)
        return real if real is not None and real not in self.listing and self.below(real) else None

    def reached(self, paths: Iterable[str], keep: Callable[[str], object] = bool) -> set[str]:
        """The files at and below the paths, through links too, for which `keep` holds; and those links."""
        found: set[str] = set()
        waiting, searched = list(paths), set()
        while waiting:
            real, links = self.follow(path := waiting.pop())
            if real in self.listing:
                if keep(path):
                    found |= {*links, real}
                continue
            found |= links
            if real is not None and real not in searched:
                searched.add(real)
                for name in self.below(real):
                    if self.listing[name][0] == "link":
                        waiting.append(name)
                    elif keep(name):
                        found.add(name)
        return found
