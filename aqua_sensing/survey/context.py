"""The first stage of every sonar job: it numbers, checks and segments the pings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage
from aqua_sensing.survey.health import SonarHealth
from aqua_sensing.survey.stamps import StampOrder

# After a longer silence no track or background can be carried over.
MAX_GAP_S = 30.0
SAME_DEPTH_M = 0.05
STAMP_LOOK_AHEAD = 4


class NoUsablePings(AquaError):
    """The sonar was not working at any time in a recording."""


class ContextStage(Stage[SonarFrame, SonarFrame]):
    """Takes frames whose placement a tier table, a bag or a rig has filled in.

    Pings that `health` leaves out keep their numbers, so a frame's `sequence` is always its place
    in the recording. `mirrored` swaps port and starboard, for a sonar mounted upside down.
    A `live` stage answers every ping at once; otherwise it looks a few pings ahead.
    """

    def __init__(self, *, mirrored: bool = False, live: bool = False) -> None:
        self.health = SonarHealth(look_ahead=not live)
        self._stamps = StampOrder(0 if live else STAMP_LOOK_AHEAD)
        self._mirrored = mirrored
        self._first: FrameInfo | None = None
        self._last: FrameInfo | None = None

    def step(self, item: SonarFrame) -> list[SonarFrame]:
        return self._checked(self._stamps.step(_mirror(item) if self._mirrored else item))

    def flush(self) -> list[SonarFrame]:
        return self._checked(self._stamps.flush()) + self.health.flush()

    def reset(self) -> None:
        self._first = None

    def run(self, items: Iterable[SonarFrame]) -> Iterator[SonarFrame]:
        """Raises `NoUsablePings` at the end of a recording that can give no number."""
        yield from super().run(items)
        if failure := self.health.failure:
            raise NoUsablePings(f"nothing can be counted: {failure}")

    def _checked(self, frames: list[SonarFrame]) -> list[SonarFrame]:
        return [usable for frame in frames for usable in self.health.step(self._numbered(frame))]

    def _numbered(self, frame: SonarFrame) -> SonarFrame:
        info, last = frame.info, self._last
        continues = (
            self._first is not None
            and last is not None
            and 0 <= info.time_s - last.time_s <= MAX_GAP_S
            and _same_view(self._first, info)
        )
        sequence = 0 if last is None else last.sequence + 1
        segment = 0 if last is None else last.segment + (not continues)
        self._last = replace(info, sequence=sequence, segment=segment)
        if not continues:
            self._first = self._last
        return SonarFrame(self._last, frame.echo)


def _same_view(first: FrameInfo, info: FrameInfo) -> bool:
    was, now = first.placement, info.placement
    same_depth = not now.in_tier or abs((was.depth_m or 0.0) - (now.depth_m or 0.0)) <= SAME_DEPTH_M
    return (
        (was.station, was.sweep, was.tier, was.settled)
        == (now.station, now.sweep, now.tier, now.settled)
        and same_depth
        and (first.sonar.mode, first.sonar.gain, first.sonar.gamma)
        == (info.sonar.mode, info.sonar.gain, info.sonar.gamma)
        and first.geometry.matches(info.geometry)
    )


def _mirror(frame: SonarFrame) -> SonarFrame:
    fan = frame.info.geometry
    picture = fan.picture and replace(fan.picture, u_per_m=-fan.picture.u_per_m)
    fan = replace(fan, bearings_rad=-fan.bearings_rad[::-1], picture=picture)
    return SonarFrame(replace(frame.info, geometry=fan), frame.echo[:, ::-1].copy())
