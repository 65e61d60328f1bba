"""Runs a batch's recordings in worker processes on this computer, which talk through pipes."""

from __future__ import annotations

import pickle
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock

from aqua_sensing.batching.run import WORKER_DIED, BatchRun, Ended, Outcome, perform
from aqua_sensing.core.child_python import serve, start_child
from aqua_sensing.core.cores import usable_cores, usable_threads

TRIES = 3


def run_here(runs: Sequence[BatchRun], count: int | None) -> Ended:
    """A few recordings share out the spare cores."""
    cores = usable_cores()
    threads = min(max(cores // min(count or cores, len(runs)), 1), usable_threads())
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
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None
        self._starting, self._closed = Lock(), False

    def perform(self, run: BatchRun) -> Outcome:
        for _ in range(TRIES):
            with self._starting:
                if self._closed:
                    break
                process = self._process = self._process or start_child(_serve, self._threads)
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

    def _stop(self) -> None:
        with self._starting:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _serve() -> None:
    serve(perform)
