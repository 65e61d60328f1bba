"""What the stand-in devices share: a thread of their own."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from typing import TypeVar

S = TypeVar("S", bound="StandIn")


class StandIn(ABC):
    """Serves within a `with` block."""

    def __enter__(self: S) -> S:
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self._release()

    def _run(self) -> None:
        while not self._closing.is_set():
            self._serve()

    @abstractmethod
    def _serve(self) -> None:
        """Do what is due, waiting a few hundredths of a second at most."""

    @abstractmethod
    def _release(self) -> None: ...
