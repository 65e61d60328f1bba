"""Runs a batch's recordings on Dask workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from aqua_sensing.batching.run import WORKER_DIED, BatchRun, Ended, Outcome, perform
from aqua_sensing.core.errors import AquaError

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 120
_POLL_S = 5


def run_on_cluster(runs: Sequence[BatchRun], scheduler: str) -> Ended:
    with _client(scheduler) as client:
        from distributed import KilledWorker, wait

        waiting, running = deque(runs), dict[Any, BatchRun]()
        while waiting or running:
            # Dask blames a worker's death on all of its tasks, so none is left queueing there.
            slots = _slots(client)
            while waiting and len(running) < slots:
                run = waiting.popleft()
                running[client.submit(perform, run, pure=False)] = run
            try:
                done = wait(list(running), _POLL_S, "FIRST_COMPLETED").done
            except _timeouts():
                continue
            for future in done:
                try:
                    outcome = future.result()
                except KilledWorker:
                    outcome = Outcome(WORKER_DIED)
                yield running.pop(future), outcome


def _timeouts() -> tuple[type[Exception], ...]:
    import asyncio

    # They are one class from Python 3.11 on.
    return TimeoutError, asyncio.TimeoutError


def _slots(client: Any) -> int:
    try:
        client.wait_for_workers(1, WORKER_TIMEOUT_S)
    except _timeouts():
        raise AquaError(f"the cluster has had no worker for {WORKER_TIMEOUT_S} s") from None
    return max(sum(client.nthreads().values()), 1)


@contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise AquaError(
            "--scheduler needs the cluster extra: run `pip install '.[cluster]'` in the "
            "aqua_sensing folder"
        ) from None

    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise AquaError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            yield client
        except AquaError:
            raise
        except Exception as error:
            raise AquaError(
                f"the cluster failed ({type(error).__name__}: {error}). Its workers need this "
                "version of aqua_sensing. Finished recordings are kept: run the command again"
            ) from None
