"""Reads files and folders, and turns bytes into text."""

import os
import stat
from collections.abc import Iterable
from operator import attrgetter
from typing import TypeVar

from skillgen.errors import fault, os_fault
from skillgen.limits import PATH_BYTES, PATH_DEPTH, TEXT_BYTES, spell_size

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

T = TypeVar("T")

JUNK = frozenset([".DS_Store", "Thumbs.db", "__MACOSX", "__pycache__", ".git", "node_modules"])
_NAME = attrgetter("name")


def read_bytes(path: str, limit: int = TEXT_BYTES) -> bytes:
    """The whole of a regular file that is within `limit`."""
    try:
        descriptor = os.open(path, _READ)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise fault(path, None, "not a regular file", "put a file there, or give a file's path")
            check_size(status.st_size, limit, path)
            data = os.read(descriptor, status.st_size)
            while len(data) < status.st_size and (rest := os.read(descriptor, status.st_size)):
                data += rest
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise os_fault(error, path, "read") from None


def exists(path: str) -> bool:
    """Unlike `os.path.exists`, never takes a failing disk for an absent file."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise os_fault(error, path, "read") from None
    return True


def check_size(size: int, limit: int, path: str | None) -> None:
    if size > limit:
        cause = f"{size:,} bytes is over the limit of {spell_size(limit)}"
        raise fault(path, None, cause, "make it smaller, or split it into several files")


def decode(data: bytes, path: str) -> str:
    """UTF-8 text with no byte-order mark and LF line endings."""
    try:
        return with_lf(data.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"not UTF-8 text (byte 0x{data[error.start]:02x})"
        raise fault(path, line, cause, "save the file as UTF-8") from None


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str) -> str:
    return decode(read_bytes(path), path)


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=_NAME)
    except OSError as error:
        raise os_fault(error, folder, "read") from None


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both are real paths."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_too_long(path: str) -> bool:
    """Whether no file of a source has such a path. Following one would take quadratic time or worse."""
    return len(path) > PATH_BYTES or path.count("/") + path.count("\\") > PATH_DEPTH


def with_folders(paths: Iterable[str]) -> set[str]:
    """These relative paths, which have forward slashes, and every folder that holds one, up to "."."""
    found = {"."}
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def by_folder(items: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    """What lies at or below each folder, from relative paths with forward slashes and what is at each."""
    found: dict[str, list[T]] = {}
    for path, item in items:
        while path:
            found.setdefault(path, []).append(item)
            path = path.rpartition("/")[0]
    return found
