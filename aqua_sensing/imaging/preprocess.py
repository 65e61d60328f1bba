"""The stage that prepares each ping for detection."""

from __future__ import annotations

from aqua_sensing.core.frames import FanImage, SonarFrame
from aqua_sensing.core.stage import Stage
from aqua_sensing.imaging.background import Background, follow_ground
from aqua_sensing.imaging.denoise import Denoiser
from aqua_sensing.imaging.motion import GroundMotion, picture_motion
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.imaging.zoom import Zoom
from aqua_sensing.settings.site import Site


class Preprocessor(Stage[SonarFrame, FanImage]):
    """One picture for each ping, at once. Reset it when the view changes, as `PerSegment` does."""

    def __init__(self, settings: ImagingSettings, site: Site) -> None:
        """It takes the site as every stage does, but measures all that it needs from the pings."""
        self._settings = settings
        self._denoiser, self._zoom, self._motion = Denoiser(settings), Zoom(), GroundMotion()
        self._past: tuple[FanImage, Background] | None = None

    def step(self, item: SonarFrame) -> list[FanImage]:
        info = item.info
        if not self._denoiser.continues(info.geometry):
            self.reset()
        resampler = self._denoiser.resampler(info.geometry, self._zoom.pixels_per_m(info.geometry))
        grid, inside = resampler.grid, resampler.inside
        image = self._denoiser.denoise(item.echo, resampler)
        motion_m = self._motion.step(image, grid, info)
        motion_px = None if motion_m is None else picture_motion(motion_m, grid)

        if self._past is None:
            previous, background = image, Background(inside, self._settings.background_s)
        else:
            previous, background = self._past[0].image, self._past[1]
        if motion_px is not None:
            previous = follow_ground(previous, motion_px, inside, image)
        empty = background.update(image, info.time_s, motion_px)
        fan = FanImage(info, grid, image, empty, previous, background.age_s(info.time_s), motion_m)
        self._past = fan, background
        if not self._settings.pixels_per_m and self._zoom.grows(fan):
            self.reset()
        return [fan]

    def reset(self) -> None:
        self._past = None
        self._denoiser.reset()
        self._motion.reset()
