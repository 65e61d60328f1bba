"""Moving echoes by range and time: the whole recording in one picture."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.frames import FanImage
from aqua_sensing.report.page import Page
from aqua_sensing.report.timeline import Timeline

ROWS = 256
BEARINGS = 192


class Echogram:
    """Keeps, for each range, the strongest echo above the background in any direction."""

    def __init__(self) -> None:
        self.timeline = Timeline(ROWS)
        self.far_m = 0.0
        self._view: object = None
        self._samples: Pixels = np.empty(0)

    def add_image(self, image: FanImage) -> None:
        view = (image.info.segment, image.grid)
        if view != self._view:
            self._view = view
            self._aim(image)
        # On a segment's first frame nothing is known of the background yet.
        moving = cv2.subtract(image.image, image.background if image.age_s else image.image)
        polar = cv2.remap(moving, self._samples, None, cv2.INTER_NEAREST)
        self.timeline.add(image.info.time_s, polar.max(axis=1))

    def plot(self, page: Page) -> None:
        if self.timeline.frames < 2:
            return
        levels = self.timeline.means
        steps, edges, label = self.timeline.steps(levels)
        even = np.linspace(edges[0], edges[-1], 1024, endpoint=False)
        columns = steps[np.searchsorted(edges, even, side="right") - 1]
        floor = float(np.median(levels))
        caption = (
            "Echogram: moving echoes by distance from the sonar. A passing fish leaves a dark "
            "streak, rising as it swims away; things that stay still fade out."
        )
        ceiling = max(float(np.percentile(levels, 99.8)), floor + 30)
        extent = edges[0], edges[-1], 0, self.far_m
        with page.plot(caption, wide=True) as axes:
            shown = {"origin": "lower", "aspect": "auto", "cmap": "Blues", "extent": extent}
            axes.imshow(columns.T, vmin=floor, vmax=ceiling, **shown)
            axes.set(xlabel=label, ylabel="Range (m)")
            axes.grid(False)

    def _aim(self, image: FanImage) -> None:
        fan = image.info.geometry
        centres = (np.arange(ROWS) + 0.5) / ROWS
        if fan.far_m > self.far_m:
            for column in self.timeline.sums if self.far_m else ():
                column[:] = np.interp(centres * fan.far_m, centres * self.far_m, column, right=0)
            self.far_m = fan.far_m
        bearings = np.linspace(fan.bearings_rad[0], fan.bearings_rad[-1], BEARINGS)
        ranges_m = centres[:, None] * self.far_m
        u, v = image.grid.to_pixels(ranges_m * np.cos(bearings), ranges_m * np.sin(bearings))
        self._samples = np.dstack([u, v]).round().clip(-1, 32767).astype(np.int16)
