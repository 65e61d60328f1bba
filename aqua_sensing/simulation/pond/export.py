"""What a sonar's viewer does to pings on their way into a video file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.frames import SonarFrame


@dataclass
class Export:
    """Give it one recording's frames in order."""

    removal: float = 0.0
    """The share of a running mean that is subtracted, to remove the background."""
    black: float = 0.0
    """The grey level that is then cut to black. Negative lifts the picture."""
    gain: float = 1.0
    gamma: float = 1.0
    rows: int | None = None
    """The fan's height in the video. Unset: the ping keeps its own samples, uncompressed."""
    quality: int = 75
    """Of the compression, as for a JPEG."""
    _mean: Floats | None = field(default=None, init=False)

    def apply(self, frame: SonarFrame) -> SonarFrame:
        echo: Pixels = frame.echo.astype(np.float32)
        if self.removal:
            # The viewer was running before the export began, so its mean starts out calm.
            mean = cv2.blur(echo, (3, 9)) if self._mean is None else self._mean
            self._mean = mean + 0.08 * (echo - mean)
            echo = echo - self.removal * mean
        level = np.clip((echo - self.black) * (self.gain / 255), 0, 1)
        echo = cv2.convertScaleAbs(cv2.pow(level, self.gamma), alpha=255)
        fan = frame.info.geometry
        if self.rows:
            beams = round(self.rows * fan.fov_rad)
            packed = cv2.imencode(
                ".jpg",
                cv2.resize(echo, (beams, self.rows)),
                (cv2.IMWRITE_JPEG_QUALITY, self.quality),
            )[1]
            echo = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
            # A resized picture keeps its outer edges, which lie half a beam past the centres.
            half_rad = fan.fov_rad / 2 * fan.beams / (fan.beams - 1) * (beams - 1) / beams
            bearings = np.linspace(half_rad, -half_rad, beams)
            step_m = fan.step_m * fan.samples / self.rows
            fan = replace(fan, bearings_rad=bearings, step_m=step_m, samples=self.rows)
        return SonarFrame(replace(frame.info, geometry=fan), echo)
