"""Leaves out the pings of a sonar that is not working, so that they never pass for empty water."""

from __future__ import annotations

import hashlib
from collections import Counter, deque
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage

# Pings are judged on about this many cells each way, which averages out their speckle.
CELLS = 48
# Grey levels of an 8-bit ping. Compression moves a pixel or a cell by up to GREY_TOLERANCE.
GREY_TOLERANCE = 4
KEY_FRAME_TOLERANCE = 40
WHITE = 230
# A ping is saturated if this share of its samples is white, or half that share is and even its
# darkest water is half way to white.
SATURATED_SHARE = 0.5
# Static fills the scale: this share of its samples is in the top tenth, and in the bottom tenth.
STATIC_SHARE = 0.05
# A raw ping is partly lost if this share of its beams or ranges is zero among noisy ones.
DEAD_SHARE = 0.2
# An echo stands this many robust standard deviations above the noise.
ECHO_CONTRAST = 7.0
# In air a transducer rings in the first rows, and the rest is quieter than any water.
RINGING_SHARE_OF_RANGE = 0.25
RINGING_OVER_NOISE = 3.0
LONG_RINGING_OVER_NOISE = 8.0
QUIETEST_WATER_GREY = 5.0
# Compared with the same sonar in water, it is this many times quieter, or rings as much louder.
AIR_TO_WATER = 2.0
# A driver may send a ping a few times, and a video shows each ping until the next one.
MAX_PING_REPEATS = 10
MAX_VIDEO_STILL_S = 2.5
MAX_VIDEO_REPEATS = 300
# Within a survey, a raw ping that equals one of this many before it is not a new look at the fish.
REMEMBERED_PINGS = 2000
# Pings without echoes wait, up to this much of them, for one that shows what water looks like.
MAX_WAITING_BYTES = 40_000_000
# Fewer usable pictures than this, among more faulty ones, give no number.
MIN_PICTURES = 3
_NO_STATE = SonarState()


class PingFault(Enum):
    """Each value completes "the pings are ..."."""

    BLANK = (
        "blank, with no signal in all or part of the fan (check the sonar's cable, power and gain)"
    )
    SATURATED = "saturated, with much of the picture white or static (check the gain and cable)"
    IN_AIR = "without any echo, as in air (check that the sonar is under water and transmitting)"
    FROZEN = "frozen, repeating an earlier picture (restart the sonar and its recorder)"


class SonarHealth(Stage[SonarFrame, SonarFrame]):
    """Passes on the usable pings unchanged, and counts the others.

    With `look_ahead`, a ping waits for the next one, so that the first ping of a frozen stretch
    can be left out with the rest. Pings without echoes also wait for the first that has some,
    because only that one shows how bright this sonar's water is.
    """

    def __init__(self, *, look_ahead: bool = True) -> None:
        self.usable = 0
        self.left_out: Counter[PingFault] = Counter()
        self.fault: PingFault | None = None
        """Of the latest ping."""
        self.start_s: float | None = None
        self.first_ping = ""
        """A digest that tells this recording from others."""
        self._look_ahead = look_ahead
        self._different_pictures = 0
        self._water: _Water | None = None
        self._still: _StillRun | None = None
        self._waiting: deque[SonarFrame] = deque()
        self._waiting_bytes = 0
        self._in_survey: deque[int] = deque(maxlen=REMEMBERED_PINGS)

    def step(self, item: SonarFrame) -> list[SonarFrame]:
        if self.start_s is None:
            self.start_s = item.info.time_s
            stamp = f"{self.start_s:.3f}".encode()
            self.first_ping = hashlib.sha256(stamp + item.echo.tobytes()).hexdigest()[:16]
        ping = _Ping(item)
        water = self._water_for(ping)
        if ping.shows_water and not ping.is_partly_lost(water):
            self._water = water = water.with_ping(ping) if water else _Water.of(ping)
        black = ping.is_export and ping.noise <= GREY_TOLERANCE and ping.is_blank
        if water or not (self._look_ahead or black):
            return self._judge_waiting() + self._judge(ping)

        if black:
            # An export whose background was removed may open with any number of black frames.
            item = SonarFrame(item.info, np.broadcast_to(item.echo.min(), item.echo.shape))
        self._waiting.append(item)
        self._waiting_bytes += _stored_bytes(item)
        released = self._judge_waiting(MAX_WAITING_BYTES)
        self.fault = ping.fault(None)
        return released

    def flush(self) -> list[SonarFrame]:
        return self._judge_waiting() + self._end_run(with_segment=True)

    def counts(self) -> dict[str, int]:
        """Pings by verdict, for `summary.json`."""
        return {"usable": self.usable} | {f.name.lower(): self.left_out[f] for f in PingFault}

    def notes(self) -> list[str]:
        total = self.usable + self.left_out.total()
        return [
            f"{count:,} of {total:,} pings were left out because they are {fault.value}."
            for fault, count in self.left_out.most_common()
            if count
        ]

    @property
    def saw_echoes(self) -> bool:
        return self._water is not None

    @property
    def causes(self) -> str:
        """How many pings were left out and why, as one clause. Empty if none were."""
        left_out = self.left_out.total()
        faults = ", or ".join(fault.value for fault, count in self.left_out.most_common() if count)
        return faults and f"{left_out:,} of the {left_out + self.usable:,} pings are {faults}"

    @property
    def failure(self) -> str:
        """Why the pings so far can give no number. Empty if they can."""
        enough = self._different_pictures >= min(self.left_out.total(), MIN_PICTURES)
        return "" if enough else self.causes

    def _water_for(self, ping: _Ping) -> _Water | None:
        return self._water if self._water and self._water.applies_to(ping.info) else None

    def _judge_waiting(self, keep_bytes: int = 0) -> list[SonarFrame]:
        released = []
        while self._waiting_bytes > keep_bytes:
            frame = self._waiting.popleft()
            self._waiting_bytes -= _stored_bytes(frame)
            released += self._judge(_Ping(frame))
        return released

    def _judge(self, ping: _Ping) -> list[SonarFrame]:
        """The pings that are now known to be usable."""
        run, water = self._still, self._water_for(ping)
        opens_segment = run is None or run.last.info.segment != ping.info.segment
        released = self._end_run(with_segment=True) if opens_segment else []
        self.fault = ping.fault(water)
        black_background = ping.is_export and water is not None and water.is_black
        empty_view = black_background and not ping.has_echoes and (ping.is_blank or self.usable)
        if run and not self.fault and not empty_view and run.continues_with(ping):
            run.add(ping)
            self.fault = PingFault.FROZEN if run.is_frozen else None
            if self.fault or not ping.is_export:
                self.left_out[PingFault.FROZEN] += 1
            else:
                run.held.append(ping.frame)
            return released + (self._end_run() if self.fault else [])

        released += self._end_run()
        self._still = _StillRun(ping, opens_segment)
        if ping.info.placement.in_survey and not (ping.is_export or self.fault):
            digest = hash(ping.samples.tobytes())
            self.fault = PingFault.FROZEN if digest in self._in_survey else None
            self._in_survey.append(digest)
        if self.fault:
            self.left_out[self.fault] += 1
            return released
        self._still.held.append(ping.frame)
        return released + ([] if self._look_ahead else self._end_run())

    def _end_run(self, *, with_segment: bool = False) -> list[SonarFrame]:
        """Release the held pings of the current still run, or leave them out if it is frozen."""
        run = self._still
        if run is None:
            return []
        run.fills_segment |= with_segment and run.opens_segment and run.repeats >= 2
        held, run.held = run.held, []
        if run.is_frozen:
            self.left_out[PingFault.FROZEN] += len(held)
            return []
        self.usable += len(held)
        self._different_pictures += bool(held)
        return held


def _stored_bytes(frame: SonarFrame) -> int:
    """A frame of one grey is stored as one sample."""
    return frame.echo.nbytes if any(frame.echo.strides) else frame.echo.itemsize


class _Ping:
    """The figures that one ping is judged by."""

    def __init__(self, frame: SonarFrame) -> None:
        self.frame, self.info, self.echo = frame, frame.info, frame.echo
        rows, columns = self.echo.shape
        # A whole number of samples to a cell is several times faster to average.
        down, across = max(rows // CELLS, 1), max(columns // CELLS, 1)
        whole = self.echo[: rows - rows % down, : columns - columns % across]
        self.cells: Floats = cv2.resize(
            whole, (columns // across, rows // down), interpolation=cv2.INTER_AREA
        ).astype(np.float32)
        self.samples = np.ascontiguousarray(self.echo[:: 1 + down // 3, :: 1 + across // 3])
        self._grey = self.echo.dtype == np.uint8
        self.is_export = self.info.geometry.picture is not None or self.info.sonar == _NO_STATE
        """From a video or pictures, which may repeat frames, compress them or clip blacks."""
        self._near_rows = int(RINGING_SHARE_OF_RANGE * len(self.cells))
        self._far = np.sort(self.cells[self._near_rows :], axis=None)
        # The level of the darkest water, which fish and reverberation raise least.
        self.noise = float(self._far[len(self._far) // 10])

    def fault(self, water: _Water | None) -> PingFault | None:
        """`water` is what the same sonar showed in pings with echoes, if there were any."""
        if self.is_saturated:
            return PingFault.SATURATED
        if self.is_partly_lost(water):
            return PingFault.BLANK
        if self.shows_water or (self.is_export and water and water.is_black):
            return None
        if self.is_blank:
            return PingFault.BLANK
        return PingFault.IN_AIR if self._is_in_air(water) else None

    @property
    def shows_water(self) -> bool:
        on_black = self.is_export and self.noise == 0 and not self.is_blank
        return (self.has_echoes or on_black) and not self.is_saturated

    @property
    def is_blank(self) -> bool:
        return bool(np.ptp(self.echo) <= GREY_TOLERANCE * (self._grey and self.is_export))

    def is_partly_lost(self, water: _Water | None) -> bool:
        """Whether beams are dead, or ranges that this sonar has shown water at."""
        if self.is_export or self.noise > 0:
            return False
        dead_beams, dead_rows = (~self.cells.any(axis=axis) for axis in (0, 1))
        alive = self.cells[~dead_rows][:, ~dead_beams]
        if alive.size < DEAD_SHARE * self.cells.size or np.quantile(alive, 0.1) <= self._grey:
            return False
        rows_were_alive = water is not None and water.noise > 0
        return bool(max(dead_beams.mean(), dead_rows.mean() * rows_were_alive) > DEAD_SHARE)

    @cached_property
    def is_saturated(self) -> bool:
        top = float(self.samples.max())
        if top <= 0 or (self._grey and top < WHITE / 2):
            return False
        if self.noise > top / 3 and not self.has_echoes:
            ends = np.mean(self.samples > 0.9 * top), np.mean(self.samples < 0.1 * top)
            if min(ends) > STATIC_SHARE:
                return True
        # A receiver that clips short of white gives one exact level.
        clipped = self._grey and top < WHITE
        white = np.count_nonzero(self.samples >= top * (1 if clipped else 0.96)) / self.samples.size
        return bool(white > SATURATED_SHARE / (2 if self.noise > top / 2 else 1))

    @cached_property
    def has_echoes(self) -> bool:
        """Whether anything beyond the transducer's ringing stands out from the noise."""
        lower, middle, upper = (self._far[len(self._far) * n // 4] for n in (1, 2, 3))
        deviation = max((upper - lower) / 1.35, 0.02 * middle, 0.5 * self._grey)
        # A bed or a school can fill the picture, and is then its own deviation.
        contrast = min(ECHO_CONTRAST * deviation, middle + GREY_TOLERANCE * self._grey)
        return bool(self._far[-1] - middle > contrast) and not self._only_rings

    @cached_property
    def ringing(self) -> float:
        """The level of the brightest row near the transducer."""
        return float(self.cells[: self._near_rows + 1].mean(axis=1).max())

    @cached_property
    def _only_rings(self) -> bool:
        """Whether all that stands out is the tail of loud ringing, or electrical interference.

        The tail is alike in every beam and a streak at every range, which no fish is.
        """
        middle = max(self._far[len(self._far) // 2], 1.0 * self._grey)
        if self.ringing <= LONG_RINGING_OVER_NOISE * middle:
            return False
        far = self.cells[self._near_rows :]
        tail = np.median(far, axis=1, keepdims=True)
        expected = tail + np.median(far - tail, axis=0).clip(0)
        speckle_only = (far <= 2 * expected + GREY_TOLERANCE * self._grey).all()
        return bool(speckle_only and 2 * tail.max() < self.ringing)

    def _is_in_air(self, water: _Water | None) -> bool:
        """For a ping without echoes, which may also be of open water with no fish in it."""
        rings = self._only_rings or self.ringing > RINGING_OVER_NOISE * self._far[-1]
        if water:
            quieter = AIR_TO_WATER * self.noise < water.noise
            return quieter or bool(rings and self.ringing > AIR_TO_WATER * water.ringing)
        if self._grey and self.noise < QUIETEST_WATER_GREY:
            # An export's contrast is the user's choice, so faintness alone says nothing.
            return not self.is_export or bool(rings and self.noise > 1)
        return bool(rings)


@dataclass(frozen=True)
class _Water:
    """The lowest noise and ringing of the pings that showed echoes, at one sonar setting."""

    info: FrameInfo
    noise: float
    ringing: float

    @classmethod
    def of(cls, ping: _Ping) -> _Water:
        return cls(ping.info, ping.noise, ping.ringing)

    def with_ping(self, ping: _Ping) -> _Water:
        return _Water(self.info, min(self.noise, ping.noise), min(self.ringing, ping.ringing))

    @property
    def is_black(self) -> bool:
        return self.noise <= 1

    def applies_to(self, info: FrameInfo) -> bool:
        return self.info.sonar == info.sonar and self.info.geometry.matches(info.geometry)


class _StillRun:
    """Consecutive pings that show the same picture."""

    def __init__(self, first: _Ping, opens_segment: bool) -> None:
        self.first = self.last = first
        self.opens_segment, self.fills_segment = opens_segment, False
        self.repeats = 0
        self.held: list[SonarFrame] = []
        self._last_was_copy = False

    @property
    def is_frozen(self) -> bool:
        still_s = abs(self.last.info.time_s - self.first.info.time_s)
        too_long = (
            not self.first.is_export
            or still_s > MAX_VIDEO_STILL_S
            or self.repeats > MAX_VIDEO_REPEATS
        )
        return self.fills_segment or (self.repeats > MAX_PING_REPEATS and too_long)

    def continues_with(self, ping: _Ping) -> bool:
        if ping.echo.shape != self.first.echo.shape:
            return False
        if not (ping.is_export and ping.echo.dtype == np.uint8):
            return np.array_equal(ping.cells, self.first.cells) and np.array_equal(
                ping.echo, self.first.echo
            )
        tolerance = KEY_FRAME_TOLERANCE if self.is_frozen else 2 * GREY_TOLERANCE
        if np.abs(ping.cells - self.first.cells).max() > tolerance:
            return False
        # A key frame redraws the speckle of a still picture, but never twice in a row.
        return self._last_was_copy or self._copies_last(ping)

    def add(self, ping: _Ping) -> None:
        self._last_was_copy = self._copies_last(ping)
        self.last = ping
        self.repeats += 1

    def _copies_last(self, ping: _Ping) -> bool:
        change = cv2.mean(cv2.absdiff(ping.samples, self.last.samples))[0]
        return change <= min(0.5, 0.05 * cv2.mean(ping.samples)[0])
