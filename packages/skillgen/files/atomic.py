"""Replaces one file so that a reader, or a kill, finds it whole: old or new."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from skillgen.errors import os_fault
from skillgen.files import tree
from skillgen.files.tree import File, Tree

TEMPORARY = ".skillgen-tmp"
"""The name of a file while it is being written."""
# With O_EXCL a symlink at the temporary name is never followed.
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_PAUSES = (0.01, 0.05, 0.2, 0.5)


def write_file(path: str, file: File) -> None:
    """The folder must exist, and only one writer may be at work in it."""
    with beside(path, file) as temporary:
        replace(temporary, path)


def write_tree(folder: str, files: Tree) -> None:
    """Fills a scratch folder. Files that users see are written by `skillgen.writer`."""
    for name, file in files.items():
        os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
        write_file(path, file)


@contextmanager
def beside(path: str, file: File, mode: int | None = None) -> Iterator[str]:
    """Writes the file under a temporary name, which the block is to move to `path`."""
    temporary = path[: max(path.rfind("/"), path.rfind(os.sep)) + 1] + TEMPORARY
    if mode is None:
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
        yield temporary
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            raise os_fault(error, path, "write") from None
        raise


def patiently(act: Callable[[], None]) -> None:
    """Windows refuses to move or delete a file while a virus scanner or an agent has it open."""
    for pause in _PAUSES if tree.IS_WINDOWS else ():
        with suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def replace(source: str, path: str, check: Callable[[], None] = lambda: None) -> None:
    """`check` runs before each try."""

    def act() -> None:
        check()
        os.replace(source, path)

    patiently(act)


def move_if_absent(source: str, path: str) -> bool:
    """Returns whether `path` was free. A rename would overwrite, where a hard link cannot."""
    try:
        os.link(source, path)
    except OSError:
        if os.path.lexists(path):
            return False
        # This file system has no hard links.
        replace(source, path)
    else:
        patiently(lambda: os.unlink(source))
    return True


def flush(path: str) -> None:
    """Makes a file's bytes, or a folder's names, outlast a power cut."""
    # Windows flushes only what is open for writing.
    if tree.IS_WINDOWS and (os.path.isdir(path) or not os.access(path, os.W_OK)):
        return
    descriptor = os.open(path or ".", os.O_RDWR if tree.IS_WINDOWS else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network and shared folders cannot be flushed.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def flush_tree(top: str) -> None:
    """Flushes a folder, all that is in it, and its own name."""
    for folder, _, names in os.walk(top, topdown=False):
        for path in (os.path.join(folder, name) for name in names):
            if not os.path.islink(path):
                flush(path)
        flush(folder)
    flush(os.path.dirname(os.path.abspath(top)))
