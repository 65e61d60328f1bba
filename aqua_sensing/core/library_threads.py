"""Keeps OpenCV and BLAS from starting threads of their own, which spin between small tasks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
from threadpoolctl import ThreadpoolController

_loaded_libraries = cache(ThreadpoolController)


@contextmanager
def without_library_threads() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _loaded_libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        cv2.setNumThreads(before)
