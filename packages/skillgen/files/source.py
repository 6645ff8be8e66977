"""What packs are read from: a listing, and the files that it names."""

import errno
import os
import stat
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, Protocol

from skillgen.errors import Report, fault, os_fault
from skillgen.files.read import check_size, entries_of, read_bytes
from skillgen.files.tree import File, stored_file
from skillgen.limits import RESOURCE_BYTES, TEXT_BYTES

Kind = Literal["file", "folder", "nothing", "loop", "other"]
"""What a path leads to. "other" is a device, a pipe, or what a failing disk cannot tell."""


class Entry(Protocol):
    """One name in a folder."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str: ...

    def is_dir(self, *, follow_symlinks: bool = True) -> bool: ...

    def is_symlink(self) -> bool: ...


class Source(Protocol):
    """A folder, a commit, an archive or a site. Paths are whole, as they are or would be on this disk.

    The first five methods are its listing, and never use the network.
    """

    def entries(self, folder: str) -> Sequence[Entry]:
        """In the order of their names."""

    def kind(self, path: str) -> Kind:
        """Symlinks are followed."""

    def is_link(self, path: str) -> bool: ...

    def real(self, path: str) -> str:
        """The absolute path with every symlink resolved, whether or not anything is there."""

    def folders_above(self, matters: Callable[[str], bool]) -> Collection[str] | None:
        """The real folders that hold, at any depth, a symlink or a file whose name `matters`.

        None if only a walk can tell.
        """

    def read(self, paths: Collection[str], report: Report) -> dict[str, File]:
        """These files, whose bytes are streamed when they are asked for. One that fails is in `report`."""

    def read_bytes(self, path: str, limit: int = TEXT_BYTES) -> bytes:
        """The whole of one file."""

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Says that the files at and below these paths will be read, so that one request gets them all.

        What is read afterwards is the same with or without it.
        """


class Disk:
    """The source whose files are all here: a local folder, or an archive or a site once it is unpacked."""

    def entries(self, folder: str) -> Sequence[Entry]:
        return entries_of(folder)

    def kind(self, path: str) -> Kind:
        try:
            mode = os.stat(path).st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return "nothing"
        except OSError as error:
            return "loop" if error.errno == errno.ELOOP else "other"
        return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def real(self, path: str) -> str:
        return os.path.realpath(path)

    def folders_above(self, matters: Callable[[str], bool]) -> Collection[str] | None:
        return None

    def read(self, paths: Collection[str], report: Report) -> dict[str, File]:
        files = {}
        for path in paths:
            with report.collecting():
                files[path] = _file_at(path)
        return files

    def read_bytes(self, path: str, limit: int = TEXT_BYTES) -> bytes:
        return read_bytes(path, limit)

    def read_ahead(self, paths: Iterable[str]) -> None:
        pass


DISK: Source = Disk()


class DiskWith(Disk):
    """The disk as it will be once one file that is there has been saved with other bytes."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = os.path.realpath(path), data

    def read_bytes(self, path: str, limit: int = TEXT_BYTES) -> bytes:
        return self.data if os.path.realpath(path) == self.path else read_bytes(path, limit)


def _file_at(path: str) -> File:
    try:
        status = os.stat(path)
    except OSError as error:
        raise os_fault(error, path, "read") from None
    if not stat.S_ISREG(status.st_mode):
        raise fault(path, None, "not a regular file", "remove it from the skill")
    check_size(status.st_size, RESOURCE_BYTES, path)
    return stored_file(path, status)
