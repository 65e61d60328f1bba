"""What every sonar format checks of a ping, and how its jitter is kept from later stages."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry

MAX_BEAMS = 2048
MAX_SAMPLES = 16_384
MAX_FRAME_BYTES = 64 * 2**20
MIN_RANGE_M, MAX_RANGE_M = 0.01, 2000.0

STEADY_STEP = 0.001
STEADY_FREQUENCY = 0.02
STEADY_GAIN = 0.9


class DamagedFrame(AquaError):
    """One frame cannot be used. Readers skip and count it."""


def check_size(samples: int, beams: int) -> None:
    if not (2 <= beams <= MAX_BEAMS and 2 <= samples <= MAX_SAMPLES):
        raise DamagedFrame(
            f"{beams} beams of {samples} samples is outside the limit of "
            f"2 to {MAX_BEAMS} beams and 2 to {MAX_SAMPLES} samples"
        )


def checked_geometry(
    bearings_rad: Floats, near_m: float, step_m: float, samples: int
) -> FanGeometry:
    """A geometry from a file's numbers, which may be anything."""
    check_size(samples, len(bearings_rad))
    if not (near_m >= 0 and step_m * samples >= MIN_RANGE_M):
        raise DamagedFrame(f"a range step of {step_m:.3g} m from {near_m:.3g} m is not possible")
    if near_m + step_m * samples > MAX_RANGE_M:
        raise DamagedFrame(f"its range is beyond the limit of {MAX_RANGE_M:.0f} m")
    in_order = (bearings_rad[1:] < bearings_rad[:-1]).all()
    if not (in_order and bearings_rad[0] <= np.pi and bearings_rad[-1] >= -np.pi):
        raise DamagedFrame("its beam bearings are not in order")
    return FanGeometry(bearings_rad, near_m, step_m, samples)


class Steadier:
    """Holds geometry and device state until they really change.

    Sound speed moves the range step, and the row count with it, at every ping. Passed on, that
    would rebuild remap tables and restart backgrounds and tracks.
    """

    def __init__(self) -> None:
        self._held: FrameInfo | None = None

    def __call__(self, frame: SonarFrame) -> SonarFrame:
        info, echo, held = frame.info, frame.echo, self._held
        if held is not None:
            fan = info.geometry
            if _same_fan(held.geometry, fan):
                fan, echo = held.geometry, _with_rows(echo, held.geometry.samples)
            state = held.sonar if _same_state(held.sonar, info.sonar) else info.sonar
            info = replace(info, geometry=fan, sonar=state)
        self._held = info
        return SonarFrame(info, echo)


def _same_fan(held: FanGeometry, new: FanGeometry) -> bool:
    return (
        abs(new.step_m / held.step_m - 1) <= STEADY_STEP
        and held.picture == new.picture
        and held.matches(new)
    )


def _same_state(held: SonarState, new: SonarState) -> bool:
    frequency_hz = held.frequency_hz or 0.0
    return (
        (held.device, held.serial, held.mode, held.gamma)
        == (new.device, new.serial, new.mode, new.gamma)
        and abs((new.gain or 0.0) - (held.gain or 0.0)) <= STEADY_GAIN
        and abs((new.frequency_hz or 0.0) - frequency_hz) <= STEADY_FREQUENCY * frequency_hz
    )


def _with_rows(echo: Pixels, rows: int) -> Pixels:
    if len(echo) >= rows:
        return echo[:rows]
    return np.pad(echo, ((0, rows - len(echo)), (0, 0)), mode="edge")


def within(value: float, low: float, high: float) -> float | None:
    """A reading, or None where a device sent junk in its place."""
    return float(value) if low <= value <= high else None
