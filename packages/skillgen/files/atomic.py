"""Replaces one file so that a reader, or a kill, finds it whole: old or new."""

import os
from contextlib import suppress

from skillgen.errors import os_fault
from skillgen.files.tree import File

TEMPORARY = ".skillgen-tmp"
"""The name of a file while it is being written."""
# With O_EXCL a symlink at the temporary name is never followed.
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_file(path: str, file: File) -> None:
    """The folder must exist, and only one writer may be at work in it."""
    temporary = path[: max(path.rfind("/"), path.rfind(os.sep)) + 1] + TEMPORARY
    mode = 0o755 if file.executable else 0o644
    try:
        try:
            descriptor = os.open(temporary, _CREATE, mode)
        except FileExistsError:
            os.unlink(temporary)
            descriptor = os.open(temporary, _CREATE, mode)
        try:
            for chunk in file.chunks():
                while chunk:
                    chunk = chunk[os.write(descriptor, chunk) :]
            if os.fstat(descriptor).st_mode & 0o777 != mode:
                # The umask took bits away. Some mounts have no modes to set.
                with suppress(PermissionError):
                    os.chmod(temporary, mode)
        finally:
            os.close(descriptor)
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            raise os_fault(error, path, "write") from None
        raise
