"""Runs a batch's recordings on Dask workers."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from aqua_sensing.batching.run import BatchRun, Outcome, perform
from aqua_sensing.core.errors import AquaError

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 120
_POLL_S = 5
_LOCAL_CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.tick.interval": "500ms",
}


def run_all(
    runs: Sequence[BatchRun], scheduler: str | None, workers: int | None
) -> Iterator[tuple[BatchRun, Outcome]]:
    """Yield each run as it ends. Without `scheduler`, workers start on this machine."""
    if not runs:
        return
    with _client(scheduler, workers, len(runs)) as client:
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
                    outcome = Outcome("its worker died on every try; it may be short of memory")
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
def _client(scheduler: str | None, workers: int | None, runs: int) -> Iterator[Any]:
    try:
        import dask.config
        from dask.system import CPU_COUNT
        from distributed import Client, LocalCluster
    except ImportError:
        raise AquaError(
            "aqua batch needs the cluster extra: run `pip install '.[cluster]'` in the "
            "aqua_sensing folder"
        ) from None

    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler is None:
            stack.enter_context(dask.config.set(_LOCAL_CONFIG))
            address = LocalCluster(
                n_workers=min(workers or CPU_COUNT, runs),
                threads_per_worker=1,
                host="127.0.0.1",
                # Whoever can reach a scheduler can run code on it, other users of this machine too.
                security=True,
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(address)
        try:
            client = Client(address, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise AquaError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
        stack.enter_context(client)
        try:
            yield client
        except AquaError:
            raise
        except Exception as error:
            raise AquaError(
                f"the cluster failed ({type(error).__name__}: {error}). Its workers need this "
                "version of aqua_sensing. Finished recordings are kept: run the command again"
            ) from None
