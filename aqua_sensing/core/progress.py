"""How a job tells its caller how far it is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Progress = Callable[[int, int | None], None]
"""Called with the steps done, and their total where it is known."""

T = TypeVar("T")


def reported(items: Iterable[T], total: int | None, progress: Progress | None) -> Iterator[T]:
    """Yield the items, reporting each to `progress`."""
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done, total)
