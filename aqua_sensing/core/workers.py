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
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from aqua_sensing.core.library_threads import without_library_threads
from aqua_sensing.core.stage import In, Out, Stage

# Items travel so many at a time, which also keeps each stage's code in the processor's cache.
BATCH = 8
BATCHES_EACH = 4
# The caller prepares and tracks every frame, and cannot keep more of them busy.
MAX_WORKERS = 3
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
# Unlike `multiprocessing`, this does not run the user's script again.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"


class SideBySide(Stage[In, tuple[In, Out]]):
    """Gives each item with its result, in order. `function` keeps no state, and must pickle."""

    def __init__(self, function: Callable[[In], Out], cores: int, batch: int = BATCH) -> None:
        """With one core and a batch of one, each item is answered at once."""
        self._function, self._batch_size = function, batch
        self._wanted = min(cores - 1, MAX_WORKERS)
        self._batch: list[In] = []
        self._waiting: deque[tuple[list[In], Future[list[Out] | None]]] = deque()
        self._workers: list[_Worker] = []
        self._hired = ExitStack()
        weakref.finalize(self, self._hired.close)

    def step(self, item: In) -> list[tuple[In, Out]]:
        self._batch.append(item)
        if len(self._batch) == self._batch_size:
            if self._wanted and not self._workers:
                self._hired.enter_context(without_library_threads())
                for _ in range(self._wanted):
                    self._workers.append(self._hired.enter_context(_hire(self._function)))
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
            work.set_result(list(map(self._function, batch)))
        self._waiting.append((batch, work))

    def _finished(self, most_waiting: int) -> list[tuple[In, Out]]:
        pairs: list[tuple[In, Out]] = []
        while self._waiting and (len(self._waiting) > most_waiting or self._waiting[0][1].done()):
            batch, work = self._waiting.popleft()
            pairs += zip(batch, work.result() or map(self._function, batch), strict=True)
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
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=2**20,
            env=os.environ | dict.fromkeys(_THREAD_COUNTS, "1"),
        )
        self._questions: SimpleQueue[object] = SimpleQueue()
        self._answers: SimpleQueue[Future[Any]] = SimpleQueue()
        self._sent: deque[Future[Any]] = deque(maxlen=BATCHES_EACH)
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

    def send(self, question: object) -> Future[Any]:
        self._sent.append(answer := Future[Any]())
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
                results, records = pickle.load(pipe)
                for record in records:
                    logging.getLogger(record.name).handle(record)
            except Exception:  # The caller then does the work, and meets any real fault itself.
                self.failed, results = True, None
                self._stop()
            answer.set_result(results)

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()


# Workers are kept for the next recording. A forked process must not use its parent's.
_idle: defaultdict[int, list[_Worker]] = defaultdict(list)


def _serve() -> None:
    """Takes up each function and answers each batch, until the caller closes the pipe."""
    log = logging.handlers.BufferingHandler(sys.maxsize)
    logging.getLogger().addHandler(log)
    while True:
        question = pickle.load(sys.stdin.buffer)
        if callable(question):
            function, question = question, []
        sys.stdout.buffer.write(pickle.dumps((list(map(function, question)), log.buffer)))
        sys.stdout.buffer.flush()
        log.flush()
