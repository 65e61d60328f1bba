"""Reading streams ahead of their consumer."""

from __future__ import annotations

import queue
import threading
from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
AHEAD = 4


def in_threads(streams: Sequence[Iterable[T]], stop: threading.Event) -> Generator[T, None, None]:
    """The items of all streams as they come, each stream running in a thread of its own.

    The streams must end once `stop` is set, which a failure or an early close does.
    """
    waiting: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(AHEAD)

    def run(stream: Iterable[T]) -> None:
        try:
            for item in stream:
                waiting.put((item,))
        except BaseException as error:
            waiting.put(error)
        finally:
            waiting.put(None)

    running = len(streams)
    for stream in streams:
        threading.Thread(target=run, args=(stream,), daemon=True).start()
    try:
        while running:
            arrived = waiting.get()
            if isinstance(arrived, BaseException):
                raise arrived
            if arrived is None:
                running -= 1
            else:
                yield arrived[0]
    finally:
        if running:
            stop.set()
        while running:
            running -= waiting.get() is None
