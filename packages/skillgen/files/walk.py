"""Lists folders, and tells what lies inside one."""

import os
from collections.abc import Iterable
from operator import attrgetter
from typing import TypeVar

from skillgen.errors import os_fault

T = TypeVar("T")

JUNK = frozenset([".DS_Store", "Thumbs.db", "__MACOSX", "__pycache__", ".git", "node_modules"])
_NAME = attrgetter("name")


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=_NAME)
    except OSError as error:
        raise os_fault(error, folder, "read") from None


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both are real paths."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def by_folder(items: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    """What lies at or below each folder, from relative paths with forward slashes and what is at each."""
    found: dict[str, list[T]] = {}
    for path, item in items:
        while path:
            found.setdefault(path, []).append(item)
            path = path.rpartition("/")[0]
    return found
