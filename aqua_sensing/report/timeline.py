"""Values over a run of any length, in bounded memory."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from aqua_sensing.core.arrays import Floats
from aqua_sensing.survey.context import MAX_GAP_S

USUAL_STEP_S = 0.1


class PlayClock:
    """Seconds of recording so far: long gaps and backward jumps of the stamps are closed up."""

    def __init__(self, longest_gap_s: float = MAX_GAP_S) -> None:
        self._longest_gap_s = longest_gap_s
        self.elapsed_s = 0.0
        self._last_s: float | None = None

    def at(self, time_s: float) -> float:
        if self._last_s is not None:
            step_s = time_s - self._last_s
            self.elapsed_s += step_s if 0 <= step_s <= self._longest_gap_s else USUAL_STEP_S
        self._last_s = time_s
        return self.elapsed_s


class Timeline:
    """A vector per frame, pooled into at most `capacity` bins of equally many frames."""

    def __init__(self, width: int, capacity: int = 1024) -> None:
        self.clock = PlayClock()
        self.frames = 0
        self.frames_per_bin = 1
        self._starts_s, self._ends_s = np.zeros((2, capacity))
        self.sums = np.zeros((capacity, width))
        self._peaks = np.full((capacity, width), -np.inf)

    def add(self, time_s: float, values: ArrayLike) -> None:
        if self.frames == len(self.sums) * self.frames_per_bin:
            self._halve()
        index, position = divmod(self.frames, self.frames_per_bin)
        elapsed_s = self.clock.at(time_s)
        if position == 0:
            self._starts_s[index] = elapsed_s
        self._ends_s[index] = elapsed_s
        self.sums[index] += values
        np.maximum(self._peaks[index], values, out=self._peaks[index])
        self.frames += 1

    @property
    def means(self) -> Floats:
        firsts = np.arange(self._bins) * self.frames_per_bin
        sizes = np.minimum(self.frames - firsts, self.frames_per_bin)
        means: Floats = self.sums[: self._bins] / sizes[:, None]
        return means

    @property
    def peaks(self) -> Floats:
        return self._peaks[: self._bins]

    def steps(self, values: Floats) -> tuple[Floats, Floats, str]:
        """A row for each bin as steps to plot: their values, their edges and the axis label.

        A pause in the recording becomes a step of NaN.
        """
        starts_s, ends_s = self._starts_s[: self._bins], self._ends_s[: self._bins]
        pauses_s = starts_s[1:] - ends_s[:-1]
        usual_s = (float(np.median(pauses_s)) if len(pauses_s) else 0.0) or USUAL_STEP_S
        (paused,) = np.nonzero(pauses_s > 5 * usual_s)
        edges_s = np.append(starts_s, ends_s[-1] + usual_s)
        edges_s = np.insert(edges_s, paused + 1, ends_s[paused] + usual_s)
        end_s = edges_s[-1]
        size, unit = (1, "s") if end_s <= 300 else (60, "min") if end_s <= 18000 else (3600, "h")
        label = f"Time into the recording ({unit})"
        return np.insert(values, paused + 1, np.nan, axis=0), edges_s / size, label

    @property
    def _bins(self) -> int:
        return -(-self.frames // self.frames_per_bin)

    def _halve(self) -> None:
        half = len(self.sums) // 2
        self._starts_s[:half] = self._starts_s[::2].copy()
        self._ends_s[:half] = self._ends_s[1::2].copy()
        self.sums[:half] = self.sums[::2] + self.sums[1::2]
        self._peaks[:half] = np.maximum(self._peaks[::2], self._peaks[1::2])
        self.sums[half:], self._peaks[half:] = 0, -np.inf
        self.frames_per_bin *= 2
