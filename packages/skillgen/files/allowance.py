"""Keeps a run's memory from growing with the bytes of its packs, and spares a small run a second read."""

from skillgen.errors import SkillgenError
from skillgen.files.tree import File, Stored
from skillgen.limits import HELD_BYTES, KIB

_RECORD_BYTES = 3 * KIB


class Allowance:
    """The first files that a run reads stay in memory. Once it is used up, the others stay on disk."""

    def __init__(self) -> None:
        self.left = HELD_BYTES

    def set_aside_for(self, skills: int) -> None:
        """The records of the skills come first, since the run needs those whatever their number."""
        self.left = max(self.left - skills * _RECORD_BYTES, 0)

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
