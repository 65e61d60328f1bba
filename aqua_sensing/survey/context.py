"""The stage that numbers frames and cuts a run into segments."""

from __future__ import annotations

from dataclasses import replace

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage

# After a longer silence no track or background can be carried over.
MAX_GAP_S = 30.0
SAME_DEPTH_M = 0.05


class ContextStage(Stage[SonarFrame, SonarFrame]):
    """Stamps frames whose placement a tier table, a bag or a rig has filled in.

    With `mirrored`, for a sonar mounted upside down, it also swaps port and starboard.
    """

    def __init__(self, *, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self._first: FrameInfo | None = None
        self._last: FrameInfo | None = None

    def step(self, item: SonarFrame) -> list[SonarFrame]:
        frame = _mirror(item) if self._mirrored else item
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
        return [SonarFrame(self._last, frame.echo)]

    def reset(self) -> None:
        self._first = None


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
