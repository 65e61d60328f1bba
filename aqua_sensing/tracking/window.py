"""Holding frames back for a fixed lag, so that later frames can speak about them."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from aqua_sensing.core.arrays import Floats
from aqua_sensing.tracking.targets import Targets

# Whatever the time stamps say, the lag and the memory each span this many frames.
MIN_FRAMES, MAX_FRAMES = 4, 1000

Item = TypeVar("Item")
Out = TypeVar("Out")
Decide = Callable[[Sequence[Targets], Sequence[Floats | None], range, Sequence[Item]], list[Out]]


class Window(Generic[Item, Out]):
    """Gives one output for each frame, in order, `lag_s` after it.

    `decide` gets the targets, ground motions and items of all frames in the window, and answers
    for those in the range. It is asked about a third of the lag at a time, which spreads its cost.
    """

    def __init__(self, lag_s: float, memory_s: float, decide: Decide[Item, Out]) -> None:
        self._lag_s, self._memory_s, self._decide = lag_s, memory_s, decide
        self.reset()

    def reset(self) -> None:
        self._frames: list[tuple[Targets, Floats | None, Item]] = []
        self._times_s: list[float] = []
        self._decided: deque[Out] = deque()
        self._next = 0

    def push(self, targets: Targets, motion: Floats | None, item: Item) -> list[Out]:
        went_back = bool(self._times_s) and targets.time_s < self._times_s[-1]
        released = self.flush() if went_back else []
        self._frames.append((targets, motion, item))
        self._times_s.append(targets.time_s)
        while self._is_due():
            if not self._decided:
                stop = bisect_left(
                    self._times_s, self._times_s[self._next] + self._lag_s / 3 - 1e-3
                )
                most = min(len(self._frames) - MIN_FRAMES, self._next + MAX_FRAMES // 3)
                self._decide_until(max(min(stop, most), self._next + 1))
            released.append(self._decided.popleft())
            self._next += 1
        return released

    def flush(self) -> list[Out]:
        self._decide_until(len(self._frames))
        released = list(self._decided)
        self.reset()
        return released

    def _is_due(self) -> bool:
        later = len(self._frames) - 1 - self._next
        waited_s = self._times_s[-1] - self._times_s[self._next]
        return later >= MAX_FRAMES or (later >= MIN_FRAMES and waited_s >= self._lag_s - 1e-3)

    def _decide_until(self, stop: int) -> None:
        start = self._next + len(self._decided)
        if start >= stop:
            return
        stale = bisect_left(self._times_s, self._times_s[start] - self._memory_s - 1e-3)
        stale = max(min(stale, self._next - MIN_FRAMES), self._next - MAX_FRAMES, 0)
        del self._frames[:stale], self._times_s[:stale]
        self._next -= stale
        targets, motions, items = zip(*self._frames, strict=True)
        self._decided += self._decide(targets, motions, range(start - stale, stop - stale), items)
