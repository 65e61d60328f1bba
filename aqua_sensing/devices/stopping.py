"""When a survey has swept enough."""

from __future__ import annotations

# Fewer sweeps often agree by chance, and stopping on that would make the interval too narrow.
MIN_SWEEPS = 4


def precise_enough(sweeps: int, sampling_error: float | None, precision: float) -> bool:
    """Whether to stop, asked only at the end of a sweep. Both errors are relative, at 95%."""
    return sweeps >= MIN_SWEEPS and sampling_error is not None and sampling_error <= precision
