"""Shares a long job with a second core. Threads would gain nothing: each call waits for the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Told how many items are done, and how many there are."""

_WORTH_SHARING = 400
_BATCH = 50
_PIPE_BYTES = 1 << 20


def on_two_cores(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress | None = None,
    shares: bool = True,
) -> list[Result]:
    """`work` for each item, with every other batch done by a child process where that is safe and pays.

    What the child fails to do is done again here, which is how its error reaches the user. It inherits our
    locks, so if this process is killed, the next run waits for the child to stop.
    """
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    results: list[Result] = []
    with _child(work, batches[1::2] if shares and len(items) >= _WORTH_SHARING else []) as answers:
        for number, batch in enumerate(batches):
            answer = next(answers, None) if number % 2 else None
            results += answer or map(work, batch)
            if progress:
                progress(len(results), len(items))
    return results


@contextmanager
def _child(
    work: Callable[[Item], Result], batches: Sequence[Sequence[Item]]
) -> Iterator[Iterator[list[Result]]]:
    """Gives the results of each batch in turn, for as long as the child has any."""
    # Beside other threads, and on macOS, a forked child can hang.
    if (
        sys.platform != "linux"
        or not batches
        or threading.active_count() > 1
        or len(os.sched_getaffinity(0)) < 2
    ):
        yield iter(())
        return
    import fcntl
    import pickle
    import signal

    def answers() -> Iterator[list[Result]]:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(reading)

    ends, child = os.pipe(), None
    with open(ends[0], "rb") as reading:
        with open(ends[1], "wb") as writing:
            with suppress(OSError):
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            with suppress(OSError):
                child = os.fork()
            if child == 0:
                try:
                    reading.close()
                    for batch in batches:
                        pickle.dump(list(map(work, batch)), writing)
                        writing.flush()
                finally:
                    os._exit(0)
        try:
            yield answers()
        finally:
            # A host program that ignores SIGCHLD has no child to wait for.
            with suppress(ChildProcessError, ProcessLookupError):
                if child:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
