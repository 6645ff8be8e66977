"""Compares the files that an owner wants with the disk, and with what the manifest says it wrote there."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from attrs import evolve

from skillgen.files import tree
from skillgen.files.tree import File, Tree
from skillgen.limits import TEXT_BYTES
from skillgen.manifest.records import Recorded
from skillgen.markdown.conflict_markers import conflict_line
from skillgen.writer.disk import Disk, Obstacle, fingerprint
from skillgen.writer.plan import Change, Conflict

_MARKER = rb"(<{7}|\|{7}|={7}|>{7})(?: .*)?\r?\n?"


class Comparison(NamedTuple):
    disk: Disk
    known: Mapping[str, Recorded]
    """The owner's files, by path."""
    rivals: Mapping[str, set[str]]
    exact: bool = False
    """Whether a file with other line endings is out of date."""

    def changes(self, wanted: Tree, stale: Iterable[str]) -> tuple[list[Change], dict[str, Recorded]]:
        """What to do, and the record of each wanted file. `stale` files are deleted."""
        changes, records = [], {}
        for path in stale:
            if isinstance(old := self.disk.look(path), File):
                seen = old.digest()
                changes.append(Change("delete", path, None, old, seen, self._conflict(path, old, seen)))
                self.disk.will_go(path)
        for path, new in wanted.items():
            digest, crlf = new.measure()
            record, recorded = Recorded(digest, new.executable, crlf), self.known.get(path)
            if change := self._change(path, new, record):
                changes.append(change)
            # Windows and git's line endings must not show in a manifest that is committed.
            if recorded and tree.IS_WINDOWS and not new.is_bit_known:
                record = evolve(record, executable=recorded.executable)
            if recorded and not change and recorded.sha256 == digest and recorded.crlf != crlf:
                record = evolve(record, crlf=recorded.crlf)
            records[path] = record
        return changes, records

    def _change(self, path: str, new: File, wanted: Recorded) -> Change | None:
        old = self.disk.look(path)
        if old is None:
            return Change("create", path, new, None)
        if isinstance(old, Obstacle):
            seen = fingerprint(f"{self.disk.folder}/{old.path}")
            return Change("create", path, new, None, seen, "foreign", old)
        # Comparing bytes is quicker than hashing them.
        data = new.in_memory
        is_identical = data is not None and old.size == len(data) and old.read() == data
        seen, crlf = (wanted.sha256, wanted.crlf) if is_identical else old.measure()
        if seen != wanted.sha256:
            conflict = self._conflict(path, old, seen, wanted.sha256)
            if conflict == "edited" and max(old.size, new.size) <= TEXT_BYTES:
                from skillgen.markdown.formatting import is_only_reformatted

                if is_only_reformatted(path, old.read(), new.read()):
                    conflict = "formatted"
            return Change("update", path, new, old, seen, conflict)
        if self.exact:
            has_old_endings = not is_identical and old.digest(exact=True) != new.digest(exact=True)
        else:
            has_old_endings = path in self.known and self.known[path].crlf == crlf != wanted.crlf
        has_wrong_bit = old.executable != new.executable and not tree.IS_WINDOWS
        return Change("update", path, new, old, seen) if has_old_endings or has_wrong_bit else None

    def _conflict(self, path: str, old: File, seen: str, wanted: str = "") -> Conflict | None:
        """None if the file holds nobody's work."""
        generated = {wanted, *self.rivals.get(path, ())}
        if path in self.known:
            generated.add(self.known[path].sha256)
        # A crash or a full disk leaves a file empty, or full of zeros.
        if seen in generated or not any(chunk.strip(b"\0") for chunk in old.chunks()):
            return None
        if old.size <= TEXT_BYTES and b"<<<<<<<" in (data := old.read()):
            # Git gives the last line of a side a newline if it has none.
            sides = [(side, side.removesuffix(b"\n").removesuffix(b"\r")) for side in _sides(data)]
            if sides and all(any(File(it).digest() in generated for it in side) for side in sides):
                return None
            if conflict_line(data):
                return "unmerged"
        return "edited" if path in self.known else "foreign"


def _sides(data: bytes) -> list[bytes]:
    """Our and their version of a file that git left with conflict markers; none if the markers are amiss."""
    ours, theirs, last = [], [], b">"
    follows = {b"<": b">", b"|": b"<", b"=": b"<|", b">": b"="}
    for line in io.BytesIO(data):
        if re.fullmatch(_MARKER, line) and last in follows[line[:1]]:
            last = line[:1]
            continue
        if last in b"><":
            ours.append(line)
        if last in b">=":
            theirs.append(line)
    return [b"".join(ours), b"".join(theirs)] if last == b">" else []
