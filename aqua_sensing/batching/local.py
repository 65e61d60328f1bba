"""Runs a batch's recordings in worker processes on this computer, which talk through pipes."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock

from aqua_sensing.batching.run import WORKER_DIED, BatchRun, Ended, Outcome, perform

TRIES = 3
# Unlike `multiprocessing`, this does not run the user's script again.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"


def run_here(runs: Sequence[BatchRun], count: int | None) -> Ended:
    """A few recordings share out the spare cores."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    threads = max(cores // min(count or cores, len(runs)), 1)
    workers = [_Worker(threads) for _ in runs[: count or cores]]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def hand_over(run: BatchRun) -> tuple[BatchRun, Outcome]:
        worker = idle.get()
        try:
            return run, worker.perform(run)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            for done in as_completed([pool.submit(hand_over, run) for run in runs]):
                yield done.result()
        finally:
            for worker in workers:
                worker.close()


class _Worker:
    def __init__(self, threads: int) -> None:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), str(threads))
        self._environment = limits | dict(os.environ)
        self._process: subprocess.Popen[bytes] | None = None
        self._starting, self._closed = Lock(), False

    def perform(self, run: BatchRun) -> Outcome:
        for _ in range(TRIES):
            with self._starting:
                if self._closed:
                    break
                process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                process.stdin.write(pickle.dumps(run))
                process.stdin.flush()
                return pickle.load(process.stdout)
            self._stop()
        return Outcome(WORKER_DIED)

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment
        )

    def _stop(self) -> None:
        with self._starting:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _serve() -> None:
    # Ctrl-C reaches the parent too, which then ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, BrokenPipeError):
        while True:
            answers.write(pickle.dumps(perform(pickle.load(sys.stdin.buffer))))
            answers.flush()
