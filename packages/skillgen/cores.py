"""Shares a long job with a second core. Threads would gain nothing: each call waits for the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_SHARING = 400


def in_halves(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """`work(items)`, with the second half done by a child process where that is safe and pays.

    If the child fails, its half is done again here, which is how its error reaches the user. It inherits our
    locks, so if this process is killed, the next run still waits for it.
    """
    # Beside other threads, and on macOS, a forked child can hang.
    if sys.platform != "linux" or len(items) < _WORTH_SHARING or threading.active_count() > 1:
        return work(items)
    if len(os.sched_getaffinity(0)) < 2:
        return work(items)
    import pickle
    import signal

    ours, theirs = items[: len(items) // 2], items[len(items) // 2 :]
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        child = None
        with suppress(OSError):
            child = os.fork()
        if child == 0:
            pipe.close()
            _answer(lambda: pickle.dumps(work(theirs)), writing)
        os.close(writing)
        try:
            results = work(ours)
            with suppress(EOFError, pickle.UnpicklingError):
                return results + list(pickle.load(pipe))
        finally:
            # A host program that ignores SIGCHLD has no child to wait for.
            with suppress(ChildProcessError, ProcessLookupError):
                if child:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
    return results + work(theirs)


def _answer(job: Callable[[], bytes], descriptor: int) -> NoReturn:
    try:
        with open(descriptor, "wb") as pipe:
            pipe.write(job())
    finally:
        os._exit(0)
