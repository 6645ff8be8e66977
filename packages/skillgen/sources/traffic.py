"""What the requests of one run share: a bounded number of lanes, one terminal, and one end.

Work that is started here only fills stores. The run's own thread decides what is said and written, in order.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from threading import Lock, RLock, Semaphore, Thread
from typing import Generic, TypeVar

from skillgen.errors import SkillgenError, fault

MOST_AT_ONCE = 10
"""Past ten connections that have not logged in yet, an OpenSSH server starts to drop them."""

Stop = Callable[[], None]
Key = TypeVar("Key")
Value = TypeVar("Value")

DISPLAY: ContextVar[Callable[[Sequence[str]], None] | None] = ContextVar("display", default=None)
"""Is told which sources are being fetched, whenever that changes."""
_TRAFFIC: ContextVar["Traffic"] = ContextVar("traffic")
_LANE: ContextVar[int | None] = ContextVar("lane", default=None)


class Traffic:
    """`folder` is the project's. Inside a `with` block, it is what `traffic()` gives."""

    def __init__(self, folder: str = "") -> None:
        self.folder = folder
        self.settings: Once[str, tuple[str, ...]] = Once()
        """What git is told besides the user's own settings, by folder."""
        self.login_socket = ""
        """Where git remembers a login, once one may have been typed."""
        self._guard, self._terminal, self._room = RLock(), Lock(), Semaphore(MOST_AT_ONCE)
        self._free_lanes = list(range(MOST_AT_ONCE))
        self._hang_up: dict[int, Stop] = {}
        self._threads: list[Thread] = []
        self._stops: list[Stop] = []
        self._shown: list[str] = []
        self._is_awaited = self._has_ended = False

    def __enter__(self) -> None:
        self._token = _TRAFFIC.set(self)

    def __exit__(self, *_: object) -> None:
        _TRAFFIC.reset(self._token)
        self.end()

    def end(self) -> None:
        """Stops every process. A thread that is in a download cannot be stopped, and is left behind."""
        with self._guard:
            if self._shown:
                self._show([])
            self._has_ended = True
        while self._stops:
            self._stops.pop()()
        deadline = time.monotonic() + 1
        while self._threads:
            self._threads.pop().join(max(0, deadline - time.monotonic()))

    def at_end(self, stop: Stop) -> None:
        with self._guard:
            if not self._has_ended:
                return self._stops.append(stop)
        stop()
        raise fault(None, None, "the run has ended")

    def start(self, job: Callable[[], object]) -> None:
        """Runs a job once a lane is free. Its faults are dropped: whoever needs its result meets them."""

        def in_a_lane() -> None:
            with self._room, suppress(SkillgenError, OSError):
                _TRAFFIC.set(self)
                _LANE.set(lane := self._free_lanes.pop())
                try:
                    if not self._has_ended:
                        job()
                finally:
                    self._free_lanes.append(lane)

        thread = Thread(target=copy_context().run, args=(in_a_lane,), daemon=True)
        thread.start()
        self._threads.append(thread)

    @property
    def is_alone(self) -> bool:
        """Whether no other job is under way or waiting for a lane."""
        return sum(it.is_alive() for it in list(self._threads)) == 1 and self._is_awaited

    def wait(self) -> None:
        """For every job, and for those that they start."""
        self._is_awaited = True
        while self._threads:
            # In steps, since on Windows no Ctrl-C interrupts a wait.
            (first := self._threads[0]).join(0.2)
            if not first.is_alive():
                self._threads.remove(first)
        self._is_awaited = False

    def take_line(self, hang_up: Stop) -> None:
        """A lane keeps one connection open, until it opens the next."""
        lane = _LANE.get() or 0
        earlier, self._hang_up[lane] = self._hang_up.get(lane), hang_up
        if earlier:
            earlier()

    @contextmanager
    def showing(self, source: str) -> Iterator[None]:
        with self._guard:
            self._shown.append(source)
            self._show(self._shown)
        try:
            yield
        finally:
            with self._guard:
                self._shown.remove(source)
                self._show(self._shown)

    @contextmanager
    def terminal(self) -> Iterator[None]:
        """For one that may ask the user for a login. Nothing else is shown or asked meanwhile."""
        with self._terminal:
            with self._guard:
                if (display := DISPLAY.get()) and not self._has_ended:
                    display([])
            yield

    def _show(self, sources: Sequence[str]) -> None:
        if (display := DISPLAY.get()) and not (self._terminal.locked() or self._has_ended):
            display(list(dict.fromkeys(sources)))


def traffic() -> Traffic:
    """That of the run; outside any, one that shares nothing."""
    return _TRAFFIC.get(None) or Traffic()


def is_ahead() -> bool:
    """Whether this is a job that `Traffic.start` runs, which must say nothing and decide nothing."""
    return _LANE.get() is not None


class Once(Generic[Key, Value]):
    """Makes each value once, whichever threads ask for it. A fault is remembered as a value is."""

    def __init__(self) -> None:
        self.values: dict[Key, Value] = {}
        self.faults: dict[Key, SkillgenError] = {}
        self._locks: dict[Key, Lock] = {}

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, Lock()):
            if key in self.faults:
                raise self.faults[key]
            if key not in self.values:
                try:
                    self.values[key] = make()
                except SkillgenError as error:
                    self.faults[key] = error
                    raise
            return self.values[key]
