"""Tells a caller how far a long job has come."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Progress = Callable[[int, int], None]
"""Is told how many items are done, and how many there are."""


def counted(items: Collection[Item], progress: Progress | None) -> Iterator[Item]:
    """Yields the items, and reports each once the caller has dealt with it."""
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done, len(items))
