"""The one interface that commands and nodes drive."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar


class Segmented(Protocol):
    @property
    def segment(self) -> int: ...


class Stamped(Protocol):
    @property
    def info(self) -> Segmented: ...


In = TypeVar("In", bound=Stamped)
Out = TypeVar("Out")


class Stage(ABC, Generic[In, Out]):
    """Turns each input into outputs, now or after a lag, in order."""

    @abstractmethod
    def step(self, item: In) -> list[Out]: ...

    def flush(self) -> list[Out]:
        """Give up whatever is still held back."""
        return []

    def reset(self) -> None:
        """Forget earlier frames."""

    def run(self, items: Iterable[In]) -> Iterator[Out]:
        for item in items:
            yield from self.step(item)
        yield from self.flush()


class PerSegment(Stage[In, Out]):
    """Flushes and resets a stage whenever a new segment begins."""

    def __init__(self, stage: Stage[In, Out]) -> None:
        self.stage = stage
        self._segment: int | None = None

    def step(self, item: In) -> list[Out]:
        held: list[Out] = []
        if self._segment not in (None, item.info.segment):
            held = self.flush()
            self.reset()
        self._segment = item.info.segment
        return held + self.stage.step(item)

    def flush(self) -> list[Out]:
        return self.stage.flush()

    def reset(self) -> None:
        self._segment = None
        self.stage.reset()


class InParallel(Stage[In, Out]):
    """Applies a function that releases the GIL to several frames at once, keeping their order."""

    def __init__(self, function: Callable[[In], Out], workers: int) -> None:
        self._function, self._ahead = function, workers + 1
        self._workers = ThreadPoolExecutor(workers)
        self._waiting: deque[Future[Out]] = deque()

    def step(self, item: In) -> list[Out]:
        self._waiting.append(self._workers.submit(self._function, item))
        return [self._waiting.popleft().result()] if len(self._waiting) > self._ahead else []

    def flush(self) -> list[Out]:
        return [self._waiting.popleft().result() for _ in range(len(self._waiting))]
