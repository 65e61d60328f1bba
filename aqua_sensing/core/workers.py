"""Sharing out work among the cores, in processes, since threads would queue for Python's lock.

The caller takes whatever a worker cannot. So a short recording never waits for one to start, and
one that fails or is killed changes nothing but the time.
"""

from __future__ import annotations

import atexit
import logging
import logging.handlers
import os
import pickle
import subprocess
import sys
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from aqua_sensing.core.child_python import serve, start_child
from aqua_sensing.core.library_threads import without_library_threads
from aqua_sensing.core.stage import In, Out, Stage

# Items travel so many at a time, which also keeps each stage's code in the processor's cache.
BATCH = 8
BATCHES_EACH = 4
# The caller prepares and tracks every frame, and cannot keep more of them busy.
MAX_WORKERS = 3

Answer = tuple[list[Any] | None, list[logging.LogRecord]]
"""A batch's results, unless the worker failed, and what it logged."""


class SideBySide(Stage[In, tuple[In, Out]]):
    """Gives each item with its result, in order. `function` keeps no state, and must pickle."""

    def __init__(self, function: Callable[[In], Out], cores: int, batch: int = BATCH) -> None:
        """With one core and a batch of one, each item is answered at once."""
        self._function, self._batch_size = function, batch
        self._wanted = min(cores - 1, MAX_WORKERS)
        self._batch: list[In] = []
        self._waiting: deque[tuple[list[In], Future[Answer]]] = deque()
        self._workers: list[_Worker] = []
        self._hired = ExitStack()
        weakref.finalize(self, self._hired.close)

    def step(self, item: In) -> list[tuple[In, Out]]:
        self._batch.append(item)
        if len(self._batch) == self._batch_size:
            if self._wanted and not self._workers:
                self._hired.enter_context(without_library_threads())
                with suppress(OSError):
                    for _ in range(self._wanted):
                        self._workers.append(self._hired.enter_context(_hire(self._function)))
                self._wanted = len(self._workers)
            self._share_out()
        return self._finished(most_waiting=BATCHES_EACH * (self._wanted + 1))

    def flush(self) -> list[tuple[In, Out]]:
        self._share_out()
        finished = self._finished(most_waiting=0)
        self._workers.clear()
        self._hired.close()
        return finished

    def _share_out(self) -> None:
        batch, self._batch = self._batch, []
        if free := next((worker for worker in self._workers if worker.has_room), None):
            work = free.send(batch)
        else:
            work = Future()
            work.set_result((list(map(self._function, batch)), []))
        self._waiting.append((batch, work))

    def _finished(self, most_waiting: int) -> list[tuple[In, Out]]:
        pairs: list[tuple[In, Out]] = []
        while self._waiting and (len(self._waiting) > most_waiting or self._waiting[0][1].done()):
            batch, work = self._waiting.popleft()
            results, records = work.result()
            for record in records:
                logging.getLogger(record.name).log(record.levelno, record.getMessage())
            pairs += zip(batch, results or map(self._function, batch), strict=True)
        return pairs


@contextmanager
def _hire(function: Callable[[Any], Any]) -> Iterator[_Worker]:
    idle = _idle[os.getpid()]
    worker = idle.pop() if idle else _Worker()
    worker.take_up(function)
    yield worker
    if not worker.failed:
        idle.append(worker)


class _Worker:
    def __init__(self) -> None:
        self._process = start_child(_serve, threads=1, stderr=subprocess.DEVNULL)
        self._questions: SimpleQueue[object] = SimpleQueue()
        self._answers: SimpleQueue[Future[Answer]] = SimpleQueue()
        self._sent: deque[Future[Answer]] = deque(maxlen=BATCHES_EACH)
        self._function: object = None
        self.failed = False
        # Asking does not wait for answers, so the process always has its next batch at hand.
        Thread(target=self._ask, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()
        atexit.register(self._stop)

    def take_up(self, function: Callable[[Any], Any]) -> None:
        if function != self._function:
            self._function = function
            self._sent.extend([self.send(function)] * BATCHES_EACH)

    @property
    def has_room(self) -> bool:
        return self._sent[0].done() and not self.failed

    def send(self, question: object) -> Future[Answer]:
        self._sent.append(answer := Future[Answer]())
        self._questions.put(question)
        self._answers.put(answer)
        return answer

    def _ask(self, pipe: BinaryIO) -> None:
        try:
            while True:
                pipe.write(pickle.dumps(self._questions.get(), pickle.HIGHEST_PROTOCOL))
                pipe.flush()
        except Exception:
            self._stop()

    def _listen(self, pipe: BinaryIO) -> None:
        while answer := self._answers.get():
            try:
                answer.set_result(pickle.load(pipe))
            except Exception:  # The caller then does the work, and meets any real fault itself.
                self.failed = True
                self._stop()
                answer.set_result((None, []))

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()


# Workers are kept for the next recording. A forked process must not use its parent's.
_idle: defaultdict[int, list[_Worker]] = defaultdict(list)


def _serve() -> None:
    log = logging.handlers.BufferingHandler(sys.maxsize)
    logging.getLogger().addHandler(log)
    function: Any = None

    def answer(question: Any) -> Answer:
        """It is either the function for the batches to come, or a batch."""
        nonlocal function
        if callable(question):
            function, question = question, []
        log.flush()
        return list(map(function, question)), log.buffer

    serve(answer)
