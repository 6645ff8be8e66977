"""Makes simultaneous runs on one folder wait their turn, and leaves nothing behind in it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from skillgen.errors import os_fault


@contextmanager
def locked(folders: Iterable[str], writing: bool) -> Iterator[None]:
    """A writer's folders are created, and removed again if it leaves them empty. A kill frees the lock."""
    with ExitStack() as stack:
        # One order for everyone, so that two runs cannot wait for each other.
        for folder in sorted({os.path.realpath(folder) for folder in folders}, reverse=True):
            try:
                if writing or os.path.isdir(folder):
                    _acquire(folder, writing, stack)
            except OSError as error:
                raise os_fault(error, folder, "write to" if writing else "read") from None
        yield


def _create(folder: str) -> list[str]:
    missing, above = [], folder
    while not os.path.lexists(above):
        missing.append(above)
        above = os.path.dirname(above)
    os.makedirs(folder, exist_ok=True)
    return missing


def _release(descriptor: int) -> None:
    with suppress(OSError):
        os.close(descriptor)


def _remove_if_empty(folders: list[str]) -> None:
    with suppress(OSError):
        for folder in folders:
            os.rmdir(folder)


if sys.platform == "win32":

    def _acquire(folder: str, writing: bool, stack: ExitStack) -> None:
        """Windows cannot lock a folder, so a file named after it in the temporary folder stands in."""
        import errno
        import hashlib
        import msvcrt
        import tempfile

        name = hashlib.sha256(os.path.normcase(folder).encode()).hexdigest()
        descriptor = os.open(
            os.path.join(tempfile.gettempdir(), f"skillgen-{name}.lock"), os.O_RDWR | os.O_CREAT
        )
        stack.callback(_release, descriptor)
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                break
            except OSError as error:
                if error.errno != errno.EDEADLOCK:
                    raise
        stack.callback(_remove_if_empty, _create(folder) if writing else [])

else:

    def _acquire(folder: str, writing: bool, stack: ExitStack) -> None:
        import fcntl

        # The run before us may remove the folder that we are waiting on; then we start again.
        while writing or os.path.isdir(folder):
            with ExitStack() as attempt, suppress(FileNotFoundError):
                created = _create(folder) if writing else []
                descriptor = os.open(folder, os.O_RDONLY)
                attempt.callback(_release, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if writing else fcntl.LOCK_SH)
                attempt.callback(_remove_if_empty, created)
                if os.path.samestat(os.fstat(descriptor), os.stat(folder)):
                    stack.enter_context(attempt.pop_all())
                    return
