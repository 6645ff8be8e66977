"""Keeps a run's memory from growing with the bytes of its packs, and spares a small run a second read."""

from skillgen.errors import SkillgenError
from skillgen.files.tree import File, Stored
from skillgen.limits import HELD_BYTES


class Allowance:
    """The first files that a run reads stay in memory. Once it is used up, the others stay on disk."""

    def __init__(self) -> None:
        self.left = HELD_BYTES

    def take(self, size: int) -> bool:
        """Whether there is room for that many more bytes, which then count as used."""
        if size > self.left:
            return False
        self.left -= size
        return True

    def hold(self, file: File) -> File:
        """The same file, read now if there is room."""
        stored = file.data
        if not (isinstance(stored, Stored) and self.take(stored.size)):
            return file
        try:
            data = file.read()
        except SkillgenError:
            return file  # The fault is reported if the file is needed: an overlay may replace it.
        return File(Stored(stored.path, len(data), stored.as_lf, data), file.executable, file.is_bit_known)
