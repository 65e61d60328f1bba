"""The stage that prepares each ping for detection."""

from __future__ import annotations

from aqua_sensing.core.frames import FanImage, SonarFrame
from aqua_sensing.core.stage import Stage
from aqua_sensing.imaging.background import Background, follow_ground
from aqua_sensing.imaging.denoise import Denoiser
from aqua_sensing.imaging.fan import BODY_PX
from aqua_sensing.imaging.motion import GroundMotion, picture_motion
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.settings.site import Site

# Without a stock length the scale is a guess, so room is left for larger fish.
UNKNOWN_BODY_PX = 1.4 * BODY_PX
MIN_BODY_PX = 8.0


class Preprocessor(Stage[SonarFrame, FanImage]):
    """One picture for each ping, at once. Reset it when the view changes, as `PerSegment` does."""

    def __init__(self, settings: ImagingSettings, site: Site) -> None:
        self._memory_s, self._length_m = settings.background_s, site.stock.length_m
        self._denoiser = Denoiser(settings, site.stock.length_m)
        self._motion = GroundMotion()
        self._past: tuple[FanImage, Background] | None = None

    def step(self, item: SonarFrame) -> list[FanImage]:
        info = item.info
        if not self._denoiser.continues(info.geometry):
            self.reset()
        resampler = self._denoiser.resampler(info.geometry)
        grid, inside = resampler.grid, resampler.inside
        image = self._denoiser.denoise(item.echo, resampler)
        motion_m = self._motion.step(image, grid, info)
        motion_px = None if motion_m is None else picture_motion(motion_m, grid)

        if self._past is None:
            body_px = self._length_m * grid.u_per_m if self._length_m else UNKNOWN_BODY_PX
            previous = image
            background = Background(inside, max(body_px, MIN_BODY_PX), self._memory_s)
        else:
            previous, background = self._past[0].image, self._past[1]
        if motion_px is not None:
            previous = follow_ground(previous, motion_px, inside, image)
        empty = background.update(image, info.time_s, motion_px)
        fan = FanImage(info, grid, image, empty, previous, background.age_s(info.time_s), motion_m)
        self._past = fan, background
        return [fan]

    def reset(self) -> None:
        self._past = None
        self._denoiser.reset()
        self._motion.reset()
