"""Looks at an output folder without ever following a symlink inside it."""

import hashlib
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.errors import os_fault
from skillgen.files.atomic import TEMPORARY
from skillgen.files.read import entries_of, exists
from skillgen.files.tree import File, Tree, stored_file


class Obstacle(NamedTuple):
    """Something other than a folder where a folder is needed, or than a file where a file is."""

    path: str
    kind: str


def fingerprint(path: str) -> str | None:
    """Changes whenever what stands at a path does, line endings aside. For a file it is its digest."""
    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode):
            return stored_file(path, status).digest()
        if stat.S_ISDIR(status.st_mode):
            inside = [(entry.name, fingerprint(entry.path)) for entry in entries_of(path)]
            return f"folder {hashlib.sha256(ascii(inside).encode()).hexdigest()}"
        return f"symlink {os.readlink(path)}" if stat.S_ISLNK(status.st_mode) else "special file"
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise os_fault(error, path, "read") from None


class Disk:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.going: set[tuple[int, int]] = set()
        entries = entries_of(folder) if exists(folder) else []
        self.names = [entry.name for entry in entries]
        # The listing tells which are real folders, which spares a call for each skill.
        self.skill_folders = {e.name for e in entries if os.name != "nt" and e.is_dir(follow_symlinks=False)}

    def look(self, path: str) -> File | Obstacle | None:
        """What stands at a relative path; None for nothing, and for what `will_go` has named."""
        end = 0
        while self.names:
            end = path.find("/", end + 1)
            step = path[:end] if end > 0 else path
            if end > 0 and step in self.skill_folders:
                continue
            status = self._status(step)
            if status is None or (self.going and (status.st_dev, status.st_ino) in self.going):
                break
            mode = status.st_mode
            # A Windows junction is a link that passes for a folder.
            if stat.S_ISLNK(mode) or (os.name == "nt" and getattr(status, "st_reparse_tag", 0) == 0xA0000003):
                return Obstacle(step, "symlink")
            if end < 0 and stat.S_ISREG(mode):
                return stored_file(f"{self.folder}/{path}", status)
            if not stat.S_ISDIR(mode):
                return Obstacle(step, "file")
            if end < 0:
                is_used = any(not name.endswith(f"/{TEMPORARY}") for name in self.files(f"{path}/"))
                return Obstacle(step, "folder") if is_used else None
        return None

    def will_go(self, path: str) -> None:
        """Marks a file that is deleted first. By identity, as a new name may differ from it only in case."""
        status = self._status(path)
        # With a second hard link, the identity would also name a file that stays.
        if status and status.st_nlink == 1:
            self.going.add((status.st_dev, status.st_ino))

    def files(self, prefix: str = "") -> Iterator[str]:
        """Everything below a folder that is not itself a folder."""
        waiting = [prefix] if self.names else []
        while waiting:
            folder = waiting.pop()
            for path in (folder + entry.name for entry in entries_of(f"{self.folder}/{folder}")):
                status = self._status(path)
                if status and stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{path}/")
                elif status and (status.st_dev, status.st_ino) not in self.going:
                    yield path

    def tree(self) -> Tree:
        """Every regular file."""
        return {path: file for path in sorted(self.files()) if isinstance(file := self.look(path), File)}

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self.folder}/{path}")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise os_fault(error, f"{self.folder}/{path}", "read") from None
