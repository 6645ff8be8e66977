"""Shares the writing of many files with a second core. Threads gain nothing: each call waits for the GIL."""

import os
import signal
import sys
import threading
from collections.abc import Callable


def side_by_side(ours: Callable[[], None], theirs: Callable[[], None]) -> None:
    """Runs both, at the same time where that is safe. `theirs` must bear being run a second time.

    A child process inherits the folder's lock, so if this process is killed the next run still waits for it.
    """
    child = _fork()
    if child == 0:
        try:
            theirs()
            os._exit(0)
        finally:
            os._exit(1)
    try:
        ours()
    except BaseException:
        if child:
            os.kill(child, signal.SIGINT)
        raise
    finally:
        has_succeeded = bool(child) and _succeeded(child or 0)
    # Failing here too is how the user gets the child's error.
    if not has_succeeded:
        theirs()


def _fork() -> int | None:
    # Elsewhere, and beside other threads, a forked child can hang.
    if sys.platform != "linux" or threading.active_count() > 1 or len(os.sched_getaffinity(0)) < 2:
        return None
    try:
        return os.fork()
    except OSError:
        return None


def _succeeded(child: int) -> bool:
    try:
        return os.waitpid(child, 0)[1] == 0
    except ChildProcessError:  # The host program ignores SIGCHLD, so the status is lost.
        return False
