"""Keeps a bundle's large files on disk until they are written, so that memory does not grow with them."""

import os
import tempfile
from collections.abc import Callable
from typing import BinaryIO

from skillgen.errors import os_fault
from skillgen.files.tree import File, Stored


def scratch_file(scratch: str, write: Callable[[BinaryIO], object], executable: bool = False) -> File:
    try:
        descriptor, path = tempfile.mkstemp(dir=scratch)
        with os.fdopen(descriptor, "wb") as stream:
            write(stream)
        return File(Stored(path, os.path.getsize(path)), executable)
    except OSError as error:
        raise os_fault(error, error.filename or scratch, "build a bundle with") from None
