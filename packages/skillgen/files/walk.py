"""Lists folders, and tells what lies inside one."""

import os
from operator import attrgetter

from skillgen.errors import os_fault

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
