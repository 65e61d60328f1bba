"""Keeps OpenCV and BLAS from starting threads of their own, which spin between small tasks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import RLock

import cv2
from threadpoolctl import ThreadpoolController

_loaded_libraries = cache(ThreadpoolController)
# Jobs may overlap in threads. The first sets the limits, and the last lifts them.
_jobs, _counting, _limits = 0, RLock(), ExitStack()


@contextmanager
def without_library_threads() -> Iterator[None]:
    global _jobs
    with _counting:
        _jobs += 1
        if _jobs == 1:
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
            _limits.enter_context(_loaded_libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _counting:
            _jobs -= 1
            if not _jobs:
                _limits.close()
