"""How many of the processor's cores a job may use."""

from __future__ import annotations

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

# Networks of this size gain nothing from more.
MAX_THREADS = 8
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """Those that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # Without a limit, the quota reads "max".
        quota, period = map(int, _CONTAINER_QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def usable_threads() -> int:
    """OMP_NUM_THREADS if it is set, else one for each core."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else min(usable_cores(), MAX_THREADS)
